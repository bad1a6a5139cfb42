package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http/httptrace"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/backend/egress"
	"parley.dev/parley/internal/backend/exchange"
	"parley.dev/parley/internal/callback"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/prompt"
)

const (
	firstBackoff = 100 * time.Millisecond
	maxBackoff   = 5 * time.Second
	maxAtOnce    = 3

	// A repeated request that has not been turned away by then counts as under way.
	underWayAfter = time.Second
	// Reading and sending a history that may be longer than bulkHistory is bulk work.
	bulkHistory = 1 << 20
)

// Serve claims a run, calls the agent, and finishes the run with the outcome.
func (p *Pool) Serve(ctx context.Context, c Call, run Run) {
	r := caller{Call: c, run: run, pool: p, started: time.Now(), timeout: defaultTurnTimeout}
	p.options.Bulk.Note(c.Namespace)
	run.Finish(r.call(ctx))
}

// call repeats the call only while it surely has had no effect. The outcome of a failure keeps the text that had come.
func (r *caller) call(ctx context.Context) conversation.Outcome {
	for attempts, backoff := 1, firstBackoff; ; attempts++ {
		err := r.attempt(ctx)
		if err == nil {
			o := r.outcome()
			o.LeftOut = r.history.leftOut
			return o
		}
		f := judge(err, r.credential)
		f.message = callback.Redact(f.message, r.x.RunToken)
		switch {
		case r.over(ctx):
		case errors.Is(err, errForWorkers):
			// The queue hears of the change a moment later, and until then would give the turn straight back.
			r.wait(ctx, f, time.Second)
			return conversation.Outcome{ForWorkers: true}
		case f.atOnce && attempts <= maxAtOnce, f.refused && !r.x.Replied() && r.history.fallBack(&r.x.Prompt, f):
			continue
		case f.repeat:
			r.wait(ctx, f, max(f.after, backoff/2+rand.N(backoff/2)))
			if backoff = min(2*backoff, maxBackoff); !r.over(ctx) {
				continue
			}
		}
		return r.fail(ctx, f)
	}
}

// A caller holds a call across its attempts.
type caller struct {
	Call
	run     Run
	pool    *Pool
	started time.Time
	timeout time.Duration

	history    history
	waitingFor failure    // what Wait was last told
	spent      chat.Usage // by the attempts before the last

	// Of the last attempt.
	x          exchange.Exchange
	credential secrets
}

func (r *caller) deadline() time.Time { return r.started.Add(r.timeout) }

func (r *caller) over(ctx context.Context) bool {
	return ctx.Err() != nil || !time.Now().Before(r.deadline())
}

// attempt reads the AgentBackend anew, so that mending it rescues a waiting turn.
func (r *caller) attempt(ctx context.Context) error {
	memory := &meter{Reporter: r.run, hold: r.Memory}
	defer memory.close()
	r.spent = r.spent.Plus(r.x.Usage)
	r.x = exchange.Exchange{Namespace: r.Namespace, Session: r.Session, LogID: r.LogID, Epoch: r.Epoch, Run: memory, Files: r.Files}
	t, err := r.pool.target(ctx, client.ObjectKey{Namespace: r.Namespace, Name: r.Backend})
	if err != nil {
		return err
	}
	if t.hasWorkers && !r.Recover {
		return errForWorkers
	}
	r.timeout = t.turnTimeout
	ctx, cancel := context.WithDeadline(ctx, r.deadline())
	defer cancel()

	l, err := t.connect(ctx)
	if err != nil {
		return err
	}
	r.credential = l.credential
	if err := memory.reserve(ctx, t.history.HistoryBytes); err != nil {
		return err
	}
	if t.history.HistoryBytes > bulkHistory {
		sent, err := r.pool.options.Bulk.Start(ctx, r.Namespace)
		if err != nil {
			return awaiting(chat.Overloaded, "%v", err)
		}
		defer sent()
		ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
			WroteRequest: func(httptrace.WroteRequestInfo) { sent() },
			// Waiting for the network takes no processor.
			DNSStart:     func(httptrace.DNSStartInfo) { sent() },
			ConnectStart: func(string, string) { sent() },
		})
	}
	if r.x.Prompt, err = r.run.Claim(ctx, t.history); errors.Is(err, ErrDetached) {
		return err
	} else if err != nil {
		return unavailable(fmt.Errorf("reading the turn from the log: %w", err))
	}
	if err := memory.keepFor(&r.x.Prompt); err != nil {
		return err
	}
	ctx = egress.WithMeter(r.x.Context(ctx), memory.received)
	r.summarize(ctx, l.agent, t.history.HistoryBytes)
	r.x.Prompt = r.history.apply(r.x.Prompt, t.history)
	if r.waitingFor.reason != "" {
		var done func()
		ctx, done = r.watchForStart(ctx)
		defer done()
	}
	return contained(func() error { return r.send(ctx, l.agent) })
}

