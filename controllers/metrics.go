package controllers

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"parley.dev/parley/internal/eventlog"
)

var (
	pendingDesc = prometheus.NewDesc("parley_pending_messages",
		"Messages pending in active sessions. Only the leader reports it.", nil, nil)
	oldestPendingDesc = prometheus.NewDesc("parley_oldest_pending_age_seconds",
		"Age of the oldest of them that is not waiting for a person: for a hold, a decision or a budget.", nil, nil)
)

// reportPending sums up the queues of all sessions at each scrape, until ctx ends. In an outage the gauges are absent.
func (l *leader) reportPending(ctx context.Context) error {
	gauges := &pendingGauges{l.Store, l.Namespaces, &l.workerTurns}
	if err := metrics.Registry.Register(gauges); err != nil {
		return fmt.Errorf("registering the pending gauges: %w", err)
	}
	defer metrics.Registry.Unregister(gauges)
	<-ctx.Done()
	return nil
}

type pendingGauges struct {
	store      *eventlog.Store
	namespaces []string
	workers    *workerTurns
}

func (*pendingGauges) Describe(descs chan<- *prometheus.Desc) {
	descs <- pendingDesc
	descs <- oldestPendingDesc
	descs <- workerTurnsDesc
}

func (g *pendingGauges) Collect(out chan<- prometheus.Metric) {
	g.workers.collect(out)
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if messages, age, err := g.store.Pending(ctx, g.namespaces); err == nil {
		out <- prometheus.MustNewConstMetric(pendingDesc, prometheus.GaugeValue, float64(messages))
		out <- prometheus.MustNewConstMetric(oldestPendingDesc, prometheus.GaugeValue, age.Seconds())
	}
}
