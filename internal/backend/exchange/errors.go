package exchange

import (
	"errors"
	"fmt"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
)

// The failures that a protocol names. Any other error, but for those of package
// egress, means that the agent may have acted.
var (
	ErrTooLarge = fmt.Errorf("the reply is over the limit of %d MiB", conversation.MaxReplyBytes>>20)
	ErrCut      = errors.New("the reply ended before it was complete")
	// ErrRefused is a model turning a request down for what it holds, and ErrOverflow for its size.
	// Until the reply has begun, both are tried again with less history.
	ErrRefused  = errors.New("the model refused the request")
	ErrOverflow = errors.New("the turn is more than the agent can read")
	// ErrMaybeRefused is a model's failure that something in the request may have caused. It is tried
	// again only without the turns that were refused before, until several turns in a row have failed.
	ErrMaybeRefused = errors.New("the model failed")
	// ErrLost means that a remote task was started, and what became of it cannot be learned.
	ErrLost = errors.New("lost track of the agent's task")
)

// NotStartedError marks a failure that surely had no effect, and that may pass.
type NotStartedError struct {
	Reason chat.Reason
	Err    error
}

func (e *NotStartedError) Error() string { return e.Err.Error() }
func (e *NotStartedError) Unwrap() error { return e.Err }
