package conversation

import (
	"cmp"
	"slices"

	"parley.dev/parley/api/chat"
)

// Erase removes text and keeps the events that held it. It works on a closed session too. The texts
// are blanked in the log before the event is stored.
type Erase struct {
	chat.Erasure
	By chat.Actor
}

func (c Erase) needs(s *State) Needs {
	n := Needs{MessageID: c.MessageID}
	if c.LogID != "" { // the other log's erasure may have taken any text that is still to be read
		n.Texts = s.WaitingTexts()
	}
	if 0 < c.Seq && c.Seq <= s.Seq {
		n.Texts = append(n.Texts, c.Seq)
	}
	return n
}

func (c Erase) decide(d *Decision) *chat.Refusal {
	if r := c.check(d); r != nil {
		return r
	}
	if c.LogID == "" && c.FirstSeq == 0 {
		c.Erasure = c.extent(d.Facts)
	}
	for _, q := range d.State.Queues {
		d.failPending(q.Agent, chat.Refuse(chat.MessageErased, "its text was erased before it was read"),
			func(m Message) bool { return c.takes(d.Facts, m.ID, m.Sender, m.Text.Seq) })
	}
	for _, h := range d.State.Handoffs {
		if offered(h) && c.takes(d.Facts, h.ID, h.By, h.Summary.Seq) {
			d.supersedeOfferTo(h.To, nil)
		}
	}
	if i := slices.IndexFunc(d.Facts.Texts, func(e Event) bool { return e.Seq == c.Seq }); i >= 0 {
		d.denyErased(&d.Facts.Texts[i])
	}
	d.emit("", c.By, &TextErased{&c.Erasure})
	return nil
}

// extent works out all that goes with what the erasure names.
func (c Erase) extent(known Facts) chat.Erasure {
	const everything = 1
	switch {
	case c.Sender != nil:
		return chat.Erasure{Sender: c.Sender, FirstSeq: everything}
	case c.MessageID != "":
		return chat.Erasure{MessageID: c.MessageID, FirstSeq: known.MessageEvents[0].Seq}
	}
	switch e := &known.Texts[0]; {
	case e.Type == chat.AgentPosted, e.Type == chat.MessageSent && !e.Payload.(*MessageSent).Refused: // a message goes whole, with its edits
		return chat.Erasure{MessageID: e.TextID(), FirstSeq: e.Seq}
	case e.TextID() != "":
		return chat.Erasure{MessageID: e.TextID(), FirstSeq: everything}
	case e.Type == chat.HistorySummarized: // later summaries were made from it
		return chat.Erasure{Seq: e.Seq, FirstSeq: e.Payload.(*HistorySummarized).FirstSeq - 1}
	default:
		steps := e.StepsOf()
		return chat.Erasure{Seq: e.Seq, FirstSeq: cmp.Or(steps.FirstSeq, e.Seq), WithSteps: steps.FirstSeq > 0}
	}
}

func (c Erase) check(d *Decision) *chat.Refusal {
	named := slices.DeleteFunc([]bool{c.MessageID != "", c.Seq != 0, c.Sender != nil}, func(set bool) bool { return !set })
	switch {
	case c.LogID != "":
		return nil
	case len(named) != 1:
		return chat.Refuse(chat.Invalid, "an erasure takes exactly one of messageId, seq and sender")
	case d.State.Phase == "":
		return d.State.takesConversation()
	case c.Sender != nil:
		return CheckActor(*c.Sender)
	case c.MessageID != "" && len(d.Facts.MessageEvents) == 0:
		return NoSuchMessage(c.MessageID)
	case c.Seq != 0 && (len(d.Facts.Texts) == 0 || !d.Facts.Texts[0].erasable()):
		return chat.Refuse(chat.Invalid, "the log has no text at seq %d", c.Seq)
	case c.Seq != 0 && d.State.stillStreamed(&d.Facts.Texts[0]):
		return chat.Refuse(chat.TurnInProgress, "the step at seq %d is part of a reply that is still being written; stop that turn or wait for it, and then erase", c.Seq)
	}
	return nil
}

// stillStreamed reports whether an event is a step of an open run, whose followers get its text as fragments.
func (s *State) stillStreamed(e *Event) bool {
	t := s.Turn(e.Agent)
	return e.Type == chat.TurnStepped && !e.Erased && t != nil && t.UnderWay() && e.Seq > t.Run
}

// SenderErased reports whether one of these erasures took everything by a sender.
func SenderErased(sender chat.Actor, erasures []Event) bool {
	return slices.ContainsFunc(erasures, func(e Event) bool {
		named := e.Payload.(*TextErased).Erasure.Sender
		return named != nil && *named == sender
	})
}

// SenderMeant picks whom a name stands for, among a log's senders, nearest first. People copy
// "app/ana" from a transcript, but a user's own name may have a slash too.
func SenderMeant(named chat.Actor, nearest []chat.Actor) (chat.Actor, *chat.Refusal) {
	alike := slices.DeleteFunc(slices.Clone(nearest), func(a chat.Actor) bool { return a.String() != named.String() })
	switch {
	case slices.Contains(alike, named):
		return named, nil
	case len(alike) == 1:
		return alike[0], nil
	case len(alike) > 1:
		return named, chat.Refuse(chat.Invalid, "several senders are written %q; name the application and its end user apart", named)
	case len(nearest) == 0:
		return named, chat.Refuse(chat.SenderNotFound, "nobody has written in this log, so nothing was erased")
	}
	return named, chat.Refuse(chat.SenderNotFound, "this log has no text by %q, so nothing was erased; its nearest senders are %q", named, nearest)
}

// takes reports whether the erasure takes a text, which a sender wrote under an id.
func (c Erase) takes(known Facts, id string, sender chat.Actor, textSeq int64) bool {
	return id == c.MessageID || c.Sender != nil && sender == *c.Sender || known.text(textSeq).Erased
}
