package controllers

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"parley.dev/parley/api/v1alpha1"
)

// Secrets are read and never watched, which would take the right to list all of them. A new CA is noticed likewise.
const (
	recheckBrokenSecret = 5 * time.Second
	recheckSecret       = time.Minute
)

// backendReconciler says whether an AgentBackend can be used.
type backendReconciler struct{ *leader }

func (r backendReconciler) setup(mgr manager.Manager) error {
	return builder.ControllerManagedBy(mgr).
		For(&v1alpha1.AgentBackend{}).
		WatchesRawSource(&r.backends).
		WithOptions(workers[reconcile.Request](2)).
		Complete(r)
}

func (r backendReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	backend := &v1alpha1.AgentBackend{}
	if err := r.client.Get(ctx, req.NamespacedName, backend); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	outcome := r.Store.Available()
	if outcome == nil {
		outcome = r.Backends.Check(ctx, backend)
	}

	shown := backend.DeepCopy()
	shown.Status.ObservedGeneration = backend.Generation
	callsParley := backend.Spec.Webhook != nil || backend.Spec.Worker != nil
	if shown.Status.CABundle = ""; callsParley {
		shown.Status.CABundle = r.CA()
	}
	if shown.Status.WaitingTurns, shown.Status.ClaimedTurns = nil, nil; backend.Spec.Worker != nil {
		turns := r.workerTurns.of(req)
		shown.Status.WaitingTurns, shown.Status.ClaimedTurns = &turns.Waiting, &turns.Claimed
	}
	conditions{&shown.Status.Conditions, backend.Generation}.setReady(outcome)
	err := r.status.write(ctx, backend, shown)

	var due time.Time
	switch {
	case len(backend.Spec.SecretRefs()) == 0 && !callsParley:
	case outcome != nil, callsParley && shown.Status.CABundle == "":
		due = time.Now().Add(recheckBrokenSecret)
	default:
		due = time.Now().Add(recheckSecret)
	}
	return r.result(due, outcome, err)
}
