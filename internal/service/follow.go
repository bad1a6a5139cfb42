package service

import (
	"context"
	"iter"
	"maps"
	"time"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/draft"
	"parley.dev/parley/internal/engine"
)

const (
	// recheckEvery is how often a follower's access is checked again, and a failed read is retried.
	recheckEvery = 5 * time.Second
	followPage   = 256
	// Reading a page for a follower that is over bulkEvents behind is bulk work.
	bulkEvents = 32
	// followWait is how long a follower waits for its share, before it is cut off.
	followWait = 15 * time.Second
)

// A Stream follows one log. It pulls events and fragments as fast as its client reads, and nothing
// is queued for it, so a slow one delays nobody.
type Stream struct {
	LogID string
	Epoch int64

	call  *Call
	ref   engine.Ref
	after int64
	watch *engine.Watch
	// runs are the calls under way when the stream last caught up, and grown says that one of their drafts has.
	runs  map[int64]run
	grown chan struct{}
	// lagging means that events beyond those runs' state have been sent, and may have ended them.
	lagging bool
}

type run struct {
	agent string
	turn  int
	draft *draft.Reader
}

// A Batch is what a follower gets next: events, and then fragments. It may be empty.
type Batch struct {
	Events            []chat.Event
	Deltas, Reasoning []chat.Delta
}

func (c *Call) follow(ctx context.Context, at Cursor) (*Stream, error) {
	ref, state, after, err := c.open(ctx, at)
	if err == nil && after > state.Seq { // it would miss what comes next
		err = chat.Refuse(chat.Invalid, "the log has events 1 to %d, and cannot be followed after %d", state.Seq, after)
	}
	return &Stream{LogID: ref.LogID, Epoch: c.epoch, call: c, ref: ref, after: after, runs: map[int64]run{}, grown: make(chan struct{}, 1)}, err
}

// Batches yields at least one batch every few seconds. The call's memory covers each until the caller
// changes that with [Call.Hold]. It ends with no word of why: the client reconnects, and is told then.
func (s *Stream) Batches(ctx context.Context) iter.Seq[Batch] {
	return func(yield func(Batch) bool) {
		s.watch = s.call.Engine.Watch(s.ref)
		defer s.watch.Close()
		defer s.track(&conversation.State{})
		recheck := time.NewTicker(recheckEvery)
		defer recheck.Stop()
		always := make(chan struct{})
		close(always)

		for behind := true; ; {
			var batch Batch
			changed, ok := s.watch.C, true
			if behind {
				changed = always
			}
			select {
			case <-changed:
				batch.Events, behind, ok = s.events(ctx)
			case <-s.grown:
			case <-recheck.C:
				behind, ok = true, s.stillAllowed(ctx)
			case <-ctx.Done():
				return
			}
			if s.addFragments(&batch); !ok || !yield(batch) {
				return
			}
		}
	}
}

func (s *Stream) stillAllowed(ctx context.Context) bool {
	c := s.call
	return c.admit(ctx, mayReadLog) == nil && (c.Resource != Sessions || c.hasLog(ctx, c.Name, s.LogID))
}

// events reads one page. A read that fails for now is left to the next check, because a browser
// that was refused during an outage would never come back.
func (s *Stream) events(ctx context.Context) (_ []chat.Event, more, ok bool) {
	c, done := s.call, func() {}
	defer func() { done() }()
	page, err := s.watch.Events(ctx, s.after, followPage, func(behind int64) (err error) {
		ctx, cancel := context.WithTimeout(ctx, followWait)
		defer cancel()
		if behind > bulkEvents {
			done, err = c.Bulk.Start(ctx, c.Namespace)
		}
		if err != nil || c.holdPage(ctx, followWait) != nil {
			return chat.Refuse(chat.Overloaded, "this namespace has no share left to read the log in")
		}
		return nil
	})
	switch {
	case c.Engine.Epoch() != s.Epoch, chat.ReasonOf(err) != "":
		return nil, false, false
	case err != nil:
		return nil, false, true
	case c.Resource == Sessions && page.State.Session.Name != c.Name:
		return nil, false, false
	}
	if s.after, s.lagging = s.after+int64(len(page.Events)), page.More; !s.lagging {
		s.track(page.State)
	}
	return page.Events, page.More, true
}

// track follows the drafts of exactly the runs that are open in state. So a fragment never comes
// before the event that starts its run, nor after the one that ends it.
func (s *Stream) track(state *conversation.State) {
	maps.DeleteFunc(s.runs, func(seq int64, r run) bool {
		if t := state.Turn(r.agent); t.UnderWay() && t.Run == seq {
			return false
		}
		r.draft.Close()
		return true
	})
	for i := range state.Queues {
		if t := state.Queues[i].Turn; t.UnderWay() && s.runs[t.Run].draft == nil {
			s.runs[t.Run] = run{state.Queues[i].Agent, t.Number, s.call.Drafts.Follow(s.ref, t.Run, s.grown)}
		}
	}
}

// addFragments takes one stretch of each draft, so that a long one holds up neither events nor the others.
func (s *Stream) addFragments(batch *Batch) {
	if s.lagging {
		return
	}
	for seq, r := range s.runs {
		f := r.draft.Next()
		switch d := (chat.Delta{Agent: r.agent, Turn: r.turn, Run: seq, Offset: f.Offset, Text: f.Text}); {
		case f.Text == "":
		case f.Reasoning:
			batch.Reasoning = append(batch.Reasoning, d)
		default:
			batch.Deltas = append(batch.Deltas, d)
		}
	}
}
