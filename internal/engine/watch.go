package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"parley.dev/parley/internal/conversation"
)

// waitingLinger is how long a replica counts as waiting after it last tracked a log.
const waitingLinger = 5 * time.Second

// Track has this replica catch up at once with what others append to a log, until Untrack is called as often.
func (e *Engine) Track(ref Ref) {
	e.cache.mu.Lock()
	defer e.cache.mu.Unlock()
	e.cache.tracked[ref]++
	if s := e.cache.sessions[ref]; s != nil && s.heard.Load() > s.seq.Load() {
		e.CatchUp(ref)
	}
	signal(e.tracking)
}

// Untrack undoes one Track.
func (e *Engine) Untrack(ref Ref) {
	e.cache.mu.Lock()
	defer e.cache.mu.Unlock()
	if e.cache.tracked[ref]--; e.cache.tracked[ref] == 0 {
		delete(e.cache.tracked, ref)
	}
	e.cache.untrackedAt = time.Now()
}

func (e *Engine) waiting() bool {
	e.cache.mu.Lock()
	defer e.cache.mu.Unlock()
	return len(e.cache.tracked)+len(e.cache.workers) > 0 || time.Since(e.cache.untrackedAt) < waitingLinger
}

// Await returns a log's state once done is true of it. If ctx ends first, it returns the last state
// that it read, if any, with the error.
func (e *Engine) Await(ctx context.Context, ref Ref, done func(*conversation.State) bool) (last *conversation.State, _ error) {
	watch := e.Watch(ref)
	defer watch.Close()
	for read := e.State; ; read = e.Cached {
		state, err := read(ctx, ref)
		if last = cmp.Or(state, last); err != nil || done(state) {
			return last, err
		}
		select {
		case <-watch.C:
		case <-ctx.Done():
			return last, ctx.Err()
		}
	}
}

// A Watch follows one log. It holds no events, so a slow follower costs nothing and delays nobody.
type Watch struct {
	// C receives a value when the log may have changed.
	C <-chan struct{}

	changed chan struct{}
	engine  *Engine
	ref     Ref
}

// Watch starts following a log. The caller reads once before it first waits on C, and must Close it.
func (e *Engine) Watch(ref Ref) *Watch {
	changed := make(chan struct{}, 1)
	w := &Watch{C: changed, changed: changed, engine: e, ref: ref}
	e.Track(ref)
	e.cache.mu.Lock()
	defer e.cache.mu.Unlock()
	e.cache.watches[ref] = append(e.cache.watches[ref], w)
	return w
}

// Close ends the watch.
func (w *Watch) Close() {
	w.engine.Untrack(w.ref)
	c := &w.engine.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.watches[w.ref] = slices.DeleteFunc(c.watches[w.ref], func(other *Watch) bool { return other == w }); len(c.watches[w.ref]) == 0 {
		delete(c.watches, w.ref)
	}
}

// Events is [Engine.Page] as far as this replica has heard, and so mostly needs no query. Before it
// makes one it calls reserve with how many events are left to read, which may fail it.
func (w *Watch) Events(ctx context.Context, after int64, limit int, reserve func(behind int64) error) (Page, error) {
	state, recent, err := w.latest(ctx)
	if err != nil {
		return Page{}, err
	}
	if behind := state.Seq - after; behind > 0 && behind <= int64(min(len(recent), limit)) {
		return Page{Events: wire(recent[len(recent)-int(behind):]), State: state}, nil
	}
	if after < state.Seq {
		if err := reserve(state.Seq - after); err != nil {
			return Page{}, err
		}
	}
	return w.engine.Page(ctx, w.ref, state, after, limit)
}

func (w *Watch) latest(ctx context.Context) (*conversation.State, []conversation.Event, error) {
	s, err := w.engine.open(ctx, w.ref)
	if err != nil {
		return nil, nil, err
	}
	defer w.engine.close(s)
	err = w.engine.load(ctx, s, false)
	return s.state, s.recent, err
}

// wake signals a log's watches, and reports whether it has any.
func (c *cache) wake(ref Ref) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, w := range c.watches[ref] {
		signal(w.changed)
	}
	return len(c.watches[ref]) > 0
}

// signal wakes whoever waits on a channel with a buffer of one, and never blocks.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
