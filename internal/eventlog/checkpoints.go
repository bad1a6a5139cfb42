package eventlog

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/jackc/pgx/v5"

	"parley.dev/parley/internal/conversation"
)

// checkpointSpan is how many events share one kept checkpoint, and so bounds a fold to a past seq.
const checkpointSpan = 1024

// SaveCheckpoint keeps the fold of a log up to head, so that a load need not start at the beginning.
func (s *Store) SaveCheckpoint(ctx context.Context, ref Ref, head Head, state *conversation.State) error {
	encoded, err := json.Marshal(state)
	if err != nil {
		return fmt.Errorf("encoding a checkpoint: %w", err)
	}
	return s.exec(ctx, `
		INSERT INTO parley.checkpoints AS kept (log, span, seq, version, state)
		SELECT log, $4, seq, $5, $6 FROM parley.events WHERE log = $1 AND seq = $2 AND append_id = $3
		ON CONFLICT (log, span) DO UPDATE SET seq = excluded.seq, version = excluded.version, state = excluded.state
		WHERE kept.seq < excluded.seq OR kept.version <> excluded.version`,
		ref.LogID, head.Seq, head.AppendID, head.Seq/checkpointSpan, conversation.StateVersion, string(encoded))
}

// Checkpoint returns the newest state kept at or before seq, which is the empty one if there is none.
func (s *Store) Checkpoint(ctx context.Context, ref Ref, seq int64) (*conversation.State, error) {
	rows, err := query(ctx, s, pgx.RowTo[[]byte], `
		SELECT state FROM parley.checkpoints WHERE log = $1 AND span <= $2 AND seq <= $3 AND version = $4
		ORDER BY span DESC LIMIT 1`, ref.LogID, seq/checkpointSpan, seq, conversation.StateVersion)
	state := &conversation.State{}
	if err != nil || len(rows) == 0 {
		return state, err
	}
	if err := json.Unmarshal(rows[0], state); err != nil {
		return nil, fmt.Errorf("decoding a checkpoint; it is safe to delete this log's rows in parley.checkpoints: %w", err)
	}
	return state, nil
}
