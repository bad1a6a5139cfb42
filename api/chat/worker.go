package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// A Worker takes the turns of an AgentBackend that has worker in its spec.
type Worker struct {
	Namespace, Backend string
	// Concurrency is how many turns it works on at once. The default is 1.
	Concurrency int
	// OnError, if set, is told of each failure that the worker gets over, and of each turn that ends early.
	OnError func(error)
}

// A Handler works on one turn. Its context ends if the turn is stopped or times out. An error fails the turn.
type Handler func(context.Context, *Run) (Answer, error)

// claimWait is how long one of a worker's claims waits.
const claimWait = 30 * time.Second

// Work claims turns and has handle work on each, through any outage of Parley's. When ctx ends it claims no
// more, and returns nil once those that it has are finished. Any other end is an error that lasts, such as [Forbidden].
func (c *Client) Work(ctx context.Context, w Worker, handle Handler) error {
	if w.OnError == nil {
		w.OnError = func(error) {}
	}
	claiming, stop := context.WithCancel(ctx)
	defer stop()
	var (
		loops   sync.WaitGroup
		failure atomic.Pointer[error]
	)
	for range max(w.Concurrency, 1) {
		loops.Go(func() {
			for claiming.Err() == nil {
				run, err := c.nextRun(claiming, w)
				if err != nil {
					failure.CompareAndSwap(nil, &err)
					stop()
				} else if run != nil {
					run.serve(context.WithoutCancel(ctx), handle, w.OnError)
				}
			}
		})
	}
	loops.Wait()
	return *cmp.Or(failure.Load(), new(error))
}

// nextRun repeats one claim until it is answered.
func (c *Client) nextRun(ctx context.Context, w Worker) (*Run, error) {
	claim := ClaimRequest{ID: NewID(), Wait: Duration(claimWait)}
	run, err := persist(ctx, w.OnError, func() (*Run, error) { return c.Claim(ctx, w.Namespace, w.Backend, claim) })
	if err == nil || ctx.Err() == nil {
		return run, err
	}
	// The claim that was cut may have got a turn, which would otherwise be lost with its lease.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	claim.Wait = 0
	run, _ = c.Claim(ctx, w.Namespace, w.Backend, claim)
	return run, nil
}

// persist repeats a request that is safe to repeat, beyond [Client.RetryFor], until it is answered or ctx ends.
func persist[T any](ctx context.Context, report func(error), try func() (*T, error)) (*T, error) {
	for attempt := 0; ; attempt++ {
		answer, err := try()
		if err == nil || ctx.Err() != nil || !temporary(err) {
			return answer, err
		}
		if report(err); !pause(ctx, backoff(attempt, err)) {
			return nil, ctx.Err()
		}
	}
}

// Claim asks for a turn of a worker backend, and returns nil if none came within the request's Wait.
// [Client.Work] does this and all that follows.
func (c *Client) Claim(ctx context.Context, namespace, backend string, r ClaimRequest) (*Run, error) {
	p, err := do[Prompt](ctx, c, &call{method: http.MethodPost, path: namespacePath(namespace) + "/backends/" + segment(backend) + "/claims", body: r})
	if p == nil {
		return nil, err
	}
	return c.Run(*p), nil
}

// serve has a handler work on the run, and sends what it writes, a sign of life, and its answer.
func (r *Run) serve(ctx context.Context, handle Handler, report func(error)) {
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	r.report = report
	handled := make(chan struct{})
	var beating sync.WaitGroup
	beating.Go(func() {
		if err := r.stream(ctx, handled); err != nil {
			end(err)
		}
	})
	// The lease is kept until the answer is stored. Once there is an answer, its own request tells how the turn ended.
	go func() {
		if err := r.keepAlive(ctx); err != nil && !isClosed(handled) {
			end(err)
		}
	}()
	answer, err := handle(ctx, r)
	close(handled)
	if beating.Wait(); err != nil {
		answer = Answer{Error: cmp.Or(err.Error(), "the agent failed"), Usage: answer.Usage}
	}
	if err = context.Cause(ctx); err == nil {
		err = r.Finish(ctx, answer)
	}
	if reason := ReasonOf(err); reason == Invalid || reason == TooLarge || reason == FileNotFound { // or the turn would wait for its lease to end
		err = errors.Join(err, r.Finish(context.WithoutCancel(ctx), Answer{Error: "the agent's answer was refused: " + err.Error()}))
	}
	if err != nil {
		report(fmt.Errorf("turn %d of %s in %s: %w", r.Turn, r.Agent, r.Session, err))
	}
}

// stream sends what the handler writes.
func (r *Run) stream(ctx context.Context, handled <-chan struct{}) error {
	for {
		select {
		case <-handled:
			return nil
		case <-r.written:
			if err := r.Flush(ctx); err != nil {
				return err
			}
		}
	}
}

// keepAlive calls often enough to keep the lease, and to hear soon of a stop or of steering. It gives up
// on a replica that does not answer while there is still time to ask another.
func (r *Run) keepAlive(ctx context.Context) error {
	patience := cmp.Or(time.Duration(r.Callback.LeaseTimeout)/3, time.Second)
	for pause(ctx, min(time.Second, patience)) {
		server := r.client.current.Load()
		attempt, cancel := context.WithTimeout(ctx, patience)
		err := r.progress(attempt, Progress{})
		hung := attempt.Err() != nil
		if cancel(); hung && ctx.Err() == nil {
			r.client.current.CompareAndSwap(server, server+1)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
