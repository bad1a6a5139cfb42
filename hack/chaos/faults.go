package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"parley.dev/parley/hack/localstack"
)

// inject lets faults overlap unless they have the same target, or one must come alone.
func (r *rig) inject(ctx context.Context, faults []fault) ([]fault, error) {
	group, ctx := errgroup.WithContext(ctx)
	var alone sync.RWMutex
	targets := map[string]*sync.Mutex{}
	for i := range faults {
		f := &faults[i]
		if !pause(ctx, f.gap) {
			break
		}
		if targets[f.target] == nil {
			targets[f.target] = &sync.Mutex{}
		}
		turn, target := alone.RLocker(), targets[f.target]
		if f.alone() {
			turn = &alone
		}
		turn.Lock()
		group.Go(func() error {
			defer turn.Unlock()
			target.Lock()
			defer target.Unlock()
			ctx, cancel := context.WithTimeout(ctx, waitLimit)
			defer cancel()
			if slices.Contains(servers, f.target) {
				r.awaitTraffic(ctx)
			}
			f.began = time.Now()
			if err := kinds[f.kind].inject(r, ctx, f); err != nil {
				return fmt.Errorf("fault %d, %s on %s: %w", i+1, f.kind, f.target, err)
			}
			f.ended = time.Now()
			r.log.Printf("fault %d of %d: %s on %s took %.1f s; %d messages and %d worker turns so far",
				i+1, len(faults), f.kind, f.target, f.ended.Sub(f.began).Seconds(), r.load.acknowledged.Load(), r.agents.workerTurns.Load())
			return nil
		})
	}
	return faults, group.Wait()
}

func (r *rig) replica(f *fault) *localstack.Replica {
	return r.stack.Replicas[slices.Index(managers, f.target)]
}

func (r *rig) kill(ctx context.Context, f *fault) error {
	if f.timed() {
		return r.killLeader(ctx, f)
	}
	r.replica(f).Kill()
	return r.bringBack(ctx, f)
}

// killLeader is the worst kill. The replica stays down until the others have closed all its turns.
func (r *rig) killLeader(ctx context.Context, f *fault) error {
	runs := func(ctx context.Context, want bool) error {
		runners, err := r.database.runners(ctx)
		if err == nil && slices.ContainsFunc(runners, f.struck) != want {
			return fmt.Errorf("the open turns are with %v", runners)
		}
		return err
	}
	err := persist(ctx, func(ctx context.Context, _ int) error {
		leader, err := r.stack.Leader(ctx)
		if err != nil {
			return err
		}
		f.target = leader.Name
		return runs(ctx, true)
	})
	if err != nil {
		return fmt.Errorf("waiting for the leader to run a turn: %w", err)
	}
	f.began = time.Now()
	r.replica(f).Kill()
	if err := persist(ctx, func(ctx context.Context, _ int) error { return runs(ctx, false) }); err != nil {
		return fmt.Errorf("waiting for its turns to be closed: %w", err)
	}
	return r.bringBack(ctx, f)
}

// struck reports whether a runner is a process of the fault's target.
func (f *fault) struck(runner string) bool { return strings.HasPrefix(runner, f.target+"-") }

func (r *rig) drain(ctx context.Context, f *fault) error {
	// A replica that is still starting, after losing the Lease, does not exit cleanly, and has no turns.
	if err := r.replica(f).Drain(ctx); ctx.Err() != nil {
		return errors.Join(errors.New("the replica did not finish draining"), err)
	}
	return r.bringBack(ctx, f)
}

// bringBack persists, because a manager does not start while the API server is down.
func (r *rig) bringBack(ctx context.Context, f *fault) error {
	pause(ctx, f.hold)
	return persist(ctx, func(ctx context.Context, _ int) error { return r.replica(f).Start(ctx) })
}

// freeze persists, because a leader that was replaced is between two processes for a moment.
func (r *rig) freeze(ctx context.Context, f *fault) error {
	if err := persist(ctx, func(context.Context, int) error { return r.replica(f).Freeze() }); err != nil {
		return err
	}
	pause(ctx, f.hold)
	return persist(ctx, func(context.Context, int) error { return r.replica(f).Thaw() })
}

// restartAPIServer ends once the clients are served. On a busy machine, /readyz lags minutes behind that.
func (r *rig) restartAPIServer(ctx context.Context, f *fault) error {
	r.stack.StopAPIServer()
	pause(ctx, f.hold)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var served atomic.Bool
	go func() {
		if errOf(r.load.request(ctx, http.MethodGet, pathOf("AgentBackend"), "")) == nil {
			served.Store(true)
			stop()
		}
	}()
	if err := r.stack.StartAPIServer(ctx); !served.Load() {
		return err
	}
	return nil
}

func inMood(m mood) func(*rig, context.Context, *fault) error {
	return func(r *rig, ctx context.Context, f *fault) error {
		r.agents.set(f.target, m)
		defer r.agents.set(f.target, well)
		pause(ctx, f.hold+200*time.Millisecond)
		return nil
	}
}
