package conversation

import (
	"slices"
	"time"

	"parley.dev/parley/api/chat"
)

// TurnSuspended asks for approvals. It has them in brief, and holds the whole of them and what the agent said first.
type TurnSuspended struct {
	Turn      int             `json:"turn,omitempty"`
	Run       int64           `json:"run,omitempty"`
	Steps     chat.Steps      `json:"steps,omitzero"`
	Usage     chat.Usage      `json:"usage,omitzero"`
	Remote    *chat.Remote    `json:"remote,omitempty"`
	Approval  *chat.Approval  `json:"approval,omitempty"`
	Approvals []chat.Approval `json:"approvals,omitempty"`
}

func (p *TurnSuspended) apply(s *State, e *Event) error {
	if p.Approval == nil || p.Approvals != nil && len(p.Approvals) == 0 {
		return errIncomplete
	}
	return s.changeTurn(e, func(q *Queue, t *Turn) {
		t.Asked, t.Verdicts = (&Event{Payload: p}).Approvals(), nil
		t.SuspendedAt, t.SuspendedSeq, t.RecentSteps = e.Time, e.Seq, chat.Steps{}
		t.Runner, t.Recoverable, t.Recoveries, t.Waiting, t.Detached = "", false, 0, nil, nil
		s.endCall(q, p.Usage, p.Remote)
	})
}

// TurnDecided decides one of several approvals, and holds the decider's comment and response.
type TurnDecided struct {
	Turn     int            `json:"turn,omitempty"`
	Approval *chat.Approval `json:"approval,omitempty"`
	Approved *bool          `json:"approved,omitempty"`
	Reason   chat.Reason    `json:"reason,omitempty"`
}

func (p *TurnDecided) apply(s *State, e *Event) error {
	t := s.Turn(e.Agent)
	if p.Approved == nil || p.Approval == nil || t == nil || (len(t.Asked) == 1) != (e.Type == chat.TurnResumed) {
		return errOutOfPlace
	}
	i := slices.IndexFunc(t.Asked, hasID(p.Approval.ID))
	if i < 0 {
		return errOutOfPlace
	}
	return s.changeTurn(e, func(_ *Queue, t *Turn) {
		t.Verdicts = append(slices.Clip(t.Verdicts), Verdict{t.Asked[i], *p.Approved, e.Actor, Text{Seq: e.Seq}})
		t.Asked = slices.Concat(t.Asked[:i], t.Asked[i+1:])
	})
}

// TurnResumed decides the last approval, which starts the turn's next run.
type TurnResumed struct {
	Turn     int            `json:"turn,omitempty"`
	Runner   string         `json:"runner,omitempty"`
	Approval *chat.Approval `json:"approval,omitempty"`
	Approved *bool          `json:"approved,omitempty"`
	Reason   chat.Reason    `json:"reason,omitempty"`
}

func (p *TurnResumed) apply(s *State, e *Event) error {
	if err := (&TurnDecided{Approval: p.Approval, Approved: p.Approved}).apply(s, e); err != nil {
		return err
	}
	return s.changeTurn(e, func(_ *Queue, t *Turn) {
		t.SuspendedAt = time.Time{}
		t.startRun(e, p.Runner)
	})
}
