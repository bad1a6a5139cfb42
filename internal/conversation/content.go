package conversation

import (
	"slices"

	"parley.dev/parley/api/chat"
)

// This file declares where an event holds what people and agents wrote, and so all that an erasure takes.

// Content is what was said in an event. It is stored apart from the payload, so that it can be erased.
type Content struct {
	Text string
	// Structure is JSON with the parts and the metadata, or empty for plain text. [Content.Body] reads it.
	Structure string
	// Erased stands in for content that was erased.
	Erased bool
}

// Bytes is the size of the content as it is stored.
func (c Content) Bytes() int { return len(c.Text) + len(c.Structure) }

// ref refers to the content of the event at seq, and keeps a copy if it is plain text.
func (c Content) ref(seq int64) Text {
	if c.Structure != "" {
		return Text{Seq: seq}
	}
	return Text{seq, c.Text}
}

// Readable is the text, or a mark where it was erased.
func (c Content) Readable() string { return (&chat.Payload{Text: c.Text, Erased: c.Erased}).Readable() }

// AgentDetails has, for each type whose payload holds an agent's words too, the names of the fields with them, at any depth.
// The text of such an event is the agent's, whoever its actor is.
var AgentDetails = map[chat.EventType][]string{
	chat.AgentError:     {"message"},
	chat.TurnSuspended:  {"summary"},
	chat.TurnStepped:    {"tools"},
	chat.AgentResponded: {"tools"},
}

// TextID is the id of the message whose text e holds, or held until it was erased. Any other event has none.
func (e *Event) TextID() string {
	switch p := e.Payload.(type) {
	case *MessageSent:
		return p.MessageID
	case *MessageEdited:
		return p.MessageID
	case *AgentPosted:
		return p.MessageID
	case *HandoffOffered:
		return p.Handoff
	}
	return ""
}

// Key is what the log finds an event by, other than its seq: its TextID or, for a few that are
// looked for later, something that starts with a [TypeKey].
func (e *Event) Key() string {
	finished := int64(0)
	switch p := e.Payload.(type) {
	case *HistorySummarized, *MessageReplaced:
		return TypeKey(e.Type)
	case *MessagesTaken:
		return takeKey(p.Run, p.Step)
	case *AgentResponded:
		finished = p.Run
	case *AgentError:
		finished = p.Run
	case *TurnSuspended:
		finished = p.Run
	}
	if finished > 0 {
		return finishKey(finished)
	}
	return e.TextID()
}

// Read returns the messages that a turn read with this event, if it did, and the events that hold their texts.
func (e *Event) Read() (ids []string, textSeqs []int64) {
	switch p := e.Payload.(type) {
	case *MessagesDelivered:
		return p.MessageIDs, p.TextSeqs
	case *MessagesTaken:
		return p.MessageIDs, p.TextSeqs
	}
	return nil, nil
}

// TypeKey starts with a character that no id can have.
func TypeKey(t chat.EventType) string { return "\t" + string(t) }

// erasable stays true of an event that was erased, so that an erasure can be repeated.
func (e *Event) erasable() bool {
	return e.Content != Content{} || e.StepsOf().FirstSeq > 0 || AgentDetails[e.Type] != nil && e.Wire().Payload.Turn > 0
}

// dropTexts drops every copy of a text. What is still needed is read from the log again.
func (s *State) dropTexts(erasedSeq int64) {
	for i := range s.Queues {
		q := &s.Queues[i]
		q.Pending, q.Turn, q.Last = withoutBodies(q.Pending), q.Turn.erased(erasedSeq), q.Last.erased(erasedSeq)
	}
}

// WithoutTexts returns the same state without its copies of texts, which makes it small to keep.
func (s *State) WithoutTexts() *State {
	s = s.Clone()
	s.dropTexts(0)
	return s
}

// WithoutTexts is [State.WithoutTexts] for one turn.
func (t *Turn) WithoutTexts() *Turn { return t.erased(0) }

// erased returns a copy of t without its texts, or anything that the agent wrote at seq.
func (t *Turn) erased(seq int64) *Turn {
	if t == nil {
		return nil
	}
	t = new(*t)
	t.Messages, t.Ending = withoutBodies(t.Messages), t.Ending.erased(seq)
	if t.Continues != nil {
		t.Continues = new(t.Continues.erased(seq))
	}
	t.Asked, t.Verdicts = slices.Clone(t.Asked), slices.Clone(t.Verdicts)
	for i := range t.Asked {
		t.forgetSummary(&t.Asked[i], seq)
	}
	for i := range t.Verdicts {
		t.forgetSummary(&t.Verdicts[i].Approval, seq)
	}
	return t
}

func (e Ending) erased(seq int64) Ending {
	if e.Seq == seq {
		e.Message = ""
	}
	return e
}

func (t *Turn) forgetSummary(a *chat.Approval, erasedSeq int64) {
	if erasedSeq == t.SuspendedSeq {
		a.Summary = ""
	}
}

func withoutBodies(messages []Message) []Message {
	messages = slices.Clone(messages)
	for i := range messages {
		messages[i].Text.Body = ""
	}
	return messages
}
