package a2a

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"uuid"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/backend/exchange"
)

// turnKey is where a message's metadata describes the turn.
const turnKey = "parley.dev/turn"

// The agent keeps its own history, so it is told when that differs from the log's.
const (
	replacesNote = "This replaces an earlier message from the same sender. Disregard that one, and all that followed it."
	expiredNote  = "Your earlier conversation with this sender has expired, so they may refer to things that you no longer have."
)

type turnMetadata struct {
	Namespace string `json:"namespace"`
	Session   string `json:"session"`
	Agent     string `json:"agent"`
	Turn      int    `json:"turn"`
	// Sender is that of the newest message.
	Sender    string            `json:"sender,omitempty"`
	Language  string            `json:"language,omitempty"`
	Continues int               `json:"continues,omitempty"`
	Messages  []messageMetadata `json:"messages,omitempty"`
}

type messageMetadata struct {
	ID       string          `json:"id"`
	Sender   string          `json:"sender"`
	SentAt   time.Time       `json:"sentAt"`
	Replaces string          `json:"replaces,omitempty"`
	Metadata json.RawMessage `json:"metadata,omitempty"`
}

// compose makes the message for the prompt. If the last call left a task waiting
// for input, the message goes to that task, in the form that it asked for.
func (c *call) compose(ctx context.Context) (*sdk.Message, error) {
	p := &c.x.Prompt
	waiting, err := c.waitingTask(ctx)
	if err != nil {
		return nil, err
	}
	var r request
	if waiting != nil {
		r = readRequest(waiting.Status.Message)
	}
	m := newMessage(c.x, p.Remote.Context)
	switch {
	case p.Decisions != nil && r.decide == nil:
		return nil, errors.New("the agent's task is no longer waiting for this decision")
	case p.Decisions != nil:
		m.Parts = sdk.ContentParts{sdk.NewTextPart(decisionsText(p.Decisions))}
		r.decide(m, p.Decisions)
	case waiting == nil || r.decide != nil: // what someone says must never pass for an approval
		return m, nil
	case r.answer != nil:
		r.answer(m, noted(p.Text, notes(c.x)))
	}
	m.ID, m.TaskID, c.x.Abandon = sdk.NewMessageID(), waiting.ID, c.cancel
	c.task = continuedTask(waiting)
	c.task.before.Steps, c.task.before.Messages = p.NextStep-1, c.progress.continueFrom(ctx, waiting)
	return m, nil
}

// waitingTask returns nil if no task waits. The agent may have forgotten it, alone or with its context.
func (c *call) waitingTask(ctx context.Context) (*sdk.Task, error) {
	id := sdk.TaskID(c.x.Prompt.Remote.Task)
	if id == "" {
		return nil, nil
	}
	t, err := c.read(ctx, id)
	switch {
	case errors.Is(err, sdk.ErrTaskNotFound), contextExpired(err) && c.x.Prompt.Decisions == nil:
		return nil, nil
	case err != nil:
		return nil, beforeSending("reading the task that asked for input", err)
	case t.Status.State != sdk.TaskStateInputRequired:
		return nil, nil
	}
	return t, nil
}

// newMessage makes the message that starts a task. With no contextID it starts a context too.
func newMessage(x *exchange.Exchange, contextID string, moreNotes ...string) *sdk.Message {
	m := sdk.NewMessage(sdk.MessageRoleUser)
	if m.ContextID = contextID; contextID == "" {
		// kagent makes a session for each id, also if it then turns the message away, so a repeat has the same one.
		sum := sha256.Sum256(fmt.Appendf(nil, "%s/%d/%s/%d", x.LogID, x.Epoch, x.Prompt.Agent, x.Prompt.Seq))
		m.ID = uuid.UUID(sum[:16]).String()
	}
	parts, all := slices.Clone(x.Prompt.AllParts()), slices.Concat(moreNotes, notes(x))
	if len(parts) == 0 || len(all) > 0 && parts[0].Type != chat.TextPart {
		parts = slices.Insert(parts, 0, chat.Text(""))
	}
	parts[0].Text = noted(parts[0].Text, all)
	for _, part := range parts {
		m.Parts = append(m.Parts, outgoing(x, part))
	}
	m.SetMeta(turnKey, describeTurn(x))
	return m
}

func notes(x *exchange.Exchange) (all []string) {
	if x.Prompt.Note != "" {
		all = append(all, x.Prompt.Note)
	}
	for i := range x.Prompt.Messages {
		if x.Prompt.Messages[i].Replaces != "" && x.Prompt.Continues == 0 {
			return append(all, replacesNote)
		}
	}
	return all
}

func noted(text string, notes []string) string {
	if len(notes) == 0 {
		return text
	}
	return "[" + strings.Join(notes, " ") + "]" + paragraph + text
}

func outgoing(x *exchange.Exchange, part chat.Part) *sdk.Part {
	switch part.Type {
	case chat.FilePart:
		f := x.Prompt.Files[part.FileID].File
		return &sdk.Part{Content: sdk.Raw(x.Inline(f)), Filename: part.Name, MediaType: f.MediaType}
	case chat.DataPart:
		return outgoingData(part)
	default:
		return sdk.NewTextPart(part.Text)
	}
}

func outgoingData(part chat.Part) *sdk.Part {
	out := sdk.NewDataPart(part.Data)
	// For 0.3 the SDK wraps all but a map. The members stay raw, so that numbers keep their digits.
	var members map[string]json.RawMessage
	if json.Unmarshal(part.Data, &members) == nil && members != nil {
		if members[decisionKey] != nil { // a sender's data must never pass for an approval
			return sdk.NewTextPart(string(part.Data))
		}
		object := make(map[string]any, len(members))
		for name, value := range members {
			object[name] = value
		}
		out = sdk.NewDataPart(object)
	}
	if part.Name != "" {
		out.SetMeta("name", part.Name)
	}
	return out
}

func describeTurn(x *exchange.Exchange) turnMetadata {
	p := &x.Prompt
	t := turnMetadata{Namespace: x.Namespace, Session: x.Session, Agent: p.Agent, Turn: p.Turn, Language: p.Language, Continues: p.Continues}
	for i := range p.Messages {
		m := &p.Messages[i]
		t.Sender, t.Messages = m.Sender, append(t.Messages, messageMetadata{m.ID, m.Sender, m.SentAt, m.Replaces, m.Metadata})
	}
	return t
}

func decisionsText(decisions []chat.Decision) string {
	lines := make([]string, len(decisions))
	for i, d := range decisions {
		word := "Denied"
		if d.Approved {
			word = "Approved"
		}
		lines[i] = strings.TrimSuffix(word+": "+d.Comment, ": ")
	}
	return strings.Join(lines, "\n")
}
