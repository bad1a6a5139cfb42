package eventlog

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
)

// A Position is where a log stands.
type Position struct {
	Head
	// Rewound means that the database has gone back in time since the log's last append.
	Rewound bool
}

// Head returns the end of a log, once that is durable. Its Seq is 0 if the log does not exist. A log
// that was purged, or that belongs to another namespace, is refused. The other reads rely on both.
//
// known is the head that the caller had. If the log does not go on from there, the database has gone
// back in time, and Head fails until a new epoch has begun.
func (s *Store) Head(ctx context.Context, ref Ref, known Head) (Position, error) {
	v, err := s.ready(ctx)
	if err != nil {
		return Position{}, err
	}
	if known.Epoch != v.epoch {
		known = Head{}
	}
	type row struct {
		Head
		Diverged, Foreign, Orphaned, Purged bool
		Confirmed                           *int64
	}
	rows, err := s.in(ref.Namespace).as(v).query(ctx, pgx.RowToStructByPos[row], selectHead, ref.LogID, ref.Namespace, known.Seq, known.AppendID)
	if err != nil {
		return Position{}, err
	}
	var log row
	if len(rows) > 0 {
		log = rows[0]
	}
	switch {
	case log.Seq < known.Seq || log.Diverged:
		return Position{}, s.miss(v, Mark{Epoch: v.epoch, LogID: ref.LogID, Seq: known.Seq, AppendID: known.AppendID})
	case log.Foreign:
		return Position{}, chat.Refuse(chat.LogInUse, "this log belongs to another namespace")
	case log.Purged:
		return Position{}, chat.Refuse(chat.LogPurged, "this log was purged; start a new session")
	case log.Orphaned:
		return Position{}, ErrOrphaned
	}
	return Position{Head{log.Seq, log.AppendID, v.epoch}, log.Epoch < v.epoch}, nil
}

// A Range is the events from First to Last. A log has no holes, so that bounds the work as well.
type Range struct {
	First, Last int64
	// Types keeps only these, if it is set.
	Types []chat.EventType
	// Backward reads the newest first.
	Backward bool
	// TextBytes ends the read with the event that takes the texts past it. 0 reads no texts.
	TextBytes int
	// Limit, if set, bounds a read without texts.
	Limit int
}

// Events reads a range of a log.
func (s *Store) Events(ctx context.Context, ref Ref, r Range) ([]conversation.Event, error) {
	sql, args := selectEvents, []any{ref.LogID, r.First, r.Last, r.Types, r.Limit}
	if r.TextBytes > 0 {
		sql, args[len(args)-1] = selectEventsWithTexts, r.TextBytes
	}
	if r.Backward {
		sql = strings.ReplaceAll(sql, "seq ASC", "seq DESC")
	}
	return s.in(ref.Namespace).query(ctx, scanEvent, sql, args...)
}

// Texts reads events in the order given, with their texts, ending with the one that takes those past bytes.
func (s *Store) Texts(ctx context.Context, ref Ref, seqs []int64, bytes int) ([]conversation.Event, error) {
	return s.in(ref.Namespace).query(ctx, scanEvent, selectTexts, ref.LogID, seqs, bytes)
}

// StepTexts reads, for each of some events, the joined text of the steps that led to it.
func (s *Store) StepTexts(ctx context.Context, ref Ref, endings []*conversation.Event) ([][]byte, error) {
	var (
		firsts, lasts []int64
		agents        []string
	)
	for _, e := range endings {
		firsts, lasts, agents = append(firsts, e.StepsOf().FirstSeq), append(lasts, e.Seq), append(agents, e.Agent)
	}
	return s.in(ref.Namespace).query(ctx, pgx.RowTo[[]byte], selectStepTexts, ref.LogID, firsts, lasts, agents, chat.TurnStepped)
}

// Step reads one step of a turn, with its content.
func (s *Store) Step(ctx context.Context, ref Ref, at conversation.StepRef) ([]conversation.Event, error) {
	return s.in(ref.Namespace).query(ctx, scanEvent, selectStep, ref.LogID, at.TurnSeq, chat.TurnStepped, at.Agent, at.Number-1)
}

// Replacements reads those after a seq that reach back to it or further.
func (s *Store) Replacements(ctx context.Context, ref Ref, seq int64) ([]conversation.Event, error) {
	return s.in(ref.Namespace).query(ctx, scanEvent, selectReplacements, ref.LogID, seq, conversation.TypeKey(chat.MessageReplaced))
}

// Erasures reads the erasures made from a time on, the newest of which is at last. It looks at no
// event before that time.
func (s *Store) Erasures(ctx context.Context, ref Ref, since time.Time, last int64) ([]conversation.Event, error) {
	return s.in(ref.Namespace).query(ctx, scanEvent, selectErasures, ref.LogID, since, last, chat.TextErased)
}

// MessageEvents reads, without their texts, the events up to last that hold a text under a message id.
func (s *Store) MessageEvents(ctx context.Context, ref Ref, id string, last int64) ([]conversation.Event, error) {
	return s.in(ref.Namespace).query(ctx, scanEvent, selectMessageEvents, ref.LogID, id, last)
}
