// Package backend calls agents. A Pool turns an AgentBackend into a client of
// its protocol, and holds what is the same for all of them: when a call is
// repeated, how long it may take, and what its failure is called.
package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/internal/backend/egress"
	"parley.dev/parley/internal/backend/exchange"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/prompt"
	"parley.dev/parley/internal/quota"
)

const (
	// forgetAfter is how long a target is kept, so that those of deleted AgentBackends do not pile up.
	forgetAfter = time.Hour
	// liveTimeout bounds a read from the API server.
	liveTimeout = 3 * time.Second
)

// ErrStopped is the cause with which a call's context cancels the remote work too.
// Any other cause leaves it running, for another runner to recover.
var ErrStopped = errors.New("the turn was stopped")

// ErrDetached is how [Run.Claim] says that the agent has made a callback, and so must not be called again.
var ErrDetached = errors.New("the agent has the turn already")

// errForWorkers ends a call whose AgentBackend has changed to one that is not called.
var errForWorkers = awaiting(chat.NoWorker, "the AgentBackend now has workers")

// Options configure a Pool.
type Options struct {
	// AllowLoopback admits agents on the manager's own host.
	AllowLoopback bool
	// Proxy, if set, is the way to agents outside the cluster.
	Proxy *egress.Proxy
	// SecretTTL is how long a Secret's value is used before it is read again. The default is 3 s.
	SecretTTL time.Duration
	// Bulk paces the turns with a long history. By default it knows only of this Pool's work.
	Bulk *quota.Pacer
}

// A Call says which agent to call, and for what.
type Call struct {
	Namespace, Session, LogID string
	// Epoch is the database's. After a rewind, turns are numbered again.
	Epoch int64
	// Backend names the AgentBackend.
	Backend string
	// Recover reattaches to the prompt's Remote instead of sending. If that
	// cannot be done the outcome is TurnInterrupted.
	Recover bool
	// Task is the agent's task that the turn has already, if any. A stop cancels it, even before the prompt is read.
	Task string
	// Files are those of the log.
	Files exchange.Files
	// Memory is raised to cover the prompt and the reply. The caller releases it.
	Memory *quota.Hold
}

// A Run is how whoever works on a turn reads it and reports on it. It covers one call: the turn, or
// the part of it after an approval or a recovery. Once the run is over, nothing that it reports is stored.
type Run interface {
	// Claim gives the prompt, unless the run is over. It may be repeated.
	Claim(ctx context.Context, r prompt.Request) (prompt.Prompt, error)
	exchange.Reporter
	// Wait says why the call had no effect and will be repeated, and ("", "") once it is under way
	// again. It is never called concurrently with itself.
	Wait(ctx context.Context, reason chat.Reason, message string)
	// Finish ends or suspends the turn.
	Finish(conversation.Outcome)
}

// A Pool runs calls, any number at once.
type Pool struct {
	cache, live client.Reader
	options     Options

	mu      sync.RWMutex
	targets map[client.ObjectKey]*target
}

// NewPool reads AgentBackends from cache. Secrets, and AgentBackends too new for the cache, come from live.
func NewPool(cache, live client.Reader, o Options) *Pool {
	o.SecretTTL, o.Bulk = cmp.Or(o.SecretTTL, 3*time.Second), cmp.Or(o.Bulk, quota.NewPacer())
	return &Pool{cache: cache, live: live, options: o, targets: map[client.ObjectKey]*target{}}
}

// Check reports whether b can be used, without dialling it. A *chat.Refusal
// says what to mend; any other error means that the check could not be made.
func (p *Pool) Check(ctx context.Context, b *v1alpha1.AgentBackend) error {
	t, err := p.newTarget(b)
	if err == nil {
		_, err = t.connect(ctx)
	}
	if refusal, ok := errors.AsType[*chat.Refusal](err); ok {
		return refusal
	}
	return err
}

// target returns what is kept for the AgentBackend as it is now.
func (p *Pool) target(ctx context.Context, key client.ObjectKey) (*target, error) {
	var b v1alpha1.AgentBackend
	err := p.cache.Get(ctx, key, &b, client.UnsafeDisableDeepCopy)
	if apierrors.IsNotFound(err) {
		err = p.readLive(ctx, key, &b)
	}
	switch {
	case apierrors.IsNotFound(err):
		return nil, awaiting(chat.BackendNotFound, "there is no AgentBackend %q in this namespace; create it", key.Name)
	case err != nil:
		return nil, unavailable(fmt.Errorf("reading AgentBackend %q: %w", key.Name, err))
	}

	p.mu.RLock()
	t := p.targets[key]
	p.mu.RUnlock()
	if t.describes(&b) {
		return t, nil
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if t := p.targets[key]; t.describes(&b) {
		return t, nil
	}
	if t, err = p.newTarget(&b); err != nil {
		return nil, err
	}
	p.targets[key] = t
	time.AfterFunc(forgetAfter, func() { p.forget(key, t) })
	return t, nil
}

func (p *Pool) readLive(ctx context.Context, key client.ObjectKey, into client.Object) error {
	ctx, cancel := context.WithTimeout(ctx, liveTimeout)
	defer cancel()
	return p.live.Get(ctx, key, into)
}

// forget needs to close nothing: calls under way keep their target, and idle connections time out.
func (p *Pool) forget(key client.ObjectKey, t *target) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.targets[key] == t {
		delete(p.targets, key)
	}
}

func (p *Pool) policy() egress.Policy {
	return egress.Policy{AllowLoopback: p.options.AllowLoopback, Proxy: p.options.Proxy}
}

// awaiting is a refusal that a turn waits out, since objects are applied in any order.
func awaiting(reason chat.Reason, format string, args ...any) error {
	return &exchange.NotStartedError{Reason: reason, Err: chat.Refuse(reason, format, args...)}
}

func unavailable(err error) error {
	return &exchange.NotStartedError{Reason: chat.BackendUnavailable, Err: err}
}
