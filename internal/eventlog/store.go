// Package eventlog keeps sessions' logs in Postgres. It stores and reads events, and decides nothing.
//
// Every write is one round trip, so that a frozen process holds no lock, and nothing relies on a
// connection's state, so that a pooler in transaction mode will do.
package eventlog

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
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
	// relogAfter spaces out the causes logged during one outage.
	relogAfter = 10 * time.Second
	// reservedConns serve commits, the lease and the change feed, which no flood of reads may delay.
	reservedConns  = 4
	minSharedConns = 8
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
}

// A Store is the database. Its methods fail with ErrUnavailable until Start has migrated it.
type Store struct {
	options Options
	// The pools may be used once migrated is set.
	shared, reserved *pgxpool.Pool
	migrated         atomic.Bool
	// tried is closed after the first attempt to connect, which early callers wait for.
	tried   chan struct{}
	stopped chan struct{}
	waiting chan *pendingAppend
	hints   hints

	mu        sync.Mutex
	problem   error
	observers []func()
	// logged is the cause that the manager's log gave last, at loggedAt.
	logged   string
	loggedAt time.Time
}

// New makes a Store without connecting. A wrong URL is reported like an outage, by Available.
func New(o Options) *Store {
	return &Store{
		options: o,
		tried:   make(chan struct{}),
		stopped: make(chan struct{}),
		waiting: make(chan *pendingAppend, maxWaitingAppends),
		hints:   hints{wake: make(chan struct{}, 1), heads: map[Ref]int64{}},
	}
}

// Start connects and migrates, for as long as that takes, and then commits appends until ctx ends.
func (s *Store) Start(ctx context.Context) error {
	defer close(s.stopped)
	if err := s.openPools(ctx); err != nil {
		s.report(ctx, err)
		close(s.tried)
		<-ctx.Done()
		return nil
	}
	defer s.shared.Close()
	defer s.reserved.Close()

	tried := sync.OnceFunc(func() { close(s.tried) })
	for !s.migrated.Load() && ctx.Err() == nil {
		err := migrate(ctx, s.shared)
		s.migrated.Store(err == nil)
		s.report(ctx, err)
		if tried(); err != nil {
			pause(ctx, time.Second)
		}
	}
	s.commitAppends(ctx)
	return nil
}

// NeedLeaderElection tells a controller manager to start the store on every replica.
func (*Store) NeedLeaderElection() bool { return false }

func (s *Store) openPools(ctx context.Context) error {
	config, err := parseURL(s.options.URL)
	if err != nil {
		return err
	}
	config.MaxConns = max(config.MaxConns, minSharedConns)
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	// A pooler may pass on a notification meant for the listener. Unread, they would pile up.
	config.ConnConfig.OnNotification = func(*pgconn.PgConn, *pgconn.Notification) {}
	if s.shared, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return err
	}
	config = config.Copy()
	config.MaxConns = reservedConns
	s.reserved, err = pgxpool.NewWithConfig(ctx, config)
	return err
}

// Available returns nil if the database answered when it was last polled, and otherwise why not.
func (s *Store) Available() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.problem
}

// OnAvailability calls f, which must not block, whenever the database is lost or comes back.
func (s *Store) OnAvailability(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.observers = append(s.observers, f)
}

// report keeps the first cause of an outage, so that conditions which quote it do not churn. The
// manager's log gets the later ones too.
func (s *Store) report(ctx context.Context, err error) {
	if ctx.Err() != nil {
		return
	}
	s.mu.Lock()
	changed := (err == nil) != (s.problem == nil) || errors.Is(err, ErrNewerSchema) != errors.Is(s.problem, ErrNewerSchema)
	if changed {
		s.problem = unavailable(err)
	}
	newCause := err != nil && (changed || err.Error() != s.logged && time.Since(s.loggedAt) > relogAfter)
	if newCause {
		s.logged, s.loggedAt = err.Error(), time.Now()
	}
	observers := s.observers
	s.mu.Unlock()

	if log := logr.FromContextOrDiscard(ctx); newCause {
		databaseUp.Set(0)
		log.Error(err, "Cannot use the database; conversations wait until it is back")
	} else if changed {
		log.Info("The database is back")
	}
	if changed {
		for _, f := range observers {
			f()
		}
	}
}

// ready fails unless the schema is known to be the right one.
func (s *Store) ready(ctx context.Context) error {
	if s.migrated.Load() {
		return nil
	}
	select {
	case <-ctx.Done():
		return unavailable(ctx.Err())
	case <-s.tried:
	}
	if s.migrated.Load() {
		return nil
	}
	if err := s.Available(); err != nil {
		return err
	}
	return ErrUnavailable
}

// exec runs a short statement.
func (s *Store) exec(ctx context.Context, sql string, args ...any) error {
	if err := s.ready(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	_, err := s.shared.Exec(ctx, sql, args...)
	return unavailable(err)
}

// query runs a short query and collects its rows.
func query[T any](ctx context.Context, s *Store, row pgx.RowToFunc[T], sql string, args ...any) ([]T, error) {
	if err := s.ready(ctx); err != nil {
		return nil, err
	}
	return queryOn(ctx, s.shared, row, sql, args...)
}

func queryOn[T any](ctx context.Context, pool *pgxpool.Pool, row pgx.RowToFunc[T], sql string, args ...any) ([]T, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	rows, _ := pool.Query(ctx, sql, args...) // CollectRows returns the same error
	all, err := pgx.CollectRows(rows, row)
	return all, unavailable(err)
}

func unavailable(err error) error {
	if err == nil || errors.Is(err, ErrUnavailable) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrUnavailable, err)
}

// pause waits, and reports whether ctx is still live.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
