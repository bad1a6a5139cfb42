package eventlog

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"parley.dev/parley/internal/conversation"
)

// A Log describes one log that has not been purged.
type Log struct {
	LogID string
	// Session is the name of the last Session that had the log.
	Session   string
	Project   string
	Events    int64
	CreatedAt time.Time
	ClosedAt  *time.Time
}

// Logs lists a namespace's logs in the order of their ids, after the one given, if any.
func (s *Store) Logs(ctx context.Context, namespace, afterLogID string, limit int) ([]Log, error) {
	return query(ctx, s, pgx.RowToStructByPos[Log], `
		SELECT id::text, session, project, seq, created_at, closed_at FROM parley.logs
		WHERE namespace = $1 AND purged_at IS NULL AND ($2 = '' OR id > nullif($2, '')::uuid)
		ORDER BY id LIMIT $3`, namespace, afterLogID, limit)
}

// ClosedBefore lists the logs that closed before a time, and have been neither reopened nor purged.
func (s *Store) ClosedBefore(ctx context.Context, t time.Time) ([]Ref, error) {
	return query(ctx, s, pgx.RowToStructByPos[Ref],
		`SELECT namespace, id::text FROM parley.logs WHERE closed_at < $1 AND purged_at IS NULL`, t)
}

// A Relative is a log that has events in common with another, through forks.
type Relative struct {
	Ref
	// Shares says whether the event asked about is one of them.
	Shares bool
}

// Kin lists a log's relatives, and which of them have its event at seq.
func (s *Store) Kin(ctx context.Context, ref Ref, seq int64) ([]Relative, error) {
	return query(ctx, s, pgx.RowToStructByPos[Relative], `
		SELECT namespace, id::text, EXISTS (
			SELECT FROM parley.events own JOIN parley.events theirs USING (seq, append_id)
			WHERE seq = $2 AND own.log = $1 AND theirs.log = kin.id)
		FROM parley.logs kin
		WHERE lineage = (SELECT lineage FROM parley.logs WHERE id = $1) AND id <> $1 AND purged_at IS NULL`, ref.LogID, seq)
}

// Elsewhere says when agents became active in a project's other sessions.
func (s *Store) Elsewhere(ctx context.Context, ref Ref, project string, agents []string) (conversation.Elsewhere, error) {
	type activation struct {
		Agent string
		Time  time.Time
	}
	rows, err := query(ctx, s, pgx.RowToStructByPos[activation], `
		SELECT a.agent, max(a.time) FROM parley.logs l JOIN parley.activations a ON a.log = l.id
		WHERE l.namespace = $1 AND l.project = $2 AND l.id <> $3 AND a.agent = ANY($4)
		GROUP BY a.agent`, ref.Namespace, project, ref.LogID, agents)
	elsewhere := conversation.Elsewhere{}
	for _, a := range rows {
		elsewhere[a.Agent] = a.Time
	}
	return elsewhere, err
}

// Purge deletes a log and leaves a tombstone, which no append can get past. If closedBefore is set,
// it does so only if the log has been closed since before then.
func (s *Store) Purge(ctx context.Context, ref Ref, closedBefore time.Time) error {
	if err := s.ready(ctx); err != nil {
		return err
	}
	var b pgx.Batch
	b.Queue(lockTexts, ref.Namespace)
	b.Queue(createLog, ref.LogID, ref.Namespace)
	b.Queue(`
		UPDATE parley.logs SET purged_at = now(), touched_at = now(), seq = seq + 1, append_id = -1, session = ''
		WHERE id = $1 AND namespace = $2 AND purged_at IS NULL AND ($3::timestamptz IS NULL OR closed_at < $3)`,
		ref.LogID, ref.Namespace, nullTime(closedBefore))
	for _, rows := range []string{
		`events WHERE log = $1`, `checkpoints WHERE log = $1`, `heartbeats WHERE log = $1`, `draft_chunks WHERE log_id = $1::uuid::text`,
	} {
		b.Queue(`DELETE FROM parley.`+rows+` AND EXISTS (SELECT FROM parley.logs WHERE id = $1 AND purged_at IS NOT NULL)`, ref.LogID)
	}
	return unavailable(s.shared.SendBatch(ctx, &b).Close())
}

func nullTime(t time.Time) pgtype.Timestamptz {
	return pgtype.Timestamptz{Time: t, Valid: !t.IsZero()}
}
