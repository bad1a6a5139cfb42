package eventlog

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Ping records that somebody has the session open.
func (s *Store) Ping(ctx context.Context, ref Ref) error {
	return s.exec(ctx, `
		INSERT INTO parley.heartbeats (log, time) VALUES ($1, now())
		ON CONFLICT (log) DO UPDATE SET time = excluded.time`, ref.LogID)
}

// LastPing returns the time of the last ping, on this process's clock, or zero if there was none.
func (s *Store) LastPing(ctx context.Context, ref Ref) (time.Time, error) {
	ages, err := query(ctx, s, pgx.RowTo[time.Duration], `SELECT now() - time FROM parley.heartbeats WHERE log = $1`, ref.LogID)
	if len(ages) == 0 {
		return time.Time{}, err
	}
	return time.Now().Add(-ages[0]), nil
}
