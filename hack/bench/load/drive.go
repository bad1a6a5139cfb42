package load

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// patience is how long after the end of a run a message may arrive before it counts as lost.
const patience = time.Minute

// Bound limits a run that is meant to last d, so that a lost message fails it.
func Bound(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, d+patience, fmt.Errorf("nothing came within %s of the end of the run", patience))
}

// Drive repeats step on every item at once, until d has passed and at least one time each. The rate
// that it returns counts the steps under way at the end and the time they take, so that a system
// whose steps are long is measured as fairly as any.
func Drive[T any](ctx context.Context, items []T, d time.Duration, step func(context.Context, T) error) (perSecond float64, err error) {
	ctx, cancel := Bound(ctx, d)
	defer cancel()
	var steps atomic.Int64
	start := time.Now()
	err = Each(ctx, items, len(items), func(ctx context.Context, item T) error {
		for {
			if err := step(ctx, item); err != nil {
				return err
			}
			if steps.Add(1); time.Since(start) >= d {
				return nil
			}
		}
	})
	return float64(steps.Load()) / time.Since(start).Seconds(), err
}

// Each calls do for every item, on a number of workers, and stops at the first error.
func Each[T any](ctx context.Context, items []T, workers int, do func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for _, item := range items {
		group.Go(func() error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			// Waiting on one shared context would make every worker contend for its channel.
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			return do(ctx, item)
		})
	}
	return group.Wait()
}

// Sleep waits for d, unless ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// HangUp closes the connections of conversations.
func HangUp(conversations []*Conversation) {
	for _, c := range conversations {
		c.Conn.Close()
	}
}
