package history

import "slices"

// checkObjects holds the statuses against the log.
func (c *checker) checkObjects() {
	present := map[string]bool{}
	for i := range c.Objects {
		o := &c.Objects[i]
		present[o.Metadata.Name] = true
		want, conditions := c.trueStatus(o)
		if o.Status.Facts != want {
			c.report(WrongStatus, "%s %s shows %+v, and the log %+v", o.Kind, o.Metadata.Name, o.Status.Facts, want)
		}
		if o.Status.ObservedGeneration != o.Metadata.Generation {
			c.report(WrongStatus, "%s %s shows an old generation", o.Kind, o.Metadata.Name)
		}
		for _, condition := range append(conditions, is("Ready", true)) {
			if !slices.Contains(o.Status.Conditions, condition) {
				c.report(WrongStatus, "%s %s lacks the condition %v", o.Kind, o.Metadata.Name, condition)
			}
		}
	}
	for _, r := range c.Requests {
		if r.Op != Apply || r.Refusal != "" {
			continue
		}
		switch erased := c.facts[fact{op: Erase, id: r.ID}]; {
		case erased && present[r.ID]:
			c.report(WrongStatus, "Message %s outlives its erasure", r.ID)
		case !erased && !present[r.ID]:
			c.report(WrongStatus, "Message %s is gone", r.ID)
		}
	}
}

func is(kind string, holds bool) Condition {
	return Condition{kind, map[bool]string{true: "True", false: "False"}[holds]}
}

func (c *checker) trueStatus(o *Object) (Facts, []Condition) {
	switch o.Kind {
	case "Session":
		want := Facts{Phase: c.phase, Interval: c.interval, Usage: c.usage}
		for _, q := range c.queues {
			want.Pending += len(q.pending)
		}
		return want, []Condition{is("Active", c.phase == "Active")}
	case "AgentQueue":
		q := c.queue(o.Spec.Agent)
		return Facts{Pending: len(q.pending), Held: q.Hold, Turn: len(q.turns)},
			[]Condition{is("Busy", q.open != nil), is("Full", len(q.pending) >= q.MaxPending), is("AwaitingApproval", false)}
	}
	m := c.messages[o.Metadata.Name]
	if m == nil {
		// Only some refusals are on record, so the log need not have a seq for it.
		return Facts{Phase: "Refused", Seq: o.Status.Seq}, []Condition{is("Accepted", false), is("Finished", true)}
	}
	want := m.facts()
	return want, []Condition{
		is("Accepted", true), is("Delivered", m.turn != nil), is("Answered", want.Phase == "Answered"),
		is("Cancelled", want.Phase == "Cancelled"), is("Finished", want.Phase != "Queued" && want.Phase != "Delivered"),
	}
}

func (m *message) facts() Facts {
	switch t, seq := m.turn, m.sent.Seq; {
	case m.withdrawn != "":
		return Facts{Phase: m.withdrawn, Seq: seq}
	case t == nil:
		return Facts{Phase: "Queued", Seq: seq}
	case t.end == nil:
		return Facts{Phase: "Delivered", Seq: seq, Turn: t.number}
	case t.answered():
		return Facts{Phase: "Answered", Seq: seq, Turn: t.number, Reply: t.end.Payload.Text}
	default:
		return Facts{Phase: "Failed", Seq: seq, Turn: t.number, Reply: t.end.Payload.Text}
	}
}
