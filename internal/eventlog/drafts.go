package eventlog

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"parley.dev/parley/internal/conversation"
)

// A Run is one call to an agent, named by the event that began it.
type Run struct {
	LogID string
	Seq   int64
}

// A draft's text has the reply and the reasoning in the order that they came. These two bytes, which
// UTF-8 never has, mark where each starts, so that both travel as one text.
const (
	ReplyStarts     = 0xfe
	ReasoningStarts = 0xff
)

// A Chunk is a stretch of a reply that is still being written. End is the offset of its end, in bytes.
type Chunk struct {
	Run  Run
	End  int
	Body []byte
}

// PutChunks stores chunks of any number of runs in one statement.
func (s *Store) PutChunks(ctx context.Context, chunks []Chunk) error {
	logs, runs, ends, bodies := chunkColumns(chunks)
	return s.background().exec(ctx, upsertChunks, logs, runs, ends, bodies)
}

// ChunksAfter returns, for each run in have, the chunks that end after its End, in order. The fragments of a
// detached run count as its chunks.
func (s *Store) ChunksAfter(ctx context.Context, have []Chunk) ([]Chunk, error) {
	logs, runs, ends, _ := chunkColumns(have)
	scan := func(row pgx.CollectableRow) (c Chunk, err error) {
		err = row.Scan(&c.Run.LogID, &c.Run.Seq, &c.End, &c.Body)
		return c, err
	}
	return s.background().query(ctx, scan, selectChunks, logs, runs, ends, []byte{ReasoningStarts}, []byte{ReplyStarts})
}

// DeleteChunks deletes all the chunks of these runs.
func (s *Store) DeleteChunks(ctx context.Context, ended []Run) error {
	logs, runs := runColumns(ended)
	return s.background().exec(ctx, deleteChunks, logs, runs)
}

func openRuns(s *conversation.State) []int64 {
	runs := []int64{}
	for i := range s.Queues {
		if t := s.Queues[i].Turn; t.Running() {
			runs = append(runs, t.Run)
		}
	}
	return runs
}

// RenewChunks marks runs as still being written, and returns those whose first chunk is missing.
// It deletes the chunks of every other run that has been neither written nor renewed within maxAge.
func (s *Store) RenewChunks(ctx context.Context, open []Run, maxAge time.Duration) (lost []Run, err error) {
	logs, runs := runColumns(open)
	return s.background().query(ctx, pgx.RowToStructByPos[Run], renewChunks, logs, runs, maxAge.Seconds())
}

func runColumns(of []Run) (logs []string, runs []int64) {
	for _, r := range of {
		logs, runs = append(logs, r.LogID), append(runs, r.Seq)
	}
	return logs, runs
}

func chunkColumns(of []Chunk) (logs []string, runs []int64, ends []int, bodies [][]byte) {
	for _, c := range of {
		logs, runs = append(logs, c.Run.LogID), append(runs, c.Run.Seq)
		ends, bodies = append(ends, c.End), append(bodies, c.Body)
	}
	return logs, runs, ends, bodies
}
