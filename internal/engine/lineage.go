package engine

import (
	"context"
	"errors"
	"time"

	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/eventlog"
)

// Fork starts the log at ref as a copy of another in its namespace. It does nothing if ref has started.
func (e *Engine) Fork(ctx context.Context, ref Ref, c conversation.Fork) error {
	if own, err := e.Cached(ctx, ref); err != nil || own.Seq > 0 {
		return err
	}
	source, err := e.StateAt(ctx, Ref{Namespace: ref.Namespace, LogID: c.From.LogID}, c.From.Seq)
	if err != nil {
		return err
	}
	d := conversation.Decide(source, e.Moment(), c)
	if d.Refusal != nil {
		return d.Refusal
	}
	s, err := e.open(ctx, ref)
	if err != nil {
		return err
	}
	defer e.close(s)
	return e.append(ctx, s, d, eventlog.Append{After: eventlog.Head{Seq: c.From.Seq}})
}

// tellKin records an erasure in the logs that it reached through forks, so that every replica drops
// its copies of their texts too. If this fails, the caller is told, and repeating the erasure mends it.
func (e *Engine) tellKin(ctx context.Context, ref Ref, erased *conversation.Event) error {
	seq := erased.Payload.Erasure.Seq
	kin, err := e.store.Kin(ctx, ref, seq)
	for _, other := range kin {
		reached := conversation.Erasure{LogID: ref.LogID}
		if other.Shares {
			reached.Seq = seq
		}
		_, told := e.Do(ctx, other.Ref, conversation.Erase{Erasure: reached, By: erased.Actor})
		err = errors.Join(err, told)
	}
	return err
}

// Purge deletes a log for ever. Forks of it keep their copies.
func (e *Engine) Purge(ctx context.Context, ref Ref) error {
	return e.PurgeIfClosedBefore(ctx, ref, time.Time{})
}

// PurgeIfClosedBefore purges a log unless it has been active since t.
func (e *Engine) PurgeIfClosedBefore(ctx context.Context, ref Ref, t time.Time) error {
	if err := e.store.Purge(ctx, ref, t); err != nil {
		return err
	}
	if _, err := e.State(ctx, ref); conversation.ReasonOf(err) != conversation.LogPurged {
		return err
	}
	return nil
}
