package conversation

import (
	"slices"

	"parley.dev/parley/api/chat"
)

// View returns the state as clients get it, without the fold's bookkeeping.
func (s *State) View() chat.State {
	v := chat.State{
		Seq: s.Seq, Time: s.Time, Session: s.Session, Phase: s.Phase, ExecutionActivated: s.ExecutionActivated,
		Interval: s.Interval, Earlier: s.Earlier, ActiveTime: s.ActiveTime, Usage: s.Usage,
		ClosedBy: s.ClosedBy, ClosingAt: s.ClosingAt, ClosedAt: s.ClosedAt, TerminationReason: s.TerminationReason,
		ReopenCount: s.ReopenCount, ReopenRefusal: s.ReopenRefusal, Handoffs: s.Handoffs,
		LastActivity: s.LastActivity, ErasedSeq: s.ErasedSeq,
	}
	for _, q := range s.Queues {
		turn := q.Turn.view()
		if turn != nil {
			turn.Waiting = q.Waiting()
		}
		v.Queues = append(v.Queues, chat.Queue{
			Agent: q.Agent, Settings: q.Settings, Attached: q.Attached, Activated: q.Activated, Activity: q.Activity(),
			Pending: viewMessages(q.Pending), Turn: turn, Last: q.Last.view(), Turns: q.Turns,
		})
	}
	return v
}

func viewMessages(messages []Message) (v []chat.Message) {
	for _, m := range messages {
		v = append(v, chat.Message{
			ID: m.ID, Seq: m.Seq, SentAt: m.SentAt, Sender: m.Sender, Text: chat.TextRef{Seq: m.Text.Seq},
			Language: m.Language, Command: m.Command, Interrupt: m.Interrupt, Steer: m.Steer,
		})
	}
	return v
}

func (t *Turn) view() *chat.Turn {
	if t == nil {
		return nil
	}
	v := &chat.Turn{
		Number: t.Number, Seq: t.Seq, StartedAt: t.StartedAt, Messages: viewMessages(t.Messages), Steps: t.Steps, Run: t.Run,
		Taken: viewMessages(t.Taken), StoppedBy: t.StoppedBy, Approvals: slices.Clone(t.Asked), SuspendedAt: t.SuspendedAt, Ending: t.Ending.Ending,
	}
	if t.Continues != nil {
		v.Continues = &t.Continues.Ending
	}
	if t.Detached != nil {
		v.Detached = &t.Detached.Detached
	}
	if t.Suspended() {
		v.Approval = &v.Approvals[0]
	} else if n := len(t.Verdicts); n > 0 {
		d := t.Verdicts[n-1]
		v.Verdict = &chat.Verdict{Approval: d.Approval, Approved: d.Approved, By: d.By, Comment: chat.TextRef{Seq: d.Comment.Seq}}
	}
	return v
}
