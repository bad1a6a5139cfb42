package a2a

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/backend/exchange"
)

const (
	firstPoll = 50 * time.Millisecond
	maxPoll   = 2 * time.Second

	// patience is how long an agent may be unreachable before its task counts as lost.
	patience = 30 * time.Second

	// Servers echo a message, with its files, in the task's history, and the SDK reads stream events of up to 10 MiB.
	maxEchoedBytes = 4 << 20
)

// A call follows one task for one exchange.
type call struct {
	agent    *Agent
	peer     *peer
	x        *exchange.Exchange
	task     task
	store    *fileStore
	progress *progress
	attached bool
	muted    bool // fragments may have been missed, so the rest would mislead
	bulky    bool // the task's history is too large to read, so the task is polled without it
}

func newCall(a *Agent, x *exchange.Exchange) *call {
	store := &fileStore{files: x.Files, stored: map[fileKey]chat.File{}}
	var sent int64
	for _, part := range x.Prompt.Parts {
		sent += x.Prompt.Files[part.FileID].Size
	}
	return &call{agent: a, x: x, store: store, progress: newProgress(x, store), bulky: sent > maxEchoedBytes}
}

func (c *call) streams() bool { return c.peer.streams && !c.bulky }

func (c *call) historyLength() *int {
	if c.bulky {
		return new(0)
	}
	return nil
}

// read fetches a task, and notes whether its history is bulky.
func (c *call) read(ctx context.Context, id sdk.TaskID) (*sdk.Task, error) {
	t, err := c.peer.GetTask(ctx, &sdk.GetTaskRequest{ID: id, HistoryLength: c.historyLength()})
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge && !c.bulky {
		c.bulky = true
		return c.read(ctx, id)
	}
	if err == nil {
		echoed := 0
		for _, m := range t.History {
			if m != nil && m.Role == sdk.MessageRoleUser {
				echoed += messageContent(m).fileBytes
			}
		}
		c.bulky = c.bulky || echoed > maxEchoedBytes
	}
	return t, err
}

// send sends the message and reads what comes back on that connection. Once the
// task is known, losing the connection is no failure.
func (c *call) send(ctx context.Context, m *sdk.Message) error {
	req := &sdk.SendMessageRequest{Message: m}
	events := c.peer.SendStreamingMessage(ctx, req) // ranging over it again would send again
	if !c.streams() {
		req.Config = &sdk.SendMessageConfig{ReturnImmediately: true, HistoryLength: c.historyLength()}
		events = func(yield func(sdk.Event, error) bool) { yield(c.peer.SendMessage(ctx, req)) }
	}
	heard := false
	for event, err := range events {
		if err != nil && !heard {
			return cause(err)
		}
		if err != nil {
			break
		}
		heard = true
		if err := c.observe(ctx, event); err != nil || c.task.settled() {
			return err
		}
	}
	if !heard || c.task.id == "" {
		return exchange.ErrCut
	}
	return nil
}

func (c *call) observe(ctx context.Context, event sdk.Event) error {
	fragment, err := c.task.apply(event)
	if c.task.id != "" && c.x.Abandon == nil {
		c.x.Abandon = c.cancel
	}
	// A task that has not moved on would be recovered as asking its old question again.
	if !c.attached && c.task.id != "" && !c.task.unmoved() && !c.task.settled() {
		c.attached = true
		// If this fails, the answer is lost only if the runner is too: no reason to drop it now.
		_ = c.x.Run.RecordRemote(ctx, c.task.remote())
	}
	if err == nil && !c.muted {
		err = c.x.Stream(fragment)
	}
	if err == nil {
		c.progress.observe(ctx, event, &c.task)
	}
	return err
}

// conclude waits for the task to settle, and reports how it did.
func (c *call) conclude(ctx context.Context) error {
	err := c.follow(ctx)
	t := &c.task
	c.x.Usage = t.spent()
	reply, asked := t.reply(), request{}
	if err == nil && t.status.State == sdk.TaskStateInputRequired {
		if asked = readRequest(t.status.Message); asked.decide == nil {
			reply = t.withQuestion(asked)
		}
	}
	if err := cmp.Or(c.x.Settle(c.store.body(ctx, reply)), err); err != nil {
		return err
	}
	c.x.Abandon = nil
	c.x.Remote = &chat.Remote{Context: cmp.Or(t.context, c.x.Prompt.Remote.Context)}

	switch t.status.State {
	case sdk.TaskStateCompleted:
		return nil
	case sdk.TaskStateInputRequired:
		c.x.Remote.Task, c.x.Approvals = string(t.id), asked.approvals
		return nil
	}
	state := strings.ToLower(strings.TrimPrefix(string(t.status.State), "TASK_STATE_"))
	return fmt.Errorf("the agent's task ended as %s: %s", state, cmp.Or(messageText(t.status.Message), "it gave no reason"))
}

// follow reads the task until it settles. A subscription serves only to learn
// when to look: it misses what came before it, and is an error on a finished task.
func (c *call) follow(ctx context.Context) error {
	c.muted = true
	for poll := firstPoll; !c.task.settled(); poll = min(2*poll, maxPoll) {
		snapshot, err := patiently(ctx, func(ctx context.Context) (*sdk.Task, error) {
			return c.read(ctx, c.task.id)
		})
		if err != nil {
			return err
		}
		if err := c.observe(ctx, snapshot); err != nil || c.task.settled() {
			return err
		}
		c.awaitChange(ctx)
		if err := pause(ctx, poll); err != nil {
			return err
		}
	}
	return nil
}

func (c *call) awaitChange(ctx context.Context) {
	if !c.streams() {
		return
	}
	// A task that settles just before the subscription starts may leave it silent for ever.
	ctx, cancel := context.WithTimeout(ctx, 5*maxPoll)
	defer cancel()
	for event, err := range c.peer.SubscribeToTask(ctx, &sdk.SubscribeToTaskRequest{ID: c.task.id}) {
		if status, ok := statusOf(event); err != nil || ok && c.task.settledBy(status) {
			return
		}
	}
}

func (c *call) cancel(ctx context.Context) error { return c.agent.Cancel(ctx, string(c.task.id)) }

// patiently repeats a read while the agent may only be restarting. Its error
// hides the cause's type, so that nobody takes it for leave to send again.
func patiently[T any](ctx context.Context, read func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for poll := firstPoll; ; poll = min(2*poll, maxPoll) {
		result, err := read(ctx)
		if err == nil {
			return result, nil
		}
		if final(err) || pause(ctx, poll) != nil {
			return result, fmt.Errorf("%w: %s", exchange.ErrLost, cause(err).Error())
		}
	}
}

// cause drops the SDK's wrapping, which calls any HTTP failure a failure to send.
func cause(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
