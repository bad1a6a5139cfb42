package eventlog

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/time/rate"
)

const (
	pollInterval = 500 * time.Millisecond
	// pollOverlap covers the steps in which touched_at moves, and the time that a commit may take.
	pollOverlap = 5*time.Second + queryTimeout
	// hintInterval spaces out notifications, each of which takes a lock on the whole instance.
	hintInterval = 5 * time.Millisecond
	// hintsPerNotification fits the 8000 bytes of a notification.
	hintsPerNotification = 16
	// A replica that gets over maxUnwantedHints notifications a second, and waits for none, only polls for listenAgainAfter.
	maxUnwantedHints = 20
	listenAgainAfter = 10 * time.Second
)

// Growth says that a log has reached a seq.
type Growth struct {
	Ref
	Seq int64
	// LifecycleSeq ends its last append with Lifecycle set. It may be 0 if that was reported before.
	LifecycleSeq int64 `json:",omitempty"`
	// Unclaimed is as in [Append.Unclaimed]. Only a hint has it.
	Unclaimed string `json:",omitempty"`
}

// A Listener is told of the logs that any replica appends to.
type Listener struct {
	// Heard may be told the same twice.
	Heard func(Growth)
	// Waiting reports whether anybody here waits for a log, and Woken receives a value when that begins.
	Waiting func() bool
	Woken   <-chan struct{}
}

// Feed serves a listener until ctx ends. Polling makes it certain, and notifications make it quick.
func (s *Store) Feed(ctx context.Context, l Listener) {
	for _, err := s.ready(ctx); err != nil; _, err = s.ready(ctx) {
		if !pause(ctx, pollInterval) {
			return
		}
	}
	var wg sync.WaitGroup
	listening := make(chan struct{}, 1)
	wg.Go(func() { s.sendHints(ctx) })
	wg.Go(func() {
		for ctx.Err() == nil {
			if s.listen(ctx, l, listening) != nil {
				pause(ctx, time.Second)
			} else {
				await(ctx, l.Woken, listenAgainAfter)
			}
		}
	})
	for last := (poll{}); ctx.Err() == nil; await(ctx, listening, pollInterval) {
		last = s.poll(ctx, last, l.Heard)
	}
	wg.Wait()
}

// A poll is the logs that had been touched lately, as of a time.
type poll struct {
	at    time.Time
	found map[Growth]bool
}

// poll reports the logs that have grown since the last poll that worked.
func (s *Store) poll(ctx context.Context, last poll, heard func(Growth)) poll {
	type row struct {
		Now time.Time
		Growth
	}
	rows, err := s.urgent().query(ctx, pgx.RowToStructByPos[row], selectTouched, nullTime(last.at), pollOverlap)
	if err != nil {
		signal(s.health.recheck)
		return last
	}
	next := poll{rows[0].Now, make(map[Growth]bool, len(rows))}
	for _, r := range rows {
		if next.found[r.Growth] = true; r.Seq > 0 && !last.found[r.Growth] {
			heard(r.Growth)
		}
	}
	return next
}

// listen passes on notifications until its connection fails, or until many come that nobody here waits for.
func (s *Store) listen(ctx context.Context, l Listener, listening chan struct{}) error {
	config := s.reserved.Config().ConnConfig
	config.OnNotification = nil
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	if _, err := conn.Exec(ctx, `LISTEN parley`); err != nil {
		return err
	}
	signal(listening) // a poll finds what was missed until now
	for unwanted := rate.NewLimiter(maxUnwantedHints, maxUnwantedHints); l.Waiting() || unwanted.Allow(); {
		n, err := conn.WaitForNotification(ctx)
		var grown []Growth
		if err == nil {
			err = json.Unmarshal([]byte(n.Payload), &grown)
		}
		if err != nil {
			return err
		}
		for _, g := range grown {
			l.Heard(g)
		}
	}
	return nil
}

// hints are the appends that other replicas have not been told about yet.
type hints struct {
	// wanted is false while this is the only replica.
	wanted atomic.Bool
	wake   chan struct{}

	mu    sync.Mutex
	heads map[Ref]Growth
}

func (h *hints) add(g Growth) {
	if !h.wanted.Load() {
		return
	}
	h.mu.Lock()
	g.LifecycleSeq = max(g.LifecycleSeq, h.heads[g.Ref].LifecycleSeq)
	g.Unclaimed = cmp.Or(g.Unclaimed, h.heads[g.Ref].Unclaimed) // workers find any other by polling
	h.heads[g.Ref] = g
	h.mu.Unlock()
	signal(h.wake)
}

func (h *hints) take() []Growth {
	h.mu.Lock()
	defer h.mu.Unlock()
	defer clear(h.heads)
	return slices.Collect(maps.Values(h.heads))
}

// sendHints notifies outside the appends' own commits, which the lock that NOTIFY takes would slow.
func (s *Store) sendHints(ctx context.Context) {
	for pause(ctx, hintInterval) {
		select {
		case <-ctx.Done():
			return
		case <-s.hints.wake:
		}
		var b pgx.Batch
		for grown := range slices.Chunk(s.hints.take(), hintsPerNotification) {
			b.Queue(notifyGrowth, grown)
		}
		sendCtx, cancel := context.WithTimeout(ctx, queryTimeout)
		_ = s.reserved.SendBatch(sendCtx, &b).Close() // a lost hint is found by polling
		cancel()
	}
}
