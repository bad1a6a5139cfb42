package eventlog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/jackc/pgx/v5"
)

const (
	// format is that of the tables. Raising it, here and in a migration, stops older replicas.
	format = 3
	// peerGrace is how long a replica holds back on a new server, in which the others can find that
	// it has lost their writes. It is two polls.
	peerGrace   = 2 * pollInterval
	markTimeout = 2 * time.Second
)

// An Epoch is a stretch of the database's life in which it never went back in time.
type Epoch struct {
	// Number counts the rewinds before it, the last of which was noticed at Began.
	Number int64
	Began  time.Time
}

// A Mark is an append that was durable. A database loses only its newest commits, so one that still
// has a replica's last append has all its earlier ones, and one that lacks it has gone back in time.
type Mark struct {
	Epoch int64 `json:"epoch"`
	// LogID is empty if nothing has been appended in the epoch.
	LogID    string `json:"logID,omitempty"`
	Seq      int64  `json:"seq,omitempty"`
	AppendID int64  `json:"appendID,omitempty"`
}

// markColumns leaves out the marks of other epochs.
func markColumns(marks []Mark, epoch int64) []any {
	var logs []string
	var seqs, ids []int64
	for _, m := range marks {
		if m.Epoch == epoch && m.LogID != "" {
			logs, seqs, ids = append(logs, m.LogID), append(seqs, m.Seq), append(ids, m.AppendID)
		}
	}
	return []any{logs, seqs, ids}
}

// A view is the database as this replica has verified it. parley.guard fails if it is any different.
type view struct {
	epoch, server int64
}

// rewinds is what a replica knows that can show a rewind.
type rewinds struct {
	epoch atomic.Pointer[Epoch]
	// server is the one that was verified last, or 0. Only the monitor uses it.
	server int64
	marked chan struct{}

	mu sync.Mutex
	// last is this replica's newest append, and missed a head that it had and then did not find.
	last, missed Mark
	// before is the append that was marked before last. Of two that commit side by side, it may be the newer.
	before    Mark
	observers []func()
}

// Epoch returns the present epoch, as far as this replica knows.
func (s *Store) Epoch() Epoch { return *s.rewinds.epoch.Load() }

// OnRewind calls f, which must not block, whenever the epoch has risen. Nothing can be read or
// written in the new epoch until f has returned.
func (s *Store) OnRewind(f func()) {
	s.rewinds.mu.Lock()
	defer s.rewinds.mu.Unlock()
	s.rewinds.observers = append(s.rewinds.observers, f)
}

// Mark returns this replica's mark, and a channel that receives a value when it has changed.
func (s *Store) Mark() (Mark, <-chan struct{}) { return s.rewinds.own()[0], s.rewinds.marked }

func (r *rewinds) own() []Mark {
	r.mu.Lock()
	defer r.mu.Unlock()
	return []Mark{r.last, r.before, r.missed}
}

func (r *rewinds) mark(m Mark) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if m.Epoch >= r.last.Epoch {
		r.before, r.last = r.last, m
		signal(r.marked)
	}
}

// miss has the database verified again, because it no longer has a head that this replica had seen.
func (s *Store) miss(v *view, m Mark) error {
	s.rewinds.mu.Lock()
	s.rewinds.missed = m
	s.rewinds.mu.Unlock()
	s.doubt(v)
	return fmt.Errorf("%w: it has gone back in time", ErrUnavailable)
}

// doubt stops all use of the database until it has been verified again.
func (s *Store) doubt(v *view) {
	if s.verified.CompareAndSwap(v, nil) {
		signal(s.health.recheck)
	}
}

// verify looks for every known mark, and starts a new epoch if one is gone.
func (s *Store) verify(ctx context.Context) (*view, error) {
	for {
		marks, unmarked, err := s.marks(ctx)
		if err != nil {
			return nil, err
		}
		v, epoch, err := s.look(ctx, marks, unmarked)
		if err != nil {
			return nil, err
		}
		before := s.rewinds.server
		s.rewinds.server = v.server
		if before == 0 || before == v.server {
			s.enter(ctx, epoch, marks)
			if unmarked {
				s.rewinds.mark(Mark{Epoch: epoch.Number})
			}
			return v, nil
		}
		if !pause(ctx, peerGrace) {
			return nil, ctx.Err()
		}
	}
}

