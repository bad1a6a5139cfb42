package engine

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/eventlog"
)

const catchUpWorkers = 4

// A Change is this replica learning a log's state: by appending, by catching up with another
// replica, or by loading it. A log that can no longer be used, because it is purged, damaged
// or another namespace's, has the zero State.
type Change struct {
	Ref   Ref
	Epoch int64
	// Before is nil when the log was not cached in this epoch.
	Before, State *conversation.State
	// Events are set only if this replica appended them. Due is then when the log next needs attention, or zero.
	Events []conversation.Event
	Due    time.Time
}

// OnChange calls f for every change, in each log's order. It must neither block nor call the engine's
// methods that take a context. Call OnChange before the engine is used.
func (e *Engine) OnChange(f func(Change)) {
	e.observers = append(e.observers, f)
}

// OnGrowth is OnChange for the logs that other replicas append to, which this one does not load
// unasked. lifecycle says that the appends may hold more than conversation.
func (e *Engine) OnGrowth(f func(ref Ref, lifecycle bool)) {
	e.growthObservers = append(e.growthObservers, f)
}

// CatchUp has a log loaded in the background.
func (e *Engine) CatchUp(ref Ref) { e.grown.Add(ref) }

// advance moves a locked session to a new state, and tells everyone.
func (e *Engine) advance(s *session, head eventlog.Head, state *conversation.State, events []conversation.Event, due time.Time) {
	before := s.state
	if head.Epoch != s.head.Epoch {
		before = nil
	}
	s.head, s.state = head, state
	s.seq.Store(head.Seq)
	if before == nil || rewritten(before, state) || state.Seq == 0 {
		s.recent, s.histories = nil, nil
	}

	room := 0
	for _, h := range s.histories {
		room = max(room, h.Limit()/recentShare)
	}
	if followed := e.cache.wake(s.ref); followed {
		room = max(room, recentBytes)
	}
	s.recent = s.recent.with(events, room)
	for _, f := range e.observers {
		f(Change{Ref: s.ref, Epoch: head.Epoch, Before: before, State: state, Events: events, Due: due})
	}
}

// Start keeps up with the other replicas until ctx ends.
func (e *Engine) Start(ctx context.Context) error {
	var wg sync.WaitGroup
	wg.Go(func() { e.saveCheckpoints(ctx) })
	for range catchUpWorkers {
		wg.Go(func() {
			for e.catchUpNext(ctx) {
			}
		})
	}
	wg.Go(func() {
		wait.UntilWithContext(ctx, func(context.Context) {
			e.cache.mu.Lock()
			defer e.cache.mu.Unlock()
			e.cache.evict(time.Now())
		}, maxIdle/10)
	})
	e.store.Feed(ctx, eventlog.Listener{Heard: e.hear, Waiting: e.waiting, Woken: e.tracking})
	e.grown.ShutDown()
	wg.Wait()
	return nil
}

// NeedLeaderElection tells a controller manager to start the engine on every replica.
func (*Engine) NeedLeaderElection() bool { return false }

// hear notes that a cached state is behind, and catches up only if that is urgent.
func (e *Engine) hear(g eventlog.Growth) {
	e.wakeWorkers(g.Namespace, g.Unclaimed)
	e.cache.mu.Lock()
	s, urgent, known := e.cache.sessions[g.Ref], e.cache.tracked[g.Ref] > 0, int64(0)
	if s != nil {
		s.heard.Store(max(s.heard.Load(), g.Seq))
		known = s.seq.Load()
		urgent = urgent || s.failed.Load() || g.LifecycleSeq > known // after an erasure, its copies of texts must go
	}
	e.cache.mu.Unlock()

	if g.Seq <= known {
		return
	}
	if urgent {
		e.CatchUp(g.Ref)
	}
	for _, f := range e.growthObservers {
		f(g.Ref, g.LifecycleSeq > known)
	}
}

// reloadAll has every log that is cached or tracked read again, after a rewind.
func (e *Engine) reloadAll() {
	e.cache.mu.Lock()
	defer e.cache.mu.Unlock()
	for ref := range e.cache.tracked {
		e.grown.Add(ref)
	}
	for ref := range e.cache.sessions {
		e.grown.Add(ref)
	}
}

func (e *Engine) catchUpNext(ctx context.Context) bool {
	ref, shutDown := e.grown.Get()
	if shutDown {
		return false
	}
	defer e.grown.Done(ref)
	if _, err := e.Cached(ctx, ref); err != nil && chat.ReasonOf(err) == "" {
		e.grown.AddAfter(ref, time.Second)
	}
	return true
}
