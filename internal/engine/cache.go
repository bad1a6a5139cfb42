package engine

import (
	"container/list"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/eventlog"
	"parley.dev/parley/internal/prompt"
)

const (
	// Rough sizes of things without their texts.
	sessionBytes, queueBytes, eventBytes = 2 << 10, 1 << 10, 320
	// maxWaiters bounds the calls that wait for one session.
	maxWaiters = 1024
	// maxIdle is how long a session stays cached while nothing uses it.
	maxIdle = 5 * time.Minute
)

// A session is what this replica knows of one log. There is never more than one per log, so the
// states that observers see of it only move forward.
type session struct {
	ref Ref
	// heard is the highest seq that the feed has reported, and seq that of state.
	heard, seq atomic.Int64
	// failed means that an append's outcome was not learned. If it lands after all, it may give this replica a turn.
	failed atomic.Bool

	// lock is held to use the fields below. It is a channel so that waiting for it can be given up.
	lock chan struct{}
	head eventlog.Head
	// state is nil until it is loaded.
	state *conversation.State
	// doubtful means that an append failed, so the log may be ahead.
	doubtful bool
	// refused means that observers have been told that the log cannot be used.
	refused bool
	recent  recent
	// histories are by agent.
	histories map[string]prompt.History

	// The cache's lock guards the rest.
	users     int
	idle      *list.Element
	idleSince time.Time
	bytes     int
}

// A cache holds the sessions in use, and as many of the most recently used as fit.
type cache struct {
	// limit bounds the bytes of the sessions that nothing is using.
	limit int

	mu sync.Mutex
	// watches do not keep their session, so that followers cannot fill the memory with states.
	watches map[Ref][]*Watch
	// tracked counts the calls to Track, the last of which ended at untrackedAt.
	tracked     map[Ref]int
	untrackedAt time.Time
	workers     map[backendKey]*waiters
	sessions    map[Ref]*session
	idle        list.List
	idleBytes   int
}

// acquire returns a log's session, which stays cached until it is released, and how many wait for it.
func (c *cache) acquire(ref Ref) (s *session, waiters int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s = c.sessions[ref]; s == nil {
		s = &session{ref: ref, lock: make(chan struct{}, 1), bytes: sessionBytes}
		c.sessions[ref] = s
	}
	if s.idle != nil {
		c.idle.Remove(s.idle)
		s.idle, c.idleBytes = nil, c.idleBytes-s.bytes
	}
	s.users++
	return s, s.users
}

// release gives a session up. A user that held its lock passes its size, and any other 0.
func (c *cache) release(s *session, bytes int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if bytes > 0 {
		s.bytes = bytes
	}
	if s.users--; s.users > 0 {
		return
	}
	s.idle, s.idleSince, c.idleBytes = c.idle.PushFront(s), time.Now(), c.idleBytes+s.bytes
	c.evict(s.idleSince)
}

// evict drops the idle sessions that are too many or too old. The cache's lock is held.
func (c *cache) evict(now time.Time) {
	for c.idle.Len() > 0 && (c.idleBytes > c.limit || now.Sub(c.idle.Back().Value.(*session).idleSince) > maxIdle) {
		oldest := c.idle.Remove(c.idle.Back()).(*session)
		delete(c.sessions, oldest.ref)
		c.idleBytes -= oldest.bytes
	}
}

// open acquires and locks a session.
func (e *Engine) open(ctx context.Context, ref Ref) (*session, error) {
	s, waiters := e.cache.acquire(ref)
	if waiters > maxWaiters {
		e.cache.release(s, 0)
		return nil, eventlog.ErrOverloaded
	}
	select {
	case s.lock <- struct{}{}:
		return s, nil
	case <-ctx.Done():
		e.cache.release(s, 0)
		return nil, ctx.Err()
	}
}

func (e *Engine) close(s *session) {
	bytes := s.size()
	<-s.lock
	e.cache.release(s, bytes)
}

func (s *session) size() int {
	n := sessionBytes + s.recent.size()
	for _, h := range s.histories {
		n += h.Bytes()
	}
	if s.state == nil {
		return n
	}
	for i := range s.state.Queues {
		q := &s.state.Queues[i]
		if n += queueBytes + textBytes(q.Pending); q.Turn != nil {
			n += textBytes(q.Turn.Messages)
		}
	}
	return n
}

func textBytes(messages []conversation.Message) (n int) {
	for i := range messages {
		n += len(messages[i].Text.Body)
	}
	return n
}
