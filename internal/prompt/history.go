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

// Role says who is speaking, as chat models name it.
type Role string

// The roles.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
)

// Kind marks an utterance that is more than a message or a reply.
type Kind string

// The kinds. A message or a reply has none.
const (
	// CutShort is what an agent said and did in a turn that failed or was stopped.
	CutShort Kind = "cutShort"
	// ApprovalRequest and Decision are the two halves of an approval.
	ApprovalRequest Kind = "approvalRequest"
	Decision        Kind = "decision"
	// Note is Parley's word on the tools that ran for a message that was replaced.
	Note Kind = "note"
	// Summary stands for all that came before.
	Summary Kind = "summary"
)

// An Utterance is one entry of an agent's history. It is never changed once it is shared.
type Utterance struct {
	Role Role
	Kind Kind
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

// count is how many of the utterances are messages and replies.
func count(history []*Utterance) (n int64) {
	for _, u := range history {
		if u.Kind == "" {
			n++
		}
	}
	return n
}

// newUtterance makes the entry that an event's content has in an agent's history, after the parts of
// the steps that led to it. It is nil for a turn that was cut short with nothing said or done.
func newUtterance(e *conversation.Event, own bool, steps Content) *Utterance {
	u := &Utterance{Role: RoleAssistant, Agent: e.Agent, Seq: e.Seq, SentAt: e.Time, Content: steps.with(readContent(e.Content, own))}
	switch p := e.Payload.(type) {
	case *conversation.AgentResponded:
		u.turn = p.Turn
	case *conversation.AgentError:
		if u.Text == "" && u.Parts == nil {
			return nil
		}
		u.Kind, u.turn, u.Content = CutShort, p.Turn, u.noting(fmt.Sprintf("[This turn was cut short: %s]", p.Reason))
	case *conversation.TurnSuspended:
		u.Kind, u.turn, u.Content = ApprovalRequest, p.Turn, u.noting(fmt.Sprintf("[Asked for approval: %q]", p.Approval.Summary))
	case *conversation.TurnResumed:
		verdict := "[Denied]"
		if *p.Approved {
			verdict = "[Approved]"
		}
		u.Role, u.Kind, u.Sender, u.Text = RoleUser, Decision, e.Actor.String(), strings.TrimSpace(verdict+" "+u.Text)
	default:
		u.Role, u.Sender = RoleUser, e.Actor.String()
	}
	if u.Text == "" && u.Parts != nil {
		u.Text = u.described()
	}
	return u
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
