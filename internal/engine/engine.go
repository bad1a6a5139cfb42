// Package engine runs commands against logs: load, decide, append. It keeps the states of recent
// sessions in memory, and lets Postgres arbitrate whenever one of them turns out to be stale.
package engine

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/util/workqueue"

	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/eventlog"
	"parley.dev/parley/internal/quota"
)

// Ref names a log.
type Ref = eventlog.Ref

// An Engine is one replica's way to the logs. A refusal is an error that holds a *chat.Refusal.
type Engine struct {
	store  *eventlog.Store
	runner string
	cache  cache
	// wholeLogs are the places for work on a whole log, and refusedTexts the bytes that refusals have lately stored.
	wholeLogs, refusedTexts *quota.Pool
	// grown holds the logs that other replicas have appended to.
	grown       workqueue.TypedDelayingInterface[Ref]
	checkpoints chan checkpoint
	// tracking receives a value when a log starts to be tracked.
	tracking        chan struct{}
	observers       []func(Change)
	growthObservers []func(Ref, bool)

	// starting is held while the start of a turn is committed, so that StopStarting can wait for it.
	starting sync.RWMutex
	draining atomic.Bool
}

// New makes an engine that gives the turns it starts to a runner, whose name no other process has had.
func New(store *eventlog.Store, runner string, cacheBytes int) *Engine {
	e := &Engine{
		store: store, runner: runner,
		cache: cache{
			limit: cacheBytes, sessions: map[Ref]*session{}, watches: map[Ref][]*Watch{}, tracked: map[Ref]int{}, workers: map[backendKey]*waiters{},
		},
		wholeLogs:    quota.NewPool("whole logs", maxWholeLogs),
		refusedTexts: quota.NewPool("stored refusals", maxRefusedBytes),
		grown:        workqueue.NewTypedDelayingQueue[Ref](),
		checkpoints:  make(chan checkpoint, 1024),
		tracking:     make(chan struct{}, 1),
	}
	store.OnRewind(e.reloadAll)
	return e
}

// Runner is the name that this replica's turns are recorded under.
func (e *Engine) Runner() string { return e.runner }

// Now is the time that logs are kept in, which is Postgres's.
func (e *Engine) Now() time.Time { return e.store.Now() }

// Epoch counts the times that the database has gone back in time. A seq means nothing in another
// epoch, so whoever reads in several steps takes it first, and ends with [Engine.StillIn].
func (e *Engine) Epoch() int64 { return e.store.Epoch().Number }

// StillIn fails if the database has gone back in time since an epoch.
func (e *Engine) StillIn(epoch int64) error {
	if e.Epoch() != epoch {
		return fmt.Errorf("%w: it has just gone back in time", eventlog.ErrUnavailable)
	}
	return nil
}

// Moment is now, on this replica.
func (e *Engine) Moment() conversation.Moment { return e.momentIn(e.Epoch()) }

func (e *Engine) momentIn(epoch int64) conversation.Moment {
	m := conversation.Moment{Epoch: epoch}
	if m.Now, m.Outages = e.store.Outages(); !e.draining.Load() {
		m.Runner = e.runner
	}
	return m
}

// StopStarting leaves new turns to other replicas. When it returns, no more will be given to this one.
func (e *Engine) StopStarting() {
	e.starting.Lock()
	defer e.starting.Unlock()
	e.draining.Store(true)
}
