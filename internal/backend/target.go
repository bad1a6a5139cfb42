package backend

import (
	"cmp"
	"context"
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/internal/backend/egress"
	"parley.dev/parley/internal/kube"
	"parley.dev/parley/internal/prompt"
)

const defaultTurnTimeout = 10 * time.Minute

// A target is one generation of an AgentBackend, with its connections.
type target struct {
	pool       *Pool
	namespace  string
	uid        types.UID
	generation int64

	history     prompt.Request
	turnTimeout time.Duration
	hasWorkers  bool
	secretRefs  []v1alpha1.SecretKeyRef
	build       func(secrets) (agent, error)

	mu      sync.Mutex
	link    link
	problem error
	expires time.Time
}

// A link is a protocol's client, and the secrets that it was built with.
type link struct {
	agent      agent
	credential secrets
}

func (p *Pool) newTarget(b *v1alpha1.AgentBackend) (*target, error) {
	spec := b.Spec.DeepCopy()
	t := &target{
		pool: p, namespace: b.Namespace, uid: b.UID, generation: b.Generation,
		turnTimeout: cmp.Or(spec.TurnTimeout.Value(), defaultTurnTimeout),
		secretRefs:  spec.SecretRefs(),
		history:     kube.History(b), hasWorkers: spec.Worker != nil,
	}
	transport, err := egress.NewTransport(p.policy(), spec.CABundle)
	if err == nil {
		t.build, err = protocol(spec, p.policy(), transport)
	}
	if err != nil {
		return nil, chat.Refuse(chat.BackendInvalid, "%v", err)
	}
	return t, nil
}

func (t *target) describes(b *v1alpha1.AgentBackend) bool {
	return t != nil && t.uid == b.UID && t.generation == b.Generation
}

// connect returns the client for the Secrets' present values. Callers wait for
// one read between them, so that none uses a credential that is out of date.
func (t *target) connect(ctx context.Context) (link, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Now().Before(t.expires) {
		return t.link, t.problem
	}
	credential, err := t.pool.readSecrets(ctx, t.namespace, t.secretRefs)
	t.expires = time.Now().Add(t.pool.options.SecretTTL)
	switch {
	case err != nil && chat.ReasonOf(err) == "" && t.link.agent != nil:
		// Conversations go on while the API server is away.
	case err != nil:
		t.link, t.problem = link{}, err
	case t.link.agent == nil || !maps.Equal(t.link.credential, credential):
		t.link, t.problem = link{}, nil
		if a, err := t.build(credential); err != nil {
			t.problem = unusable(t.secretRefs[0], err.Error()) // only the protocol's own key can be of the wrong form
		} else {
			t.link = link{a, credential}
		}
	}
	return t.link, t.problem
}
