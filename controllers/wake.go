package controllers

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/engine"
)

// observe wakes whatever a log's change concerns. Every commit passes through here, so for an
// ordinary turn it does no more than note that status is stale.
func (l *leader) observe(c engine.Change) {
	l.status.announceLifecycle(c)
	l.receipts.observe(c)
	if !l.sessions.started() {
		return // not the leader, which starts by looking at every Session
	}
	l.status.noteChange(c.Ref)

	switch session := request(c.Ref.Namespace, c.State.Session.Name); {
	case c.Before == nil:
		l.sessions.wakeLast(session)
	case c.State.Seq == 0: // purged or damaged
		l.sessions.wake(request(c.Ref.Namespace, c.Before.Session.Name))
	case conversation.LifecycleChanged(c.Before, c.State):
		l.sessions.wake(session)
	default:
		return
	}
	if c.State.Session.Project != "" { // an agent may have become active or had an offer, which supersedes offers to it
		for _, ref := range l.offering.all() {
			l.status.stale.add(ref)
		}
	}
}

// observeGrowth takes note of what other replicas append. Conversation is read only when status is next written.
func (l *leader) observeGrowth(ref engine.Ref, lifecycle bool) {
	if !l.sessions.started() {
		return
	}
	if l.status.noteChange(ref); lifecycle {
		l.Engine.CatchUp(ref)
	}
}

func request(namespace, name string) reconcile.Request {
	return reconcile.Request{Namespace: namespace, Name: name}
}

// A waker is a controller's source for what no object announces. It never blocks. A new leader's
// controllers start one by one, so it keeps what comes before its own has.
type waker[T comparable] struct {
	mu    sync.Mutex
	queue priorityqueue.PriorityQueue[T]
	early []T
}

// Start implements source.TypedSource.
func (w *waker[T]) Start(_ context.Context, queue workqueue.TypedRateLimitingInterface[T]) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.queue = queue.(priorityqueue.PriorityQueue[T])
	w.queue.AddWithOpts(priorityqueue.AddOpts{}, w.early...)
	w.early = nil
	return nil
}

func (w *waker[T]) started() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.queue != nil
}

func (w *waker[T]) wake(key T) { w.add(key, priorityqueue.AddOpts{}) }

func (w *waker[T]) wakeAfter(key T, d time.Duration) { w.add(key, priorityqueue.AddOpts{After: d}) }

// wakeLast lets everything that somebody is waiting for go first.
func (w *waker[T]) wakeLast(key T) {
	w.add(key, priorityqueue.AddOpts{Priority: new(handler.LowPriority)})
}

func (w *waker[T]) add(key T, o priorityqueue.AddOpts) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.queue == nil {
		w.early = append(w.early, key)
	} else {
		w.queue.AddWithOpts(o, key)
	}
}

// A refSet is a set of logs that is safe to share.
type refSet struct {
	mu   sync.Mutex
	refs map[engine.Ref]struct{}
}

func (s *refSet) add(ref engine.Ref) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.refs == nil {
		s.refs = map[engine.Ref]struct{}{}
	}
	s.refs[ref] = struct{}{}
}

func (s *refSet) remove(ref engine.Ref) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.refs, ref)
}

func (s *refSet) all() []engine.Ref {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.refs))
}
