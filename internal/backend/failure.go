package backend

import (
	"bufio"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/backend/egress"
	"parley.dev/parley/internal/backend/exchange"
	"parley.dev/parley/internal/conversation"
)

const maxMessageBytes = 1 << 10

// A failure is what an attempt's error means for the turn.
type failure struct {
	reason  chat.Reason
	message string

	repeat bool          // the attempt surely had no effect, and another may succeed
	atOnce bool          // and nothing is gained by waiting
	after  time.Duration // the wait that the agent asked for

	refused bool // the request is at fault, so one with less history may succeed
	unsure  bool // or the agent itself may be
}

// judge is the one place that decides whether a call may be repeated.
func judge(err error, credential secrets) failure {
	f := failure{reason: chat.AgentFailed, message: describe(err, credential)}
	status, answered := errors.AsType[*egress.StatusError](err)
	unsent, wasUnsent := errors.AsType[*egress.UnsentError](err)
	notStarted, wasNotStarted := errors.AsType[*exchange.NotStartedError](err)
	tooLong, wasTooLong := errors.AsType[*http.MaxBytesError](err)

	switch {
	case errors.Is(err, exchange.ErrLost):
		f.reason = chat.TurnInterrupted
	case errors.Is(err, egress.ErrForbidden):
		f.reason = chat.BackendInvalid
	case wasNotStarted:
		f.reason, f.repeat = notStarted.Reason, true
	case wasUnsent:
		f.reason, f.repeat, f.atOnce = chat.BackendUnavailable, true, unsent.Stale
	case answered && status.Code == http.StatusTooManyRequests:
		f.reason, f.repeat = chat.RateLimited, true
	case answered && status.Code == http.StatusServiceUnavailable && status.RetryAfter != "":
		f.reason, f.repeat = chat.BackendUnavailable, true
	case answered && status.Code == http.StatusRequestEntityTooLarge, errors.Is(err, exchange.ErrOverflow):
		f.reason, f.refused = chat.ContextOverflow, true
	case errors.Is(err, exchange.ErrRefused), errors.Is(err, exchange.ErrMaybeRefused):
		f.refused, f.unsure = true, errors.Is(err, exchange.ErrMaybeRefused)
	case errors.Is(err, exchange.ErrTooLarge), errors.Is(err, bufio.ErrTooLong):
		f.reason, f.message = chat.ReplyTooLarge, exchange.ErrTooLarge.Error()
	case wasTooLong:
		f.reason, f.message = chat.ReplyTooLarge, fmt.Sprintf("the agent sent over %d MiB with no fragment, step or answer in it", tooLong.Limit>>20)
	case chat.ReasonOf(err) != "":
		f.reason = chat.ReasonOf(err)
	}
	if f.repeat && answered {
		// Why a turn waits is shown widely, so it leaves out the agent's own words.
		f.message, f.after = status.Status(), status.Delay(time.Now())
	}
	return f
}

// describe gives err as one short line, without the URL or any secret.
func describe(err error, credential secrets) string {
	if refusal, ok := errors.AsType[*chat.Refusal](err); ok {
		return refusal.Message
	}
	text := err.Error()
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		text = strings.Replace(text, wrapper.Error(), wrapper.Err.Error(), 1)
	}
	return strings.Join(strings.Fields(conversation.Clip(credential.redact(text), maxMessageBytes)), " ")
}
