package conversation

import (
	"slices"

	"parley.dev/parley/api/chat"
)

// MessageSent holds a message as its content. The next event queues, delivers, cancels or refuses it.
type MessageSent struct {
	MessageID string `json:"messageId,omitempty"`
	Language  string `json:"language,omitempty"`
	Command   string `json:"command,omitempty"`
	Interrupt bool   `json:"interrupt,omitempty"`
	Steer     bool   `json:"steer,omitempty"`
	Replaces  string `json:"replaces,omitempty"`
	Origin    string `json:"origin,omitempty"`
	Trace     string `json:"trace,omitempty"`
	Refused   bool   `json:"refused,omitempty"`
}

func (p *MessageSent) apply(s *State, e *Event) error {
	if p.MessageID == "" {
		return errIncomplete
	}
	if s.takeArriving(e); p.Refused {
		s.countRefusal(e.Actor, e.Time)
		return nil
	}
	s.AgentSpokeLast = false
	s.Arriving = Message{
		ID: p.MessageID, Seq: e.Seq, SentAt: e.Time, Sender: e.Actor, Text: e.ref(e.Seq),
		Language: p.Language, Command: p.Command, Interrupt: p.Interrupt, Steer: p.Steer, Replaces: p.Replaces, Trace: p.Trace,
	}
	return nil
}

// MessageQueued puts the arriving message at the end of its queue.
type MessageQueued struct {
	MessageID string `json:"messageId,omitempty"`
	Position  int    `json:"position,omitempty"`
}

func (*MessageQueued) apply(s *State, e *Event) error {
	q, arriving := s.Queue(e.Agent), s.takeArriving(e)
	if q == nil || arriving.ID == "" {
		return errOutOfPlace
	}
	q.Pending = append(slices.Clip(q.Pending), arriving)
	return nil
}

// MessageEdited holds a pending message's new content.
type MessageEdited struct {
	MessageID string `json:"messageId,omitempty"`
}

func (p *MessageEdited) apply(s *State, e *Event) error {
	q, i := s.findPending(p.MessageID)
	if q == nil {
		return errOutOfPlace
	}
	s.takeArriving(e)
	q.Pending = slices.Clone(q.Pending)
	q.Pending[i].Text = e.ref(e.Seq)
	return nil
}

// MessageCancelled drops a message that is pending or arriving.
type MessageCancelled struct {
	MessageID string `json:"messageId,omitempty"`
}

func (p *MessageCancelled) apply(s *State, e *Event) error {
	s.dropMessage(p.MessageID, e)
	return nil
}

// MessagesDelivered starts a turn, which reads messages or continues an earlier turn.
type MessagesDelivered struct {
	MessageIDs []string `json:"messageIds,omitempty"`
	TextSeqs   []int64  `json:"textSeqs,omitempty"`
	Turn       int      `json:"turn,omitempty"`
	Continues  int      `json:"continues,omitempty"`
	Runner     string   `json:"runner,omitempty"`
}

func (p *MessagesDelivered) apply(s *State, e *Event) error {
	q, n := s.Queue(e.Agent), len(p.MessageIDs)
	t := &Turn{Number: p.Turn, Seq: e.Seq, StartedAt: e.Time, HistoryLength: s.HistoryLength}
	t.startRun(e, p.Runner)
	switch arriving := s.takeArriving(e); {
	case q == nil:
		return errOutOfPlace
	case p.Continues > 0 && q.Last != nil && len(q.Last.Messages) > 0:
		t.Messages, t.Continues = q.Last.Messages, new(q.Last.Ending)
	case n > 0 && arriving.ID != "":
		t.Messages = []Message{arriving}
	case n > 0 && n <= len(q.Pending):
		t.Messages, q.Pending = slices.Clone(q.Pending[:n]), append([]Message(nil), q.Pending[n:]...)
	default:
		return errOutOfPlace
	}
	q.Turn, q.Turns = t, p.Turn
	s.HistoryLength += int64(n)
	return nil
}

// MessagesTaken moves messages from the front of the queue into its open turn.
type MessagesTaken struct {
	MessageIDs []string `json:"messageIds,omitempty"`
	TextSeqs   []int64  `json:"textSeqs,omitempty"`
	Turn       int      `json:"turn,omitempty"`
	Run        int64    `json:"run,omitempty"`
	Step       int      `json:"step,omitempty"`
}

func (p *MessagesTaken) apply(s *State, e *Event) error {
	n := len(p.MessageIDs)
	if q := s.Queue(e.Agent); q == nil || n == 0 || n > len(q.Pending) {
		return errOutOfPlace
	}
	s.HistoryLength += int64(n)
	return s.changeTurn(e, func(q *Queue, t *Turn) {
		t.Taken, q.Pending = slices.Concat(t.Taken, withoutBodies(q.Pending[:n])), append([]Message(nil), q.Pending[n:]...)
	})
}

// AgentPosted holds what an agent said outside a turn.
type AgentPosted struct {
	MessageID string `json:"messageId,omitempty"`
}

func (p *AgentPosted) apply(s *State, e *Event) error {
	if p.MessageID == "" {
		return errIncomplete
	}
	s.HistoryLength++
	s.AgentSpokeLast, s.LastActivity = true, e.Time
	return nil
}

// TextErased records an erasure.
type TextErased struct {
	Erasure *chat.Erasure `json:"erasure,omitempty"`
}

func (p *TextErased) apply(s *State, e *Event) error {
	if p.Erasure == nil {
		return errIncomplete
	}
	s.ErasedSeq, s.ErasedAt = e.Seq, e.Time
	s.dropTexts(p.Erasure.Seq)
	s.dropSummaries(p.Erasure.FirstSeq)
	return nil
}

// takeArriving starts on an event about a message, which counts as activity.
func (s *State) takeArriving(e *Event) (arriving Message) {
	arriving, s.Arriving, s.LastActivity = s.Arriving, Message{}, e.Time
	return arriving
}

func (s *State) dropMessage(id string, e *Event) {
	s.takeArriving(e)
	if q, i := s.findPending(id); q != nil {
		q.Pending = slices.Concat(q.Pending[:i], q.Pending[i+1:])
	}
}
