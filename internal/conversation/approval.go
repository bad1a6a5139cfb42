package conversation

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"parley.dev/parley/api/chat"
)

// Limits on the requests of one suspension.
const (
	maxSummaryBytes  = 16 << 10
	maxResponseBytes = 32 << 10
)

// A request is what an agent wrote in asking for one approval. It is content, and so is erased with its event.
type request struct {
	Summary        string          `json:"summary,omitempty"`
	ResponseSchema json.RawMessage `json:"responseSchema,omitzero"`
}

// ask checks an agent's requests. It returns what the log's state keeps of each, and the whole of them.
func (d *Decision) ask(asked []chat.ApprovalRequest) (brief []chat.Approval, whole []request, _ *chat.Refusal) {
	if len(asked) > chat.MaxApprovals {
		return nil, nil, chat.Refuse(chat.AgentFailed, "the agent asked for %d approvals at once; the limit is %d", len(asked), chat.MaxApprovals)
	}
	for i, a := range asked {
		schema, r := checkSchema(a.ResponseSchema)
		if r = cmp.Or(r, checkPerson("its callId", a.CallID)); r != nil {
			return nil, nil, chat.Refuse(chat.AgentFailed, "in the agent's approvals[%d], %s", i, r.Message)
		}
		summary := validUTF8(a.Summary)
		if len(summary) > maxSummaryBytes {
			summary = Clip(summary, maxSummaryBytes) + "\n[… clipped]"
		}
		id := d.nextID("approval-")
		if i > 0 {
			id += fmt.Sprint("-", i+1)
		}
		brief = append(brief, chat.Approval{
			ID: id, Summary: Clip(summary, max(maxDetailBytes/len(asked), 128)), CallID: a.CallID, Question: schema != nil && a.CallID == "",
		})
		whole = append(whole, request{summary, schema})
	}
	return brief, whole, nil
}

// Approvals returns what a [TurnSuspended] asked for. They are whole if the event has its content.
func (e *Event) Approvals() []chat.Approval {
	p := e.Payload.(*TurnSuspended)
	if p.Approvals == nil { // from the first release
		return []chat.Approval{*p.Approval}
	}
	approvals := slices.Clone(p.Approvals)
	s, _ := e.unpack()
	for i, r := range s.Requests[:min(len(s.Requests), len(approvals))] {
		approvals[i].Summary, approvals[i].ResponseSchema = r.Summary, r.ResponseSchema
	}
	return approvals
}

// Resume decides an approval or answers a question. The turn goes on once it waits for no other, whether they were approved or denied.
type Resume struct {
	Agent    string
	Approval string
	Approved bool
	Comment  string
	Response json.RawMessage
	By       chat.Actor
}

func (c Resume) needs(s *State) Needs {
	if t := s.Turn(c.Agent); t.Suspended() && c.Approved {
		return Needs{Texts: []int64{t.SuspendedSeq}}
	}
	return Needs{}
}

func (c Resume) decide(d *Decision) *chat.Refusal {
	if r := cmp.Or(checkName("agent", c.Agent), checkName("approval", c.Approval), CheckActor(c.By),
		checkSize("comment", c.Comment, maxCommentBytes), d.State.takesConversation()); r != nil {
		return r
	}
	if t := d.State.Turn(c.Agent); t == nil || !slices.ContainsFunc(t.Asked, hasID(c.Approval)) {
		return chat.Refuse(chat.ApprovalNotPending, "%s is not waiting for %s; it may already have been decided", c.Agent, c.Approval)
	}
	response, r := c.response(d.Facts.Texts)
	if r != nil {
		return r
	}
	if d.State.BudgetSpent() { // or an agent that keeps asking would never run out
		return d.State.budgetExhausted()
	}
	content := Content{Text: c.Comment}.with(func(s *structure) { s.Response = response })
	d.decideApproval(c.Agent, c.By, content, TurnDecided{Approval: &chat.Approval{ID: c.Approval}, Approved: &c.Approved})
	return nil
}

