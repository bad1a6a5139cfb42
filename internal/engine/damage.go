package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/eventlog"
)

// events reads a range of a log, oldest first, and refuses it unless it is whole.
func (e *Engine) events(ctx context.Context, ref Ref, r eventlog.Range) ([]conversation.Event, error) {
	r.First = max(r.First, 1)
	events, err := e.store.Events(ctx, ref, r)
	if err != nil {
		return nil, err
	}
	first, next, textBytes := r.First, r.First+int64(len(events)), 0
	if r.Backward {
		slices.Reverse(events)
		first, next = r.Last+1-int64(len(events)), r.Last-int64(len(events))
	}
	var damage *chat.Refusal
	for i := range events {
		if textBytes += events[i].Bytes(); damage == nil && events[i].Seq != first+int64(i) {
			damage = conversation.Damaged(first+int64(i), "is missing")
		}
	}
	if damage == nil && r.First <= next && next <= r.Last && textBytes <= r.TextBytes {
		damage = conversation.Damaged(next, "is missing")
	}
	if damage != nil {
		return nil, e.unlessPurged(ctx, ref, damage)
	}
	if r.TextBytes == 0 {
		return events, nil
	}
	if r.Backward { // so that it is the oldest that are left out
		slices.Reverse(events)
		defer func() { slices.Reverse(events) }()
	}
	events, err = e.withStepTexts(ctx, ref, events, r.TextBytes)
	return events, err
}

// unlessPurged tells a hole in a log from a purge that is under way.
func (e *Engine) unlessPurged(ctx context.Context, ref Ref, damage error) error {
	_, err := e.store.Head(ctx, ref, eventlog.Head{})
	return cmp.Or(err, damage)
}

// confirmDamage passes on the error of a read. If that found damage which a checkpoint had hidden, it
// folds the log from its start, so that the log is refused from then on.
func (e *Engine) confirmDamage(ctx context.Context, ref Ref, found error) error {
	if chat.ReasonOf(found) != chat.LogDamaged {
		return found
	}
	s, err := e.open(ctx, ref)
	if err != nil {
		return err
	}
	defer e.close(s)
	if err := cmp.Or(e.load(ctx, s, true), e.store.DropCheckpoints(ctx, ref)); err != nil {
		return err
	}
	err = e.fold(ctx, ref, s.head, &conversation.State{}, s.head.Seq)
	e.forgetIfRefused(s, err)
	return cmp.Or(err, fmt.Errorf("%w: the log changed while it was being read", eventlog.ErrUnavailable))
}
