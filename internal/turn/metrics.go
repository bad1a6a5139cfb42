package turn

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

var (
	openTurns = promauto.With(metrics.Registry).NewGauge(prometheus.GaugeOpts{
		Name: "parley_open_turns",
		Help: "Turns that this replica is running.",
	})
	handoverSeconds = promauto.With(metrics.Registry).NewHistogram(prometheus.HistogramOpts{
		Name:    "parley_handover_duration_seconds",
		Help:    "Time from an agent's answer to the start of the turn that reads what was pending.",
		Buckets: prometheus.ExponentialBuckets(0.00025, 2, 15),
	})
)
