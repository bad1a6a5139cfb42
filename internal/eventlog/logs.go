package eventlog

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"parley.dev/parley/api/chat"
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
	return s.in(namespace).confirmed().query(ctx, pgx.RowToStructByPos[Log], selectLogs, namespace, afterLogID, limit)
}

// ClosedBefore lists the logs that closed before a time, and have been neither reopened nor purged.
func (s *Store) ClosedBefore(ctx context.Context, t time.Time) ([]Ref, error) {
	return s.background().query(ctx, pgx.RowToStructByPos[Ref], selectClosedBefore, t)
}

// OpenLogs lists the logs of every namespace that are not closed, in the order of their ids, after the one given.
func (s *Store) OpenLogs(ctx context.Context, afterLogID string, limit int) ([]Ref, error) {
	return s.background().query(ctx, pgx.RowToStructByPos[Ref], selectOpenLogs, afterLogID, limit)
}

// A Relative is a log that has events in common with another, through forks.
type Relative struct {
	Ref
	// Shared are those of the events asked about that it has too.
	Shared []int64
}

// Relatives lists a log's relatives, and which of its events at some seqs they have. It waits for the forks under way.
func (s *Store) Relatives(ctx context.Context, ref Ref, seqs ...int64) (relatives []Relative, _ error) {
	var b pgx.Batch
	b.Queue(lockTexts, ref.Namespace)
	collect(&b, &relatives, pgx.RowToStructByPos[Relative], selectRelatives, ref.LogID, seqs)
	err := s.in(ref.Namespace).slow().run(ctx, &b)
	return relatives, err
}

// Activations says when agents last became active, and last had an offer, in a project's other sessions.
func (s *Store) Activations(ctx context.Context, ref Ref, project string, agents []string) (conversation.Activations, error) {
	type activation struct {
		Agent string
		Time  time.Time
		// Handoff is empty if the agent became active.
		Handoff, Session string
	}
	rows, err := s.in(ref.Namespace).confirmed().query(ctx, pgx.RowToStructByPos[activation], selectActivations, ref.Namespace, project, ref.LogID, agents)
	activations := conversation.Activations{}
	for _, a := range rows {
		last := activations[a.Agent]
		if a.Handoff == "" {
			last.ActiveAt = a.Time
		} else {
			last.OfferedAt, last.Offer = a.Time, chat.Successor{Session: a.Session, Handoff: a.Handoff}
		}
		activations[a.Agent] = last
	}
	return activations, err
}

func nullTime(t time.Time) pgtype.Timestamptz {
	return pgtype.Timestamptz{Time: t, Valid: !t.IsZero()}
}
