package conversation

import (
	"cmp"
	"time"

	"parley.dev/parley/api/chat"
)

// AgentResponded ends a turn, and holds the reply.
type AgentResponded struct {
	Turn   int          `json:"turn,omitempty"`
	Run    int64        `json:"run,omitempty"`
	Steps  chat.Steps   `json:"steps,omitzero"`
	Usage  chat.Usage   `json:"usage,omitzero"`
	Remote *chat.Remote `json:"remote,omitempty"`
	Tools  []string     `json:"tools,omitempty"`
}

func (p *AgentResponded) apply(s *State, e *Event) error {
	s.HistoryLength++
	s.AgentSpokeLast = true
	return s.changeTurn(e, func(q *Queue, _ *Turn) {
		s.endCall(q, p.Usage, p.Remote)
		q.endTurn(chat.Ending{Seq: e.Seq})
	})
}

// AgentError ends a turn without a reply if it has Turn, and then holds the reply so far, and has
// Refused if the agent turned the request down. With MessageID it refuses or fails that message, and
// with Refused alone it refuses some other request.
type AgentError struct {
	MessageID string       `json:"messageId,omitempty"`
	Refused   bool         `json:"refused,omitempty"`
	Turn      int          `json:"turn,omitempty"`
	Run       int64        `json:"run,omitempty"`
	Steps     chat.Steps   `json:"steps,omitzero"`
	Usage     chat.Usage   `json:"usage,omitzero"`
	Remote    *chat.Remote `json:"remote,omitempty"`
	Reason    chat.Reason  `json:"reason,omitempty"`
	Message   string       `json:"message,omitempty"`
}

func (p *AgentError) apply(s *State, e *Event) error {
	if p.Turn == 0 {
		if s.dropMessage(p.MessageID, e); p.Refused {
			s.countRefusal(e.Actor, e.Time)
		}
		return nil
	}
	return s.changeTurn(e, func(q *Queue, t *Turn) {
		s.endCall(q, p.Usage, p.Remote)
		// A turn that continues this one reads these again. Of a chain of such turns, the newest are kept.
		read := t.AllMessages()
		read = withoutBodies(read[max(0, len(read)-MaxPending-maxTaken):])
		q.endTurn(chat.Ending{Seq: e.Seq, Reason: p.Reason, Message: p.Message})
		q.Last.Messages = read
	})
}

// TurnStepped holds a step. Steps includes it.
type TurnStepped struct {
	Turn     int        `json:"turn,omitempty"`
	Step     int        `json:"step,omitempty"`
	Bytes    int        `json:"bytes,omitempty"`
	Tools    []string   `json:"tools,omitempty"`
	Steps    chat.Steps `json:"steps,omitzero"`
	Usage    chat.Usage `json:"usage,omitzero"`
	Streamed int        `json:"streamed,omitempty"`
}

func (p *TurnStepped) apply(s *State, e *Event) error {
	if t := s.Turn(e.Agent); t == nil || p.Step != t.Steps+1 {
		return errOutOfPlace
	}
	return s.changeTurn(e, func(_ *Queue, t *Turn) {
		t.Steps, t.StepBytes, t.RecentSteps, t.Waiting = p.Step, t.StepBytes+p.Bytes, p.Steps, nil
		if s.spend(p.Usage); t.Detached != nil {
			t.Detached = &Detached{t.Detached.Detached, e.Time, max(t.Detached.Streamed, p.Streamed)}
		}
	})
}

// TurnWaiting says why a turn's call waits or, with no Reason, that it goes on.
type TurnWaiting struct {
	Turn    int         `json:"turn,omitempty"`
	Reason  chat.Reason `json:"reason,omitempty"`
	Message string      `json:"message,omitempty"`
}

func (p *TurnWaiting) apply(s *State, e *Event) error {
	return s.changeTurn(e, func(_ *Queue, t *Turn) {
		if t.Waiting = nil; p.Reason != "" {
			t.Waiting = &chat.Refusal{Reason: p.Reason, Message: p.Message}
		}
	})
}

