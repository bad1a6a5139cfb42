package conversation

import (
	"slices"

	"parley.dev/parley/api/chat"
)

// maxRecoveries bounds how often a turn changes hands, in case recovering it is what kills runners.
const maxRecoveries = 3

// Advance does whatever is due in a session: it times it out, ends the turns whose call has returned
// or whose runner is lost, delivers what is pending, and completes a close. It can be repeated at any time.
type Advance struct {
	// Results count only while their run is open.
	Results []Result
	// Lost are the runs whose runner's lease has run out.
	Lost []RunID
}

func (c Advance) needs(s *State) Needs {
	n := Needs{LastPing: s.awaitsHeartbeats()}
	for i := range c.Results {
		n.Files = append(n.Files, c.Results[i].Outcome.fileIDs()...)
	}
	for i := range s.Queues {
		switch t := s.Queues[i].Turn; {
		case t == nil || t.Detached == nil:
		case t.StoppedBy != nil || t.Running():
			n.Runs = append(n.Runs, s.needsFragments(t.Run)...)
		case t.Detached.LeaseTimeout > 0:
			n.Runs = append(n.Runs, RunRef{Seq: t.Run})
		}
	}
	return n
}

func (c Advance) decide(d *Decision) *chat.Refusal {
	d.timeOut() // first, while the state is the one that its needs were worked out for
	for i := range d.State.Queues {
		if q := &d.State.Queues[i]; q.Turn != nil || len(q.Pending) > 0 {
			d.correctClock()
			c.endRun(d, q.Agent)
			d.supervise(q.Agent)
			d.timeOutApprovals(q.Agent)
			d.advanceQueue(q.Agent)
		}
	}
	d.finishClosing()
	return nil
}

func (c Advance) endRun(d *Decision, agent string) {
	t := d.State.Turn(agent)
	if !t.Running() {
		return
	}
	run := RunID{t.Run, d.Epoch}
	if i := slices.IndexFunc(c.Results, func(r Result) bool { return r.Run == run }); i >= 0 {
		d.endCall(agent, c.Results[i].Outcome)
	} else if slices.Contains(c.Lost, run) {
		d.takeOver(agent, t)
	}
}

func (d *Decision) endCall(agent string, o Outcome) {
	if !d.hangUp(agent, o) {
		d.finish(agent, o)
	}
}

// takeOver deals with a turn whose runner is lost. The agent may have acted, so the turn is never
// sent again: its result is fetched if it can be, and otherwise it is interrupted.
func (d *Decision) takeOver(agent string, t *Turn) {
	switch {
	case !t.Recoverable || t.Recoveries == maxRecoveries:
		d.endCall(agent, Outcome{
			Reason:  chat.TurnInterrupted,
			Message: "the replica running this turn was lost; the agent may have acted, so the turn is not redone",
		})
	case d.Runner != "":
		d.emit(agent, system, &TurnAssigned{Turn: t.Number, Runner: d.Runner, Recover: true})
	}
}

// advanceQueue expires stale messages and then, if a turn may start, delivers the rest.
func (d *Decision) advanceQueue(agent string) {
	q := d.State.Queue(agent)
	if t := q.Turn; t != nil && !t.UnderWay() && !t.Suspended() && d.runnerFor(q) != "" {
		d.emit(agent, system, &TurnAssigned{Turn: t.Number, Runner: d.Runner}) // resumed on a draining replica, or its backend no longer has workers
	}
	d.expire(agent)
	q = d.State.Queue(agent)
	if q.Turn == nil && len(q.Pending) > 0 && d.mayStart(q) == nil && d.burstOver(q, q.Pending) {
		d.deliver(q, q.nextBatch())
	}
}

func (d *Decision) expire(agent string) {
	if timeout := d.State.Queue(agent).Settings.PendingTimeout; timeout > 0 && d.State.Phase == chat.Active {
		d.failPending(agent, chat.Refuse(chat.MessageExpired, "it was pending for longer than pendingTimeout"),
			func(m Message) bool { return d.reached(after(m.SentAt, timeout)) })
	}
}

// Barred says why the session lets the agent start no turn, or is nil.
func (s *State) Barred(q *Queue) *chat.Refusal {
	switch r := s.takesConversation(); {
	case r != nil:
		return r
	case !q.Active():
		return notActive(q, q.Agent)
	case s.BudgetSpent():
		return s.budgetExhausted()
	}
	return nil
}

func (d *Decision) mayStart(q *Queue) *chat.Refusal {
	switch r := d.State.Barred(q); {
	case r != nil:
		return r
	case q.Settings.Hold:
		return chat.Refuse(chat.TurnInProgress, "%s's queue is on hold; try again when that is lifted", q.Agent)
	case d.Runner == "" && !q.HasWorkers():
		return chat.Refuse(chat.Draining, "this replica is shutting down; try again")
	}
	return nil
}

// burstOver reports whether a debounced queue has waited long enough to read these messages.
func (d *Decision) burstOver(q *Queue, messages []Message) bool {
	urgent := func(m Message) bool { return m.Interrupt || m.Command != "" || m.Replaces != "" }
	return q.Settings.Debounce == 0 || q.Full() || slices.ContainsFunc(messages, urgent) ||
		d.reached(after(messages[len(messages)-1].SentAt, q.Settings.Debounce)) ||
		d.reached(after(messages[0].SentAt, q.Settings.DebounceMax))
}

// deliver starts a turn with messages, which are the front of the queue or the one arriving.
func (d *Decision) deliver(q *Queue, messages []Message) {
	p := &MessagesDelivered{Turn: q.Turns + 1, Runner: d.runnerFor(q)}
	p.MessageIDs, p.TextSeqs = identify(messages)
	d.emit(q.Agent, system, p)
}

func identify(messages []Message) (ids []string, textSeqs []int64) {
	ids, textSeqs = make([]string, len(messages)), make([]int64, len(messages))
	for i := range messages {
		ids[i], textSeqs[i] = messages[i].ID, messages[i].Text.Seq
	}
	return ids, textSeqs
}
