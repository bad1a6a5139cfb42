// Package wording puts events and states into words, for the commands and the terminal chat alike.
// Everything that it returns is inert.
package wording

import (
	"fmt"
	"strings"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/plugin/inert"
)

// Tone says how a passage should stand out.
type Tone int

// The tones of a passage.
const (
	Aside Tone = iota
	Person
	Agent
	Question
	Trouble
)

// A Passage is one entry of a transcript as people read it. Whoever prints it indents Body, so that
// no text can pose as a heading.
type Passage struct {
	Tone    Tone
	Heading string
	Note    string
	Body    []Paragraph
}

// Entry words the next entry. It reports false for one that says nothing new, such as the start of a
// turn that read one message. A message may be worded again at any time, as its fate changes.
func (n *Narrator) Entry(e *chat.Entry) (Passage, bool) {
	p := entry(e)
	p.Heading, p.Note, p.Body = inert.Line(p.Heading), inert.Line(p.Note), n.body(e)
	return p, p.Heading != "" && (e.Type != chat.TurnStepped || len(p.Body) > 0)
}

func entry(e *chat.Entry) Passage {
	p := &e.Payload
	switch e.Type {
	case chat.MessageSent:
		return message(e)
	case chat.MessagesDelivered:
		if p.Continues > 0 {
			return aside("%s asked %s to continue turn %d", e.Actor, e.Agent, p.Continues)
		}
		if n := len(p.MessageIDs); n > 1 {
			return aside("%s read %d messages as turn %d", e.Agent, n, p.Turn)
		}
	case chat.MessagesTaken:
		if n := len(p.MessageIDs); n > 1 {
			return aside("%s took %d messages into turn %d", e.Agent, n, p.Turn)
		}
		return aside("%s took a message into turn %d", e.Agent, p.Turn)
	case chat.AgentPosted:
		return Passage{Tone: Agent, Heading: e.Agent, Note: "posted by " + e.Actor.String()}
	case chat.TurnStepped:
		return Passage{Tone: Agent, Heading: e.Agent, Note: join(turn(p.Turn), numbered("step", p.Step), tokens(p.Usage))}
	case chat.AgentResponded:
		return Passage{Tone: Agent, Heading: e.Agent, Note: join(turn(p.Turn), tokens(p.Usage))}
	case chat.AgentError:
		return Passage{Tone: Trouble, Heading: e.Agent, Note: join(turn(p.Turn), why(p.Reason, p.Message))}
	case chat.TurnSuspended:
		return suspension(e)
	case chat.TurnDecided, chat.TurnResumed:
		return aside("%s %s %s of %s", e.Actor, Verdict(*p.Approved), p.Approval.ID, e.Agent)
	case chat.HandoffOffered:
		return aside("%s offered the work of %s to %s as %s", e.Actor, p.From, p.To, p.Handoff)
	case chat.HandoffAccepted:
		return aside("%s accepted %s", e.Actor, p.Handoff)
	case chat.HandoffDeclined:
		return aside("%s declined %s", e.Actor, p.Handoff)
	case chat.HandoffSuperseded:
		return aside("%s was superseded%s", p.Handoff, labelled(" by", Successor(p.Successor)))
	case chat.ExecutionActivated:
		return aside("%s activated execution", e.Actor)
	case chat.SessionEnded:
		return aside("%s closed the session (%s)", e.Actor, p.TerminationReason)
	case chat.SessionReopened:
		return aside("%s reopened the session for interval %d", e.Actor, p.Interval)
	case chat.SessionForked:
		return aside("forked from log %s at seq %d", p.Fork.LogID, p.Fork.Seq)
	}
	return Passage{}
}

func message(e *chat.Entry) Passage {
	p := Passage{Tone: Person, Heading: e.Actor.String() + " → " + e.Agent}
	p.Note = join(labelled("command", e.Payload.Command), labelled("replaces", e.Payload.Replaces), when(e.Payload.Steer, "steers"),
		when(e.Fate.EditSeq > 0, "edited"), Fate(*e.Fate))
	if e.Fate.Phase == chat.Refused {
		p.Tone = Trouble
	}
	return p
}

func aside(format string, args ...any) Passage {
	return Passage{Tone: Aside, Heading: fmt.Sprintf(format, args...)}
}

// Fate says what has become of a message, as in "queued at position 2".
func Fate(f chat.Fate) string {
	words := strings.ToLower(string(f.Phase))
	switch {
	case f.Position > 0:
		words += fmt.Sprint(" at position ", f.Position)
	case f.Turn > 0:
		words += " in " + turn(f.Turn)
	}
	if f.Reason != "" {
		words += " (" + string(f.Reason) + ")"
	}
	return inert.Line(words)
}

// Successor names the offer that superseded another. It is empty for nil.
func Successor(s *chat.Successor) string {
	if s == nil {
		return ""
	}
	return inert.Line(s.Handoff + labelled(" in session", s.Session))
}

// Verdict is "approved" or "denied".
func Verdict(approved bool) string {
	if approved {
		return "approved"
	}
	return "denied"
}
