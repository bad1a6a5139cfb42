package eventlog

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

var (
	databaseUp = promauto.With(metrics.Registry).NewGauge(prometheus.GaugeOpts{
		Name: "parley_database_up",
		Help: "1 if this replica's last poll of Postgres succeeded.",
	})
	commitSeconds = promauto.With(metrics.Registry).NewHistogram(prometheus.HistogramOpts{
		Name:    "parley_commit_duration_seconds",
		Help:    "Time that one shared commit takes.",
		Buckets: prometheus.ExponentialBuckets(0.00025, 2, 15),
	})
	commitSize = promauto.With(metrics.Registry).NewHistogram(prometheus.HistogramOpts{
		Name:    "parley_commit_appends",
		Help:    "Appends that share one commit.",
		Buckets: prometheus.ExponentialBuckets(1, 2, 10),
	})
)
