package eventlog

import (
	"bytes"
	"context"
	"slices"
	"time"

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
	rows := spareRows.Get().(*appendRows)
	defer spareRows.Put(rows)
	if err := rows.encode(batch); err != nil {
		return nil, err
	}
	conn, err := pool.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Release()

	t := transaction{conn: conn.Conn()}
	for _, p := range batch {
		p.queueBefore(&t)
	}
	t.queueAppend(&rows.swaps, &rows.events)
	for _, p := range batch {
		if err := p.queueAfter(&t, s.options); err != nil {
			return nil, err
		}
	}
	return t.commit(ctx)
}
