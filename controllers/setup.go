// Package controllers holds the reconcilers, which carry objects into their logs and logs back into
// status. They state no rule: each observes, has package conversation decide, records, and reports.
//
// Delivery runs on every replica. All else runs on the leader.
package controllers

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/internal/backend"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/engine"
	"parley.dev/parley/internal/eventlog"
	"parley.dev/parley/internal/kube"
	"parley.dev/parley/internal/notice"
	"parley.dev/parley/internal/quota"
	"parley.dev/parley/internal/tenancy"
	"parley.dev/parley/internal/turn"
)

const (
	// mendingPoll is how often a log is tried again that is damaged, or that waits to be adopted.
	mendingPoll = 5 * time.Second
	// wholeLogWait is how long a worker, which all namespaces share, waits for its turn to fork or purge.
	wholeLogWait = 50 * time.Millisecond
)

// Options are what the reconcilers work with.
type Options struct {
	Engine   *engine.Engine
	Store    *eventlog.Store
	Runner   *turn.Runner
	Binder   *tenancy.Binder
	Backends *backend.Pool
	// CA returns the authority of the certificate that the chat API is served with.
	CA func() string

	// Namespaces are those that this install serves. None means all.
	Namespaces []string
	// MessageTTL is how long a finished Message stays, ReopenWindow how long a closed session can be
	// reopened, and Retention how long its log is kept. For each, 0 means for ever.
	MessageTTL, ReopenWindow, Retention time.Duration
	// LifecycleSink is the URL that is told of every close and reopen, if any is.
	LifecycleSink string
}

// leader is what the leader's reconcilers share.
type leader struct {
	Options
	// client reads from the cache, and find from the API server too.
	client   client.Client
	find     kube.Finder
	status   *statusWriter
	receipts *receipts
	intake   *intake

	sessions, messages, backends waker[reconcile.Request]
	workerTurns                  workerTurns
	queues                       waker[queueKey]
	// offering are the logs whose status shows a handoff, which another session may supersede.
	offering refSet
}

// Setup adds the reconcilers to a manager that has not started, and whose cache has the indexes of
// package kube.
func Setup(ctx context.Context, mgr manager.Manager, o Options) error {
	if err := mgr.GetFieldIndexer().IndexField(ctx, &v1alpha1.Message{}, byUnfinished, indexUnfinished); err != nil {
		return fmt.Errorf("indexing Messages: %w", err)
	}
	l := &leader{Options: o, client: mgr.GetClient(), find: kube.Finder{Cache: mgr.GetCache(), Live: mgr.GetAPIReader()}}
	l.status = newStatusWriter(l.client, mgr.GetEventRecorder("parley"))
	l.receipts = newReceipts(&l.messages, o.Engine)
	l.intake = &intake{o.Engine, l.client, l.find, l.receipts}
	o.Engine.OnChange(l.observe)
	o.Engine.OnGrowth(l.observeGrowth)

	runnables := []manager.RunnableFunc{l.reportPending, l.refreshStatus, l.newOutageWatch(), l.housekeep}
	if o.Retention > 0 {
		runnables = append(runnables, l.enforceRetention)
	}
	if len(o.Namespaces) > 0 {
		runnables = append(runnables, l.reportUnserved)
	}
	if o.LifecycleSink != "" {
		sender, err := notice.NewSender(o.Store, o.LifecycleSink)
		if err != nil {
			return err
		}
		runnables = append(runnables, sender.Start)
	}
	err := errors.Join(
		setupDelivery(mgr, o),
		sessionReconciler{l}.setup(mgr),
		queueReconciler{l}.setup(mgr),
		messageReconciler{l}.setup(mgr),
		(&orphanWatch{leader: l}).setup(mgr),
		backendReconciler{l}.setup(mgr),
	)
	for _, r := range runnables {
		err = errors.Join(err, mgr.Add(r))
	}
	return err
}

// workers configures a controller. Its retries level off early, since people are waiting.
func workers[T comparable](n int) controller.TypedOptions[T] {
	return controller.TypedOptions[T]{
		MaxConcurrentReconciles: n,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[T](5*time.Millisecond, 10*time.Second),
	}
}

// patch makes an object like its changed copy, on the API server and in place, unless it is out of date.
func patch[T any, P interface {
	*T
	client.Object
}](ctx context.Context, c client.Client, object, changed P, doing string) error {
	if err := c.Patch(ctx, changed, client.MergeFromWithOptions(object, client.MergeFromWithOptimisticLock{})); err != nil {
		return fmt.Errorf("%s: %w", doing, err)
	}
	*object = *changed
	return nil
}

// result says when to reconcile again: when something is due, or after a failure worth retrying.
// Whatever lifts a refusal or ends an outage wakes the reconcilers, unless it is done to the database
// by hand, so only that is polled for.
func (l *leader) result(due time.Time, errs ...error) (result reconcile.Result, _ error) {
	retryIn := func(d time.Duration) { due = conversation.Earliest(due, l.Engine.Now().Add(d)) }
	for _, err := range errs {
		switch {
		case errors.Is(err, eventlog.ErrOrphaned), chat.ReasonOf(err) == chat.LogDamaged:
			retryIn(mendingPoll)
		case err == nil, chat.ReasonOf(err) != "":
		case errors.Is(err, eventlog.ErrUnavailable) && l.Store.Available() != nil:
		case errors.Is(err, quota.ErrExceeded):
			retryIn(250 * time.Millisecond)
			result.Priority = new(handler.LowPriority) // other namespaces go first
		case transient(err):
			retryIn(100 * time.Millisecond)
		default:
			return reconcile.Result{}, err
		}
	}
	if !due.IsZero() {
		result.RequeueAfter = max(due.Sub(l.Engine.Now()), time.Nanosecond)
	}
	return result, nil
}
