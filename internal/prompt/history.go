package prompt

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
)

// utteranceOverhead is what an utterance or a part costs of a history's bytes beyond what it holds,
// so that a run of one-word messages is bounded too.
const utteranceOverhead = 32

// An Utterance is one entry of an agent's history. It is never changed once it is shared.
type Utterance struct {
	Role chat.Role
	Kind chat.UtteranceKind
	// Agent was spoken to, or spoke.
	Agent string
	// Sender is empty for what an agent or Parley said.
	Sender string
	Seq    int64
	SentAt time.Time
	Content

	// Place is the event with which it entered the history. The messages of one turn share it.
	Place int64
	// Refused means that the agent whose history this is refused its turn.
	Refused bool
	turn    int
}

// Bytes is what the utterance costs of a history's bytes.
func (u *Utterance) Bytes() int { return utteranceOverhead + u.Content.Bytes() }

func totalBytes(history []*Utterance) (n int) {
	for _, u := range history {
		n += u.Bytes()
	}
	return n
}

// count is how many of the utterances are messages, replies and posts.
func count(history []*Utterance) (n int64) {
	for _, u := range history {
		if u.Kind == "" || u.Kind == chat.KindPost {
			n++
		}
	}
	return n
}

// newUtterance makes the entry that an event's content has in an agent's history, after the parts of
// the steps that led to it. It is nil for a turn that was cut short with nothing said or done.
func newUtterance(e *conversation.Event, own bool, steps Content) *Utterance {
	u := &Utterance{Role: chat.RoleAssistant, Agent: e.Agent, Seq: e.Seq, SentAt: e.Time, Content: steps.with(readContent(e.Content, own))}
	switch p := e.Payload.(type) {
	case *conversation.AgentResponded:
		u.turn = p.Turn
	case *conversation.AgentError:
		if u.Text == "" && u.Parts == nil {
			return nil
		}
		u.Kind, u.turn, u.Content = chat.KindCutShort, p.Turn, u.noting(fmt.Sprintf("[This turn was cut short: %s]", p.Reason))
	case *conversation.TurnSuspended:
		u.Kind, u.turn = chat.KindApprovalRequest, p.Turn
		for _, a := range e.Approvals() {
			u.Content = u.noting(fmt.Sprintf("[Asked for %s: %q]", a.ID, a.Summary))
		}
	case *conversation.TurnDecided, *conversation.TurnResumed:
		u.Role, u.Kind, u.Sender, u.Text = chat.RoleUser, chat.KindDecision, e.Actor.String(), verdict(e.Wire().Payload)
	case *conversation.AgentPosted:
		u.Kind = chat.KindPost
	default:
		u.Role, u.Sender = chat.RoleUser, e.Actor.String()
	}
	if u.Text == "" && u.Parts != nil {
		u.Text = u.described()
	}
	return u
}

func verdict(p chat.Payload) string {
	switch id := p.Approval.ID; {
	case p.Response != nil:
		return strings.TrimSpace(fmt.Sprintf("[Approved %s, with the response %s] %s", id, p.Response, p.Readable()))
	case *p.Approved:
		return strings.TrimSpace(fmt.Sprintf("[Approved %s] %s", id, p.Readable()))
	default:
		return strings.TrimSpace(fmt.Sprintf("[Denied %s] %s", id, p.Readable()))
	}
}

// toolsNote says which tools ran for messages that have since been replaced, and how often.
func toolsNote(calls map[string]int) string {
	var tools []string
	for _, name := range slices.Sorted(maps.Keys(calls)) {
		tools = append(tools, fmt.Sprintf("%q (%d)", name, calls[name]))
	}
	return "[Part of the conversation was taken back here. What these tools did in it still stands: " + strings.Join(tools, ", ") + "]"
}

// outcomeUnknown is the result of a tool call that has none on record.
var outcomeUnknown = json.RawMessage(`"outcome unknown"`)

// paired puts each tool call's result right after it, as providers demand. A call that has none gets
// outcomeUnknown, and a result whose call is not in the history is dropped.
func paired(history []*Utterance) []*Utterance {
	type call struct {
		turn int
		id   string
	}
	isTool := func(p chat.Part) bool { return p.Type == chat.ToolCallPart || p.Type == chat.ToolResultPart }
	usesTools := func(u *Utterance) bool { return slices.ContainsFunc(u.Parts, isTool) }
	if !slices.ContainsFunc(history, usesTools) {
		return history
	}
	history = slices.Clone(history)
	// Going backward, each call takes the nearest later result, since some agents use an id again.
	results := map[call]chat.Part{}
	for i, u := range slices.Backward(history) {
		if !usesTools(u) {
			continue
		}
		history[i] = new(*u)
		var parts []chat.Part
		for _, p := range slices.Backward(u.Parts) {
			switch key := (call{u.turn, p.CallID}); p.Type {
			case chat.ToolResultPart:
				results[key] = p
			case chat.ToolCallPart:
				result, known := results[key]
				if delete(results, key); !known {
					result = chat.Part{Type: chat.ToolResultPart, CallID: p.CallID, Output: outcomeUnknown, IsError: true}
				}
				parts = append(parts, result, p)
			default:
				parts = append(parts, p)
			}
		}
		slices.Reverse(parts)
		history[i].Parts = parts
	}
	return history
}
