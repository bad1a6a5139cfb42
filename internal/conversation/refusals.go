package conversation

import (
	"slices"
	"time"

	"parley.dev/parley/api/chat"
)

// Refusals are recorded, text and all, so their rate is limited.
const (
	MaxRefusalsPerMinute = 100
	maxRefusedSenders    = 256
)

// RefusalCount is how often an identity was refused in the minute from Since, for whichever end users.
type RefusalCount struct {
	Sender chat.Actor `json:"sender"`
	Since  time.Time  `json:"since"`
	Count  int        `json:"count"`
}

func (c RefusalCount) ends() time.Time { return c.Since.Add(time.Minute) }

// recordRefusal writes down what was asked, if that was a message, and why it was refused.
func (d *Decision) recordRefusal(agent string, sender chat.Actor, content Content, sent *MessageSent, r *chat.Refusal) *chat.Refusal {
	if r.Reason.Temporary() {
		return r
	}
	counts, i := d.State.refusalsAt(d.Now, sender)
	if counts[i].Count >= MaxRefusalsPerMinute || len(counts) > maxRefusedSenders {
		d.reached(counts[0].ends())
		return tooManyRefusals(r)
	}
	if sent == nil {
		d.emit(agent, sender, &AgentError{Refused: true, Reason: r.Reason, Message: r.Message})
		return r
	}
	sent.Refused = true
	d.emitContent(agent, sender, content, sent)
	d.failMessage(agent, sent.MessageID, r)
	return r
}

func (s *State) countRefusal(sender chat.Actor, now time.Time) {
	counts, i := s.refusalsAt(now, sender)
	counts[i].Count++
	s.Refusals = counts
}

// refusalsAt returns a copy of the counts that still run, oldest first, and the sender's place in it.
func (s *State) refusalsAt(now time.Time, sender chat.Actor) ([]RefusalCount, int) {
	sender.OnBehalfOf = "" // the caller picks it
	counts := slices.DeleteFunc(slices.Clone(s.Refusals), func(c RefusalCount) bool {
		return !now.Before(c.ends()) || Moment{Now: now}.inFuture(c.Since)
	})
	if i := slices.IndexFunc(counts, func(c RefusalCount) bool { return c.Sender == sender }); i >= 0 {
		return counts, i
	}
	return append(counts, RefusalCount{Sender: sender, Since: now}), len(counts)
}

// Unrecorded is the answer to a refused message whose sender has stored too many bytes of refusals.
// An object keeps its refusal in its status instead.
func (c Send) Unrecorded(r *chat.Refusal) *chat.Refusal {
	if c.Object != nil {
		return r
	}
	return tooManyRefusals(r)
}

func tooManyRefusals(last *chat.Refusal) *chat.Refusal {
	return chat.Refuse(chat.TooManyRefusals, "too many refusals in a minute, the last of them %s; slow down", last.Reason)
}
