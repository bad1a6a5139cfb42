package eventlog

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/jackc/pgx/v5"

	"parley.dev/parley/internal/conversation"
)

// CheckpointSpan is how many events share one kept checkpoint, and so bounds a fold to a past seq.
const CheckpointSpan = 1024

// SaveCheckpoint keeps a state, so that a fold need not start at the beginning. asOf is the log's
// head when the state was made: if that is gone, or anything was erased since, the state is dropped.
func (s *Store) SaveCheckpoint(ctx context.Context, ref Ref, asOf Head, state *conversation.State) error {
	encoded, err := json.Marshal(state)
	if err != nil {
		return fmt.Errorf("encoding a checkpoint: %w", err)
	}
	if err := s.ready(ctx); err != nil {
		return err
	}
	var b pgx.Batch
	b.Queue(shareTexts, ref.Namespace)
	b.Queue(`
		INSERT INTO parley.checkpoints AS kept (log, span, seq, version, state)
		SELECT log, $4, $5, $6, $7 FROM parley.events WHERE log = $1 AND seq = $2 AND append_id = $3
		  AND NOT EXISTS (SELECT FROM parley.events WHERE log = $1 AND seq > $2 AND type = $8)
		ON CONFLICT (log, span) DO UPDATE SET seq = excluded.seq, version = excluded.version, state = excluded.state
		WHERE kept.seq < excluded.seq OR kept.version <> excluded.version`,
		ref.LogID, asOf.Seq, asOf.AppendID,
		state.Seq/CheckpointSpan, state.Seq, conversation.StateVersion, string(encoded), string(conversation.TextErased))
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	return unavailable(s.shared.SendBatch(ctx, &b).Close())
}

// Checkpoint returns the newest state kept at or before seq, which is the empty one if there is none.
func (s *Store) Checkpoint(ctx context.Context, ref Ref, seq int64) (*conversation.State, error) {
	rows, err := query(ctx, s, pgx.RowTo[[]byte], `
		SELECT state FROM parley.checkpoints WHERE log = $1 AND span <= $2 AND seq <= $3 AND version = $4
		ORDER BY span DESC LIMIT 1`, ref.LogID, seq/CheckpointSpan, seq, conversation.StateVersion)
	state := &conversation.State{}
	if err != nil || len(rows) == 0 {
		return state, err
	}
	if err := json.Unmarshal(rows[0], state); err != nil {
		return nil, fmt.Errorf("decoding a checkpoint; it is safe to delete this log's rows in parley.checkpoints: %w", err)
	}
	return state, nil
}
