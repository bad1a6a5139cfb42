package eventlog

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/quota"
)

// errUnconfirmed means that a commit is visible, though no synchronous standby is known to have it.
var errUnconfirmed = errors.New("a commit stopped waiting for its synchronous standby")

// A client runs transactions. Each starts with parley.guard, so none sees a database that this
// replica has not verified.
//
// Something is durable only when a commit has returned, with no warning, that wrote it or came after
// it. Being able to read it proves nothing, so a read whose result is acted on is made with confirmed.
type client struct {
	store *Store
	// namespace is whose share of the connections is used.
	namespace string
	// view is the database as the caller knows it. If nil, the store's own is used.
	view                       *view
	reserved, confirm, untimed bool
}

func (s *Store) in(namespace string) client { return client{store: s, namespace: namespace} }

// background is for work that belongs to no namespace.
func (s *Store) background() client { return client{store: s} }

// urgent is for work that nothing else may delay.
func (s *Store) urgent() client { return client{store: s, reserved: true} }

// confirmed makes all that a transaction has read durable before it returns.
func (c client) confirmed() client {
	c.confirm = true
	return c
}

// slow is for work on a whole log, which only the caller's context bounds.
func (c client) slow() client {
	c.untimed = true
	return c
}

func (c client) as(v *view) client {
	c.view = v
	return c
}

func (c client) exec(ctx context.Context, sql string, args ...any) error {
	var b pgx.Batch
	b.Queue(sql, args...)
	return c.run(ctx, &b)
}

func (c client) query[T any](ctx context.Context, row pgx.RowToFunc[T], sql string, args ...any) (all []T, _ error) {
	var b pgx.Batch
	collect(&b, &all, row, sql, args...)
	if err := c.run(ctx, &b); err != nil {
		return nil, err
	}
	return all, nil
}

// collect adds a query to a batch, which puts its rows in all.
func collect[T any](b *pgx.Batch, all *[]T, row pgx.RowToFunc[T], sql string, args ...any) {
	b.Queue(sql, args...).Query(func(rows pgx.Rows) (err error) {
		*all, err = pgx.CollectRows(rows, row)
		return err
	})
}

// run sends a batch as one transaction.
func (c client) run(ctx context.Context, b *pgx.Batch) (err error) {
	if c.view == nil {
		if c.view, err = c.store.ready(ctx); err != nil {
			return err
		}
	}
	guard := &pgx.QueuedQuery{SQL: callGuard, Arguments: []any{format, c.view.epoch, c.view.server}}
	if b.QueuedQueries = slices.Insert(b.QueuedQueries, 0, guard); c.confirm {
		b.Queue(callConfirm)
	}
	err = c.connected(ctx, func(ctx context.Context, conn *pgx.Conn) error { return conn.SendBatch(ctx, b).Close() })
	if chat.ReasonOf(err) != "" {
		return err
	}
	return unavailable(err)
}

// connected has a transaction made on a connection, and takes note of what its failure says of the database.
func (c client) connected(ctx context.Context, transact func(context.Context, *pgx.Conn) error) error {
	if !c.untimed {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, queryTimeout)
		defer cancel()
	}
	pool := c.store.reserved
	if !c.reserved {
		share := c.store.connections.For(quota.Tenant{Namespace: c.namespace})
		if err := share.Wait(ctx, 1); err != nil {
			return err
		}
		defer share.Release()
		pool = c.store.shared
	}
	err := pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) error {
		notes := conn.Conn().PgConn().CustomData()
		clear(notes)
		if err := transact(ctx, conn.Conn()); err != nil || notes[unconfirmed] == nil {
			return err
		}
		return errUnconfirmed
	})
	switch sqlState(err) {
	case guardFailed:
		c.store.doubt(c.view)
	case diskFull:
		c.store.health.noteFull()
	}
	return err
}

// unconfirmed is the key under which a connection notes that its last commit was not confirmed.
const unconfirmed = "unconfirmed"

// noteUnconfirmed knows the warning by its source, which unlike its text is the same in every language.
func noteUnconfirmed(conn *pgconn.PgConn, n *pgconn.Notice) {
	if n.SeverityUnlocalized == "WARNING" && n.File == "syncrep.c" {
		conn.CustomData()[unconfirmed] = true
	}
}

// The SQLSTATE codes that Parley acts on.
const (
	guardFailed         = "PY001"
	diskFull            = "53100"
	readOnly            = "25006"
	foreignKeyViolation = "23503"
)

func sqlState(err error) string {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return e.Code
	}
	return ""
}
