package engine

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/eventlog"
)

// Erase removes texts from a log and its forks. An erasure that passes the rules is stored first, so
// that the leader can finish it if this call does not.
func (e *Engine) Erase(ctx context.Context, ref Ref, c conversation.Erase) (conversation.Decision, error) {
	d, err := e.Check(ctx, ref, c)
	if err != nil {
		return d, err
	}
	what := d.Events[len(d.Events)-1].Payload.(*conversation.TextErased).Erasure
	x, err := e.store.AcceptErasure(ctx, eventlog.Erasure{Ref: ref, After: d.Events[0].Seq - 1, What: *what, By: c.By})
	if err != nil {
		return conversation.Decision{}, err
	}
	return e.finishErasure(ctx, x, d.Epoch)
}

// ResumeErasure finishes an erasure that was accepted and then abandoned.
func (e *Engine) ResumeErasure(ctx context.Context, x eventlog.Erasure) error {
	_, err := e.finishErasure(ctx, x, e.Epoch())
	return ignoreRefusal(err)
}

// finishErasure blanks the texts, and then puts that on record in every log that had them. Each step
// can be repeated. The forks are told even if the log itself has been purged meanwhile.
func (e *Engine) finishErasure(ctx context.Context, x eventlog.Erasure, epoch int64) (conversation.Decision, error) {
	if err := e.store.Blank(ctx, x, 0, x.After); err != nil {
		return conversation.Decision{}, err
	}
	d, refused := e.run(ctx, x.Ref, conversation.Erase{Erasure: x.What, By: x.By}, do, func(state *conversation.State) error {
		return e.blankRest(ctx, x, epoch, state)
	})
	if errors.Is(refused, errRecorded) {
		d.State, refused = e.Cached(ctx, x.Ref)
	}
	if err := ignoreRefusal(refused); err != nil {
		return d, err
	}
	if err := cmp.Or(e.notifyForks(ctx, x), e.StillIn(epoch)); err != nil {
		return d, err
	}
	return d, cmp.Or(e.store.FinishErasure(ctx, x), refused)
}

// errRecorded means that an attempt which was cut short had got as far as the erasure's event.
var errRecorded = errors.New("the erasure is on record already")

// blankRest blanks what the log has gained since an erasure was accepted in epoch. If it gains more
// before the event is stored, that append conflicts, and this is done again.
func (e *Engine) blankRest(ctx context.Context, x eventlog.Erasure, epoch int64, state *conversation.State) error {
	since, err := e.store.Events(ctx, x.Ref, eventlog.Range{First: x.After + 1, Last: state.ErasedSeq, Types: []chat.EventType{chat.TextErased}})
	if err := cmp.Or(err, e.StillIn(epoch)); err != nil {
		return err
	}
	if slices.ContainsFunc(since, func(e conversation.Event) bool { return reflect.DeepEqual(e.Wire().Payload.Erasure, &x.What) }) {
		return errRecorded
	}
	return e.store.Blank(ctx, x, x.After, state.Seq)
}

// notifyForks records an erasure in the logs that it reached through forks, so that every replica
// drops its copies of their texts too.
func (e *Engine) notifyForks(ctx context.Context, x eventlog.Erasure) error {
	relatives, err := e.store.Relatives(ctx, x.Ref, x.What.Seq, x.What.FirstSeq)
	for _, other := range relatives {
		reached := chat.Erasure{LogID: x.LogID}
		if slices.Contains(other.Shared, x.What.Seq) {
			reached.Seq = x.What.Seq
		}
		if slices.Contains(other.Shared, x.What.FirstSeq) {
			reached.FirstSeq = x.What.FirstSeq
		}
		_, told := e.Do(ctx, other.Ref, conversation.Erase{Erasure: reached, By: x.By})
		err = errors.Join(err, ignoreRefusal(told))
	}
	return err
}

func ignoreRefusal(err error) error {
	if chat.ReasonOf(err) != "" {
		return nil
	}
	return err
}

// Sender finds whom a name stands for, among those who wrote in a log.
func (e *Engine) Sender(ctx context.Context, ref Ref, named chat.Actor) (chat.Actor, error) {
	_, err := e.State(ctx, ref)
	if err := cmp.Or(err, conversation.CheckActor(named).Err()); err != nil {
		return named, err
	}
	nearest, err := e.store.SendersNear(ctx, ref, named)
	sender, unclear := conversation.SenderMeant(named, nearest)
	return sender, cmp.Or(err, unclear.Err())
}
