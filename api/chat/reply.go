package chat

import (
	"cmp"
	"context"
	"iter"
)

// Awaited names a reply: by the message that it answers, or else by Agent and Turn.
type Awaited struct {
	MessageID string
	Agent     string
	Turn      int
	// After is a seq before the message was sent. For a turn it is any seq before its end.
	After int64
	// Epoch and Reasoning are as in [FollowOptions].
	Epoch     *int64
	Reasoning bool
}

// Reply follows a message from its receipt until its fate is final. It calls onDelta, which may be
// nil, with each fragment of the answer, and returns the event that settles the message: an
// [AgentResponded], an [AgentError] or a [MessageCancelled]. A suspended turn is waited for.
func (l *Log) Reply(ctx context.Context, r *Receipt, onDelta func(Delta)) (last *Event, _ error) {
	for u, err := range l.FollowReply(ctx, Awaited{MessageID: r.ID, After: r.Seq - 1, Epoch: &r.Epoch}) {
		switch {
		case err != nil:
			return nil, err
		case u.Event != nil:
			last = u.Event
		case onDelta != nil:
			onDelta(*u.Delta)
		}
	}
	return last, nil
}

// FollowReply is [Log.Follow] for one reply. It yields the events and fragments of its turn, and any
// [SessionEnded], which leaves a pending message waiting for a reopen. It ends with an error, or
// after the event that [Log.Reply] returns.
func (l *Log) FollowReply(ctx context.Context, a Awaited) iter.Seq2[Update, error] {
	return func(yield func(Update, error) bool) {
		w := watch{agent: a.Agent, messageID: a.MessageID, fate: Fate{Phase: Queued}}
		if a.MessageID == "" {
			w.fate = Fate{Phase: Delivered, Turn: a.Turn}
		}
		for u, err := range l.Follow(ctx, FollowOptions{After: a.After, Epoch: a.Epoch, Reasoning: a.Reasoning}) {
			if (err != nil || w.take(u)) && !yield(u, err) || w.fate.Final() {
				return
			}
		}
	}
}

// A watch is how far an awaited reply has come.
type watch struct {
	agent, messageID string
	fate             Fate
}

// take reports whether an update bears on the reply.
func (w *watch) take(u Update) bool {
	e := u.Event
	if e == nil {
		fragment := cmp.Or(u.Delta, u.Reasoning)
		return w.isTurn(fragment.Agent, fragment.Turn)
	}
	if e.Type == MessageSent && e.Payload.MessageID == w.messageID {
		w.agent = e.Agent
	}
	w.fate.Settle(w.agent, w.messageID, e)
	return w.fate.Final() || w.isTurn(e.Agent, e.Payload.Turn) || e.Type == SessionEnded
}

func (w *watch) isTurn(agent string, turn int) bool {
	return turn > 0 && turn == w.fate.Turn && agent == w.agent
}
