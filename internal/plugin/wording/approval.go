package wording

import (
	"cmp"
	"fmt"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/plugin/inert"
)

// Approval words a request that is about to be decided.
func Approval(agent string, a *chat.Approval) Passage {
	p := Passage{Tone: Question, Heading: inert.Line(agent + " waits for " + a.ID)}
	if a.Summary != "" {
		p.Body = append(p.Body, prose(Said, a.Summary))
	}
	p.Body = append(p.Body, ApprovalDetails(a)...)
	return p
}

// ApprovalDetails are a request's tool call and the schema of its response. Neither is cut, because a decision rests on them.
func ApprovalDetails(a *chat.Approval) (details []Paragraph) {
	if a.Tool != nil {
		details = append(details, line(Called, a.Tool.Name, string(a.Tool.Input)))
	}
	if a.ResponseSchema != nil {
		details = append(details, line(Attached, cmp.Or(when(a.Question, "needs"), "takes"), "a response that fits", string(a.ResponseSchema)))
	}
	return details
}

// Asked returns the requests of a suspension. An event from an older release has only the one.
func Asked(p *chat.Payload) []chat.Approval {
	if len(p.Approvals) == 0 && p.Approval != nil {
		return []chat.Approval{*p.Approval}
	}
	return p.Approvals
}

func suspension(e *chat.Entry) Passage {
	asked := Asked(&e.Payload)
	p := Passage{Tone: Question, Heading: e.Agent + " asks for approval", Note: turn(e.Payload.Turn)}
	if len(asked) > 1 {
		p.Heading = fmt.Sprintf("%s asks for %d decisions", e.Agent, len(asked))
	} else if asked[0].Question {
		p.Heading = e.Agent + " asks a question"
	}
	for i := range asked {
		p.Note = join(p.Note, asked[i].ID)
	}
	return p
}

// requests words what a suspension asks for, with ids if there is more than one request.
func (t Tools) requests(asked []chat.Approval) (body []Paragraph) {
	for i := range asked {
		a := &asked[i]
		if about := joinWith(" ", a.Summary, when(a.CallID != "", "(a call of "+cmp.Or(t[a.CallID], "a tool")+")")); about != "" {
			body = append(body, prose(Said, "Asks"+when(len(asked) > 1, ", as "+a.ID)+": "+about))
		}
		if a.ResponseSchema != nil {
			body = append(body, line(Attached, "response schema", value(a.ResponseSchema)))
		}
	}
	return body
}
