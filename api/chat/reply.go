package chat

import (
	"context"

	"parley.dev/parley/internal/conversation"
)

// Reply follows a message from its receipt until its fate is final. It calls onDelta, which may be
// nil, with each fragment of the answer, and returns the event that settles the message: an
// [AgentResponded], an [AgentError] or a [MessageCancelled]. A suspended turn is waited for.
func (l *Log) Reply(ctx context.Context, r *Receipt, onDelta func(Delta)) (*Event, error) {
	t := conversation.NewTranscript(&State{})
	for u, err := range l.Follow(ctx, FollowOptions{After: r.Seq - 1}) {
		switch d := u.Delta; {
		case err != nil:
			return nil, err
		case d != nil:
			if onDelta != nil && len(t.Entries) > 0 && d.Agent == t.Entries[0].Agent && d.Turn == t.Entries[0].Fate.Turn {
				onDelta(*d)
			}
		case u.Event.Seq == r.Seq:
			t.Add(u.Event)
		default:
			if t.Settle(u.Event); !t.Unsettled() {
				return u.Event, nil
			}
		}
	}
	return nil, ctx.Err()
}
