package controllers

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"parley.dev/parley/internal/eventlog"
	"parley.dev/parley/internal/quota"
)

const (
	housekeepingEvery = 2 * time.Second
	bindEvery         = time.Minute
	collectEvery      = 10 * time.Second
)

// housekeep does the work that the database holds and no object announces, until ctx ends.
func (l *leader) housekeep(ctx context.Context) error {
	h := housekeeper{leader: l}
	h.every(ctx, housekeepingEvery, "finish erasures", h.resumeErasures)
	h.every(ctx, housekeepingEvery, "finish purges", h.resumePurges)
	h.every(ctx, housekeepingEvery, "close the logs that a rewind left open", l.sweepAfterRewind)
	h.every(ctx, housekeepingEvery, "count the turns of workers", l.countWorkerTurns)
	h.every(ctx, collectEvery, "delete expired files", l.Store.CollectFiles)
	h.every(ctx, bindEvery, "bind logs to their namespaces", l.Binder.BindAll)
	h.running.Wait()
	return nil
}

type housekeeper struct {
	*leader

	running sync.WaitGroup
	// busy holds the namespaces that have an erasure or a purge under way here.
	busy sync.Map
}

// every repeats a chore, and after a failure tries again soon.
func (h *housekeeper) every(ctx context.Context, period time.Duration, doing string, chore func(context.Context) error) {
	h.running.Go(func() {
		wait.UntilWithContext(ctx, func(ctx context.Context) {
			_ = wait.PollUntilContextCancel(ctx, housekeepingEvery, true, func(ctx context.Context) (bool, error) {
				return h.succeeded(ctx, doing, chore(ctx)), nil
			})
		}, period)
	})
}

// succeeded logs a failure, but for an outage, which the store reports once.
func (h *housekeeper) succeeded(ctx context.Context, doing string, err error) bool {
	if err != nil && ctx.Err() == nil && h.Store.Available() == nil && !errors.Is(err, quota.ErrExceeded) {
		log.FromContext(ctx).Error(err, "Cannot "+doing+"; will try again")
	}
	return err == nil
}

func (h *housekeeper) resumeErasures(ctx context.Context) error {
	abandoned, err := h.Store.AbandonedErasures(ctx)
	byNamespace := map[string][]eventlog.Erasure{}
	for _, x := range abandoned {
		byNamespace[x.Namespace] = append(byNamespace[x.Namespace], x)
	}
	h.inEach(ctx, byNamespace, "finish an erasure", h.Engine.ResumeErasure)
	return err
}

func (h *housekeeper) resumePurges(ctx context.Context) error {
	purging, err := h.Store.Purging(ctx)
	byNamespace := map[string][]eventlog.Ref{}
	for _, ref := range purging {
		byNamespace[ref.Namespace] = append(byNamespace[ref.Namespace], ref)
	}
	h.inEach(ctx, byNamespace, "finish a purge", func(ctx context.Context, ref eventlog.Ref) error {
		return h.Engine.Purge(ctx, ref, wholeLogWait)
	})
	return err
}

// inEach starts on each namespace's jobs, one at a time, so that a long one holds up no other namespace.
func (h *housekeeper) inEach[Job any](ctx context.Context, jobs map[string][]Job, doing string, do func(context.Context, Job) error) {
	for namespace, own := range jobs {
		if _, busy := h.busy.LoadOrStore(namespace, true); busy {
			continue
		}
		h.running.Go(func() {
			defer h.busy.Delete(namespace)
			for _, job := range own {
				h.succeeded(ctx, doing, do(ctx, job))
			}
		})
	}
}