// response checks the response against the schema in the event that asked for it.
func (c Resume) response(suspension []Event) (json.RawMessage, *chat.Refusal) {
	response, r := compactJSON(c.Response)
	switch {
	case r != nil:
		return nil, chat.Refuse(r.Reason, "response %s", r.Message)
	case len(response) > maxResponseBytes:
		return nil, chat.Refuse(chat.TooLarge, "response is %d bytes; the limit is %d KiB", len(response), maxResponseBytes>>10)
	case !c.Approved && response != nil:
		return nil, chat.Refuse(chat.Invalid, "a denial takes no response; a comment can say why")
	case len(suspension) == 0:
		return response, nil
	case suspension[0].Erased:
		return nil, chat.Refuse(chat.ApprovalNotPending, "the request for %s is being erased, which denies it", c.Approval)
	}
	all := suspension[0].Approvals()
	switch asked := all[slices.IndexFunc(all, hasID(c.Approval))]; {
	case response == nil && asked.Question:
		return nil, chat.Refuse(chat.Invalid, "%s is a question; give a response, or deny it to decline", c.Approval)
	case response == nil:
		return nil, nil
	case asked.ResponseSchema == nil:
		return nil, chat.Refuse(chat.Invalid, "%s has no responseSchema, and so takes no response", c.Approval)
	default:
		return response, fits(response, asked.ResponseSchema)
	}
}

func hasID(id string) func(chat.Approval) bool {
	return func(a chat.Approval) bool { return a.ID == id }
}

// timeOutApprovals denies those that nobody decided in time.
func (d *Decision) timeOutApprovals(agent string) {
	q := d.State.Queue(agent)
	timeout := q.Settings.ApprovalTimeout
	if q.Turn.Suspended() && timeout > 0 && d.State.Barred(q) == nil && d.lapsed(q.Turn.SuspendedAt, time.Duration(timeout)) {
		d.deny(agent, q.Turn.Asked, chat.Refuse(chat.ApprovalTimeout, "Nobody decided in time."))
	}
}

// denyErased denies the approvals that nobody can read whole any more, once the event at seq is erased:
// all those that it asked for or, if it is a step of their turn, those for tool calls.
func (d *Decision) denyErased(e *Event) {
	t := d.State.Turn(e.Agent)
	if !t.Suspended() || e.Seq < t.Seq {
		return
	}
	erased := slices.DeleteFunc(slices.Clone(t.Asked), func(a chat.Approval) bool {
		return e.Seq != t.SuspendedSeq && (e.Type != chat.TurnStepped || a.CallID == "")
	})
	d.deny(e.Agent, erased, chat.Refuse(chat.MessageErased, "The request was erased."))
}

func (d *Decision) deny(agent string, approvals []chat.Approval, why *chat.Refusal) {
	for _, a := range approvals {
		d.decideApproval(agent, system, Content{Text: why.Message}, TurnDecided{Approval: &chat.Approval{ID: a.ID}, Approved: new(false), Reason: why.Reason})
	}
}

func (d *Decision) decideApproval(agent string, by chat.Actor, content Content, p TurnDecided) {
	q := d.State.Queue(agent)
	if p.Turn = q.Turn.Number; len(q.Turn.Asked) > 1 {
		d.emitContent(agent, by, content, &p)
		return
	}
	d.emitContent(agent, by, content, &TurnResumed{Turn: p.Turn, Runner: d.runnerFor(q), Approval: p.Approval, Approved: p.Approved, Reason: p.Reason})
}

// restartApprovals gives each suspended turn its whole timeout again, since nobody could decide while the budget was spent.
func (s *State) restartApprovals(now time.Time) {
	for i := range s.Queues {
		if q := &s.Queues[i]; q.Turn.Suspended() {
			q.Turn = new(*q.Turn)
			q.Turn.SuspendedAt = now
		}
	}
}
