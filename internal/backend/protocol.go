package backend

import (
	"cmp"
	"context"
	"errors"

	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/internal/backend/a2a"
	"parley.dev/parley/internal/backend/anthropic"
	"parley.dev/parley/internal/backend/egress"
	"parley.dev/parley/internal/backend/exchange"
	"parley.dev/parley/internal/backend/model"
	"parley.dev/parley/internal/backend/openai"
	"parley.dev/parley/internal/backend/webhook"
)

// An agent is a client of one protocol. Send has the agent act on the prompt at most once.
type agent interface {
	Send(ctx context.Context, x *exchange.Exchange) error
}

// A taskAgent is an agent whose work outlives a connection. Recover sends no prompt.
type taskAgent interface {
	Recover(ctx context.Context, x *exchange.Exchange) error
	Cancel(ctx context.Context, task string) error
}

// protocol checks the spec, and returns what builds its client for the values of its Secrets.
func protocol(spec *v1alpha1.AgentBackendSpec, policy egress.Policy, t *egress.Transport) (func(secrets) (agent, error), error) {
	inliner := exchange.Inliner{Next: t}
	switch m := spec.Model(); {
	case spec.Webhook != nil:
		u, err := policy.ParseURL(spec.Webhook.URL)
		return func(s secrets) (agent, error) { return webhook.New(t, u, s.value(spec.Webhook.SigningSecretRef)) }, err
	case m != nil:
		u, err := policy.ParseURL(m.BaseURL)
		return func(s secrets) (agent, error) {
			transport, key := model.WithExtras(inliner, m, s), s.value(m.APIKeySecretRef)
			if spec.OpenAI != nil {
				return openai.New(transport, u, key, m), nil
			}
			return anthropic.New(transport, u, key, m), nil
		}, cmp.Or(err, model.CheckExtras(m))
	case spec.A2A != nil:
		u, err := policy.ParseURL(spec.A2A.URL)
		return func(s secrets) (agent, error) {
			return a2a.New(inliner, u, s.value(spec.A2A.TokenSecretRef), policy), nil
		}, err
	case spec.Worker != nil: // which is never called
		return func(secrets) (agent, error) { return nil, nil }, nil
	}
	return nil, errors.New("it must have one of webhook, worker, openAI, anthropic and a2a")
}
