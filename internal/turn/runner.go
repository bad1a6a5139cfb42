// Package turn makes the calls to agents. A Runner calls the agent once for each turn that the log
// gives to it, and keeps the outcome until the delivery reconciler has stored it.
package turn

import (
	"context"
	"slices"
	"sync"
	"time"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/backend"
	"parley.dev/parley/internal/callback"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/draft"
	"parley.dev/parley/internal/engine"
	"parley.dev/parley/internal/files"
	"parley.dev/parley/internal/quota"
)

// Backends work on runs. [backend.Pool] does so by calling the AgentBackends' agents.
type Backends interface {
	Serve(context.Context, backend.Call, backend.Run)
	// Abandon cancels an agent's task that no run follows.
	Abandon(ctx context.Context, namespace, backend, task string)
}

// A Runner runs this replica's turns.
type Runner struct {
	engine    *engine.Engine
	leases    *Leases
	backends  Backends
	drafts    *draft.Hub
	files     *files.Store
	callbacks *callback.Issuer
	memory    *quota.Pool
	wake      func(ref engine.Ref, after time.Duration)

	// alive outlasts any request, and ends when the runner is stopped.
	alive context.Context //nolint:containedctx // calls are started by the engine's observer, which has none
	stop  context.CancelFunc

	mu sync.Mutex
	// runs are by log. One stays until the log shows that it is over, so that none is started twice.
	runs map[engine.Ref][]*run
	// ended is signalled when a log has no run left.
	ended chan struct{}
}

// NewRunner makes a runner that acts on every change that the engine sees.
func NewRunner(e *engine.Engine, leases *Leases, backends Backends, drafts *draft.Hub, stored *files.Store, callbacks *callback.Issuer, memory *quota.Pool) *Runner {
	r := &Runner{
		engine: e, leases: leases, backends: backends, drafts: drafts, files: stored, callbacks: callbacks, memory: memory,
		wake:  func(engine.Ref, time.Duration) {},
		runs:  map[engine.Ref][]*run{},
		ended: make(chan struct{}, 1),
	}
	r.alive, r.stop = context.WithCancel(context.Background())
	e.OnChange(r.observe)
	return r
}

// OnDue has f called, which must not block, when this replica's own work gives Advance something to
// do, at once or shortly. Call it before the engine is used.
func (r *Runner) OnDue(f func(ref engine.Ref, after time.Duration)) { r.wake = f }

// Start waits for ctx to end, and then abandons the calls that Drain has not seen out. Other
// replicas close their turns once this one's lease has run out.
func (r *Runner) Start(ctx context.Context) error {
	<-ctx.Done()
	r.stop()
	return nil
}

// NeedLeaderElection tells a controller manager to start the runner on every replica.
func (*Runner) NeedLeaderElection() bool { return false }

// Drain takes no more turns, and returns when those it has are stored. If ctx ends first, it cuts
// short those that no other runner could recover, and takes a moment to store what they had streamed.
func (r *Runner) Drain(ctx context.Context) error {
	const storeTimeout = 5 * time.Second
	r.engine.StopStarting()
	err := r.await(ctx, func(*run) bool { return true })
	if err == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	_ = r.await(ctx, func(u *run) bool {
		if !u.recoverable {
			u.cancel(errDrained)
		}
		return !u.recoverable
	})
	return err
}

// await returns once no run is left for which waitFor is true. It calls that for every run, under the lock.
func (r *Runner) await(ctx context.Context, waitFor func(*run) bool) error {
	for {
		r.mu.Lock()
		busy := false
		for _, runs := range r.runs {
			for _, u := range runs {
				busy = waitFor(u) || busy
			}
		}
		r.mu.Unlock()
		if !busy {
			return nil
		}
		select {
		case <-r.ended:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// observe brings the runs in line with a log's new state.
func (r *Runner) observe(c engine.Change) {
	for i := range c.Events {
		r.abandonTask(c, &c.Events[i]) // first, while the runs are those of the state before
	}
	if stranded := r.update(c); stranded {
		r.wake(c.Ref, 0)
	} else if wait, soon := r.soon(c.Due); soon {
		r.wake(c.Ref, wait)
	}
}

// update ends the runs that are over and starts the new ones. It reports whether a turn of this
// runner is left without a run. Such a turn is never started, since its agent may already have been called.
func (r *Runner) update(c engine.Change) (stranded bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	runs := slices.DeleteFunc(r.runs[c.Ref], func(u *run) (over bool) {
		switch t := c.State.Turn(u.agent); {
		case u.id.Epoch != c.Epoch || t == nil || t.Number != u.turn:
			u.end(backend.ErrStopped)
		case !t.Running() || t.Run != u.id.Seq:
			if t.Detached != nil {
				u.draft.Detach()
			}
			u.end(errTakenOver)
		case t.StoppedBy != nil:
			u.cancel(backend.ErrStopped)
			fallthrough
		default:
			if u.recoverable = t.Recoverable; t.Detached != nil {
				u.draft.Detach()
			}
			return false
		}
		return true
	})
	for i := range c.State.Queues {
		switch q := &c.State.Queues[i]; {
		case !q.Turn.Running() || q.Turn.Runner != r.engine.Runner() || hasRun(runs, q.Turn):
		case c.Before != nil && q.Turn.Run > c.Before.Seq:
			runs = append(runs, r.start(c, q))
		default:
			stranded = true
		}
	}
	if len(runs) > 0 {
		r.runs[c.Ref] = runs
	} else {
		delete(r.runs, c.Ref)
		signal(r.ended)
	}
	return stranded
}

func hasRun(runs []*run, t *conversation.Turn) bool {
	return slices.ContainsFunc(runs, func(u *run) bool { return u.id.Seq == t.Run })
}

// abandonTask cancels the remote task of a turn that this replica has ended with no run to do so: a suspended
// turn, or one stopped at once whose runner may be dead. If that runner lives, the agent is asked twice.
func (r *Runner) abandonTask(c engine.Change, e *conversation.Event) {
	ended, failed := e.Payload.(*conversation.AgentError)
	if !failed || ended.Turn == 0 || c.Before == nil {
		return
	}
	q := c.Before.Queue(e.Agent)
	if q == nil || q.Turn == nil || q.Remote.Task == "" || !q.Turn.Suspended() && ended.Reason != chat.TurnStopped {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if !hasRun(r.runs[c.Ref], q.Turn) {
		go r.backends.Abandon(r.alive, c.Ref.Namespace, q.Settings.Backend, q.Remote.Task)
	}
}

// signal wakes whoever waits on a channel with a buffer of one, and never blocks.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
