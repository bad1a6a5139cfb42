package a2a

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"hash/crc32"
	"reflect"
	"slices"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/backend/exchange"
	"parley.dev/parley/internal/conversation"
)

const (
	paragraph = "\n\n"

	maxIDBytes   = 512 // ids are kept in the log
	maxArtifacts = 1024
)

// A task is the fold of a remote task's events.
type task struct {
	id      sdk.TaskID
	context string
	status  sdk.TaskStatus
	usage   chat.Usage

	artifacts []artifact
	said      content // the last whole message while working, for agents that make no artifact
	chunked   bool    // the reply is streaming as status messages, which an artifact will repeat

	before  baseline
	earlier *sdk.TaskStatus // what a continued task was waiting in, until it moves on
}

type artifact struct {
	id sdk.ArtifactID
	content
}

// A baseline is what a task had produced before this call continued it. It is
// kept in the log for recovery, so it measures the text and does not hold it.
type baseline struct {
	Bytes    int        `json:"bytes,omitempty"`
	Checksum uint32     `json:"checksum,omitempty"`
	Usage    chat.Usage `json:"usage,omitzero"`
	// Steps counts the turn's steps, Messages the task's messages that could be steps, and Artifacts its artifacts.
	Steps     int `json:"steps,omitempty"`
	Messages  int `json:"messages,omitempty"`
	Artifacts int `json:"artifacts,omitempty"`
}

func continuedTask(waiting *sdk.Task) task {
	var t task
	_, _ = t.apply(waiting) // whatever is wrong with it is found again at the next event
	text := t.joinedArtifacts().text
	t.before = baseline{Bytes: len(text), Checksum: crc32.ChecksumIEEE(text), Usage: t.usage, Artifacts: len(waiting.Artifacts)}
	t.earlier, t.said = &waiting.Status, content{}
	return t
}

func recoveredTask(r chat.Remote) task {
	t := task{id: sdk.TaskID(r.Task), context: r.Context}
	_ = json.Unmarshal([]byte(r.Data), &t.before) // there is none for a new task
	return t
}

func (t *task) remote() chat.Remote {
	r := chat.Remote{Context: t.context, Task: string(t.id)}
	if t.before != (baseline{}) {
		data, _ := json.Marshal(t.before) // numbers always encode
		r.Data = string(data)
	}
	return r
}

// apply folds an event in, and returns the fragment that it adds to the reply.
func (t *task) apply(event sdk.Event) (fragment string, err error) {
	info := event.TaskInfo()
	if max(len(info.TaskID), len(info.ContextID)) > maxIDBytes {
		return "", errors.New("the agent's task or context id is too long to record")
	}
	t.id, t.context = cmp.Or(t.id, info.TaskID), cmp.Or(t.context, info.ContextID)
	if usage, ok := readUsage(event.Meta()); ok {
		t.usage = usage
	}
	if status, ok := statusOf(event); ok && !t.stale(status) {
		t.status, t.earlier = status, nil
	}

	switch e := event.(type) {
	case *sdk.Task:
		t.applySnapshot(e)
	case *sdk.Message:
		// On its own, a message is the whole answer. Within a working task it is only a remark.
		if t.said = messageContent(e); t.status.State == sdk.TaskStateUnspecified || t.unmoved() {
			t.status, t.earlier = sdk.TaskStatus{State: sdk.TaskStateCompleted, Message: e}, nil
		}
	case *sdk.TaskStatusUpdateEvent:
		fragment = t.applyProgress(e)
	case *sdk.TaskArtifactUpdateEvent:
		fragment = t.applyArtifact(e.Artifact, e.Append)
	}

	size := 0
	for _, a := range t.artifacts {
		size += len(a.text)
	}
	if size-t.before.Bytes > conversation.MaxReplyBytes || len(t.artifacts) > maxArtifacts {
		return "", exchange.ErrTooLarge
	}
	return fragment, nil
}

