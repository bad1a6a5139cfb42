package conversation

import (
	"cmp"

	"parley.dev/parley/api/chat"
)

// Post is an agent speaking outside a turn. It starts none.
type Post struct {
	ID    string
	Agent string
	// Backend is the one that the caller may speak for.
	Backend string
	Body
}

func (c Post) needs(*State) Needs {
	return Needs{MessageID: c.ID, ProbablyNew: true, Files: c.fileIDs()}
}

// Check refuses a post of the wrong shape or size. It needs no state.
func (c Post) Check() *chat.Refusal {
	return cmp.Or(checkID("id", c.ID), checkName("agent", c.Agent), c.CheckMessage())
}

func (c Post) decide(d *Decision) *chat.Refusal {
	if r := c.Check(); r != nil {
		return r
	}
	body, _ := c.asMessage()
	content, badFile := body.content(d.Facts.Files)
	q := d.State.Queue(c.Agent)
	switch prior := d.Facts.Message; {
	case q == nil || q.Settings.Backend != c.Backend:
		return notActive(nil, c.Agent)
	case prior == nil:
	case prior.Type == chat.AgentPosted && prior.Agent == c.Agent && prior.Content == content:
		return nil
	default:
		return idConflict(c.ID, prior)
	}
	if r := cmp.Or(d.State.takesConversation(), badFile); r != nil {
		return r
	}
	if !q.Active() {
		return notActive(q, c.Agent)
	}
	d.emitContent(c.Agent, agentActor(c.Agent), content, &AgentPosted{MessageID: c.ID})
	return nil
}
