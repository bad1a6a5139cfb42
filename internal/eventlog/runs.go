package eventlog

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
)

// A runRow is what the table runs has of a queue. It is zero unless the queue has a run that no replica holds.
type runRow struct {
	run                   int64
	agent, backend, claim string
	waitingSince          time.Time
}

func runRows(s *conversation.State) (rows []runRow) {
	for i := 0; s != nil && i < len(s.Queues); i++ {
		switch q := &s.Queues[i]; {
		case q.Unclaimed():
			rows = append(rows, runRow{run: q.Turn.Run, agent: q.Agent, backend: q.Settings.Backend, waitingSince: q.Turn.WaitingSince})
		case q.Turn != nil && q.Turn.Detached != nil:
			d := q.Turn.Detached
			rows = append(rows, runRow{run: q.Turn.Run, agent: q.Agent, backend: d.Backend, claim: claimKey(d.Worker, d.ClaimID)})
		}
	}
	return rows
}

func claimKey(worker, id string) string { return strings.TrimSpace(id + " " + worker) }

// queueRuns keeps the table runs in line with the append.
func (p *pendingAppend) queueRuns(t *transaction) {
	before, after := runRows(p.Before), runRows(p.State)
	open := []int64{}
	for _, r := range after {
		open = append(open, r.run)
	}
	if p.Before == nil || slices.ContainsFunc(before, func(r runRow) bool { return !slices.Contains(open, r.run) }) {
		t.queue(deleteEndedRuns, p.log, p.id, open)
	}
	for _, r := range after {
		if !slices.Contains(before, r) {
			t.queue(upsertRun, p.log, p.id, r.run, r.agent, p.Namespace, r.backend, nullTime(r.waitingSince), r.claim)
		}
	}
}

// Unclaimed names, with commas between, the backends that the append leaves a turn waiting for.
func (a *Append) Unclaimed() string {
	var backends []string
	for i := range a.State.Queues {
		if q := &a.State.Queues[i]; q.Unclaimed() && (a.Before == nil || q.Turn.Run > a.Before.Seq) {
			backends = append(backends, q.Settings.Backend)
		}
	}
	return strings.Join(backends, ",")
}

// A Reservation is a run for a claim to try.
type Reservation struct {
	Ref
	Agent string
	Run   int64
}

// Reserve returns the run that a claim has already, or else the one that has waited longest. It is nil if none waits.
func (s *Store) Reserve(ctx context.Context, namespace string, c conversation.Claim) (*Reservation, error) {
	var (
		b     pgx.Batch
		found []Reservation
	)
	b.Queue(withoutFlush)
	collect(&b, &found, pgx.RowToStructByPos[Reservation], reserveRun, namespace, c.Backend, claimKey(c.Worker, c.ID))
	if err := s.in(namespace).run(ctx, &b); err != nil || len(found) == 0 {
		return nil, err
	}
	return &found[0], nil
}

// PassOver frees a claim of a run that it could not have, and keeps other claims from that for a while.
func (s *Store) PassOver(ctx context.Context, r *Reservation, c conversation.Claim) error {
	return s.in(r.Namespace).exec(ctx, passOverRun, r.LogID, r.Run, claimKey(c.Worker, c.ID))
}

// WorkerTurns counts one backend's open turns.
type WorkerTurns struct {
	Namespace, Backend string
	Waiting, Claimed   int32
}

// WorkerTurns counts them for each backend that has any, in some namespaces. None means all.
func (s *Store) WorkerTurns(ctx context.Context, namespaces []string) ([]WorkerTurns, error) {
	return s.background().query(ctx, pgx.RowToStructByPos[WorkerTurns], selectWorkerTurns, namespaces)
}

// Touch records that a detached run has made a call. If Postgres loses that in a crash, the outage does not count toward the lease.
func (s *Store) Touch(ctx context.Context, ref Ref, run int64) error {
	var b pgx.Batch
	b.Queue(withoutFlush)
	b.Queue(touchRun, ref.LogID, run)
	return s.in(ref.Namespace).run(ctx, &b)
}

// AddFragment stores what is new in a fragment of a detached run, durably. It can be repeated.
func (s *Store) AddFragment(ctx context.Context, ref Ref, run int64, f conversation.Fragment) error {
	type streamed struct {
		Text []byte
		End  int
	}
	for f.Text != "" {
		added, err := s.in(ref.Namespace).query(ctx, pgx.RowTo[bool], addFragment, ref.LogID, run, f.Reasoning, f.Offset, []byte(f.Text), conversation.MaxReplyBytes)
		if err != nil || len(added) > 0 {
			return err
		}
		stored, err := s.in(ref.Namespace).confirmed().query(ctx, pgx.RowToStructByPos[streamed], selectStreamed, ref.LogID, run, f.Reasoning, f.Offset, len(f.Text))
		if err != nil || len(stored) == 0 {
			return cmp.Or[error](err, conversation.ErrRunOver)
		}
		var conflict *chat.Refusal
		if f, conflict = f.Beyond(string(stored[0].Text), stored[0].End); conflict != nil {
			return conflict
		}
	}
	return s.Touch(ctx, ref, run)
}

// Runs reads what is kept of detached runs beside their log.
func (s *Store) Runs(ctx context.Context, ref Ref, wanted []conversation.RunRef) (map[int64]conversation.RunFacts, error) {
	var (
		runs          []int64
		withFragments []bool
		offsets       []int
	)
	for _, r := range wanted {
		runs, withFragments, offsets = append(runs, r.Seq), append(withFragments, r.Fragments), append(offsets, r.After)
	}
	type row struct {
		Run              int64
		SeenAt           pgtype.Timestamptz
		Reply, Reasoning []byte
		End              int
	}
	rows, err := s.in(ref.Namespace).query(ctx, pgx.RowToStructByPos[row], selectRuns, ref.LogID, runs, withFragments, offsets)
	facts := map[int64]conversation.RunFacts{}
	for _, r := range rows {
		facts[r.Run] = conversation.RunFacts{SeenAt: r.SeenAt.Time, Text: string(r.Reply), Reasoning: string(r.Reasoning), End: r.End}
	}
	return facts, err
}