// contained turns a panic into an error. The SDKs parse whatever an agent sends, and one agent must
// not bring down every turn.
func contained(call func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("the agent's answer could not be read: %v", p)
		}
	}()
	return call()
}

func (r *caller) send(ctx context.Context, a agent) error {
	if !r.Recover {
		return a.Send(ctx, &r.x)
	}
	if a, ok := a.(taskAgent); ok {
		return a.Recover(ctx, &r.x)
	}
	return fmt.Errorf("%w: this backend's protocol has no tasks to reattach to", exchange.ErrLost)
}

func (r *caller) outcome() conversation.Outcome {
	o := r.x.Outcome()
	o.Usage, o.Summary = o.Usage.Plus(r.spent), cmp.Or(o.Summary, r.history.summary)
	return o
}

func (r *caller) wait(ctx context.Context, f failure, delay time.Duration) {
	r.x.Prompt = prompt.Prompt{}
	r.Memory.Release()
	if f.reason != r.waitingFor.reason {
		r.run.Wait(ctx, f.reason, f.message)
	}
	r.waitingFor = f
	select {
	case <-ctx.Done():
	case <-time.After(min(delay, time.Until(r.deadline()))):
	}
}

// watchForStart ends the wait once a request has stood for a while. Ending it
// before every attempt would write two events for each one that is turned away.
func (r *caller) watchForStart(ctx context.Context) (_ context.Context, done func()) {
	var (
		mu    sync.Mutex
		ended bool
	)
	underWay := func() {
		mu.Lock()
		defer mu.Unlock()
		if !ended {
			ended, r.waitingFor = true, failure{}
			r.run.Wait(ctx, "", "")
		}
	}
	trace := &httptrace.ClientTrace{WroteHeaders: func() { time.AfterFunc(underWayAfter, underWay) }}
	return httptrace.WithClientTrace(ctx, trace), func() {
		mu.Lock()
		defer mu.Unlock()
		ended = true
	}
}

func (r *caller) fail(ctx context.Context, f failure) conversation.Outcome {
	o := r.outcome()
	o.Approvals, o.Remote, o.Reason, o.Message = nil, nil, f.reason, f.message
	switch {
	case errors.Is(context.Cause(ctx), ErrStopped):
		o.Reason, o.Message = chat.TurnStopped, ErrStopped.Error()
	case ctx.Err() != nil:
		o.Reason, o.Message = chat.TurnInterrupted, "the runner gave up the call; the agent may have acted"
		return o
	case r.over(ctx):
		o.Reason, o.Message = chat.TurnTimeout, fmt.Sprintf("no answer within the turnTimeout of %s", r.timeout)
		if r.waitingFor.reason != "" {
			o.Message += "; it was waiting because " + r.waitingFor.message
		}
	case f.refused:
		if o.Refused = true; !f.unsure && !r.x.Replied() {
			o.Message = "even with no history, " + f.message
		}
	}
	if r.x.Abandon != nil {
		abandon(ctx, r.Namespace, r.Backend, r.x.Abandon)
	} else if r.Task != "" && (o.Reason == chat.TurnStopped || o.Reason == chat.TurnTimeout) {
		r.pool.Abandon(ctx, r.Namespace, r.Backend, r.Task) // the call ended before it reached its task
	}
	return o
}
