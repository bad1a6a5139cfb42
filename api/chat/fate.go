package chat

import "slices"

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

// Settle takes the log's next event for what it says of an accepted message whose fate is not final.
func (f *Fate) Settle(agent, messageID string, e *Event) {
	p := &e.Payload
	switch named := p.MessageID == messageID; {
	case f.Phase == Delivered:
		if e.Agent == agent && p.Turn == f.Turn && e.EndsTurn() {
			f.Phase, f.ReplySeq, f.Reason, f.Message = Answered, e.Seq, p.Reason, p.Message
			if e.Type == AgentError {
				f.Phase = Failed
			}
		}
	case (e.Type == MessagesDelivered || e.Type == MessagesTaken) && slices.Contains(p.MessageIDs, messageID):
		f.Phase, f.Turn = Delivered, p.Turn
	case named && e.Type == MessageEdited:
		f.EditSeq = e.Seq
	case named && e.Type == MessageCancelled:
		f.Phase = Cancelled
	case named && e.Type == AgentError:
		f.Phase, f.Reason, f.Message = Failed, p.Reason, p.Message
	}
}
