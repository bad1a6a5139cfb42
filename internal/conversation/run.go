package conversation

import (
	"cmp"

	"parley.dev/parley/api/chat"
)

// A RunID names one call to an agent: by the event that gave the turn to its runner, and by the
// epoch, since a seq is used again after a rewind. No two runs of a log share one.
type RunID struct {
	Seq, Epoch int64
}

// A Result is the outcome of a run.
type Result struct {
	Run     RunID
	Outcome Outcome
}

// bounded keeps an agent's own figures from refunding or overflowing a budget.
func bounded(u chat.Usage) chat.Usage {
	const most = 1 << 32
	return chat.Usage{InputTokens: min(max(u.InputTokens, 0), most), OutputTokens: min(max(u.OutputTokens, 0), most)}
}

// Wait is a runner saying why its call waits or, with no Reason, that it waits no more.
type Wait struct {
	Run     RunID
	Reason  chat.Reason
	Message string
}

func (c Wait) decide(d *Decision) *chat.Refusal {
	q, r := d.queueOf(c.Run)
	if r == nil && q.Turn.Detached == nil && cmp.Or(q.Turn.Waiting, &chat.Refusal{}).Reason != c.Reason {
		d.emit(q.Agent, system, &TurnWaiting{Turn: q.Turn.Number, Reason: c.Reason, Message: Clip(c.Message, maxDetailBytes)})
	}
	return r
}

// RecordRemote is a runner recording the remote task that its call started, so that another can recover it.
type RecordRemote struct {
	Run    RunID
	Remote chat.Remote
}

func (c RecordRemote) decide(d *Decision) *chat.Refusal {
	q, r := d.queueOf(c.Run)
	if r == nil && (!q.Turn.Recoverable || q.Remote != c.Remote) {
		d.emit(q.Agent, system, &RemoteRecorded{Turn: q.Turn.Number, Remote: &c.Remote})
	}
	return r
}

// queueOf finds the queue of a run, and refuses one that is over.
func (d *Decision) queueOf(run RunID) (*Queue, *chat.Refusal) {
	if q := d.State.QueueOfRun(run.Seq); q != nil && run.Epoch == d.Epoch {
		return q, nil
	}
	return nil, ErrRunOver
}

// ErrRunOver refuses what a run reports too late.
var ErrRunOver = chat.Refuse(chat.TurnNotOpen, "this call's turn has ended or changed hands")

// QueueOfRun returns the queue whose open turn has a run under way, or nil.
func (s *State) QueueOfRun(seq int64) *Queue {
	for i := range s.Queues {
		if q := &s.Queues[i]; q.Turn.UnderWay() && q.Turn.Run == seq {
			return q
		}
	}
	return nil
}
