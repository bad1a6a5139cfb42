package engine

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"parley.dev/parley/api/chat"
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
	replaced = promauto.With(metrics.Registry).NewCounter(prometheus.CounterOpts{
		Name: "parley_messages_replaced_total",
		Help: "Delivered messages that were edited or regenerated.",
	})
	taken = promauto.With(metrics.Registry).NewCounter(prometheus.CounterOpts{
		Name: "parley_messages_taken_total",
		Help: "Messages that an open turn took, to be steered by.",
	})
	posts = promauto.With(metrics.Registry).NewCounter(prometheus.CounterOpts{
		Name: "parley_posts_total",
		Help: "Posts by agents.",
	})
	steps = promauto.With(metrics.Registry).NewCounter(prometheus.CounterOpts{
		Name: "parley_steps_total",
		Help: "Steps recorded.",
	})
	historyChanges = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "parley_history_changes_total",
		Help: "Changes to an agent's history, by event: history.summarized, or history.narrowed after a refusal.",
	}, []string{"event"})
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
func countRefusal(c conversation.Command, r *chat.Refusal) {
	if send, _ := c.(conversation.Send); r != nil && (send.Object == nil || !r.Reason.Temporary()) {
		refusals.WithLabelValues(string(r.Reason)).Inc()
	}
}

// countEvents counts what this replica stored, so that the replicas' figures add up.
func countEvents(d conversation.Decision) {
	for i := range d.Events {
		e, used := &d.Events[i], chat.Usage{}
		ended := func(outcome chat.Reason) {
			turnSeconds.WithLabelValues(string(outcome)).Observe(e.Time.Sub(d.State.Queue(e.Agent).Last.StartedAt).Seconds())
		}
		switch p := e.Payload.(type) {
		case *conversation.MessageSent:
			if !p.Refused {
				accepted.Inc()
			}
		case *conversation.AgentResponded:
			used = p.Usage
			ended(chat.Reason(chat.Answered))
		case *conversation.AgentError:
			if used = p.Usage; p.Turn > 0 {
				ended(p.Reason)
			}
		case *conversation.TurnStepped:
			used = p.Usage
			steps.Inc()
		case *conversation.HistorySummarized, *conversation.HistoryNarrowed:
			historyChanges.WithLabelValues(string(e.Type)).Inc()
		case *conversation.MessagesTaken:
			taken.Add(float64(len(p.MessageIDs)))
		case *conversation.AgentPosted:
			posts.Inc()
		case *conversation.MessageReplaced:
			replaced.Inc()
		case *conversation.TurnSuspended:
			used = p.Usage
		}
		inputTokens.Add(float64(used.InputTokens))
		outputTokens.Add(float64(used.OutputTokens))
	}
}

// Series that start at 0 show their first rise.
func init() {
	historyChanges.WithLabelValues(string(chat.HistorySummarized))
	historyChanges.WithLabelValues(string(chat.HistoryNarrowed))
}
