package workload

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/hack/bench/load"
	"parley.dev/parley/hack/bench/rig"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/engine"
	"parley.dev/parley/internal/eventlog"
)

const (
	shortLogEvents = 1000
	longLogEvents  = 1_000_000

	seedBatch = 1000
	// seedTail is how far both logs go on past their last checkpoint: the average for a live log.
	seedTail = 128
)

// A seededLog is a session whose past was written straight to its log.
type seededLog struct {
	*load.Conversation
	ref eventlog.Ref
	// events is how many were asked for. The log has up to a few hundred more.
	events int
}

type seededLogs struct {
	short, long seededLog
}

// seeded returns a short and a long log with default history, which it makes the first time.
func (b *bench) seeded(ctx context.Context) (*seededLogs, error) {
	if b.logs != nil {
		return b.logs, nil
	}
	conversations, err := b.parley.NewConversations(ctx, 2, rig.DefaultHistory, b.parley.Direct)
	if err != nil {
		return nil, err
	}
	logs := &seededLogs{
		short: seededLog{Conversation: conversations[0], events: shortLogEvents},
		long:  seededLog{Conversation: conversations[1], events: max(shortLogEvents, b.scaled(longLogEvents))},
	}
	store, closeStore := b.openStore(ctx)
	defer closeStore()
	for _, l := range []*seededLog{&logs.short, &logs.long} {
		var session v1alpha1.Session
		if err := b.parley.Client.Get(ctx, client.ObjectKey{Namespace: rig.Namespace, Name: l.Session}, &session); err != nil {
			return nil, err
		}
		l.ref = eventlog.Ref{Namespace: rig.Namespace, LogID: session.Spec.LogID}
		if err := l.seed(ctx, store); err != nil {
			return nil, fmt.Errorf("seeding %d events: %w", l.events, err)
		}
	}
	b.logs = logs
	return logs, b.parley.Vacuum(ctx)
}

// openStore connects to the manager's database from this process.
func (b *bench) openStore(ctx context.Context) (*eventlog.Store, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	store := eventlog.New(eventlog.Options{URL: b.parley.Stack.DatabaseURL})
	go func() { _ = store.Start(ctx) }() // its trouble comes back from every call
	return store, cancel
}

// coldState gives the log's state from an engine that has cached nothing.
func (l *seededLog) coldState(ctx context.Context, store *eventlog.Store) (*conversation.State, error) {
	return engine.New(store, "").State(ctx, l.ref)
}

func (l *seededLog) seed(ctx context.Context, store *eventlog.Store) error {
	head, _, err := store.Head(ctx, l.ref, eventlog.Head{})
	if err != nil {
		return err
	}
	state, err := l.coldState(ctx, store)
	if err != nil {
		return err
	}
	grow := func(to int64) (err error) {
		a := eventlog.Append{Ref: l.ref, After: head}
		if a.Events, state, err = converse(state, to); err != nil {
			return err
		}
		a.State = state
		head, err = store.Append(ctx, a)
		return err
	}
	for last := int64(l.events - seedTail); head.Seq < last; {
		if err := grow(min(last, head.Seq+seedBatch)); err != nil {
			return err
		}
		if err := store.SaveCheckpoint(ctx, l.ref, head, state); err != nil {
			return err
		}
	}
	return grow(head.Seq + seedTail)
}

// converse has the rules decide whole turns, until the log would reach a seq.
func converse(state *conversation.State, to int64) (events []conversation.Event, after *conversation.State, err error) {
	decide := func(c conversation.Command) error {
		d := conversation.Decide(state, conversation.Moment{Now: time.Now(), Runner: "seed"}, c)
		events, state = append(events, d.Events...), d.State
		return d.Refusal.Err()
	}
	for state.Seq < to && err == nil {
		err = decide(conversation.Send{
			ID: "seed-" + strconv.FormatInt(state.Seq, 10), Agent: load.AgentName, Sender: conversation.User("ana"), Text: load.Reply,
		})
		if err == nil {
			err = decide(conversation.Advance{
				Agent: load.AgentName, Run: state.Turn(load.AgentName).Run, Outcome: conversation.Outcome{Text: load.Reply},
			})
		}
	}
	return events, state, err
}
