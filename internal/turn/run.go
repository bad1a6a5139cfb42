package turn

import (
	"cmp"
	"context"
	"errors"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/backend"
	"parley.dev/parley/internal/callback"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/draft"
	"parley.dev/parley/internal/engine"
	"parley.dev/parley/internal/prompt"
	"parley.dev/parley/internal/quota"
)

// errTakenOver cancels a run whose remote task another runner is now following.
var errTakenOver = errors.New("another runner has the turn")

// errDrained cancels the runs of a replica that can wait for them no longer.
var errDrained = errors.New("the replica is stopping")

// stepRetry is how often a step is tried again while Postgres cannot be used.
const stepRetry = 250 * time.Millisecond

// turnsIdentity is whom a namespace's turns are counted for, so that they leave room for its requests.
const turnsIdentity = "system:parley"

// A run is one call to an agent: from a turn's start, resumption or recovery, to the answer. It
// implements [backend.Run]. It holds no state, and so no texts, while it waits for memory.
type run struct {
	runner         *Runner
	ref            engine.Ref
	id             conversation.RunID
	agent, backend string
	turn           int
	// givenAt is when this runner got the turn, by its own clock.
	givenAt time.Time
	cancel  context.CancelCauseFunc
	draft   draft.Writer
	memory  quota.Hold
	span    trace.Span

	// The runner's lock guards these.
	outcome    conversation.Outcome
	finishedAt time.Time
	// recoverable means that another runner could fetch the answer.
	recoverable bool
}

// start begins the run for a queue's open turn. The runner's lock is held.
func (r *Runner) start(change engine.Change, q *conversation.Queue) *run {
	ctx, cancel := context.WithCancelCause(r.alive)
	ref := change.Ref
	u := &run{
		runner: r, ref: ref, id: conversation.RunID{Seq: q.Turn.Run, Epoch: change.Epoch}, agent: q.Agent, backend: q.Settings.Backend, turn: q.Turn.Number,
		givenAt:     time.Now().Add(min(0, change.State.Time.Sub(r.engine.Now()))),
		recoverable: q.Turn.Recoverable, cancel: cancel, draft: r.drafts.Open(ref, q.Turn.Run),
		memory: r.memory.For(quota.Tenant{Namespace: ref.Namespace, Identity: turnsIdentity}),
	}
	if q.Turn.StoppedBy != nil {
		cancel(backend.ErrStopped)
	}
	call := backend.Call{
		Namespace: ref.Namespace, Session: change.State.Session.Name, LogID: ref.LogID, Epoch: change.Epoch,
		Backend: q.Settings.Backend, Recover: q.Turn.Recoveries > 0, Task: q.Remote.Task, Files: r.files.In(ref), Memory: &u.memory,
	}
	ctx, u.span = startSpan(ctx, q)
	openTurns.Inc()
	r.engine.Track(ref) // to hear of a stop
	go func() {
		defer u.memory.Release()
		r.backends.Serve(ctx, call, u)
		<-ctx.Done() // the reply takes memory until it is stored
	}()
	return u
}

// end lets go of a run that the log shows to be over.
func (u *run) end(cause error) {
	u.cancel(cause)
	u.draft.Close()
	u.runner.engine.Untrack(u.ref)
	openTurns.Dec()
}

// Claim takes the newest state, so that erased text stays unsent. A runner that has been out of
// touch since it got the turn, say by being frozen, checks that it still has it.
func (u *run) Claim(ctx context.Context, r prompt.Request) (prompt.Prompt, error) {
	e := u.runner.engine
	read := e.Cached
	if u.runner.leases.ListeningSince().After(u.givenAt) {
		read = e.State
	}
	// The runner observes every state before it can be read, and cancels a run that is over.
	state, err := read(ctx, u.ref)
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return prompt.Prompt{}, err
	}
	if state.Turn(u.agent).Detached != nil { // so an earlier attempt did reach the agent
		return prompt.Prompt{}, backend.ErrDetached
	}
	p, err := e.Prompt(ctx, u.ref, state, u.agent, r)
	return p, cmp.Or(err, e.StillIn(u.id.Epoch))
}

func (u *run) Callback(ctx context.Context, timeLeft time.Duration) (chat.Callback, time.Time, error) {
	deadline := u.runner.engine.Now().Add(timeLeft).Truncate(time.Millisecond)
	c, err := u.runner.callbacks.Issue(ctx, callback.Run{Ref: u.ref, Backend: u.backend, ID: u.id, Deadline: deadline})
	return c, deadline, err
}

func (u *run) Delta(text string) { u.draft.Write(text) }

func (u *run) Reasoning(text string) { u.draft.WriteReasoning(text) }

// Step waits out an outage, and so slows the agent down. A stop does not withdraw a step that is on its way.
func (u *run) Step(ctx context.Context, s conversation.Step) error {
	for {
		_, err := u.runner.engine.Do(context.WithoutCancel(ctx), u.ref, conversation.RecordStep{Run: u.id, Step: s})
		if err == nil || chat.ReasonOf(err) != "" {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(stepRetry):
		}
	}
}

// Wait is only for show, so a failure to record it does not fail the turn.
func (u *run) Wait(ctx context.Context, reason chat.Reason, message string) {
	_, _ = u.runner.engine.Do(ctx, u.ref, conversation.Wait{Run: u.id, Reason: reason, Message: message})
}

func (u *run) RecordRemote(ctx context.Context, remote chat.Remote) error {
	_, err := u.runner.engine.Do(ctx, u.ref, conversation.RecordRemote{Run: u.id, Remote: remote})
	return err
}

// Finish keeps the outcome until [Runner.Advance] has stored it, through an outage if need be.
func (u *run) Finish(outcome conversation.Outcome) {
	r := u.runner
	if outcome.Reason != "" {
		u.span.SetStatus(codes.Error, string(outcome.Reason))
	}
	if u.span.End(); r.alive.Err() != nil {
		return // cut short by this process ending, which is for the next runner to judge
	}
	r.mu.Lock()
	u.outcome, u.finishedAt = outcome, time.Now()
	r.mu.Unlock()
	r.wake(u.ref, 0)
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
