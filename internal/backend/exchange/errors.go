package exchange

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/backend/egress"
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
	// again only without the turns that were refused before.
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

// Model servers have no common code for a full context window.
var overflowPhrases = []string{
	"exceed_context_size_error", // llama.cpp
	"context_length_exceeded",   // OpenAI
	"maximum context length",    // vLLM
	"maximum model length",      // vLLM
	"prompt is too long",        // Anthropic
	"exceed context limit",      // Anthropic, counting max_tokens
}

// ModelError marks err with ErrOverflow if it is a model server refusing a prompt as too long.
func ModelError(err error) error {
	status, ok := errors.AsType[*egress.StatusError](err)
	if !ok || status.Code != http.StatusBadRequest && status.Code != http.StatusUnprocessableEntity {
		return err
	}
	body := strings.ToLower(status.Body)
	if slices.ContainsFunc(overflowPhrases, func(phrase string) bool { return strings.Contains(body, phrase) }) {
		return fmt.Errorf("%w: %w", ErrOverflow, status)
	}
	return err
}
