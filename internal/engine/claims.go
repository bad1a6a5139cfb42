package engine

import (
	"context"
	"strings"
	"time"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/eventlog"
)

// claimPoll is how often one of a backend's waiting workers looks for a turn that no hint has told of.
const claimPoll = 500 * time.Millisecond

// Claim gives a worker the turn that its claim has already, or else the one that has waited longest.
// The reservation is nil if none waits. c needs no Agent and no Run.
func (e *Engine) Claim(ctx context.Context, namespace string, c conversation.Claim) (*eventlog.Reservation, conversation.Decision, error) {
	for {
		r, err := e.store.Reserve(ctx, namespace, c)
		if r == nil {
			return nil, conversation.Decision{}, err
		}
		c.Agent, c.Run = r.Agent, r.Run
		d, err := e.Do(ctx, r.Ref, c)
		if chat.ReasonOf(err) == "" {
			return r, d, err
		}
		if err := e.store.PassOver(ctx, r, c); err != nil {
			return nil, d, err
		}
	}
}

// A Wait is a worker waiting on this replica. Whenever a turn may have started, one of its backend's is woken.
type Wait struct {
	// C receives a value when it is this worker's turn to look.
	C <-chan struct{}

	engine  *Engine
	backend backendKey
	waiters *waiters
}

type backendKey struct{ namespace, name string }

// waiters are those of one backend.
type waiters struct {
	count int
	woken chan struct{}
	poll  *time.Timer
}

// WaitForTurn starts waiting. The caller looks once before it first waits on C, and must Close it.
func (e *Engine) WaitForTurn(namespace, backend string) *Wait {
	e.cache.mu.Lock()
	defer e.cache.mu.Unlock()
	key := backendKey{namespace, backend}
	all := e.cache.workers[key]
	if all == nil {
		all = &waiters{woken: make(chan struct{}, 1)}
		all.poll = time.AfterFunc(claimPoll, func() {
			e.cache.mu.Lock()
			defer e.cache.mu.Unlock()
			if signal(all.woken); all.count > 0 {
				all.poll.Reset(claimPoll)
			}
		})
		e.cache.workers[key] = all
	}
	all.count++
	signal(e.tracking)
	return &Wait{all.woken, e, key, all}
}

// Close ends the wait, and wakes the next worker, since more turns may wait than the one that this worker found.
func (w *Wait) Close() {
	c := &w.engine.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	if w.waiters.count--; w.waiters.count == 0 {
		delete(c.workers, w.backend)
	}
	signal(w.waiters.woken)
	c.untrackedAt = time.Now()
}

// wakeWorkers wakes one for each of some backends, which have commas between.
func (e *Engine) wakeWorkers(namespace, backends string) {
	if backends == "" {
		return
	}
	e.cache.mu.Lock()
	defer e.cache.mu.Unlock()
	for backend := range strings.SplitSeq(backends, ",") {
		if all := e.cache.workers[backendKey{namespace, backend}]; all != nil {
			signal(all.woken)
		}
	}
}
