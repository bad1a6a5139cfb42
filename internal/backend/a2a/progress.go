package a2a

import (
	"context"
	"encoding/json"
	"hash/maphash"
	"slices"
	"strings"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/backend/exchange"
	"parley.dev/parley/internal/conversation"
)

// maxSeen bounds the memory for telling new progress from old. Past it, none is recorded.
const maxSeen = 10 * conversation.MaxSteps

// Progress records a task's work as steps: one for each message that the agent sends while it works,
// and one for each tool call or result in an artifact. No failure here fails the turn.
type progress struct {
	x     *exchange.Exchange
	store *fileStore

	seed maphash.Seed
	seen map[uint64]bool
	// thoughts has the length of the reasoning that was passed on from each artifact.
	thoughts map[sdk.ArtifactID]int
	// thinking has been streamed since the last step.
	thinking strings.Builder
	// held is a model's text, which is progress only if more work follows. Otherwise it is the reply.
	held *step
	// chunked means that the reply streams as status messages.
	chunked bool

	// skip is what the next snapshot starts with that an earlier call has dealt with.
	skip backlog
	// stopped is set once a step is refused. Recovery counts steps, so they must have no gap.
	stopped bool
}

// A backlog counts from the start of a task's messages, and of its artifacts.
type backlog struct {
	messages, artifacts int
	// tools are the calls and results in the artifacts that follow.
	tools int
}

// A step is a message's parts: the model's reasoning and tools, and what is there for a person to read.
type step struct {
	workings []chat.Part
	content
}

func newProgress(x *exchange.Exchange, store *fileStore) *progress {
	return &progress{x: x, store: store, seed: maphash.MakeSeed(), seen: map[uint64]bool{}, thoughts: map[sdk.ArtifactID]int{}}
}

// continueFrom passes over all that a waiting task holds, and returns how many of its messages were steps.
func (p *progress) continueFrom(ctx context.Context, waiting *sdk.Task) (messages int) {
	all := len(waiting.History) + 1
	p.skip = backlog{messages: all, artifacts: len(waiting.Artifacts)}
	p.readSnapshot(ctx, waiting, append(slices.Clip(waiting.History), waiting.Status.Message))
	messages, p.skip = all-p.skip.messages, backlog{}
	return messages
}

// recoverFrom passes over what a lost runner recorded. The log says how many steps that was, but not how
// many came from messages and how many from artifacts, so both lose that many: a gap is better than a repeat.
func (p *progress) recoverFrom(before baseline) {
	recorded := p.x.Prompt.NextStep - 1 - before.Steps
	p.skip = backlog{messages: before.Messages + recorded, artifacts: before.Artifacts, tools: recorded}
}

// observe records what is new in an event, which t has been given.
func (p *progress) observe(ctx context.Context, event sdk.Event, t *task) {
	if p.chunked = t.chunked; len(p.seen) > maxSeen {
		return
	}
	switch e := event.(type) {
	case *sdk.Task:
		p.readSnapshot(ctx, e, progressMessages(e, t))
		p.skip = backlog{}
	case *sdk.Message:
		if !t.settled() {
			p.readMessage(ctx, e, nil)
		}
	case *sdk.TaskStatusUpdateEvent:
		if !t.settled() {
			p.readMessage(ctx, e.Status.Message, e.Metadata)
		}
	case *sdk.TaskArtifactUpdateEvent:
		p.readArtifact(ctx, e.Artifact, e.Append, isChunk(e.Metadata))
	}
}

// progressMessages lists a task's messages in order, but for fragments and those that end it.
func progressMessages(snapshot *sdk.Task, t *task) []*sdk.Message {
	messages := slices.DeleteFunc(append(slices.Clone(snapshot.History), snapshot.Status.Message),
		func(m *sdk.Message) bool { return m == nil || m.Role == sdk.MessageRoleUser || isChunk(m.Metadata) })
	if !t.settled() {
		return messages
	}
	messages = slices.DeleteFunc(messages, func(m *sdk.Message) bool {
		last := snapshot.Status.Message
		return m == last || last != nil && m.ID != "" && m.ID == last.ID
	})
	if n := len(messages) - 1; n >= 0 && len(workings(messages[n].Parts)) == 0 && messageText(messages[n]) == string(t.reply().text) {
		return messages[:n]
	}
	return messages
}

func (p *progress) readSnapshot(ctx context.Context, snapshot *sdk.Task, messages []*sdk.Message) {
	for _, m := range messages {
		p.readMessage(ctx, m, nil)
	}
	for _, a := range snapshot.Artifacts {
		p.readArtifact(ctx, a, false, false)
		p.skip.artifacts = max(p.skip.artifacts-1, 0)
	}
}

func (p *progress) readMessage(ctx context.Context, m *sdk.Message, eventMetadata map[string]any) {
	if m == nil || m.Role == sdk.MessageRoleUser {
		return
	}
	s := step{workings(m.Parts), messageContent(m)}
	if isChunk(m.Metadata) || isChunk(eventMetadata) {
		if !isChunk(m.Metadata) { // the task's history would not show that it is a fragment
			p.newMessage(m.ID, &s)
		}
		p.reason(thoughtText(m.Parts))
		return
	}
	if !p.newMessage(m.ID, &s) {
		return
	}
	s.workings = slices.DeleteFunc(s.workings, func(part chat.Part) bool { return !p.newWorking(m.ID, part) })
	switch {
	case len(s.workings) == 0 && len(s.text) == 0:
	case p.skip.messages > 0:
		p.skip.messages--
	case len(s.workings) == 0 && hasAuthor(eventMetadata) && !p.streaming():
		p.release(ctx)
		p.held = &s
	default:
		p.release(ctx)
		p.record(ctx, &s)
	}
}

