package backend

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/internal/backend/egress"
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
	secret      *v1alpha1.SecretKeyRef
	build       func(credential string) (agent, error)

	mu      sync.Mutex
	link    link
	problem error
	expires time.Time
}

// A link is a protocol's client, and the credential that it was built with.
type link struct {
	agent      agent
	credential string
}

func (p *Pool) newTarget(b *v1alpha1.AgentBackend) (*target, error) {
	spec := b.Spec.DeepCopy()
	t := &target{
		pool: p, namespace: b.Namespace, uid: b.UID, generation: b.Generation,
		turnTimeout: cmp.Or(spec.TurnTimeout.Value(), defaultTurnTimeout),
		secret:      spec.SecretRef(),
	}
	// An A2A agent keeps the conversation itself.
	if spec.HistoryBytes != nil && spec.A2A == nil {
		t.history.HistoryBytes = int(*spec.HistoryBytes)
	}
	t.history.Backend, t.history.Summarizes = fmt.Sprint(b.UID, "/", b.Generation), spec.HistorySummary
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

// connect returns the client for the Secret's present value. Callers wait for
// one read between them, so that none uses a credential that is out of date.
func (t *target) connect(ctx context.Context) (link, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if time.Now().Before(t.expires) {
		return t.link, t.problem
	}
	credential, err := t.readSecret(ctx)
	t.expires = time.Now().Add(t.pool.options.SecretTTL)
	switch {
	case err != nil && chat.ReasonOf(err) == "" && t.link.agent != nil:
		// Conversations go on while the API server is away.
	case err != nil:
		t.link, t.problem = link{}, err
	case t.link.agent == nil || t.link.credential != credential:
		t.link, t.problem = link{}, nil
		if a, err := t.build(credential); err != nil {
			t.problem = t.unusable(err.Error())
		} else {
			t.link = link{a, credential}
		}
	}
	return t.link, t.problem
}

func (t *target) readSecret(ctx context.Context) (string, error) {
	if t.secret == nil {
		return "", nil
	}
	ctx = context.WithoutCancel(ctx) // the answer is shared, so one turn's stop must not spoil it
	var secret corev1.Secret
	switch err := t.pool.readLive(ctx, client.ObjectKey{Namespace: t.namespace, Name: t.secret.Name}, &secret); {
	case apierrors.IsNotFound(err):
		return "", t.unusable("there is no such Secret in this namespace; create it")
	case apierrors.IsForbidden(err):
		return "", t.unusable("the manager's ServiceAccount may not read it")
	case err != nil:
		return "", unavailable(fmt.Errorf("reading Secret %q: %w", t.secret.Name, err))
	}
	// A value made from a file or with echo ends in a newline.
	value := strings.TrimSpace(string(secret.Data[t.secret.Key]))
	switch {
	case value == "":
		return "", t.unusable("the key is missing or empty")
	case strings.ContainsFunc(value, unicode.IsControl):
		return "", t.unusable("the value must be one line of text")
	}
	return value, nil
}

func (t *target) unusable(why string) error {
	return awaiting(chat.BackendInvalid, "key %q of Secret %q: %s", t.secret.Key, t.secret.Name, why)
}
