package main

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const mailboxSchema = `
CREATE TABLE sessions (
	name      text PRIMARY KEY,
	busy      boolean NOT NULL DEFAULT false,
	turn      integer NOT NULL DEFAULT 0,
	delivered bigint  NOT NULL DEFAULT 0
) WITH (fillfactor = 20);
CREATE TABLE messages (
	session text,
	seq     bigserial,
	id      text NOT NULL,
	text    text NOT NULL,
	PRIMARY KEY (session, seq),
	UNIQUE (session, id)
);
CREATE TABLE replies (session text, turn integer, text text NOT NULL, PRIMARY KEY (session, turn))`

// deliverSQL makes one turn of all that is pending, unless a turn is open. The session's row must be locked.
const deliverSQL = `
WITH pending AS (
	SELECT seq, id, text FROM messages
	WHERE session = $1 AND seq > (SELECT delivered FROM sessions WHERE name = $1 AND NOT busy)
), started AS (
	UPDATE sessions SET busy = true, turn = turn + 1, delivered = (SELECT max(seq) FROM pending)
	WHERE name = $1 AND EXISTS (SELECT FROM pending)
	RETURNING turn
)
SELECT turn, id, text FROM pending, started ORDER BY seq`

// A mailbox is the tables that River, DBOS and the plain transaction keep their messages in,
// because none of them can merge what is pending into one piece of work.
type mailbox struct {
	pool *pgxpool.Pool
}

func newMailbox(ctx context.Context, url string) (mailbox, error) {
	pool, err := connect(ctx, url, mailboxSchema)
	return mailbox{pool}, err
}

// connect creates the schema, and opens every connection of the pool so that no run pays for that.
func connect(ctx context.Context, url, schema string) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, err
	}
	config.MinConns = config.MaxConns
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	_, err = pool.Exec(ctx, schema)
	return pool, err
}

func (m mailbox) Open(ctx context.Context, session string) error {
	_, err := m.pool.Exec(ctx, `INSERT INTO sessions (name) VALUES ($1)`, session)
	return err
}

// A command locks its session's row and records something. It takes one round trip.
type command struct {
	session string
	batch   pgx.Batch
}

func accept(session string, m message) *command {
	c := &command{session: session}
	c.batch.Queue(`SELECT FROM sessions WHERE name = $1 FOR UPDATE`, session)
	c.batch.Queue(`INSERT INTO messages (session, id, text) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, session, m.ID, m.Text)
	return c
}

func finish(t *turn, reply string) *command {
	c := &command{session: t.Session}
	c.batch.Queue(`UPDATE sessions SET busy = false WHERE name = $1`, t.Session)
	c.batch.Queue(`INSERT INTO replies VALUES ($1, $2, $3)`, t.Session, t.Number, reply)
	return c
}

// A batcher is a transaction, or a pool, on which a batch is a transaction of its own.
type batcher interface {
	SendBatch(context.Context, *pgx.Batch) pgx.BatchResults
}

// run returns the turn that the command starts, or nil.
func (c *command) run(ctx context.Context, db batcher) (*turn, error) {
	next := &turn{Session: c.session}
	c.batch.Queue(deliverSQL, c.session).Query(func(rows pgx.Rows) error {
		var m message
		_, err := pgx.ForEachRow(rows, []any{&next.Number, &m.ID, &m.Text}, func() error {
			next.Messages = append(next.Messages, m)
			return nil
		})
		return err
	})
	if err := db.SendBatch(ctx, &c.batch).Close(); err != nil || next.Messages == nil {
		return nil, err
	}
	return next, nil
}

// play runs a turn, records its reply, and returns the next turn or nil.
func (m mailbox) play(ctx context.Context, a *agent, t *turn) (*turn, error) {
	reply, err := a.call(ctx, t)
	if err != nil {
		return nil, err
	}
	return finish(t, reply).run(ctx, m.pool)
}
