// Package eventlog keeps sessions' logs in Postgres. It stores and reads events, and decides nothing.
//
// Every transaction is one round trip, so that a frozen process holds no lock, and nothing relies on
// a connection's state, so that a pooler in transaction mode will do. client.go says when something
// counts as durable, and rewind.go how a database that went back in time is noticed. All SQL is in sql_*.go.
package eventlog

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"parley.dev/parley/internal/quota"
)

var (
	// ErrUnavailable means that Postgres could not be used. A write may or may not have happened.
	ErrUnavailable = errors.New("the database is unavailable")
	// ErrOverloaded means that nothing was written, because too much is waiting to be.
	ErrOverloaded = errors.New("too many writes are waiting; try again")
	// ErrConflict means that nothing was written, because the log is not as the writer assumed.
	ErrConflict = errors.New("the log has changed")
)

const (
	// queryTimeout bounds all but the statements that work through a whole log.
	queryTimeout   = 10 * time.Second
	connectTimeout = 5 * time.Second
	// reservedConns serve commits, the pulse, the lease and the change feed, which no flood of reads may delay.
	reservedConns = 5
	// sharedConns serve the rest. A node's size does not change it, since all replicas share max_connections.
	sharedConns = 8
	// minSharedConns is what a migration needs, with one to spare.
	minSharedConns = 3
)

// Ref names a log. A log belongs to one namespace for ever.
type Ref struct {
	Namespace string
	LogID     string
}

// Options configure a Store.
type Options struct {
	URL string
	// Notices fills the outbox. It is off when nothing would ever empty it.
	Notices bool
	// LoadMarks returns the marks that replicas have kept outside the database. It may be nil.
	LoadMarks func(context.Context) ([]Mark, error)
}

// A Store is the database. Its methods fail with ErrUnavailable until Start has migrated and verified it.
type Store struct {
	options Options
	// The pools may be used once verified has been set.
	shared, reserved *pgxpool.Pool
	connections      *quota.Pool
	// verified is nil while the database is in doubt.
	verified atomic.Pointer[view]
	// tried is closed after the first attempt to connect, which early callers wait for.
	tried   chan struct{}
	stopped chan struct{}
	// Large appends are committed apart, so that small ones do not wait for their bytes.
	small, large chan *pendingAppend

	hints   hints
	health  health
	rewinds rewinds
	clock   atomic.Pointer[clock]

	signingKey atomic.Pointer[signingKey]
}

// New makes a Store without connecting. A wrong URL is reported like an outage, by Available.
func New(o Options) *Store {
	s := &Store{
		options: o,
		tried:   make(chan struct{}),
		stopped: make(chan struct{}),
		small:   make(chan *pendingAppend, maxWaitingAppends),
		large:   make(chan *pendingAppend, maxWaitingAppends),
		hints:   hints{wake: make(chan struct{}, 1), heads: map[Ref]Growth{}},
		health:  health{recheck: make(chan struct{}, 1)},
		rewinds: rewinds{marked: make(chan struct{}, 1)},
	}
	s.rewinds.epoch.Store(&Epoch{})
	s.clock.Store(localClock())
	return s
}

// Start connects and migrates, for as long as that takes, and then commits appends until ctx ends.
func (s *Store) Start(ctx context.Context) error {
	defer close(s.stopped)
	if err := s.openPools(ctx); err != nil {
		s.health.report(ctx, err)
		close(s.tried)
		<-ctx.Done()
		return nil
	}
	defer s.shared.Close()
	defer s.reserved.Close()

	var committing sync.WaitGroup
	committing.Go(func() { s.commitAppends(ctx, s.small) })
	committing.Go(func() { s.commitAppends(ctx, s.large) })
	s.monitor(ctx)
	committing.Wait()
	return nil
}

// NeedLeaderElection tells a controller manager to start the store on every replica.
func (*Store) NeedLeaderElection() bool { return false }

func (s *Store) openPools(ctx context.Context) error {
	config, err := parseURL(s.options.URL)
	if err != nil {
		return err
	}
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	config.ConnConfig.OnNotice = noteUnconfirmed
	// A pooler may pass on a notification meant for the listener. Unread, they would pile up.
	config.ConnConfig.OnNotification = func(*pgconn.PgConn, *pgconn.Notification) {}
	s.connections = quota.NewPool("database connections", int64(config.MaxConns))
	if s.shared, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return err
	}
	config = config.Copy()
	config.MaxConns = reservedConns
	s.reserved, err = pgxpool.NewWithConfig(ctx, config)
	return err
}

func unavailable(err error) error {
	if err == nil || errors.Is(err, ErrUnavailable) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}

// pause waits, and reports whether ctx is still live.
func pause(ctx context.Context, d time.Duration) bool { return await(ctx, nil, d) }

// await is pause that a signal can cut short.
func await(ctx context.Context, woken <-chan struct{}, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-woken:
	case <-time.After(d):
	}
	return true
}

// signal wakes whoever waits on a channel with a buffer of one, and never blocks.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
