package conversation

import (
	"cmp"
	"slices"

	"parley.dev/parley/api/chat"
)

// Limits on a turn's steps.
const (
	MaxSteps     = 10_000
	maxStepBytes = 64 << 20
)

// Fragments are what an agent has streamed since its last step.
type Fragments struct {
	Text, Reasoning string
}

// A Step is a piece of a turn's work, which stays whatever becomes of the turn.
type Step struct {
	// Number counts from 1 through the turn. 0 means the next.
	Number int
	Body
	// Streamed is kept with the step, unless that has text or reasoning of its own.
	Streamed Fragments
	// Usage is what the turn has used since its last step.
	Usage chat.Usage
}

// RecordStep is a run recording a step. It can be repeated.
type RecordStep struct {
	Run RunID
	Step
}

// A StepRef finds an open turn's step by its number.
type StepRef struct {
	Agent   string
	TurnSeq int64
	Number  int
}

func (c RecordStep) needs(s *State) Needs {
	n := Needs{Files: c.fileIDs(), Runs: s.needsFragments(c.Run.Seq)}
	if q := s.QueueOfRun(c.Run.Seq); q != nil && 0 < c.Number && c.Number <= q.Turn.Steps {
		n.Step = StepRef{q.Agent, q.Turn.Seq, c.Number}
	}
	return n
}

func (c RecordStep) decide(d *Decision) *chat.Refusal {
	q, r := d.queueOf(c.Run)
	switch {
	case r != nil:
		return r
	case d.Facts.Step != nil:
		return c.repeat(d, d.Facts.Step)
	case c.Number != 0 && c.Number != q.Turn.Steps+1:
		return chat.Refuse(chat.StepConflict, "the agent sent step %d, but the turn's next is %d", c.Number, q.Turn.Steps+1)
	}
	c.Streamed = cmp.Or(c.Streamed, d.Facts.Runs[c.Run.Seq].Fragments)
	return d.step(q.Agent, c.Step)
}

// repeat answers a step whose number is taken. The fragments that were kept with it are no difference.
func (c RecordStep) repeat(d *Decision, prior *Event) *chat.Refusal {
	c.Streamed = Fragments{Text: prior.Text}
	for _, p := range prior.Body().Parts {
		if p.Type == chat.ReasoningPart {
			c.Streamed.Reasoning = p.Text
		}
	}
	if content, _, _ := c.content(d.Facts.Files); !prior.Erased && (content != prior.Content || bounded(c.Usage) != prior.Payload.(*TurnStepped).Usage) {
		return chat.Refuse(chat.StepConflict, "the agent sent step %d again, with other content", c.Number)
	}
	return nil
}

// content is what is stored for the step, and the parts in that.
func (s Step) content(readable []chat.File) (Content, []chat.Part, *chat.Refusal) {
	body, r := s.asAnswer()
	if r != nil {
		return Content{}, nil, r
	}
	if body.Parts == nil && body.Text != "" {
		body.Parts = []chat.Part{chat.Text(body.Text)}
	}
	if body.Text == "" && s.Streamed.Text != "" {
		body.Parts = slices.Insert(slices.DeleteFunc(body.Parts, is(chat.TextPart)), 0, chat.Text(validUTF8(s.Streamed.Text)))
	}
	if !slices.ContainsFunc(body.Parts, is(chat.ReasoningPart)) && s.Streamed.Reasoning != "" {
		body.Parts = slices.Insert(body.Parts, 0, chat.Part{Type: chat.ReasoningPart, Text: validUTF8(s.Streamed.Reasoning)})
	}
	parts := body.Parts
	if body.Text = chat.TextOf(parts); len(parts) == 1 && parts[0].Type == chat.TextPart {
		body.Parts = nil
	}
	content, r := body.content(readable)
	switch {
	case r != nil:
		r = chat.Refuse(chat.AgentFailed, "in the agent's step, %s", r.Message)
	case content.Bytes() > MaxReplyBytes+chat.MaxTextBytes: // with room for the structure
		r = chat.Refuse(chat.ReplyTooLarge, "a step, with the fragments before it, is over the limit of %d MiB", MaxReplyBytes>>20)
	}
	return content, parts, r
}

func is(t chat.PartType) func(chat.Part) bool { return func(p chat.Part) bool { return p.Type == t } }

// step records the open turn's next step.
func (d *Decision) step(agent string, s Step) *chat.Refusal {
	t := d.State.Turn(agent)
	content, parts, r := s.content(d.Facts.Files)
	p := &TurnStepped{Turn: t.Number, Step: t.Steps + 1, Bytes: content.Bytes(), Usage: bounded(s.Usage), Steps: t.RecentSteps, Streamed: d.Facts.Runs[t.Run].End}
	p.Steps.FirstSeq, p.Steps.TextBytes = cmp.Or(p.Steps.FirstSeq, d.State.Seq+1), p.Steps.TextBytes+len(content.Text)
	for _, part := range parts {
		p.Steps.HasParts = p.Steps.HasParts || part.Type != chat.TextPart && part.Type != chat.ReasoningPart
	}
	p.Tools = toolsCalled(parts)
	switch {
	case r != nil:
		return r
	case p.Step > MaxSteps || t.StepBytes+p.Bytes > maxStepBytes:
		return chat.Refuse(chat.ReplyTooLarge, "a turn takes at most %d steps, of %d MiB together", MaxSteps, maxStepBytes>>20)
	case p.Steps.TextBytes > MaxReplyBytes:
		return errReplyTooLarge
	}
	d.emitContent(agent, agentActor(agent), content, p)
	return nil
}

var errReplyTooLarge = chat.Refuse(chat.ReplyTooLarge, "the reply is over the limit of %d MiB", MaxReplyBytes>>20)

func agentActor(agent string) chat.Actor { return chat.Actor{Kind: chat.ActorAgent, Name: agent} }

// StepsOf returns the steps that led to an event which ends or suspends a turn. Any other event has none.
func (e *Event) StepsOf() chat.Steps {
	switch p := e.Payload.(type) {
	case *AgentResponded:
		return p.Steps
	case *AgentError:
		return p.Steps
	case *TurnSuspended:
		return p.Steps
	}
	return chat.Steps{}
}

func toolsCalled(parts []chat.Part) (names []string) {
	for i := range parts {
		if parts[i].Type == chat.ToolCallPart {
			names = append(names, parts[i].Name)
		}
	}
	return names
}
