package conversation

import (
	"cmp"

	"parley.dev/parley/api/chat"
)

// Cancel takes a pending message out of its queue.
type Cancel struct {
	ID string
	By chat.Actor
}

func (c Cancel) needs(s *State) Needs { return s.needsSender(c.ID) }

func (c Cancel) decide(d *Decision) *chat.Refusal {
	q, r := d.State.ownPending(c.ID, c.By, d.Facts.Message)
	if r == nil {
		d.emit(q.Agent, c.By, &MessageCancelled{MessageID: c.ID})
	}
	return r
}

// Edit replaces the content of a pending message, which keeps its place.
type Edit struct {
	ID string
	By chat.Actor
	Body
}

func (c Edit) needs(s *State) Needs {
	n := s.needsSender(c.ID)
	n.Files = c.fileIDs()
	return n
}

func (c Edit) decide(d *Decision) *chat.Refusal {
	body, badBody := c.asMessage()
	q, r := d.State.ownPending(c.ID, c.By, d.Facts.Message)
	content, badFile := body.content(d.Facts.Files)
	if r = cmp.Or(badBody, r, badFile); r == nil {
		d.emitContent(q.Agent, c.By, content, &MessageEdited{MessageID: c.ID})
	}
	return r
}

// needsSender asks for a message that is not pending, to tell its sender from anyone else.
func (s *State) needsSender(id string) Needs {
	if q, _ := s.findPending(id); q != nil {
		return Needs{}
	}
	return Needs{MessageID: id}
}

// CheckSender refuses anyone but a message's sender.
func CheckSender(id string, sender, by chat.Actor) *chat.Refusal {
	if sender != by {
		return chat.Refuse(chat.NotSender, "only its sender, %s, can change or cancel message %q", sender, id)
	}
	return nil
}

// ownPending finds the queue of a message that by may still change.
func (s *State) ownPending(id string, by chat.Actor, prior *Event) (*Queue, *chat.Refusal) {
	var sender chat.Actor
	q, i := s.findPending(id)
	switch {
	case q != nil:
		sender = q.Pending[i].Sender
	case prior != nil:
		sender = prior.Actor
	default:
		return nil, NoSuchMessage(id)
	}
	if r := cmp.Or(CheckSender(id, sender, by), s.takesConversation()); r != nil {
		return nil, r
	}
	if q == nil {
		return nil, chat.Refuse(chat.MessageNotPending, "message %q is no longer pending", id)
	}
	return q, nil
}

// NoSuchMessage is the refusal for an id that the log has not accepted.
func NoSuchMessage(id string) *chat.Refusal {
	return chat.Refuse(chat.MessageNotFound, "this session has no message %q", Clip(id, MaxNameBytes))
}

// failPending ends, on record, the pending messages of an agent that match.
func (d *Decision) failPending(agent string, why *chat.Refusal, match func(Message) bool) {
	for _, m := range d.State.Queue(agent).Pending {
		if match(m) {
			d.failMessage(agent, m.ID, why)
		}
	}
}

func (d *Decision) failMessage(agent, id string, why *chat.Refusal) {
	d.emit(agent, system, &AgentError{MessageID: id, Reason: why.Reason, Message: why.Message})
}

func every(Message) bool { return true }