// recallEpoch is for a replica that starts during an outage, and stamps Messages all the same.
func (s *Store) recallEpoch(ctx context.Context) {
	if marks, _, err := s.marks(ctx); err == nil {
		s.rewinds.epoch.Store(&Epoch{Number: newestEpoch(marks)})
	}
}

// marks returns this replica's own, and those that are kept outside. A replica that has just started
// has none of its own, and so cannot do without the others. If there are none, as in a new cluster, it is unmarked.
func (s *Store) marks(ctx context.Context) (marks []Mark, unmarked bool, _ error) {
	marks = append(s.rewinds.own(), Mark{Epoch: s.Epoch().Number})
	if s.options.LoadMarks == nil {
		return marks, false, nil
	}
	starting := s.rewinds.server == 0
	if !starting {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, markTimeout)
		defer cancel()
	}
	kept, err := s.options.LoadMarks(ctx)
	if err != nil && starting {
		return nil, false, err
	}
	return append(marks, kept...), starting && len(kept) == 0, nil
}

// look returns the database's view and epoch, after raising that if the marks show a rewind. An
// unmarked replica cannot tell a restart from a restore, and assumes the worse.
func (s *Store) look(ctx context.Context, marks []Mark, unmarked bool) (*view, Epoch, error) {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	for {
		var (
			stored int
			server *int64
			epoch  Epoch
		)
		err := s.reserved.QueryRow(ctx, selectEpoch).
			Scan(&stored, &server, &epoch.Number, &epoch.Began)
		switch {
		case errors.Is(err, pgx.ErrNoRows), err == nil && server == nil:
			return nil, epoch, errors.New("the schema parley is incomplete; is a restore under way?")
		case err != nil:
			return nil, epoch, err
		case stored > format:
			return nil, epoch, fmt.Errorf("%w: its format is %d and this one knows %d; run the newer release", ErrNewerSchema, stored, format)
		}

		v := &view{epoch.Number, *server}
		test, args := anyLost, markColumns(marks, v.epoch)
		if unmarked {
			test, args = serverChanged, nil
		}
		lost, err := s.urgent().as(v).query(ctx, pgx.RowTo[bool], test, args...)
		if known := newestEpoch(marks); err == nil && !lost[0] && known <= v.epoch {
			return v, epoch, nil
		} else if err == nil {
			err = s.raiseEpoch(ctx, v, max(known, v.epoch)+1, unmarked)
		}
		if err != nil && sqlState(err) != guardFailed { // if so, another replica got in first
			return nil, epoch, err
		}
	}
}

func newestEpoch(marks []Mark) int64 {
	return slices.MaxFunc(marks, func(a, b Mark) int { return int(a.Epoch - b.Epoch) }).Epoch
}

// raiseEpoch asks for a sweep of the logs that have no Session, but not in a new cluster, whose Sessions have yet to be restored.
func (s *Store) raiseEpoch(ctx context.Context, v *view, to int64, newCluster bool) error {
	var b pgx.Batch
	b.Queue(updateEpoch, v.epoch, to, newCluster)
	b.Queue(recordServer)
	b.Queue(deleteAllChunks)
	return s.urgent().as(v).run(ctx, &b)
}

// enter makes an epoch the present one.
func (s *Store) enter(ctx context.Context, epoch Epoch, marks []Mark) {
	r := &s.rewinds
	rewindCount.Store(epoch.Number)
	rewoundAt.Set(float64(epoch.Began.Unix()))
	if r.epoch.Swap(&epoch).Number == epoch.Number {
		return
	}
	if newestEpoch(marks) < epoch.Number {
		logr.FromContextOrDiscard(ctx).Error(nil, "The database went back in time, and has lost writes that were acknowledged",
			"reason", "DatabaseRewound", "epoch", epoch.Number, "noticed", epoch.Began)
		r.mark(Mark{Epoch: epoch.Number})
	}
	r.mu.Lock()
	observers := r.observers
	r.mu.Unlock()
	for _, f := range observers {
		f()
	}
}

// Unswept reports whether the open logs have yet to be looked at since the last rewind.
func (s *Store) Unswept(ctx context.Context) (bool, error) {
	unswept, err := s.background().query(ctx, pgx.RowTo[bool], selectUnswept)
	return len(unswept) > 0, err
}

// Swept records that they have been, in an epoch.
func (s *Store) Swept(ctx context.Context, epoch int64) error {
	return s.background().exec(ctx, markSwept, epoch)
}
