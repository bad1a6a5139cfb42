package engine

import (
	"cmp"
	"context"
	"time"

	"parley.dev/parley/internal/conversation"
)

// named returns what [conversation.Erase] needs to know of the events that it takes.
func (e *Engine) named(ctx context.Context, s *session, x conversation.Erasure) ([]conversation.Event, error) {
	switch {
	case x.LogID != "":
		var pending []int64
		for i := range s.state.Queues {
			for _, m := range s.state.Queues[i].Pending {
				pending = append(pending, m.Text.Seq)
			}
		}
		for _, agent := range s.state.OfferedTo() {
			pending = append(pending, s.state.OfferTo(agent).Summary.Seq)
		}
		return e.Texts(ctx, s.ref, pending...)
	case x.Seq > 0 && x.Seq <= s.state.Seq:
		return e.Texts(ctx, s.ref, x.Seq)
	}
	return e.messageEvents(ctx, s.ref, s.state, x.MessageID)
}

// Erasures returns those that a log has had since a time, as of state.
func (e *Engine) Erasures(ctx context.Context, ref Ref, state *conversation.State, since time.Time) ([]conversation.Event, error) {
	if state.ErasedSeq == 0 {
		return nil, nil
	}
	return e.store.Erasures(ctx, ref, since, state.ErasedSeq)
}

// Sender finds whom a name stands for, and whether they wrote anything in the log.
func (e *Engine) Sender(ctx context.Context, ref Ref, named conversation.Actor) (_ *conversation.Actor, found bool, _ error) {
	_, err := e.State(ctx, ref)
	if err := cmp.Or(err, conversation.CheckActor(named).Err()); err != nil {
		return nil, false, err
	}
	alike, err := e.store.SendersLike(ctx, ref, named)
	sender, unclear := conversation.SenderMeant(named, alike)
	return &sender, len(alike) > 0, cmp.Or(err, unclear.Err())
}
