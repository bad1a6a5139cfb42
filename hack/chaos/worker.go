package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"path"
	"sync/atomic"
	"time"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/hack/chaos/history"
)

// A worker is the Go client's Work, on a transport that records its requests. Killing it cuts those
// under way and lets no other out, which to Parley is the death of its process.
type worker struct {
	*workers
	transport *http.Transport
	life      context.Context
	kill      context.CancelFunc
	busy      atomic.Bool
	// claim is the id of its newest claim, and job the turn that it got for that.
	claim atomic.Pointer[string]
	job   atomic.Pointer[job]
}

func (w *worker) handle(ctx context.Context, run *chat.Run) (chat.Answer, error) {
	w.busy.Store(true)
	defer w.busy.Store(false)
	j, err := w.agents.takeOn(run, *w.claim.Load())
	if err != nil {
		return chat.Answer{}, err
	}
	w.job.Store(j)
	w.agents.workerTurns.Add(j.firstRun())
	return j.work(ctx)
}

// RoundTrip records each request under the worker's newest claim.
func (w *worker) RoundTrip(req *http.Request) (*http.Response, error) {
	verb := path.Base(req.URL.Path)
	if verb == "claims" {
		if err := w.noteClaim(req); err != nil {
			return nil, err
		}
	}
	attempt := history.Attempt{From: time.Now()}
	resp, err := w.exchange(req)
	attempt.To, attempt.Granted = time.Now(), err == nil && resp.StatusCode == http.StatusOK
	killed := w.life.Err() != nil
	w.change(*w.claim.Load(), func(c *history.Claim) { c.Killed, c.Attempts = killed, append(c.Attempts, attempt) })
	if killed {
		return nil, errKilled
	}
	if j := w.job.Load(); verb == "finish" && attempt.Granted && j != nil {
		j.finished()
	}
	return resp, err
}

func (w *worker) noteClaim(req *http.Request) error {
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return err
	}
	req.Body = io.NopCloser(bytes.NewReader(body))
	var claim chat.ClaimRequest
	err = json.Unmarshal(body, &claim)
	w.claim.Store(&claim.ID)
	w.job.Store(nil)
	return err
}

// exchange reads the whole answer, so that a kill can cut any part of it.
func (w *worker) exchange(req *http.Request) (*http.Response, error) {
	if w.life.Err() != nil {
		return nil, errKilled
	}
	ctx, cancel := context.WithCancel(req.Context())
	defer cancel()
	defer context.AfterFunc(w.life, cancel)()
	resp, err := w.transport.RoundTrip(req.WithContext(ctx))
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil, err
	}
	whole := *resp
	whole.Body = io.NopCloser(bytes.NewReader(body))
	return &whole, nil
}
