package eventlog

import (
	"context"

	"github.com/jackc/pgx/v5"

	"parley.dev/parley/internal/conversation"
)

// A Notice is a close or a reopen that the lifecycle sink has yet to acknowledge.
type Notice struct {
	Ref
	Session string
	Event   conversation.Event
}

// Notices returns the oldest notice of each log, in the order of their ids, after the one given.
// A log's next notice shows only once this one is deleted, which keeps them in order.
func (s *Store) Notices(ctx context.Context, afterLogID string, limit int) ([]Notice, error) {
	return query(ctx, s, pgx.RowToStructByPos[Notice], `
		SELECT DISTINCT ON (log) namespace, log::text, session, event::json FROM parley.notices
		WHERE $1 = '' OR log > nullif($1, '')::uuid
		ORDER BY log, seq LIMIT $2`, afterLogID, limit)
}

// DeleteNotice takes an acknowledged notice out of the outbox.
func (s *Store) DeleteNotice(ctx context.Context, n Notice) error {
	return s.exec(ctx, `DELETE FROM parley.notices WHERE log = $1 AND seq = $2`, n.LogID, n.Event.Seq)
}

// CountNotices returns the size of the outbox.
func (s *Store) CountNotices(ctx context.Context) (int64, error) {
	counts, err := query(ctx, s, pgx.RowTo[int64], `SELECT count(*) FROM parley.notices`)
	if err != nil {
		return 0, err
	}
	return counts[0], nil
}
