package controllers

import (
	"container/list"
	"context"
	"sync"
	"time"

	"parley.dev/parley/internal/engine"
)

// coalesce is how long a change waits for others to share its status write.
const coalesce = 50 * time.Millisecond

// staleLogs are the logs that have moved on since their objects' status was computed. Adding one
// costs the same however many there are, because every commit does it.
type staleLogs struct {
	added chan struct{}

	mu   sync.Mutex
	logs map[engine.Ref]*staleLog
	// Both lists hold every log: one by its first change, the other by its last.
	byFirst, byLast list.List
	stillestNext    bool
}

type staleLog struct {
	ref         engine.Ref
	since       time.Time
	first, last *list.Element
}

func newStaleLogs() *staleLogs {
	return &staleLogs{added: make(chan struct{}, 1), logs: map[engine.Ref]*staleLog{}}
}

func (s *staleLogs) add(ref engine.Ref) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if log := s.logs[ref]; log != nil {
		s.byLast.MoveToBack(log.last)
		return
	}
	log := &staleLog{ref: ref, since: time.Now()}
	log.first, log.last = s.byFirst.PushBack(log), s.byLast.PushBack(log)
	s.logs[ref] = log
	select {
	case s.added <- struct{}{}:
	default:
	}
}

// next removes and returns a log, waiting for one if need be. It returns false once ctx ends.
func (s *staleLogs) next(ctx context.Context) (engine.Ref, bool) {
	for ctx.Err() == nil {
		log, wait := s.take(time.Now())
		if log != nil {
			return log.ref, true
		}
		var ripe <-chan time.Time
		if wait > 0 {
			ripe = time.After(wait)
		}
		select {
		case <-ctx.Done():
		case <-s.added:
		case <-ripe:
		}
	}
	return engine.Ref{}, false
}

// take alternates between the log that has waited longest, so that none starves, and the one that
// has been still longest, so that a quiet session does not wait behind hundreds of busy ones.
// With none ripe, it says how long until one is, or 0 if there are none at all.
func (s *staleLogs) take(now time.Time) (*staleLog, time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.logs) == 0 {
		return nil, 0
	}
	log := s.byFirst.Front().Value.(*staleLog)
	if wait := coalesce - now.Sub(log.since); wait > 0 {
		return nil, wait
	}
	if s.stillestNext = !s.stillestNext; s.stillestNext {
		log = s.byLast.Front().Value.(*staleLog)
	}
	s.byFirst.Remove(log.first)
	s.byLast.Remove(log.last)
	delete(s.logs, log.ref)
	return log, 0
}
