package engine

import (
	"context"
	"time"

	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/eventlog"
)

// lookUp reads what a command needs to know beyond the state.
func (e *Engine) lookUp(ctx context.Context, ref Ref, state *conversation.State, n conversation.Needs) (f conversation.Facts, err error) {
	f.Texts, err = e.Texts(ctx, ref, n.Texts...)
	if err == nil && conversation.CouldBeID(n.MessageID) {
		f.MessageEvents, err = e.store.MessageEvents(ctx, ref, n.MessageID, state.Seq)
	}
	if found := conversation.FindMessage(f.MessageEvents, n.Origin); found != nil {
		f.Message, err = e.withText(ctx, ref, found.Seq)
	}
	if err == nil && n.Files != nil {
		f.Files, err = e.store.Files(ctx, ref, n.Files...)
	}
	if err == nil && conversation.CouldBeID(n.Replaced) {
		f.Replaced, f.SinceReplaced, err = e.since(ctx, ref, state, n.Replaced)
	}
	if err == nil && n.Step.Number > 0 {
		f.Step, err = e.step(ctx, ref, n.Step)
	}
	if err == nil && n.Key != "" {
		f.Keyed, err = e.keyed(ctx, ref, state, n.Key)
	}
	if err == nil && n.Runs != nil {
		f.Runs, err = e.store.Runs(ctx, ref, n.Runs)
	}
	if err == nil && !n.ErasuresSince.IsZero() {
		f.Erasures, err = e.Erasures(ctx, ref, state, n.ErasuresSince)
	}
	if err == nil && n.Activations {
		f.Activations, err = e.Activations(ctx, ref, state)
	}
	if err == nil && n.LastPing {
		f.LastPing, err = e.store.LastPing(ctx, ref)
	}
	return f, err
}

// since finds a message that is to be replaced, and what has happened after it.
func (e *Engine) since(ctx context.Context, ref Ref, state *conversation.State, id string) (*conversation.Event, []conversation.Event, error) {
	events, err := e.store.MessageEvents(ctx, ref, id, state.Seq)
	message := conversation.FindMessage(events, "")
	if message == nil {
		return nil, nil, err
	}
	events, err = e.store.Events(ctx, ref, eventlog.Range{
		First: message.Seq + 1, Last: state.Seq, Types: conversation.ReplacingTypes, Limit: conversation.MaxEventsSinceReplaced,
	})
	return message, events, err
}

func (e *Engine) keyed(ctx context.Context, ref Ref, state *conversation.State, key string) (*conversation.Event, error) {
	events, err := e.store.MessageEvents(ctx, ref, key, state.Seq)
	if len(events) == 0 {
		return nil, err
	}
	return e.withText(ctx, ref, events[0].Seq)
}

func (e *Engine) step(ctx context.Context, ref Ref, at conversation.StepRef) (*conversation.Event, error) {
	steps, err := e.store.Step(ctx, ref, at)
	if len(steps) == 0 {
		return nil, err
	}
	return &steps[0], nil
}

// Erasures returns those that a log has had since a time, as of state.
func (e *Engine) Erasures(ctx context.Context, ref Ref, state *conversation.State, since time.Time) ([]conversation.Event, error) {
	if state.ErasedSeq == 0 || state.ErasedAt.Before(since) {
		return nil, nil
	}
	return e.store.Erasures(ctx, ref, since, state.ErasedSeq)
}

// Activations returns what the project's other sessions mean for the handoffs that state has on offer.
func (e *Engine) Activations(ctx context.Context, ref Ref, state *conversation.State) (conversation.Activations, error) {
	agents := state.OfferedTo()
	if len(agents) == 0 || state.Session.Project == "" {
		return nil, nil
	}
	return e.store.Activations(ctx, ref, state.Session.Project, agents)
}
