package backend

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const abandonTimeout = 5 * time.Second

// Abandon asks an AgentBackend's agent to cancel a task that no call is following.
func (p *Pool) Abandon(ctx context.Context, namespace, backend, task string) {
	abandon(ctx, namespace, backend, func(ctx context.Context) error {
		t, err := p.target(ctx, client.ObjectKey{Namespace: namespace, Name: backend})
		if err != nil {
			return err
		}
		l, err := t.connect(ctx)
		if a, ok := l.agent.(taskAgent); ok {
			return a.Cancel(ctx, task)
		}
		return err
	})
}

// abandon asks an agent to drop work that nobody will read. It need not agree.
func abandon(ctx context.Context, namespace, backend string, cancelTask func(context.Context) error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), abandonTimeout)
	defer cancel()
	// The error is the agent's text, which stays out of the manager's log.
	if contained(func() error { return cancelTask(ctx) }) != nil {
		log.FromContext(ctx).Info("The agent did not cancel its task, which may still be running",
			"namespace", namespace, "backend", backend)
	}
}
