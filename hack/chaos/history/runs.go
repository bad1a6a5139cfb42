package history

import (
	"slices"
	"time"
)

// A run is a turn from its start, or from a resumption, until it ends or is suspended.
type run struct {
	// messages are those that its agent is given, and taken those that steer it.
	messages, taken []*message
	// detached is set once it has left Parley.
	detached *Detached
	ending   *Event
}

// startRun begins the run that is told of the given approvals. A turn's first has only the empty one.
func (t *turn) startRun(approvals ...string) {
	t.run = &run{messages: slices.Concat(t.messages, t.taken)}
	for _, id := range approvals {
		t.runs[id] = t.run
	}
}

func (c *checker) decide(e *Event, t *turn) {
	p := &e.Payload
	if _, again := t.decisions[p.Approval.ID]; again {
		c.report(Contradiction, "event %d decides %s again", e.Seq, p.Approval.ID)
	}
	t.decisions[p.Approval.ID], t.decided = p.Approved, append(t.decided, p.Approval.ID)
	c.facts[fact{op: map[bool]Op{true: Approve, false: Deny}[p.Approved], id: p.Approval.ID}] = true
	if e.Type != "turn.resumed" {
		return
	}
	if len(t.decided) < t.asked {
		c.report(ControlBroken, "turn %d of %s resumes with %d of %d approvals decided", t.number, e.Agent, len(t.decided), t.asked)
	}
	t.startRun(t.decided...)
	t.runner, t.decided = p.Runner, nil
}

func (c *checker) detach(e *Event, t *turn) {
	if was := t.run.detached; was != nil && (was.ClaimID != "" || e.Payload.Detached.ClaimID != "") {
		c.report(ClaimedTwice, "turn %d of %s is claimed again at %d", t.number, e.Agent, e.Seq)
	}
	t.run.detached = &e.Payload.Detached
}

// checkInterrupted demands a cause for the interruption of a run that depends on no replica.
func (c *checker) checkInterrupted(e *Event, t *turn) {
	d := t.run.detached
	if d.ClaimID == "" {
		c.report(Abandoned, "turn %d of %s reports by callback, and is interrupted at %d", t.number, e.Agent, e.Seq)
		return
	}
	lease, err := time.ParseDuration(d.LeaseTimeout)
	if claim := c.claims[d.ClaimID]; err != nil || !claim.Killed && !claim.silent(lease) && !claim.obstructed(lease, c.obstructions) {
		c.report(Abandoned, "turn %d of %s is interrupted at %d, though the worker with claim %s kept calling", t.number, e.Agent, e.Seq, d.ClaimID)
	}
}

// silent reports whether the worker made no call for a whole lease, since one hung or it was backing off.
// The wait for the turn does not count once two later calls have been granted.
func (c Claim) silent(lease time.Duration) bool {
	attempts := c.Attempts
	if len(attempts) > 2 && attempts[1].Granted && attempts[2].Granted {
		attempts = attempts[1:]
	}
	for i, a := range attempts {
		if attempts[min(i+1, len(attempts)-1)].To.Sub(a.From) >= lease {
			return true
		}
	}
	return false
}

// obstructed reports whether the worker's calls failed for a whole lease, while a replica was alive and could not serve them.
func (c Claim) obstructed(lease time.Duration, obstructions []Period) bool {
	var heard time.Time
	for i, a := range c.Attempts {
		overlaps := func(p Period) bool { return a.To.After(p.From) && heard.Before(p.To) }
		if i > 0 && !c.Attempts[i-1].Granted && a.To.Sub(heard) >= lease && slices.ContainsFunc(obstructions, overlaps) {
			return true
		}
		if i == 0 || a.Granted {
			heard = a.From
		}
	}
	return false
}

// checkRun holds what a worker or a callback was told against its run in the log.
func (c *checker) checkRun(call *Call, r *run) {
	if call.Claim != "" && (r.detached == nil || r.detached.ClaimID != call.Claim) {
		c.report(ClaimedTwice, "turn %d of %s went to the claim %s, which does not hold it in the log", call.Turn, call.Agent, call.Claim)
	}
	if call.Took && !matches(call.Taken, r.taken) {
		c.report(Contradiction, "%s took %v in turn %d, which is not what the log has it take", call.Agent, call.Taken, call.Turn)
	}
	switch {
	case call.Finished.IsZero():
	case r.ending == nil || r.ending.Type == "agent.error" && !call.Asks || !r.ending.holds(call.Reply):
		c.report(Lost, "the finish of turn %d of %s was acknowledged, and the log lacks its whole reply", call.Turn, call.Agent)
	case !c.last() && r.ending.Seq > c.Epochs[c.epoch()].Kept && call.Finished.Before(c.rewinds[c.epoch()].Replicated):
		c.report(Lost, "turn %d of %s was finished before the standby caught up, and a rewind took that", call.Turn, call.Agent)
	}
}
