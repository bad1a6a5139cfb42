package chat

import (
	"slices"
)

// An Entry is an event that a reader of the conversation wants to see.
type Entry struct {
	Event
	// Fate is set for a message. The payload then has the message's present content.
	Fate *Fate `json:"fate,omitempty"`
}

// transcriptTypes are the events that become entries. The others are bookkeeping, or change a fate.
var transcriptTypes = []EventType{
	MessageSent, MessagesDelivered, MessagesTaken, AgentPosted,
	TurnStepped, AgentResponded, AgentError, TurnSuspended, TurnDecided, TurnResumed,
	HandoffOffered, HandoffAccepted, HandoffDeclined, HandoffSuperseded, ExecutionActivated,
	SessionEnded, SessionReopened, SessionForked,
}

// A Transcriber writes any stretch of a log as people read it, with each message's fate.
//
// Add the stretch's events. A fate may lie beyond it, so then Settle the events that follow, for as
// long as the transcript is Unsettled.
type Transcriber struct {
	Entries []Entry
	// Known, if set, gives the fate of the message at a seq without a search, as [State.Fate] does.
	Known func(seq int64) (Fate, bool)

	open []int // entries whose fate is still being looked for
}

// Add takes the stretch's next event.
func (t *Transcriber) Add(e *Event) {
	if t.Settle(e); e.Type == MessageReplaced {
		t.Drop(e)
	}
	if !slices.Contains(transcriptTypes, e.Type) || e.Type == AgentError && e.Payload.MessageID != "" {
		return
	}
	entry := Entry{Event: *e}
	if e.Type == MessageSent {
		fate, known := Fate{}, false
		if t.Known != nil {
			fate, known = t.Known(e.Seq)
		}
		if !known {
			fate.Phase = Queued
			t.open = append(t.open, len(t.Entries))
		}
		entry.Fate = &fate
	}
	t.Entries = append(t.Entries, entry)
}

// Drop removes the entries that a [MessageReplaced] takes out of the conversation. Add does so for one within the stretch.
func (t *Transcriber) Drop(replacement *Event) {
	all, wereOpen := t.Entries, t.open
	t.Entries, t.open = nil, nil
	for i, entry := range all {
		if entry.Seq < replacement.Seq && replacement.Payload.Replaced.Covers(entry.Seq, entry.Type) {
			continue
		}
		if slices.Contains(wereOpen, i) {
			t.open = append(t.open, len(t.Entries))
		}
		t.Entries = append(t.Entries, entry)
	}
}

// Unsettled reports whether a message's fate has yet to be found.
func (t *Transcriber) Unsettled() bool { return len(t.open) > 0 }

// Settle takes an event for what it says about the messages already added. It needs no text.
func (t *Transcriber) Settle(e *Event) {
	t.open = slices.DeleteFunc(t.open, func(i int) bool {
		t.Entries[i].settle(e)
		return t.Entries[i].Fate.Final()
	})
}

func (m *Entry) settle(e *Event) {
	if !m.Payload.Refused {
		m.Fate.Settle(m.Agent, m.Payload.MessageID, e)
		return
	}
	m.Fate.Phase = Refused
	if p := &e.Payload; p.MessageID == m.Payload.MessageID { // a fork may have been cut between the two
		m.Fate.Reason, m.Fate.Message = p.Reason, p.Message
	}
}
