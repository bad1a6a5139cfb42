package egress

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const maxErrorBody = 8 << 10

// StatusError is an answer outside 2xx.
type StatusError struct {
	Code       int
	RetryAfter string // the header, as sent
	Body       string // the beginning of the body
}

func readStatusError(resp *http.Response) *StatusError {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody)) // the status stands without its body
	_ = resp.Body.Close()
	return &StatusError{Code: resp.StatusCode, RetryAfter: resp.Header.Get("Retry-After"), Body: string(body)}
}

// Status names the answer without quoting it.
func (e *StatusError) Status() string {
	return strings.TrimSpace(fmt.Sprintf("the agent answered %d %s", e.Code, http.StatusText(e.Code)))
}

func (e *StatusError) Error() string {
	if e.Code >= 300 && e.Code < 400 {
		return e.Status() + ": redirects are not followed; put the final URL in the AgentBackend"
	}
	var wrapped struct{ Error struct{ Message string } }
	if json.Unmarshal([]byte(e.Body), &wrapped) == nil && wrapped.Error.Message != "" {
		return e.Status() + ": " + wrapped.Error.Message
	}
	if body := strings.TrimSpace(e.Body); body != "" {
		return e.Status() + ": " + body
	}
	return e.Status()
}

// Delay reads Retry-After in either of its forms. It is zero if there is none.
func (e *StatusError) Delay(now time.Time) time.Duration {
	if seconds, err := strconv.ParseUint(e.RetryAfter, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(e.RetryAfter); err == nil {
		return max(at.Sub(now), 0)
	}
	return 0
}