func (t *task) applySnapshot(snapshot *sdk.Task) {
	t.artifacts = nil
	for _, a := range snapshot.Artifacts {
		if t.applyArtifact(a, false); len(t.artifacts) > maxArtifacts {
			break
		}
	}
	// The history ends with what the agent has said since it was last spoken to.
	if n := len(snapshot.History); n > 0 && !t.unmoved() {
		if last := snapshot.History[n-1]; last != nil && last.Role == sdk.MessageRoleAgent && !isChunk(last.Metadata) {
			t.said = firstOf(messageContent(last), t.said)
		}
	}
}

func (t *task) applyProgress(e *sdk.TaskStatusUpdateEvent) (fragment string) {
	m := e.Status.Message
	switch {
	case e.Status.State != sdk.TaskStateWorking || m == nil || m.Role == sdk.MessageRoleUser:
	case isChunk(e.Metadata) || isChunk(m.Metadata):
		t.chunked = true
		return messageText(m)
	default:
		t.said = firstOf(messageContent(m), t.said)
	}
	return ""
}

func (t *task) applyArtifact(a *sdk.Artifact, appended bool) (fragment string) {
	if a == nil {
		return ""
	}
	i := slices.IndexFunc(t.artifacts, func(have artifact) bool { return have.id == a.ID })
	var had, now content
	room := chat.MaxFileBytes
	for j := range t.artifacts {
		if j == i {
			had = t.artifacts[j].content
		} else {
			room -= t.artifacts[j].fileBytes
		}
	}
	if appended {
		now = had
	}
	for _, part := range a.Parts {
		now.add(part, a.Name, room)
	}
	switch {
	case len(now.text) == 0:
		return ""
	case i >= 0:
		t.artifacts[i].content = now
	default:
		if len(t.artifacts) > 0 && t.before.Bytes == 0 {
			fragment = paragraph
		}
		t.artifacts = append(t.artifacts, artifact{a.ID, now})
	}
	if t.chunked || !appended && !bytes.HasPrefix(now.text, had.text) {
		return ""
	}
	return fragment + string(now.text[len(had.text):])
}

func statusOf(event sdk.Event) (sdk.TaskStatus, bool) {
	switch e := event.(type) {
	case *sdk.Task:
		return e.Status, true
	case *sdk.TaskStatusUpdateEvent:
		return e.Status, true
	}
	return sdk.TaskStatus{}, false
}

// stale recognises the question just answered: servers open a continued task's stream with it.
func (t *task) stale(s sdk.TaskStatus) bool {
	return t.earlier != nil && reflect.DeepEqual(s, *t.earlier)
}

func (t *task) unmoved() bool { return t.earlier != nil }

// settledBy is false for auth-required, which a task leaves with no word from its client.
func (t *task) settledBy(s sdk.TaskStatus) bool {
	return !t.stale(s) && (s.State.Terminal() || s.State == sdk.TaskStateInputRequired)
}

func (t *task) settled() bool { return t.settledBy(t.status) }

func (t *task) spent() chat.Usage {
	return chat.Usage{
		InputTokens:  max(t.usage.InputTokens-t.before.Usage.InputTokens, 0),
		OutputTokens: max(t.usage.OutputTokens-t.before.Usage.OutputTokens, 0),
	}
}

func (t *task) joinedArtifacts() (all content) {
	for i := range t.artifacts {
		all.addParagraph(t.artifacts[i].content)
	}
	return all
}

// reply is what this call added to the artifacts or, failing that, the agent's last word.
func (t *task) reply() content {
	all := t.joinedArtifacts()
	if n := t.before.Bytes; n > 0 && n <= len(all.text) && crc32.ChecksumIEEE(all.text[:n]) == t.before.Checksum {
		all = all.after(n)
	}
	if t.status.State == sdk.TaskStateCompleted {
		return firstOf(all, messageContent(t.status.Message), t.said)
	}
	return all
}

func (t *task) withQuestion(r request) content {
	reply, question := t.reply(), content{text: []byte(r.text)}
	if r.answer == nil {
		question = messageContent(t.status.Message)
	}
	if !bytes.HasSuffix(reply.text, question.text) {
		reply.addParagraph(question)
	}
	return firstOf(reply, t.said)
}
