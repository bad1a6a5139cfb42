package conversation

import (
	"slices"
)

// MessagePhase is what has become of a message.
type MessagePhase string

// The phases of a message in the log. The last four are final.
const (
	Queued    MessagePhase = "Queued"
	Delivered MessagePhase = "Delivered"
	Answered  MessagePhase = "Answered"
	Failed    MessagePhase = "Failed"
	Cancelled MessagePhase = "Cancelled"
	Refused   MessagePhase = "Refused"
)

// A Fate is what has become of a message, and where the log says so.
type Fate struct {
	Phase MessagePhase `json:"phase"`
	// Position is the message's place in its queue, from 1, while it is pending.
	Position int `json:"position,omitempty"`
	// Turn read the message, and the event at ReplySeq ended that turn.
	Turn     int   `json:"turn,omitempty"`
	ReplySeq int64 `json:"replySeq,omitempty"`
	// EditSeq holds the message's present text, if it was edited.
	EditSeq int64  `json:"editSeq,omitempty"`
	Reason  Reason `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

// Final reports whether nothing more can happen to the message.
func (f Fate) Final() bool { return f.Phase != Queued && f.Phase != Delivered }

// Fate returns the fate of the message recorded at seq, if it is pending or being read.
func (s *State) Fate(seq int64) (Fate, bool) {
	is := func(m Message) bool { return m.Seq == seq }
	for i := range s.Queues {
		q := &s.Queues[i]
		if at := slices.IndexFunc(q.Pending, is); at >= 0 {
			return Fate{Phase: Queued, Position: at + 1, EditSeq: q.Pending[at].editSeq()}, true
		}
		if at := slices.IndexFunc(q.Turn.Reading(), is); at >= 0 {
			return Fate{Phase: Delivered, Turn: q.Turn.Number, EditSeq: q.Turn.Messages[at].editSeq()}, true
		}
	}
	return Fate{}, false
}

func (m Message) editSeq() int64 {
	if m.Text.Seq == m.Seq {
		return 0
	}
	return m.Text.Seq
}

// An Entry is an event that a reader of the conversation wants to see.
type Entry struct {
	Event
	// Fate is set for a message. The payload then has the message's present text.
	Fate *Fate `json:"fate,omitempty"`
}

// transcriptTypes are the events that become entries. The others are bookkeeping, or change a fate.
var transcriptTypes = []EventType{
	MessageSent, MessagesDelivered, AgentResponded, AgentError, TurnSuspended, TurnResumed,
	HandoffOffered, HandoffAccepted, HandoffSuperseded, ExecutionActivated,
	SessionEnded, SessionReopened, SessionForked,
}

// A Transcript is any stretch of a log as people read it, with each message's fate as of one State.
//
// Add the stretch's events. A fate may lie beyond it, so then Settle the events that follow, for as
// long as the transcript is Unsettled.
type Transcript struct {
	Entries []Entry

	state *State
	open  []int // entries whose fate is still being looked for
}

// NewTranscript starts a transcript with the fates that hold in s.
func NewTranscript(s *State) *Transcript { return &Transcript{state: s} }

// Add takes the stretch's next event.
func (t *Transcript) Add(e *Event) {
	t.Settle(e)
	if !slices.Contains(transcriptTypes, e.Type) || e.Type == AgentError && e.Payload.MessageID != "" {
		return
	}
	entry := Entry{Event: *e}
	if e.Type == MessageSent {
		fate, known := t.state.Fate(e.Seq)
		if !known {
			fate.Phase = Queued
			t.open = append(t.open, len(t.Entries))
		}
		entry.Fate = &fate
	}
	t.Entries = append(t.Entries, entry)
}

// Unsettled reports whether a message's fate has yet to be found.
func (t *Transcript) Unsettled() bool { return len(t.open) > 0 }

// Settle takes an event for what it says about the messages already added. It needs no text.
func (t *Transcript) Settle(e *Event) {
	t.open = slices.DeleteFunc(t.open, func(i int) bool {
		t.Entries[i].settle(e)
		return t.Entries[i].Fate.Final()
	})
}

func (m *Entry) settle(e *Event) {
	f, p := m.Fate, &e.Payload
	named := p.MessageID == m.Payload.MessageID
	switch {
	case m.Payload.Refused:
		if f.Phase = Refused; named { // a fork may have been cut between the two
			f.Reason, f.Message = p.Reason, p.Message
		}
	case f.Phase == Delivered:
		if e.Agent == m.Agent && p.Turn == f.Turn && e.EndsTurn() {
			f.Phase, f.ReplySeq, f.Reason, f.Message = Answered, e.Seq, p.Reason, p.Message
			if e.Type == AgentError {
				f.Phase = Failed
			}
		}
	case e.Type == MessagesDelivered && slices.Contains(p.MessageIDs, m.Payload.MessageID):
		f.Phase, f.Turn = Delivered, p.Turn
	case named && e.Type == MessageEdited:
		f.EditSeq = e.Seq
	case named && e.Type == MessageCancelled:
		f.Phase = Cancelled
	case named && e.Type == AgentError:
		f.Phase, f.Reason, f.Message = Failed, p.Reason, p.Message
	}
}
