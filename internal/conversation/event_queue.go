package conversation

import (
	"slices"

	"parley.dev/parley/api/chat"
)

// keptHandoffs is how many handoffs a State remembers, beyond those still on offer.
const keptHandoffs = 16

// QueueConfigured records an AgentQueue's settings.
type QueueConfigured struct {
	Queue *chat.QueueSettings `json:"queue,omitempty"`
}

func (p *QueueConfigured) apply(s *State, e *Event) error {
	if p.Queue == nil {
		return errIncomplete
	}
	q := s.ensureQueue(e.Agent)
	if q.Settings.Backend != p.Queue.Backend {
		q.Remote = chat.Remote{}
	}
	q.Settings, q.Attached = *p.Queue, true
	return nil
}

// QueueRemoved records that an AgentQueue was deleted.
type QueueRemoved struct{}

func (*QueueRemoved) apply(s *State, e *Event) error {
	q := s.ensureQueue(e.Agent)
	q.Attached, q.Activated = false, false
	return nil
}

// AgentActivated lets an agent take messages.
type AgentActivated struct{}

func (*AgentActivated) apply(s *State, e *Event) error {
	s.ensureQueue(e.Agent).Activated = true
	return nil
}

func (s *State) ensureQueue(agent string) *Queue {
	if s.Queue(agent) == nil {
		s.Queues = append(s.Queues, Queue{Agent: agent})
	}
	return s.Queue(agent)
}

// HandoffOffered offers one agent's work to another, and holds the summary.
type HandoffOffered struct {
	Handoff string `json:"handoff,omitempty"`
	From    string `json:"from,omitempty"`
	To      string `json:"to,omitempty"`
}

func (p *HandoffOffered) apply(s *State, e *Event) error {
	s.Handoffs, s.LastActivity = slices.Clone(s.Handoffs), e.Time
	settled := slices.IndexFunc(s.Handoffs, func(h chat.Handoff) bool { return !offered(h) })
	if settled >= 0 && len(s.Handoffs) >= keptHandoffs {
		s.Handoffs = slices.Delete(s.Handoffs, settled, settled+1)
	}
	s.Handoffs = append(s.Handoffs, chat.Handoff{
		ID: p.Handoff, From: p.From, To: p.To, By: e.Actor, OfferedAt: e.Time, Summary: chat.TextRef{Seq: e.Seq}, Phase: chat.Offered,
	})
	return nil
}

// HandoffAccepted takes an offer up.
type HandoffAccepted struct {
	Handoff string `json:"handoff,omitempty"`
}

func (p *HandoffAccepted) apply(s *State, e *Event) error {
	return s.settleHandoff(e, p.Handoff, chat.Accepted, nil)
}

// HandoffDeclined turns an offer down.
type HandoffDeclined struct {
	Handoff string `json:"handoff,omitempty"`
}

func (p *HandoffDeclined) apply(s *State, e *Event) error {
	return s.settleHandoff(e, p.Handoff, chat.Declined, nil)
}

// HandoffSuperseded withdraws an offer.
type HandoffSuperseded struct {
	Handoff   string          `json:"handoff,omitempty"`
	Successor *chat.Successor `json:"successor,omitempty"`
}

func (p *HandoffSuperseded) apply(s *State, e *Event) error {
	return s.settleHandoff(e, p.Handoff, chat.Superseded, p.Successor)
}

func (s *State) settleHandoff(e *Event, id string, phase chat.HandoffPhase, successor *chat.Successor) error {
	if s.Handoff(id) == nil {
		return errOutOfPlace
	}
	s.Handoffs, s.LastActivity = slices.Clone(s.Handoffs), e.Time
	h := s.Handoff(id)
	h.Phase, h.Successor = phase, successor
	return nil
}
