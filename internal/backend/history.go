package backend

import (
	"context"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/backend/exchange"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/prompt"
)

const (
	// maxSummaryTime bounds how long a turn waits for its summary.
	maxSummaryTime = 2 * time.Minute
	// After this many turns have failed in a row, a failure that only may be the request's fault is
	// taken to be. Some servers answer 500 to a full window, but one 500 must not cost any history.
	maxUnsureTurns = 3
)

// A history is what one call has done to its prompt's history, across its attempts.
type history struct {
	// backend is the AgentBackend, as it then was, that the rest applies to.
	backend string
	// leftOut is what the present attempt goes without, and fallbacks what the next ones will. Both are nil until a refusal.
	leftOut   *chat.LeftOut
	fallbacks []chat.LeftOut
	// failedTurns counts the refused turns that the history ended with, before any were left out.
	failedTurns int

	summarized bool
	summary    *conversation.NewSummary
	// rewrittenSeq is that of the prompt that was summarized.
	rewrittenSeq int64
}

// apply returns a prompt as the present attempt sends it.
func (h *history) apply(p prompt.Prompt, r prompt.Request) prompt.Prompt {
	if h.backend != r.Backend {
		h.backend, h.leftOut, h.fallbacks = r.Backend, nil, nil
	}
	if h.rewrittenSeq != p.RewrittenSeq {
		h.summary = nil
	}
	if h.summary != nil {
		p = p.WithSummary(h.summary, r.HistoryBytes)
	}
	if h.leftOut == nil && p.KeepsBeingCutOff() {
		h.fallBack(&p, failure{})
	}
	if h.leftOut != nil {
		p = p.Without(*h.leftOut)
	}
	return p
}

// fallBack moves on to less history than the refused prompt had, and reports false if there is no less to try.
func (h *history) fallBack(refused *prompt.Prompt, f failure) bool {
	if h.leftOut == nil {
		h.fallbacks, h.failedTurns = refused.Fallbacks(), refusedInARow(refused.History)
	}
	if len(h.fallbacks) == 0 || f.unsure && !refused.HasRefused() && h.failedTurns < maxUnsureTurns {
		return false
	}
	h.leftOut, h.fallbacks = &h.fallbacks[0], h.fallbacks[1:]
	return true
}

func refusedInARow(history []*prompt.Utterance) (turns int) {
	for i, u := range slices.Backward(history) {
		if !u.Refused {
			break
		}
		if u.Role == chat.RoleUser && (i == 0 || history[i-1].Place != u.Place) {
			turns++
		}
	}
	return turns
}

// summarize has the model summarize what no longer fits in its history, once for a call. If that
// fails, the turn goes on without, and the next one tries again.
func (r *caller) summarize(ctx context.Context, model agent, historyBytes int) {
	p := &r.x.Prompt
	if len(p.Unsummarized) == 0 || r.history.summarized {
		return
	}
	r.history.summarized, r.history.rewrittenSeq = true, p.RewrittenSeq
	ctx, cancel := context.WithTimeout(ctx, min(maxSummaryTime, time.Until(r.deadline())/4))
	defer cancel()
	for _, asked := range p.SummaryPrompts(historyBytes) {
		x := exchange.Exchange{Prompt: asked}
		if m, metered := r.x.Run.(*meter); metered {
			x.Run = unreported{m}
		}
		err := contained(func() error { return model.Send(ctx, &x) })
		if r.spent = r.spent.Plus(x.Usage); err == nil {
			r.history.summary = p.NewSummary(x.Text())
			return
		}
		if f := judge(err, r.credential); !f.refused || f.unsure {
			break
		}
	}
	summaryFailures.Inc()
}

var summaryFailures = promauto.With(metrics.Registry).NewCounter(prometheus.CounterOpts{
	Name: "parley_summary_failures_total",
	Help: "Turns that went on without the summary that historySummary asks for.",
})
