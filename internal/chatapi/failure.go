package chatapi

import (
	"net/http"
	"strconv"
	"time"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/service"
)

// maxQuoted bounds how much of a caller's input an error repeats.
const maxQuoted = 200

// statusOf has the HTTP status of each reason. Any other is a conflict with the session's state.
var statusOf = map[chat.Reason]int{
	chat.Invalid:          http.StatusBadRequest,
	chat.Unauthorized:     http.StatusUnauthorized,
	chat.Forbidden:        http.StatusForbidden,
	chat.NotSender:        http.StatusForbidden,
	chat.NotFound:         http.StatusNotFound,
	chat.MessageNotFound:  http.StatusNotFound,
	chat.SenderNotFound:   http.StatusNotFound,
	chat.BackendNotFound:  http.StatusNotFound,
	chat.ReplyTooLarge:    http.StatusRequestEntityTooLarge,
	chat.FileNotFound:     http.StatusNotFound,
	chat.HandoffNotFound:  http.StatusNotFound,
	chat.MethodNotAllowed: http.StatusMethodNotAllowed,
	chat.RequestTimeout:   http.StatusRequestTimeout,
	chat.LogPurged:        http.StatusGone,
	chat.LogReplaced:      http.StatusGone,
	chat.TooLarge:         http.StatusRequestEntityTooLarge,
	chat.TooManyRefusals:  http.StatusTooManyRequests,
	chat.Overloaded:       http.StatusTooManyRequests,
	chat.LogDamaged:       http.StatusInternalServerError,
	chat.InternalError:    http.StatusInternalServerError,
	chat.Unavailable:      http.StatusServiceUnavailable,
	chat.SessionNotReady:  http.StatusServiceUnavailable,
	chat.Draining:         http.StatusServiceUnavailable,
}

// fail answers with an error, as a metav1.Status.
func (q *request) fail(err error) {
	refusal := service.Explain(err)
	if refusal == nil {
		q.logger.Error(err, "Answering a request failed", "method", q.r.Method, "path", q.r.URL.EscapedPath())
		refusal = chat.Refuse(chat.InternalError, "the request failed; the manager's log says why")
	}
	answer := chat.Error{Code: http.StatusConflict, Reason: refusal.Reason, Message: refusal.Message}
	if status, ok := statusOf[refusal.Reason]; ok {
		answer.Code = status
	}
	switch answer.Code {
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		answer.RetryAfter = time.Second
		q.w.Header().Set("Retry-After", strconv.Itoa(int(answer.RetryAfter.Seconds())))
	case http.StatusUnauthorized:
		q.w.Header().Set("WWW-Authenticate", "Bearer")
	}
	_ = q.write(answer.Code, answer.Status()) // A Status is small and always encodes.
}
