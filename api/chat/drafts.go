package chat

// Drafts joins the fragments that a follower is given into each agent's reply so far. The zero value
// is ready to use.
type Drafts struct {
	byAgent map[string]draft
}

type draft struct {
	run  int64
	text []byte
}

// Add takes the next fragment. One of a new run starts the agent's text again.
func (d *Drafts) Add(delta *Delta) {
	if d.byAgent == nil {
		d.byAgent = map[string]draft{}
	}
	d.byAgent[delta.Agent] = draft{delta.Run, append(d.text(delta.Agent, delta.Run), delta.Text...)}
}

// Of returns what has been written of a queue's open turn, which the caller must not change.
func (d *Drafts) Of(q *Queue) []byte {
	if q.Turn == nil {
		return nil
	}
	return d.text(q.Agent, q.Turn.Run)
}

func (d *Drafts) text(agent string, run int64) []byte {
	if held := d.byAgent[agent]; held.run == run {
		return held.text
	}
	return nil
}
