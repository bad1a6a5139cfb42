// Package anthropic speaks Anthropic's Messages API.
package anthropic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/internal/backend/egress"
	"parley.dev/parley/internal/backend/exchange"
	"parley.dev/parley/internal/prompt"
)

const (
	// apiVersion is the one that compatible servers and gateways implement. The SDK would ask for a
	// later one, of which Parley uses nothing.
	apiVersion       = "2023-06-01"
	defaultMaxTokens = 4096 // the API demands a limit
	statusOverloaded = 529
)

// An Agent is a model.
type Agent struct {
	messages sdk.MessageService
	settings sdk.MessageNewParams
}

// New returns the model that spec describes, at base. The key may be empty.
func New(transport http.RoundTripper, base *url.URL, key string, spec *v1alpha1.ModelBackend) *Agent {
	// The SDK adds /v1, which people used to OpenAI's convention will have written already.
	root := strings.TrimSuffix(strings.TrimSuffix(base.String(), "/"), "/v1")
	options := []option.RequestOption{
		option.WithHTTPClient(&http.Client{Transport: exchange.EventsOnly{RoundTripper: transport}}),
		option.WithBaseURL(root),
		option.WithHeader("anthropic-version", apiVersion),
		option.WithMaxRetries(0),
		option.WithoutOpenTelemetry(), // a variable in the environment would put the conversation in its spans
	}
	if key != "" {
		// The SDK would send it as a bearer token, which not every compatible server takes.
		options = append(options, option.WithHeader("X-Api-Key", key))
	}
	// Unlike sdk.NewClient, a service's own constructor takes nothing from the environment.
	a := &Agent{messages: sdk.NewMessageService(options...)}
	a.settings.Model = spec.Model
	a.settings.MaxTokens = int64(cmp.Or(spec.MaxTokens, defaultMaxTokens))
	if spec.SystemPrompt != "" {
		a.settings.System = []sdk.TextBlockParam{{Text: spec.SystemPrompt}}
	}
	return a
}

// Send streams the next message of the dialogue.
func (a *Agent) Send(ctx context.Context, x *exchange.Exchange) error {
	stream := a.messages.NewStreaming(ctx, a.params(&x.Prompt))
	defer stream.Close()

	stopped := false
	for !stopped && stream.Next() {
		switch event := stream.Current(); event.Type {
		case "message_start":
			u := &event.Message.Usage
			count(x, u.InputTokens+u.CacheReadInputTokens+u.CacheCreationInputTokens, u.OutputTokens)
		case "content_block_delta":
			if err := x.Stream(event.Delta.Text); err != nil {
				return err
			}
		case "message_delta":
			u := &event.Usage
			count(x, u.InputTokens+u.CacheReadInputTokens+u.CacheCreationInputTokens, u.OutputTokens)
			if reason := event.Delta.StopReason; reason == sdk.StopReasonRefusal || reason == sdk.StopReasonSchemaEnforcementFailed {
				return fmt.Errorf("%w: the stop reason is %s", exchange.ErrCut, reason)
			}
		case "message_stop":
			stopped = true
		}
	}
	switch {
	case stopped:
		return nil
	case stream.Err() != nil:
		return explain(stream.Err())
	}
	return exchange.ErrCut // the SDK takes an early end for a normal one
}

// count takes running totals, either of which an event may leave out.
func count(x *exchange.Exchange, input, output int64) {
	x.Usage = chat.Usage{InputTokens: max(x.Usage.InputTokens, input), OutputTokens: max(x.Usage.OutputTokens, output)}
}

func (a *Agent) params(p *prompt.Prompt) sdk.MessageNewParams {
	params := a.settings
	for _, line := range p.Dialogue() {
		if text := sdk.NewTextBlock(line.String()); line.Role == prompt.RoleUser {
			params.Messages = append(params.Messages, sdk.NewUserMessage(text))
		} else {
			params.Messages = append(params.Messages, sdk.NewAssistantMessage(text))
		}
	}
	return params
}

func explain(err error) error {
	if status, ok := errors.AsType[*egress.StatusError](err); ok && status.Code == statusOverloaded {
		return &exchange.NotStartedError{Reason: chat.BackendUnavailable, Err: status}
	}
	if event, ok := errors.AsType[*sdk.Error](err); ok { // whose own text would repeat the URL
		return fmt.Errorf("%w: %s", exchange.ErrCut, event.RawJSON())
	}
	return exchange.ModelError(err)
}
