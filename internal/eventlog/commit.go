package eventlog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// The most that one commit takes.
const (
	maxCommitAppends = 512
	maxCommitBytes   = 4 << 20
)

// commitAppends commits whatever is waiting, again and again. There is no timer: an append that
// finds nothing under way goes at once, and the busier it is, the more share each commit.
func (s *Store) commitAppends(ctx context.Context) {
	var batch []*pendingAppend
	for {
		select {
		case <-ctx.Done():
			return
		case p := <-s.waiting:
			batch = append(batch, p)
		}
		for size := batch[0].bytes; len(s.waiting) > 0 && len(batch) < maxCommitAppends && size < maxCommitBytes; {
			p := <-s.waiting
			batch, size = append(batch, p), size+p.bytes
		}

		start := time.Now()
		if batch = slices.DeleteFunc(batch, func(p *pendingAppend) bool { return p.giveUp(start) }); len(batch) > 0 {
			commitCtx, cancel := context.WithTimeout(ctx, queryTimeout)
			s.commitTogether(commitCtx, s.reserved, batch)
			cancel()
			commitSeconds.Observe(time.Since(start).Seconds())
			commitSize.Observe(float64(len(batch)))
		}
		clear(batch)
		batch = batch[:0]
	}
}

func (p *pendingAppend) giveUp(now time.Time) bool {
	late := now.After(p.deadline)
	if late {
		p.done <- ErrOverloaded
	}
	return late
}

// commitTogether stores appends in one transaction, and gives each its own answer.
func (s *Store) commitTogether(ctx context.Context, pool *pgxpool.Pool, batch []*pendingAppend) {
	// Every replica locks heads in the same order, so none waits for another in a circle.
	slices.SortFunc(batch, func(a, b *pendingAppend) int { return bytes.Compare(a.log[:], b.log[:]) })
	won, err := s.send(ctx, pool, batch)
	if rejected(err) && len(batch) > 1 {
		// Nothing was stored. Halving finds the append at fault, and lets the others through.
		s.commitTogether(ctx, pool, batch[:len(batch)/2])
		s.commitTogether(ctx, pool, batch[len(batch)/2:])
		return
	}
	slices.Sort(won)
	for _, p := range batch {
		if _, ok := slices.BinarySearch(won, p.id); err == nil && !ok {
			p.done <- ErrConflict
		} else {
			p.done <- unavailable(err)
		}
	}
}

func (s *Store) send(ctx context.Context, pool *pgxpool.Pool, batch []*pendingAppend) (won []int64, err error) {
	conn, err := pool.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Release()
	if err := learnTypes(ctx, conn.Conn()); err != nil {
		return nil, err
	}

	var statements pgx.Batch
	for _, p := range batch {
		p.queueBefore(&statements)
	}
	swaps, events := rowsOf(batch)
	statements.Queue(appendSQL, swaps, events).QueryRow(func(row pgx.Row) error { return row.Scan(&won) })
	for _, p := range batch {
		if err := p.queueAfter(&statements, s.options); err != nil {
			return nil, err
		}
	}
	if err = conn.SendBatch(ctx, &statements).Close(); err == nil {
		return won, nil
	}
	// The connection may have learnt its types from a database that has since been restored.
	_ = conn.Conn().Close(ctx)
	if rejected(err) {
		return nil, err
	}
	return nil, fmt.Errorf("%w: %w", errAnswerLost, err)
}

// rejected reports whether Postgres itself refused a statement, and so rolled its transaction back.
// Trouble with the connection (class 08) or the server (57) leaves that open.
func rejected(err error) bool {
	e, ok := errors.AsType[*pgconn.PgError](err)
	return ok && e.SeverityUnlocalized == "ERROR" && !strings.HasPrefix(e.Code, "08") && !strings.HasPrefix(e.Code, "57")
}