// readArtifact streams an artifact's reasoning, which is kept with the next step, since it may come in any number of parts.
func (p *progress) readArtifact(ctx context.Context, a *sdk.Artifact, appended, partial bool) {
	if a == nil {
		return
	}
	at := 0
	if appended {
		at = p.thoughts[a.ID]
	}
	for _, part := range workings(a.Parts) {
		old := p.skip.artifacts > 0 || p.skip.tools > 0
		if part.Type == chat.ReasoningPart {
			passed := p.thoughts[a.ID] - at
			at += len(part.Text)
			p.thoughts[a.ID] = max(p.thoughts[a.ID], at)
			repeated := !appended && (p.seen[p.key("", part)] || part.Text == p.thinking.String())
			if !old && !repeated && passed < len(part.Text) {
				p.reason(part.Text[max(passed, 0):])
			}
			continue
		}
		switch {
		case partial || isChunk(a.Metadata) || !p.newWorking(string(a.ID), part) || p.skip.artifacts > 0:
		case old:
			p.skip.tools--
		default:
			p.release(ctx)
			p.record(ctx, &step{workings: []chat.Part{part}})
		}
	}
}

func (p *progress) newMessage(id string, s *step) bool {
	return p.firstTime(id, append([]chat.Part{chat.Text(string(s.text))}, s.workings...)...)
}

// newWorking reports whether a part is new. Agents repeat them in other messages and in artifacts,
// but a tool that has no call id may well be called twice in the same way.
func (p *progress) newWorking(within string, part chat.Part) bool {
	if part.Type == chat.ReasoningPart || part.CallID != "" && part.CallID != part.Name {
		within = ""
	}
	return p.firstTime(within, part)
}

func (p *progress) firstTime(within string, parts ...chat.Part) bool {
	key := p.key(within, parts...)
	seen := p.seen[key]
	p.seen[key] = true
	return !seen
}

func (p *progress) key(within string, parts ...chat.Part) uint64 {
	data, _ := json.Marshal(parts) // their JSON was encoded here
	return maphash.Comparable(p.seed, [2]string{within, string(data)})
}

// streaming reports whether status messages have brought fragments of the reply since the last step.
func (p *progress) streaming() bool { return p.chunked && p.x.Text() != "" }

func (p *progress) reason(fragment string) {
	if p.x.Reason(fragment) == nil { // past the limit, the rest is dropped
		p.thinking.WriteString(fragment)
	}
}

func (p *progress) release(ctx context.Context) {
	if held := p.held; held != nil {
		p.held = nil
		p.record(ctx, held)
	}
}

func (p *progress) record(ctx context.Context, s *step) {
	if p.stopped {
		return
	}
	p.stopped = p.x.Step(ctx, conversation.Step{Parts: p.parts(ctx, s)}) != nil
	p.thinking.Reset()
}

// parts lays a step out within the limits. A status such as "Searching" becomes reasoning, because a
// step's text would be the reply of a turn that ends without one.
func (p *progress) parts(ctx context.Context, s *step) []chat.Part {
	const share = conversation.MaxReplyBytes / 4
	attached, notes := p.store.parts(ctx, s.attachments, chat.MaxParts/4, share)
	said := chat.Part{Type: chat.ReasoningPart, Text: string(s.text) + notes}
	if p.streaming() { // it is the whole of what was streamed
		said.Type = chat.TextPart
	}
	parts := s.workings
	if said.Text != "" {
		afterThoughts := 0
		for afterThoughts < len(parts) && parts[afterThoughts].Type == chat.ReasoningPart {
			afterThoughts++
		}
		parts = slices.Insert(parts, afterThoughts, said)
	}
	// A step's own reasoning takes the place of what was streamed, which is right only if it repeats that.
	isReasoning := func(part chat.Part) bool { return part.Type == chat.ReasoningPart }
	if i := slices.IndexFunc(parts, isReasoning); i >= 0 && !strings.HasPrefix(parts[i].Text, p.thinking.String()) {
		parts = slices.Insert(parts, 0, chat.Part{Type: chat.ReasoningPart, Text: p.thinking.String()})
	}
	parts = parts[:min(len(parts), chat.MaxParts-1-len(attached))] // one is left for what was streamed
	for i := range parts {
		shorten(&parts[i], 2*share/len(parts))
	}
	return append(parts, attached...)
}

// shorten clips a part to about a size. JSON that is too long or too deep becomes a string.
func shorten(part *chat.Part, size int) {
	if part.Type == chat.ReasoningPart {
		part.Text = conversation.Clip(part.Text, size)
	}
	for _, value := range []*json.RawMessage{&part.Data, &part.Input, &part.Output} {
		if len(*value) > size || *value != nil && !valid(chat.Part{Type: chat.DataPart, Data: *value}) {
			*value, _ = json.Marshal(conversation.Clip(string(*value), size/2)) // quoting at most doubles JSON
		}
	}
}
