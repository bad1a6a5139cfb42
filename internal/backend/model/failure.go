package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/backend/egress"
	"parley.dev/parley/internal/backend/exchange"
)

const statusOverloaded = 529

// An EventError is the JSON of a failure that a server reported after it had answered 200.
type EventError string

func (e EventError) Error() string { return string(e) }

// classify is the one place that says what a provider's failure means for the turn. A model's call
// has no effect but its cost, so any that has given no output may be repeated.
func classify(err error, started bool) error {
	status, answered := errors.AsType[*egress.StatusError](err)
	if event, ok := errors.AsType[EventError](err); ok {
		status = &egress.StatusError{Code: parseFault(string(event)).status(), Body: string(event)}
	} else if !answered {
		return err
	}
	// Only an answer to wait for stays a StatusError, as the caller would wait on any that says 429.
	said := status.Error()
	switch code, fault := status.Code, parseFault(status.Body); {
	case code == http.StatusPaymentRequired, fault.isOutOfCredit():
		return errors.New(said)
	case code == http.StatusRequestEntityTooLarge, code == http.StatusTooManyRequests && exceedsRateLimit(status.Body):
		return fmt.Errorf("%w: %s", exchange.ErrOverflow, said)
	case code == http.StatusBadRequest, code == http.StatusUnsupportedMediaType, code == http.StatusUnprocessableEntity:
		return fmt.Errorf("%w: %s", nameRefusal(status.Body), said)
	case started:
		return fmt.Errorf("%w: %s", exchange.ErrCut, said)
	case code == http.StatusTooManyRequests:
		return status
	case code == http.StatusBadGateway, code == http.StatusServiceUnavailable, code == statusOverloaded:
		return &exchange.NotStartedError{Reason: chat.BackendUnavailable, Err: status}
	case code < http.StatusBadRequest, code == http.StatusUnauthorized, code == http.StatusRequestTimeout, code == http.StatusGatewayTimeout:
		return errors.New(said)
	}
	// A server may answer 500 to an image, a firewall 403 to a word, and a router 404 to a file that no model of its takes.
	return fmt.Errorf("%w: %s", exchange.ErrMaybeRefused, said)
}

// A fault is the part of an error's body that is meant for programs.
type fault struct {
	// Code is a status at some providers, and a name at others.
	Code    json.RawMessage
	Type    string
	Details struct {
		ErrorCode string `json:"error_code"`
	}
}

// parseFault takes the fault from under "error" or from the top. Fields of another shape stay empty.
func parseFault(body string) fault {
	var top struct {
		fault
		Error fault
	}
	_ = json.Unmarshal([]byte(body), &top)
	if top.Error.Code != nil || top.Error.Type != "" {
		return top.Error
	}
	return top.fault
}

func (f fault) code() string { return strings.Trim(string(f.Code), `"`) }

// statusOfName gives the HTTP status that OpenAI's and Anthropic's error types and codes come with outside a stream.
var statusOfName = map[string]int{
	"invalid_request_error": http.StatusBadRequest,
	"authentication_error":  http.StatusUnauthorized,
	"billing_error":         http.StatusPaymentRequired,
	"request_too_large":     http.StatusRequestEntityTooLarge,
	"rate_limit_error":      http.StatusTooManyRequests,
	"rate_limit_exceeded":   http.StatusTooManyRequests,
	"server_is_overloaded":  http.StatusServiceUnavailable,
	"timeout_error":         http.StatusGatewayTimeout,
	"overloaded_error":      statusOverloaded,
}

// status is the HTTP status that an error event stands for.
func (f fault) status() int {
	if code, _ := strconv.Atoi(f.code()); 400 <= code && code <= 599 {
		return code
	}
	return cmp.Or(statusOfName[f.code()], statusOfName[f.Type], http.StatusInternalServerError)
}

// isOutOfCredit finds OpenAI's and Anthropic's spending limits, which share the status 429 with rate limits.
func (f fault) isOutOfCredit() bool {
	return f.Type == "insufficient_quota" || f.code() == "insufficient_quota" || f.Details.ErrorCode == "enforced_spend_limit_reached"
}

var rateFigures = regexp.MustCompile(`Limit:? (\d+),(?: Used:? \d+,)? Requested:? (\d+)`)

// exceedsRateLimit reports whether a request alone is more than a rate limit allows. OpenAI gives
// that the same status, type and code as any rate limit, so only its two figures tell.
func exceedsRateLimit(body string) bool {
	figures := rateFigures.FindStringSubmatch(body)
	if figures == nil {
		return false
	}
	limit, _ := strconv.Atoi(figures[1])
	requested, _ := strconv.Atoi(figures[2])
	return requested > limit
}

// Model servers have no common code for a full context window.
var overflowPhrases = []string{
	"exceed_context_size_error", // llama.cpp
	"context_length_exceeded",   // OpenAI
	"maximum context length",    // vLLM
	"maximum model length",      // vLLM
	"prompt is too long",        // Anthropic
	"exceed context limit",      // Anthropic, counting max_tokens
}

// nameRefusal chooses only the reason that a failed turn shows. Both errors are retried with less history.
func nameRefusal(body string) error {
	body = strings.ToLower(body)
	if slices.ContainsFunc(overflowPhrases, func(phrase string) bool { return strings.Contains(body, phrase) }) {
		return exchange.ErrOverflow
	}
	return exchange.ErrRefused
}
