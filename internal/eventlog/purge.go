package eventlog

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Purge leaves a tombstone in a log's place, which no append or read can get past. If closedBefore
// is set, it does so only if the log has been closed since before then. DeletePurged does the rest.
func (s *Store) Purge(ctx context.Context, ref Ref, closedBefore time.Time) error {
	v, err := s.ready(ctx)
	if err != nil {
		return err
	}
	var b pgx.Batch
	var tombstones []int64
	b.Queue(lockTexts, ref.Namespace)
	b.Queue(createLog, ref.LogID, ref.Namespace)
	collect(&b, &tombstones, pgx.RowTo[int64], markPurged, ref.LogID, ref.Namespace, nullTime(closedBefore))
	if err = s.in(ref.Namespace).as(v).slow().confirmed().run(ctx, &b); err == nil && len(tombstones) > 0 {
		s.rewinds.mark(Mark{Epoch: v.epoch, LogID: ref.LogID, Seq: tombstones[0], AppendID: -1})
	}
	return err
}

// DeletePurged deletes what a purged log held, a batch at a time, and locks its head only at the end.
// It does nothing while the log has an unfinished erasure, which needs its events to find their copies.
func (s *Store) DeletePurged(ctx context.Context, ref Ref) error {
	client := s.in(ref.Namespace).slow()
	for after := int64(0); ; {
		last, err := client.query(ctx, pgx.RowTo[int64], deletePurgedEvents, ref.LogID, after, batchEvents)
		if err != nil {
			return err
		}
		if len(last) == 0 {
			break
		}
		after = last[0]
	}

	var b pgx.Batch
	b.Queue(lockTexts, ref.Namespace)
	var released []FileRef
	collect(&b, &released, pgx.RowToStructByPos[FileRef], releasePurgedFiles, ref.LogID, ref.Namespace)
	b.Queue(finishPurge, ref.LogID)
	if err := client.run(ctx, &b); err != nil {
		return err
	}
	return s.collectFiles(ctx, released)
}

// Purging lists the purged logs that still have rows to delete.
func (s *Store) Purging(ctx context.Context) ([]Ref, error) {
	return s.background().query(ctx, pgx.RowToStructByPos[Ref], selectPurging)
}
