package chat

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"time"
)

// A call is one request, however often it is sent.
type call struct {
	method, path string
	body         any
	runToken     string
	// once marks a request that could act twice, and so is not sent again if it may have acted.
	once bool
	// doubtful is set when an attempt may have taken effect although it failed.
	doubtful bool
}

// A body is what a request carries. The zero value is none.
type body struct {
	io.Reader
	size      int64
	mediaType string
}

// do sends a call whose body and answer are JSON.
func do[Answer any](ctx context.Context, c *Client, call *call) (*Answer, error) {
	var encoded []byte
	if call.body != nil {
		var err error
		if encoded, err = json.Marshal(call.body); err != nil {
			return nil, &Error{Code: http.StatusBadRequest, Reason: Invalid, Message: "the request cannot be encoded: " + err.Error()}
		}
	}
	return repeat(ctx, c, call, func() (*Answer, error) {
		if encoded == nil {
			return exchange[Answer](ctx, c, call, body{})
		}
		return exchange[Answer](ctx, c, call, body{bytes.NewReader(encoded), int64(len(encoded)), "application/json"})
	})
}

// repeat attempts a call until it is answered, or repeating it is unsafe or has gone on for too long.
func repeat[Answer any](ctx context.Context, c *Client, call *call, try func() (*Answer, error)) (*Answer, error) {
	giveUp := time.Now().Add(c.RetryFor)
	for attempt := 0; ; attempt++ {
		answer, err := try()
		if err == nil {
			return answer, nil
		}
		call.doubtful = call.doubtful || mayHaveActed(err)
		wait := backoff(attempt, err)
		if !temporary(err) || call.once && call.doubtful || time.Until(giveUp) < wait || !pause(ctx, wait) {
			return nil, errors.Join(err, unreported(ctx, err))
		}
	}
}

// unreported is the context's error, unless err holds it already.
func unreported(ctx context.Context, err error) error {
	if errors.Is(err, ctx.Err()) {
		return nil
	}
	return ctx.Err()
}

func exchange[Answer any](ctx context.Context, c *Client, call *call, sent body) (*Answer, error) {
	resp, err := c.open(ctx, call, sent)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusNoContent {
		return nil, nil
	}
	answer := new(Answer)
	data, err := io.ReadAll(resp.Body)
	if err == nil {
		err = json.Unmarshal(data, answer)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the answer to %s %s: %w", call.method, call.path, err)
	}
	return answer, nil
}

// open makes one attempt. After a failure that another server might not have, the next one is used.
func (c *Client) open(ctx context.Context, call *call, sent body) (*http.Response, error) {
	current := c.current.Load()
	req, err := http.NewRequestWithContext(ctx, call.method, c.urls[int(current)%len(c.urls)]+call.path, sent.Reader)
	if err != nil {
		return nil, fmt.Errorf("making the request: %w", err)
	}
	if req.ContentLength = sent.size; sent.mediaType != "" {
		req.Header.Set("Content-Type", sent.mediaType)
	}
	if call.runToken != "" {
		req.Header.Set(HeaderRunToken, call.runToken)
	}
	resp, err := c.http.Do(req)
	if err == nil {
		if resp.StatusCode < http.StatusMultipleChoices {
			return resp, nil
		}
		err = readError(resp)
		_ = resp.Body.Close()
	}
	if temporary(err) && ctx.Err() == nil {
		c.current.CompareAndSwap(current, current+1)
	}
	return nil, err
}

// temporary reports whether the same request may succeed later.
func temporary(err error) bool {
	if e, ok := errors.AsType[*Error](err); ok {
		// The API server answers for a replica that it lost with any of the 5xx, and no Retry-After.
		return e.Code == http.StatusTooManyRequests || e.Code > http.StatusInternalServerError
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notJSON := errors.AsType[*json.SyntaxError](err)
	return !untrusted && !notJSON && !errors.Is(err, ErrBadStream) && !errors.Is(err, errUnreadable)
}

func mayHaveActed(err error) bool {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code >= http.StatusInternalServerError && e.Reason != Overloaded && !e.Reason.Temporary()
	}
	op, ok := errors.AsType[*net.OpError](err)
	return !ok || op.Op != "dial"
}

// backoff doubles from 50 ms to 3.2 s, or is what the server asked for, with jitter on top.
func backoff(attempt int, err error) time.Duration {
	wait := 50 * time.Millisecond << min(attempt, 6)
	if e, ok := errors.AsType[*Error](err); ok {
		wait = max(wait, e.RetryAfter)
	}
	return wait + rand.N(wait/4)
}

func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
