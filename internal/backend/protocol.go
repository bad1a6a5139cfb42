package backend

import (
	"context"
	"errors"

	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/internal/backend/a2a"
	"parley.dev/parley/internal/backend/anthropic"
	"parley.dev/parley/internal/backend/egress"
	"parley.dev/parley/internal/backend/exchange"
	"parley.dev/parley/internal/backend/openai"
	"parley.dev/parley/internal/backend/webhook"
)

// An agent is a client of one protocol. Send sends the prompt at most once.
type agent interface {
	Send(ctx context.Context, x *exchange.Exchange) error
}

// A taskAgent is an agent whose work outlives a connection. Recover sends no prompt.
type taskAgent interface {
	Recover(ctx context.Context, x *exchange.Exchange) error
	Cancel(ctx context.Context, task string) error
}

// protocol checks the spec's address, and returns what builds its client for a credential.
func protocol(spec *v1alpha1.AgentBackendSpec, policy egress.Policy, t *egress.Transport) (func(string) (agent, error), error) {
	switch {
	case spec.Webhook != nil:
		u, err := policy.ParseURL(spec.Webhook.URL)
		return func(key string) (agent, error) { return webhook.New(t, u, key) }, err
	case spec.OpenAI != nil:
		u, err := policy.ParseURL(spec.OpenAI.BaseURL)
		return func(key string) (agent, error) {
			return openai.New(exchange.Inliner{Next: t}, u, key, spec.OpenAI), nil
		}, err
	case spec.Anthropic != nil:
		u, err := policy.ParseURL(spec.Anthropic.BaseURL)
		return func(key string) (agent, error) {
			return anthropic.New(exchange.Inliner{Next: t}, u, key, spec.Anthropic), nil
		}, err
	case spec.A2A != nil:
		u, err := policy.ParseURL(spec.A2A.URL)
		return func(token string) (agent, error) { return a2a.New(exchange.Inliner{Next: t}, u, token, policy), nil }, err
	}
	return nil, errors.New("it must have one of webhook, openAI, anthropic and a2a")
}
