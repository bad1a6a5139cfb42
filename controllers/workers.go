package controllers

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/internal/eventlog"
)

// workerTurns has the open turns of each backend with workers, as the leader last counted them.
type workerTurns struct {
	counts atomic.Pointer[map[reconcile.Request]eventlog.WorkerTurns]
}

func (w *workerTurns) all() map[reconcile.Request]eventlog.WorkerTurns {
	return *cmp.Or(w.counts.Load(), &map[reconcile.Request]eventlog.WorkerTurns{})
}

func (w *workerTurns) of(backend reconcile.Request) eventlog.WorkerTurns { return w.all()[backend] }

// countWorkerTurns counts again, and wakes the AgentBackends whose status that changes. With no worker
// backend it asks Postgres nothing.
func (l *leader) countWorkerTurns(ctx context.Context) error {
	var backends v1alpha1.AgentBackendList
	if err := l.client.List(ctx, &backends, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	counts := map[reconcile.Request]eventlog.WorkerTurns{}
	for i := range backends.Items {
		if b := &backends.Items[i]; b.Spec.Worker != nil {
			counts[request(b.Namespace, b.Name)] = eventlog.WorkerTurns{Namespace: b.Namespace, Backend: b.Name}
		}
	}
	if len(counts) > 0 {
		found, err := l.Store.WorkerTurns(ctx, l.Namespaces)
		if err != nil {
			return err
		}
		for _, turns := range found {
			counts[request(turns.Namespace, turns.Backend)] = turns
		}
	}
	before := l.workerTurns.all()
	l.workerTurns.counts.Store(&counts)
	for backend, turns := range counts {
		if turns != before[backend] {
			l.backends.wake(backend)
		}
	}
	return nil
}

var workerTurnsDesc = prometheus.NewDesc("parley_worker_turns",
	"Open turns of each backend with workers, by state: waiting or claimed. Only the leader reports it.", []string{"backend_namespace", "backend", "state"}, nil)

func (w *workerTurns) collect(out chan<- prometheus.Metric) {
	for _, turns := range w.all() {
		out <- prometheus.MustNewConstMetric(workerTurnsDesc, prometheus.GaugeValue, float64(turns.Waiting), turns.Namespace, turns.Backend, "waiting")
		out <- prometheus.MustNewConstMetric(workerTurnsDesc, prometheus.GaugeValue, float64(turns.Claimed), turns.Namespace, turns.Backend, "claimed")
	}
}
