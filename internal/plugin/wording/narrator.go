package wording

import (
	"bytes"
	"slices"
	"strings"

	"parley.dev/parley/api/chat"
)

// A Narrator words a conversation's entries, which it takes in order. It remembers each agent's
// steps, so that a reply does not repeat their text. The zero value is ready to use.
type Narrator struct {
	turns map[string]*turnSoFar
}

type turnSoFar struct {
	number int
	tools  Tools
	// text and reasoning are those of the steps since the turn began or last resumed.
	text, reasoning shown
}

// shown is a text that steps have given piece by piece.
type shown struct {
	all []byte
	// last is where the newest piece starts.
	last int
}

func (s *shown) add(piece string) {
	if piece != "" {
		s.all, s.last = append(s.all, piece...), len(s.all)
	}
}

// rest is what a text has after the pieces. It compares and does not count, because a step may be
// erased, or lie before the entries in view, or have another text than was streamed for it.
func (s *shown) rest(text []byte) []byte {
	if n := min(len(text), len(s.all)); bytes.Equal(text[:n], s.all[:n]) {
		return text[n:]
	}
	if _, after, found := bytes.CutLast(text, s.all[s.last:]); found {
		return after
	}
	return text
}

func (n *Narrator) turn(agent string, number int) *turnSoFar {
	if n.turns == nil {
		n.turns = map[string]*turnSoFar{}
	}
	if t := n.turns[agent]; t == nil || t.number != number {
		n.turns[agent] = &turnSoFar{number: number, tools: Tools{}}
	}
	return n.turns[agent]
}

// Drafted returns what no step has shown yet of the reply and the reasoning that an open turn has streamed.
func (n *Narrator) Drafted(q *chat.Queue, reply, reasoning []byte) (newReply, newReasoning []byte) {
	t := n.turn(q.Agent, q.Turn.Number)
	return t.text.rest(reply), t.reasoning.rest(reasoning)
}

// body words an entry's content.
func (n *Narrator) body(e *chat.Entry) (body []Paragraph) {
	p := &e.Payload
	parts, tools := slices.Clone(p.Parts), Tools{}
	if len(parts) == 0 {
		parts = []chat.Part{chat.Text(p.Readable())}
	}
	switch e.Type {
	case chat.TurnStepped:
		tools = n.turn(e.Agent, p.Turn).step(p)
	case chat.AgentResponded, chat.AgentError, chat.TurnSuspended:
		tools = n.turn(e.Agent, p.Turn).end(p, parts)
	}
	for i := range parts {
		body = append(body, tools.Part(&parts[i]))
	}
	if p.Metadata != nil {
		body = append(body, line(Attached, "metadata", value(p.Metadata)))
	}
	if p.Response != nil {
		body = append(body, line(Attached, "response", value(p.Response)))
	}
	if e.Type == chat.TurnSuspended {
		body = append(body, tools.requests(Asked(p))...)
	}
	return slices.DeleteFunc(body, func(p Paragraph) bool { return p.Text == "" })
}

func (t *turnSoFar) step(p *chat.Payload) Tools {
	t.text.add(p.Text)
	for i := range p.Parts {
		if p.Parts[i].Type == chat.ReasoningPart {
			t.reasoning.add(p.Parts[i].Text)
		}
	}
	return t.tools
}

// end takes the steps' text out of a reply's parts, where it starts the first text.
func (t *turnSoFar) end(p *chat.Payload, parts []chat.Part) Tools {
	first := slices.IndexFunc(parts, func(part chat.Part) bool { return part.Type == chat.TextPart })
	if first >= 0 && !p.Erased && p.Steps.TextBytes > 0 && len(t.text.all) > 0 {
		text := parts[first].Text
		n := min(len(text), p.Steps.TextBytes)
		parts[first].Text = strings.TrimLeft(string(t.text.rest([]byte(text[:n])))+text[n:], "\n")
	}
	t.text, t.reasoning = shown{}, shown{}
	return t.tools
}
