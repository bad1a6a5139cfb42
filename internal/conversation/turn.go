package conversation

import (
	"cmp"

	"parley.dev/parley/api/chat"
)

// Stop ends an agent's open turn.
type Stop struct {
	Agent string
	// Turn keeps a late stop from hitting the next turn. 0 means whichever is open.
	Turn int
	By   chat.Actor
}

func (c Stop) decide(d *Decision) *chat.Refusal {
	if r := cmp.Or(checkName("agent", c.Agent), CheckActor(c.By)); r != nil {
		return r
	}
	switch t := d.State.Turn(c.Agent); {
	case d.State.Closed():
		return d.State.takesConversation()
	case t == nil:
		return chat.Refuse(chat.TurnNotOpen, "%s has no open turn", c.Agent)
	case c.Turn != 0 && c.Turn != t.Number:
		return chat.Refuse(chat.TurnNotOpen, "turn %d of %s is not open; turn %d is", c.Turn, c.Agent, t.Number)
	}
	d.stop(c.Agent, c.By)
	return nil
}

// stop asks the runner to end the turn, because only it has the reply so far; for a detached run, that is left
// to [Advance]. A turn with no run under way ends here.
func (d *Decision) stop(agent string, by chat.Actor) {
	t := d.State.Turn(agent)
	if t == nil || t.StoppedBy != nil {
		return
	}
	d.emit(agent, by, &TurnStopping{Turn: t.Number})
	if !t.UnderWay() {
		d.finish(agent, Outcome{})
	}
}

// stop says why a turn that has StoppedBy ends.
func (t *Turn) stop() *chat.Refusal {
	return cmp.Or(t.TimedOut, chat.Refuse(chat.TurnStopped, "stopped by %s", t.StoppedBy))
}

// stopNow ends a turn without waiting for its runner, which cancels the call when it sees that.
func (d *Decision) stopNow(agent string, by chat.Actor) {
	if d.stop(agent, by); d.State.Turn(agent) != nil {
		d.finish(agent, Outcome{})
	}
}

// Continue starts a turn that takes up one that was interrupted, failed or stopped.
type Continue struct {
	Agent string
	// Turn is the one cut short, so that a repeated request starts nothing. 0 means the last.
	Turn int
	By   chat.Actor
}

func (c Continue) decide(d *Decision) *chat.Refusal {
	if r := cmp.Or(checkName("agent", c.Agent), CheckActor(c.By), d.State.takesConversation()); r != nil {
		return r
	}
	q := d.State.Queue(c.Agent)
	if !q.Active() {
		return notActive(q, c.Agent)
	}
	if r := d.runsNow(q); r != nil {
		return r
	}
	if q.Last == nil || len(q.Last.Messages) == 0 || c.Turn != 0 && c.Turn != q.Last.Number {
		return chat.Refuse(chat.NothingToContinue, "only %s's last turn can be continued, and only if it was cut short", c.Agent)
	}
	d.emit(c.Agent, c.By, &MessagesDelivered{Turn: q.Turns + 1, Runner: d.runnerFor(q), Continues: q.Last.Number})
	return nil
}
