package history

import (
	"cmp"
	"reflect"
	"slices"
)

// checkErasures reads the log backwards, so that each text meets the first erasure that follows it.
func (c *checker) checkErasures() {
	byID, bySender := map[string]int64{}, map[Actor]int64{}
	for i := range slices.Backward(c.log) {
		e := &c.log[i]
		p := &e.Payload
		if x := p.Erasure; x != nil {
			byID[x.MessageID], bySender[x.Sender] = e.Seq, e.Seq
			c.facts[fact{op: Erase, id: cmp.Or(x.MessageID, x.Sender.OnBehalfOf)}] = true
		}
		if e.Type != "chat.message" && e.Type != "chat.message_edited" {
			continue
		}
		at := cmp.Or(byID[p.MessageID], bySender[e.Actor])
		switch {
		case at > 0 && (p.Text != "" || p.Parts != nil) && c.last(): // a rewind can catch an erasure under way
			c.report(NotErased, "event %d keeps its text after the erasure at %d", e.Seq, at)
		case at == 0 && p.Text == "" && e.Seq > c.inherited && (c.last() || !c.askedToErase(e)):
			c.report(Lost, "event %d has no text, and nobody erased it", e.Seq)
		}
		if m := c.messages[p.MessageID]; m != nil && m.sent == e {
			m.erasedAt = at
		}
	}
}

// checkFiles holds the files that can be read at the end against the messages that name them.
func (c *checker) checkFiles() {
	for _, r := range c.Requests {
		m := c.messages[r.ID]
		if r.File == "" || m == nil {
			continue
		}
		switch content, kept := c.Files[r.File]; {
		case m.erasedAt > 0 && kept:
			c.report(NotErased, "the file of %s can be read after its erasure", r.ID)
		case !m.sent.Payload.Erased && content != r.ID:
			c.report(Lost, "the file of %s holds %q", r.ID, content)
		}
	}
}

// askedToErase reports whether a client asked for an erasure of an event. Its text goes before that is on record.
func (c *checker) askedToErase(e *Event) bool {
	return slices.ContainsFunc(c.Requests, func(r Request) bool {
		return r.Op == Erase && (r.ID == e.Payload.MessageID || r.Sender != "" && r.Sender == e.Actor.OnBehalfOf)
	})
}

// checkFork compares what a fork copied with its source, as both are after every erasure.
func (c *checker) checkFork(source *Session) {
	if source == nil {
		return
	}
	for i := range c.inherited {
		if i >= int64(len(source.Log)) || i >= int64(len(c.log)) {
			c.report(Contradiction, "the fork is made at %d, past the end of a log", c.inherited)
			return
		}
		switch theirs, ours := &source.Log[i], &c.log[i]; {
		case theirs.Payload.Erased && !ours.Payload.Erased:
			c.report(NotErased, "event %d keeps a text that was erased in %s", ours.Seq, source.Name)
		case !reflect.DeepEqual(theirs, ours):
			c.report(Contradiction, "event %d differs from that of %s", ours.Seq, source.Name)
		}
	}
}

// same reports whether two copies of an event agree, though either may have been erased since.
func same(a, b Event) bool {
	if a.Payload.Erased || b.Payload.Erased {
		a.Payload.Text, a.Payload.Parts, a.Payload.Erased = b.Payload.Text, b.Payload.Parts, b.Payload.Erased
	}
	a.Time, b.Time = a.Time.UTC(), b.Time.UTC()
	return reflect.DeepEqual(a, b)
}

// holds reports whether an event has this text, as far as that can still be told.
func (e *Event) holds(text string) bool { return e.Payload.Erased || e.Payload.Text == text }
