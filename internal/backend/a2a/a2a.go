// Package a2a speaks the Agent2Agent protocol, 1.0 and 0.3, over JSON-RPC.
//
// A turn is a task in the one context that a log has with the agent. A task
// outlives its connection and servers need not deduplicate messages, so once a
// message is accepted, the only requests that follow are reads and a cancel.
package a2a

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/backend/egress"
	"parley.dev/parley/internal/backend/exchange"
)

// An Agent is an A2A server.
type Agent struct {
	client *http.Client
	url    *url.URL
	token  string
	policy egress.Policy
	peer   atomic.Pointer[peer]
}

// New returns the agent whose card is at or under u. The token may be empty.
func New(transport http.RoundTripper, u *url.URL, token string, policy egress.Policy) *Agent {
	return &Agent{client: &http.Client{Transport: transport}, url: u, token: token, policy: policy}
}

// Send starts a task, or answers the one that is waiting for input, and follows it until it settles.
func (a *Agent) Send(ctx context.Context, x *exchange.Exchange) error {
	ctx = a2aclient.AttachServiceParams(ctx, a.headers())
	p, err := a.discover(ctx)
	if err != nil {
		return err
	}
	c := newCall(a, x)
	c.peer = p
	message, err := c.compose(ctx)
	if err != nil {
		return err
	}
	err = c.send(ctx, message)
	if message.ContextID != "" && message.TaskID == "" && contextExpired(err) {
		err = c.send(ctx, newMessage(x, "", expiredNote))
	}
	if notAccepted(err) {
		return &exchange.NotStartedError{Reason: chat.BackendUnavailable, Err: errors.New("the agent cannot accept a message yet")}
	}
	if err != nil {
		a.peer.CompareAndSwap(p, nil) // the agent may have moved
		return err
	}
	return c.conclude(ctx)
}

// Recover follows the task that a lost runner started.
func (a *Agent) Recover(ctx context.Context, x *exchange.Exchange) (err error) {
	if x.Prompt.Remote.Task == "" {
		return fmt.Errorf("%w: its id was never recorded", exchange.ErrLost)
	}
	ctx = a2aclient.AttachServiceParams(ctx, a.headers())
	c := newCall(a, x)
	c.task, c.attached = recoveredTask(x.Prompt.Remote), true
	c.progress.recoverFrom(c.task.before)
	x.Abandon = c.cancel
	if c.peer, err = patiently(ctx, a.discover); err != nil {
		return err
	}
	return c.conclude(ctx)
}

// Cancel asks the agent to drop a task.
func (a *Agent) Cancel(ctx context.Context, task string) error {
	ctx = a2aclient.AttachServiceParams(ctx, a.headers())
	p, err := a.discover(ctx)
	if err == nil {
		_, err = p.CancelTask(ctx, &sdk.CancelTaskRequest{ID: sdk.TaskID(task)})
	}
	return err
}

func (a *Agent) headers() a2aclient.ServiceParams {
	headers := a2aclient.ServiceParams{}
	headers.Append(sdk.SvcParamExtensions, hitlExtension)
	if a.token != "" {
		headers.Append("Authorization", "Bearer "+a.token)
	}
	return headers
}

// beforeSending marks the failure of a read as harmless to repeat, if it may pass.
func beforeSending(doing string, err error) error {
	err = fmt.Errorf("%s: %w", doing, err)
	if status, ok := errors.AsType[*egress.StatusError](err); ok && status.Code < http.StatusInternalServerError || final(err) {
		return err
	}
	return &exchange.NotStartedError{Reason: chat.BackendUnavailable, Err: err}
}

// final reports whether asking again would get the same answer.
func final(err error) bool {
	for _, answer := range []error{
		sdk.ErrTaskNotFound, sdk.ErrMethodNotFound, sdk.ErrUnsupportedOperation, sdk.ErrInvalidParams,
		sdk.ErrUnauthenticated, sdk.ErrUnauthorized, egress.ErrForbidden,
	} {
		if errors.Is(err, answer) {
			return true
		}
	}
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	return tooLarge || chat.ReasonOf(err) != ""
}
