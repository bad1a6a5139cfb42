package conversation

import (
	"cmp"
	"slices"
	"time"

	"parley.dev/parley/api/chat"
)

// An Outcome is how a call to an agent ended: with a reply, with a request for approval, or, if
// Reason is set, with a failure.
type Outcome struct {
	// Body is the agent's final answer. If that has no text, the reply is its steps' text and then Streamed.
	Body
	Streamed Fragments
	// Usage is what the turn has used since its last step.
	Usage chat.Usage
	// Approvals suspend the turn.
	Approvals []chat.ApprovalRequest
	// Remote is given back with this agent's next call. Nil keeps the context and forgets the task.
	Remote *chat.Remote

	// Summary and LeftOut, if set, change the history of this agent's later turns.
	Summary *NewSummary
	LeftOut *chat.LeftOut

	Reason  chat.Reason
	Message string
	// Refused says that the agent turned the request down, perhaps for something in the turn's messages.
	Refused bool

	// Accepted, if set, means that the agent has kept the turn, and reports by callback until then.
	Accepted time.Time
	// ForWorkers means that nobody was called, since the backend has changed to one whose turns are claimed.
	ForWorkers bool
	byCallback bool
}

// A NewSummary stands for the history before FirstSeq, which the agent knows as that through ThroughSeq.
type NewSummary struct {
	Text                 string
	ThroughSeq, FirstSeq int64
}

// finish records how a call ended. A stop that was already acknowledged wins over a reply.
func (d *Decision) finish(agent string, o Outcome) {
	d.changeHistory(agent, o)
	var finished int64
	if run := d.State.Turn(agent).Run; o.byCallback {
		finished = run
	}
	o.Streamed = cmp.Or(o.Streamed, d.Facts.Runs[d.State.Turn(agent).Run].Fragments)
	if o.Streamed.Reasoning != "" && !slices.ContainsFunc(o.Parts, is(chat.ReasoningPart)) {
		_ = d.step(agent, Step{Streamed: Fragments{Reasoning: o.Streamed.Reasoning}}) // past the limits, the reply matters more
	}
	t, used := d.State.Turn(agent), bounded(o.Usage)
	reply, steps, r := o.reply(t.RecentSteps, d.Facts.Files)
	asked, requests, badApproval := d.ask(o.Approvals)
	if r = cmp.Or(r, badApproval); r != nil && o.Reason == "" {
		o.Reason, o.Message = r.Reason, r.Message
	}
	switch {
	case t.StoppedBy != nil:
		d.emitContent(agent, *t.StoppedBy, reply,
			&AgentError{Turn: t.Number, Steps: steps, Usage: used, Reason: t.stop().Reason, Message: t.stop().Message})
	case o.Reason != "":
		d.emitContent(agent, system, reply, &AgentError{
			Turn: t.Number, Run: finished, Steps: steps, Usage: used, Remote: o.Remote,
			Reason: o.Reason, Message: Clip(o.Message, maxDetailBytes), Refused: o.Refused,
		})
	case asked != nil:
		d.emitContent(agent, agentActor(agent), reply.with(func(s *structure) { s.Requests = requests }),
			&TurnSuspended{Turn: t.Number, Run: finished, Steps: steps, Usage: used, Remote: o.Remote, Approval: &asked[0], Approvals: asked})
	default:
		d.emitContent(agent, agentActor(agent), reply, &AgentResponded{
			Turn: t.Number, Run: finished, Steps: steps, Usage: used, Remote: o.Remote, Tools: toolsCalled(reply.Body().Parts),
		})
	}
}

// reply is what the turn's last event stores. The steps' text is not stored again, but put before it
// when it is read. If the answer is refused, its text is kept all the same.
func (o Outcome) reply(steps chat.Steps, readable []chat.File) (Content, chat.Steps, *chat.Refusal) {
	var reply Content
	body, r := o.asAnswer()
	if r == nil {
		if reply, r = body.content(readable); r != nil {
			r = chat.Refuse(chat.AgentFailed, "in the agent's answer, %s", r.Message)
		}
	}
	if r != nil {
		reply = Content{Text: Clip(cmp.Or(chat.TextOf(body.Parts), body.Text), MaxReplyBytes)}
	}
	if reply.Text != "" {
		steps.TextBytes = 0
		return reply, steps, r
	}
	streamed := validUTF8(o.Streamed.Text)
	if room := MaxReplyBytes - steps.TextBytes; len(streamed) > room {
		streamed, r = Clip(streamed, room), cmp.Or(r, errReplyTooLarge)
	}
	return reply.After(streamed), steps, r
}

// changeHistory records what a call found out about its agent's history. A summary is dropped if
// anything was erased or replaced since the turn began, because it may hold that.
func (d *Decision) changeHistory(agent string, o Outcome) {
	t := d.State.Turn(agent)
	if s := o.Summary; s != nil && s.FirstSeq > 0 && max(d.State.ErasedSeq, d.State.ReplacedSeq) < t.Seq && CheckText("", Clip(s.Text, chat.MaxTextBytes)) == nil {
		d.emitText(agent, agentActor(agent), Clip(s.Text, chat.MaxTextBytes), &HistorySummarized{ThroughSeq: s.ThroughSeq, FirstSeq: s.FirstSeq})
	}
	if o.LeftOut != nil {
		d.emit(agent, system, &HistoryNarrowed{LeftOut: o.LeftOut})
	}
}
