package engine

import (
	"cmp"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"parley.dev/parley/internal/conversation"
)

var (
	refusals = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "parley_refusals_total",
		Help: "Commands that the rules refused, by reason.",
	}, []string{"reason"})
	accepted = promauto.With(metrics.Registry).NewCounter(prometheus.CounterOpts{
		Name: "parley_messages_accepted_total",
		Help: "Messages accepted.",
	})
	turnSeconds = promauto.With(metrics.Registry).NewHistogramVec(prometheus.HistogramOpts{
		Name:    "parley_turn_duration_seconds",
		Help:    "Time from a turn's start to its end, by outcome: Answered, or the reason why not.",
		Buckets: prometheus.ExponentialBuckets(0.05, 2, 15),
	}, []string{"outcome"})
	tokens = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "parley_tokens_total",
		Help: "Tokens that agents reported, by direction: input or output.",
	}, []string{"direction"})
	inputTokens, outputTokens = tokens.WithLabelValues("input"), tokens.WithLabelValues("output")
)

// countRefusal leaves out a Message object that waits, which is asked about again and again.
func countRefusal(r *conversation.Refusal, m mode) {
	if r != nil && m == do && r.Reason != conversation.SessionNotReady && r.Reason != conversation.QueueNotFound {
		refusals.WithLabelValues(string(r.Reason)).Inc()
	}
}

// countEvents counts what this replica stored, so that the replicas' figures add up.
func countEvents(d conversation.Decision) {
	for i := range d.Events {
		switch e := &d.Events[i]; {
		case e.Type == conversation.MessageSent && !e.Payload.Refused:
			accepted.Inc()
		case e.EndsTurn():
			outcome := cmp.Or(string(e.Payload.Reason), string(conversation.Answered))
			turnSeconds.WithLabelValues(outcome).Observe(e.Time.Sub(d.State.Queue(e.Agent).Last.StartedAt).Seconds())
		}
		if usage := d.Events[i].Payload.Usage; usage.Total() > 0 {
			inputTokens.Add(float64(usage.InputTokens))
			outputTokens.Add(float64(usage.OutputTokens))
		}
	}
}
