package turn

import (
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"parley.dev/parley/internal/backend"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/draft"
	"parley.dev/parley/internal/engine"
)

// errTakenOver cancels a call whose remote task another runner is now following.
var errTakenOver = errors.New("another runner has the turn")

// A call is one run of a turn: from its start, its resumption or its recovery, to the agent's answer.
type call struct {
	ref   engine.Ref
	agent string
	turn  int
	run   int64
	// givenAt is when this runner got the turn.
	givenAt time.Time
	cancel  context.CancelCauseFunc
	draft   draft.Writer

	// The runner's lock guards these. state is the newest in which the run is open.
	state    *conversation.State
	outcome  conversation.Outcome
	returned time.Time
}

// start begins the call for a queue's open turn. The runner's lock is held.
func (r *Runner) start(ref engine.Ref, state *conversation.State, q *conversation.Queue) {
	ctx, cancel := context.WithCancelCause(r.alive)
	c := &call{
		ref: ref, agent: q.Agent, turn: q.Turn.Number, run: q.Turn.Run, givenAt: state.Time,
		state: state, cancel: cancel, draft: r.drafts.Open(ref.LogID, q.Turn.Run),
	}
	if q.Turn.StoppedBy != nil {
		cancel(backend.ErrStopped)
	}
	if r.calls[ref] == nil {
		r.calls[ref] = map[string]*call{}
	}
	r.calls[ref][q.Agent] = c
	openTurns.Inc()

	go func() {
		outcome := r.call(ctx, c, state)
		if r.alive.Err() != nil {
			return // cut short by this process ending, which is for the next runner to judge
		}
		r.mu.Lock()
		c.outcome, c.returned = outcome, time.Now()
		r.mu.Unlock()
		r.due(ref, c.agent)
	}()
}

// end lets go of a call whose run is over. now is the agent's open turn, if it has one.
func (c *call) end(now *conversation.Turn) {
	if now != nil && now.Number == c.turn {
		c.cancel(errTakenOver)
	} else {
		c.cancel(backend.ErrStopped)
	}
	c.draft.Close()
}

func (r *Runner) call(ctx context.Context, c *call, state *conversation.State) conversation.Outcome {
	q := state.Queue(c.agent)
	ctx, span := startSpan(ctx, q)
	defer span.End()

	outcome := r.backends.Run(ctx, backend.Call{
		Namespace: c.ref.Namespace, Session: state.Session.Name, LogID: c.ref.LogID, Backend: q.Settings.Backend,
		Recover: q.Turn.Recoveries > 0,
		Prompt: func(ctx context.Context, historyBytes int) (conversation.Prompt, error) {
			return r.prompt(ctx, c, historyBytes)
		},
		Delta: c.draft.Write,
		Waiting: func(reason conversation.Reason, message string) {
			// This is only for show, so a failure to record it must not fail the turn.
			_, _ = r.engine.Do(ctx, c.ref, conversation.Wait{Agent: c.agent, Run: c.run, Reason: reason, Message: message})
		},
		RecordRemote: func(ctx context.Context, remote conversation.Remote) error {
			_, err := r.engine.Do(ctx, c.ref, conversation.RecordRemote{Agent: c.agent, Run: c.run, Remote: remote})
			return err
		},
	})
	if outcome.Reason != "" {
		span.SetStatus(codes.Error, string(outcome.Reason))
	}
	return outcome
}

// prompt is asked before each attempt. It takes the newest state, so that erased text stays unsent.
// A runner that has been out of touch since it got the turn, say by being frozen, checks that it still has it.
func (r *Runner) prompt(ctx context.Context, c *call, historyBytes int) (conversation.Prompt, error) {
	if r.leases.ListeningSince().After(c.givenAt) {
		// Loading has the runner observe the log, and so cancels the call if the turn is gone.
		if _, err := r.engine.State(ctx, c.ref); err != nil {
			return conversation.Prompt{}, err
		}
	}
	r.mu.Lock()
	state := c.state
	r.mu.Unlock()
	if err := context.Cause(ctx); err != nil {
		return conversation.Prompt{}, err
	}
	return r.engine.Prompt(ctx, c.ref, state, c.agent, historyBytes)
}

// startSpan continues the trace of the turn's newest message, and links those of the others.
func startSpan(ctx context.Context, q *conversation.Queue) (context.Context, trace.Span) {
	var links []trace.Link
	for i := range q.Turn.Messages {
		if parent := q.Turn.Messages[i].Trace; parent != "" {
			ctx = propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": parent})
			links = append(links, trace.LinkFromContext(ctx))
		}
	}
	if links == nil {
		return ctx, trace.SpanFromContext(ctx)
	}
	return otel.Tracer("parley.dev/parley/internal/turn").Start(ctx, "turn", //nolint:spancheck // the caller ends it
		trace.WithSpanKind(trace.SpanKindClient), trace.WithLinks(links[:len(links)-1]...),
		trace.WithAttributes(attribute.String("parley.agent", q.Agent), attribute.Int("parley.turn", q.Turn.Number)))
}