// RemoteRecorded names the task that an agent has started for a turn.
type RemoteRecorded struct {
	Turn   int          `json:"turn,omitempty"`
	Remote *chat.Remote `json:"remote,omitempty"`
}

func (p *RemoteRecorded) apply(s *State, e *Event) error {
	if p.Remote == nil {
		return errIncomplete
	}
	return s.changeTurn(e, func(q *Queue, t *Turn) { t.Recoverable, t.Waiting, q.Remote = true, nil, *p.Remote })
}

// TurnAssigned hands an open turn to another runner or, with none, to the workers.
type TurnAssigned struct {
	Turn    int    `json:"turn,omitempty"`
	Runner  string `json:"runner,omitempty"`
	Recover bool   `json:"recover,omitempty"`
}

func (p *TurnAssigned) apply(s *State, e *Event) error {
	return s.changeTurn(e, func(_ *Queue, t *Turn) {
		if t.startRun(e, p.Runner); p.Recover {
			t.Recoveries++
		}
	})
}

func (t *Turn) startRun(e *Event, runner string) {
	if t.Runner, t.Run, t.Waiting, t.WaitingSince = runner, e.Seq, nil, (time.Time{}); runner == "" {
		t.WaitingSince = e.Time
	}
}

// TurnDetached records that a run has left Parley. Runner is set while that still has its call open.
type TurnDetached struct {
	Turn     int            `json:"turn,omitempty"`
	Runner   string         `json:"runner,omitempty"`
	Detached *chat.Detached `json:"detached,omitempty"`
}

func (p *TurnDetached) apply(s *State, e *Event) error {
	if p.Detached == nil {
		return errIncomplete
	}
	return s.changeTurn(e, func(_ *Queue, t *Turn) {
		t.Runner, t.Waiting, t.WaitingSince = p.Runner, nil, time.Time{}
		t.Detached = cmp.Or(t.Detached, &Detached{Detached: *p.Detached, SeenAt: e.Time})
	})
}

// TurnStopping asks for a turn to end. It has a Reason if that is a timeout.
type TurnStopping struct {
	Turn    int         `json:"turn,omitempty"`
	Reason  chat.Reason `json:"reason,omitempty"`
	Message string      `json:"message,omitempty"`
}

func (p *TurnStopping) apply(s *State, e *Event) error {
	return s.changeTurn(e, func(_ *Queue, t *Turn) {
		if t.StoppedBy = new(e.Actor); p.Reason != "" {
			t.TimedOut = &chat.Refusal{Reason: p.Reason, Message: p.Message}
		}
	})
}

// changeTurn gives change a copy of the open turn that e is about, since states share their turns.
func (s *State) changeTurn(e *Event, change func(*Queue, *Turn)) error {
	q := s.Queue(e.Agent)
	if q == nil || q.Turn == nil {
		return errOutOfPlace
	}
	q.Turn, s.LastActivity = new(*q.Turn), e.Time
	change(q, q.Turn)
	return nil
}

func (q *Queue) endTurn(how chat.Ending) {
	t := q.Turn
	how.Turn = t.Number
	*t = Turn{Number: t.Number, Seq: t.Seq, StartedAt: t.StartedAt, Run: t.Run, Steps: t.Steps, Ending: Ending{how, t.SuspendedSeq}}
	q.Turn, q.Last = nil, t
}

func (s *State) spend(used chat.Usage) {
	s.Usage, s.Interval.Usage = s.Usage.Plus(used), s.Interval.Usage.Plus(used)
}

func (s *State) endCall(q *Queue, used chat.Usage, remote *chat.Remote) {
	s.spend(used)
	if q.Remote = (chat.Remote{Context: q.Remote.Context}); remote != nil {
		q.Remote = *remote
	}
}
