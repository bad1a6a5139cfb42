package conversation

import (
	"cmp"
	"fmt"
	"time"

	"parley.dev/parley/api/chat"
)

// This file has the rules of a run that has left Parley: a webhook's that reports by callback, or a worker's.

// HasWorkers reports whether the queue's turns are claimed, and not given to a runner.
func (q *Queue) HasWorkers() bool { return q.Settings.Worker != chat.WorkerSettings{} }

// Unclaimed reports whether the queue's open turn waits for a worker.
func (q *Queue) Unclaimed() bool {
	return q.Turn != nil && q.HasWorkers() && !q.Turn.UnderWay() && !q.Turn.Suspended()
}

// Waiting says why the open turn's agent has not taken it yet, or is nil.
func (q *Queue) Waiting() *chat.Refusal {
	if q.Unclaimed() {
		return chat.Refuse(chat.NoWorker, "no worker of the AgentBackend %s has claimed the turn yet", q.Settings.Backend)
	}
	return cmp.Or(q.Turn, &Turn{}).Waiting
}

// runnerFor is who gets a queue's next run.
func (d *Decision) runnerFor(q *Queue) string {
	if q.HasWorkers() {
		return ""
	}
	return d.Runner
}

// Claim is a worker taking a turn that waits. It can be repeated with the same id.
type Claim struct {
	Agent, Backend string
	Run            int64
	Worker, ID     string
}

// Check refuses a claim of the wrong shape. It needs no state.
func (c Claim) Check() *chat.Refusal { return checkID("id", c.ID) }

func (c Claim) decide(d *Decision) *chat.Refusal {
	q := d.State.Queue(c.Agent)
	switch {
	case q == nil || q.Turn == nil || q.Turn.Run != c.Run:
	case q.Turn.Detached != nil && q.Turn.Detached.Worker == c.Worker && q.Turn.Detached.ClaimID == c.ID:
		return nil
	case q.Unclaimed() && q.Settings.Backend == c.Backend:
		set := q.Settings.Worker
		d.emit(c.Agent, chat.User(c.Worker), &TurnDetached{Turn: q.Turn.Number, Detached: &chat.Detached{
			Worker: c.Worker, ClaimID: c.ID, Backend: c.Backend,
			Deadline: after(d.Now, set.TurnTimeout), LeaseTimeout: set.LeaseTimeout,
		}})
		return nil
	}
	return chat.Refuse(chat.TurnNotOpen, "the turn has ended, or another worker has it")
}

// Callback is what each of an agent's own requests about its run starts with. The first takes the run out of Parley.
type Callback struct {
	Run      RunID
	Deadline time.Time
}

func (c Callback) decide(d *Decision) *chat.Refusal {
	q, r := d.reporting(c.Run)
	if r == nil && q.Turn.Detached == nil {
		// The runner keeps its call open, since the agent may still answer there.
		d.emit(q.Agent, agentActor(q.Agent), &TurnDetached{Turn: q.Turn.Number, Runner: q.Turn.Runner, Detached: &chat.Detached{Deadline: c.Deadline.UTC()}})
	}
	return r
}

// reporting is queueOf for an agent's own requests, by which it learns of a stop.
func (d *Decision) reporting(run RunID) (*Queue, *chat.Refusal) {
	q, r := d.queueOf(run)
	if r == nil && q.Turn.StoppedBy != nil {
		return nil, chat.Refuse(chat.TurnNotOpen, "the turn has ended: %s", q.Turn.stop().Message)
	}
	return q, r
}

// hangUp deals with the end of a call that leaves its run going: by a 202, or by any failure after the first callback.
// It reports whether the outcome was that.
func (d *Decision) hangUp(agent string, o Outcome) bool {
	t := d.State.Turn(agent)
	switch {
	case t.StoppedBy != nil:
		return false
	case o.ForWorkers:
		d.emit(agent, system, &TurnAssigned{Turn: t.Number})
	case t.Detached != nil && (!o.Accepted.IsZero() || o.Reason != "" && o.Reason != chat.TurnTimeout):
		d.emit(agent, system, &TurnDetached{Turn: t.Number, Detached: &t.Detached.Detached})
	case !o.Accepted.IsZero():
		d.emit(agent, agentActor(agent), &TurnDetached{Turn: t.Number, Detached: &chat.Detached{Deadline: o.Accepted.UTC()}})
	default:
		return false
	}
	return true
}

// supervise ends a turn that no runner has, once it is stopped or its time is up. Ending one that has
// left Parley takes two decisions, since only the second has looked up its fragments.
func (d *Decision) supervise(agent string) {
	q := d.State.Queue(agent)
	t, timeout := q.Turn, q.Settings.Worker.TurnTimeout
	end := func(reason chat.Reason, format string, args ...any) {
		d.emit(agent, system, &TurnStopping{Turn: t.Number, Reason: reason, Message: fmt.Sprintf(format, args...)})
	}
	switch {
	case q.Unclaimed() && d.reached(after(t.WaitingSince, timeout)):
		d.finish(agent, Outcome{Reason: chat.TurnTimeout, Message: fmt.Sprintf("no worker claimed the turn within the turnTimeout of %s", time.Duration(timeout))})
	case t == nil || t.Detached == nil || t.Running():
	case t.StoppedBy != nil:
		d.finish(agent, Outcome{})
	case d.reached(t.Detached.Deadline):
		end(chat.TurnTimeout, "the agent did not finish within its turnTimeout")
	case t.Detached.LeaseTimeout > 0 && d.lapsed(latest(t.Detached.SeenAt, d.Facts.Runs[t.Run].SeenAt), time.Duration(t.Detached.LeaseTimeout)):
		end(chat.TurnInterrupted, "the worker %s made no call for %s; it may have acted, so the turn is not redone", t.Detached.Worker, time.Duration(t.Detached.LeaseTimeout))
	}
}

// A RunRef asks what Postgres holds of a detached run beside the log. With Fragments, that is those after an offset too.
type RunRef struct {
	Seq       int64
	Fragments bool
	After     int
}

// RunFacts answer a [RunRef].
type RunFacts struct {
	// SeenAt is the run's last call that made no event.
	SeenAt time.Time
	// Fragments are those since its last step, and End is the offset of their end.
	Fragments
	End int
}

// needsFragments asks for those of an open run, if it has left Parley.
func (s *State) needsFragments(run int64) []RunRef {
	if q := s.QueueOfRun(run); q != nil && q.Turn.Detached != nil {
		return []RunRef{{run, true, q.Turn.Detached.Streamed}}
	}
	return nil
}

// needsAllFragments is for a command that may end any turn at once.
func (s *State) needsAllFragments() (n Needs) {
	for i := range s.Queues {
		if t := s.Queues[i].Turn; t != nil {
			n.Runs = append(n.Runs, s.needsFragments(t.Run)...)
		}
	}
	return n
}
