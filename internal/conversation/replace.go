package conversation

import (
	"slices"

	"parley.dev/parley/api/chat"
)

// MaxEventsSinceReplaced bounds how far back a message can be replaced, in events of [ReplacingTypes].
const MaxEventsSinceReplaced = 8192

// ReplacingTypes are the events after a message that decide whether it can be replaced.
var ReplacingTypes = []chat.EventType{chat.MessageSent, chat.MessagesDelivered, chat.MessagesTaken, chat.MessageReplaced}

// replaced finds the stretch of the conversation that the message is to take the place of.
func (c Send) replaced(d *Decision) (stretch chat.Replaced, _ *chat.Refusal) {
	old, since := d.Facts.Replaced, d.Facts.SinceReplaced
	switch {
	case old == nil || old.Type != chat.MessageSent:
		return stretch, NoSuchMessage(c.Replaces)
	case old.Actor != c.Sender:
		return stretch, CheckSender(c.Replaces, old.Actor, c.Sender)
	case len(since) >= MaxEventsSinceReplaced:
		return stretch, chat.Refuse(chat.Invalid, "message %q is too far back to be replaced; fork the session there instead", c.Replaces)
	}
	stretch.MessageSeq = old.Seq
	byOthers := map[string]bool{}
	for i := range since {
		switch p := since[i].Payload.(type) {
		case *MessageSent:
			byOthers[p.MessageID] = byOthers[p.MessageID] && p.Refused || !p.Refused && since[i].Actor != c.Sender
		case *MessageReplaced:
			if p.Replaced.MessageSeq < old.Seq {
				return stretch, chat.Refuse(chat.MessageNotDelivered, "message %q left the conversation when %q was replaced", c.Replaces, p.MessageID)
			}
		default:
			read, _ := since[i].Read()
			if slices.Contains(read, c.Replaces) {
				stretch.TurnSeq = since[i].Seq
			}
			if slices.ContainsFunc(read, func(id string) bool { return byOthers[id] }) {
				return stretch, chat.Refuse(chat.NotSender, "somebody else has written since message %q, so it can no longer be replaced", c.Replaces)
			}
		}
	}
	if r := d.State.busySince(old.Seq); r != nil || stretch.TurnSeq > 0 {
		return stretch, r
	}
	return stretch, chat.Refuse(chat.MessageNotDelivered, "no turn has read message %q; send a new one instead", c.Replaces)
}

// busySince refuses while any agent has yet to answer the message at seq, or a later one.
func (s *State) busySince(seq int64) *chat.Refusal {
	later := func(m Message) bool { return m.Seq >= seq }
	for i := range s.Queues {
		if q := &s.Queues[i]; slices.ContainsFunc(q.Pending, later) || q.Turn != nil && slices.ContainsFunc(q.Turn.AllMessages(), later) {
			return q.idle()
		}
	}
	return nil
}
