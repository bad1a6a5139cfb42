// Package openai speaks the Chat Completions API of OpenAI, vLLM, Ollama, llama.cpp and the like.
package openai

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	sdk "github.com/openai/openai-go/v4"
	"github.com/openai/openai-go/v4/option"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/internal/backend/egress"
	"parley.dev/parley/internal/backend/exchange"
	"parley.dev/parley/internal/prompt"
)

// An Agent is a model.
type Agent struct {
	completions sdk.ChatCompletionService
	settings    sdk.ChatCompletionNewParams
	system      string
}

// New returns the model that spec describes, at base. The key may be empty.
func New(transport http.RoundTripper, base *url.URL, key string, spec *v1alpha1.ModelBackend) *Agent {
	if key != "" {
		transport = bearer{transport, key}
	}
	options := []option.RequestOption{
		option.WithHTTPClient(&http.Client{Transport: exchange.EventsOnly{RoundTripper: transport}}),
		option.WithBaseURL(base.String()),
		option.WithMaxRetries(0),
	}
	// Unlike sdk.NewClient, a service's own constructor takes nothing from the environment.
	a := &Agent{completions: sdk.NewChatCompletionService(options...), system: spec.SystemPrompt}
	a.settings.Model = spec.Model
	a.settings.StreamOptions.IncludeUsage = sdk.Bool(true)
	// OpenAI's reasoning models refuse the limit's old name, and some other servers ignore the new.
	switch limit := sdk.Int(int64(spec.MaxTokens)); {
	case spec.MaxTokens == 0:
	case hostedByOpenAI(base):
		a.settings.MaxCompletionTokens = limit
	default:
		a.settings.MaxTokens = limit
	}
	return a
}

// bearer adds the key after the SDK has built the request. Given the key, the SDK would refuse
// an http:// address, which is how a model server inside a cluster is usually reached.
type bearer struct {
	next http.RoundTripper
	key  string
}

func (b bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("Authorization", "Bearer "+b.key)
	return b.next.RoundTrip(req)
}

func hostedByOpenAI(base *url.URL) bool {
	host := strings.ToLower(base.Hostname())
	return strings.HasSuffix(host, ".openai.com") || strings.HasSuffix(host, ".azure.com")
}

// Send streams a completion of the dialogue.
func (a *Agent) Send(ctx context.Context, x *exchange.Exchange) error {
	stream := a.completions.NewStreaming(ctx, a.params(&x.Prompt)).WithEventsMode() // or `"error": null` would end it
	defer stream.Close()

	finished := false
	for stream.Next() {
		chunk := stream.Current()
		if chunk.JSON.Usage.Valid() {
			x.Usage = chat.Usage{InputTokens: chunk.Usage.PromptTokens, OutputTokens: chunk.Usage.CompletionTokens}
		}
		if failure := chunk.JSON.ExtraFields["error"].Raw(); !finished && failure != "" && failure != "null" {
			return fmt.Errorf("%w: %s", exchange.ErrCut, failure)
		}
		if finished || len(chunk.Choices) == 0 {
			continue
		}
		choice := &chunk.Choices[0]
		if err := x.Stream(text(&choice.Delta)); err != nil {
			return err
		}
		switch choice.FinishReason {
		case "":
		case "content_filter", "error", "abort", "insufficient_system_resource":
			return fmt.Errorf("%w: the finish reason is %s", exchange.ErrCut, choice.FinishReason)
		default:
			finished = true
		}
	}
	switch {
	case finished: // whatever came after can have cost only the usage
		return nil
	case stream.Err() != nil:
		return explain(stream.Err())
	}
	return exchange.ErrCut // the SDK takes an early end for a normal one
}

// text reads a delta's content, which some reasoning models send as a list of parts.
func text(delta *sdk.ChatCompletionChunkChoiceDelta) string {
	var parts []struct{ Text string }
	if raw := delta.JSON.Content.Raw(); !strings.HasPrefix(raw, "[") || json.Unmarshal([]byte(raw), &parts) != nil {
		return delta.Content + delta.Refusal
	}
	var all strings.Builder
	for _, part := range parts {
		all.WriteString(part.Text)
	}
	return all.String()
}

func (a *Agent) params(p *prompt.Prompt) sdk.ChatCompletionNewParams {
	params := a.settings
	if a.system != "" {
		params.Messages = append(params.Messages, sdk.SystemMessage(a.system))
	}
	for _, line := range p.Dialogue() {
		if line.Role == prompt.RoleUser {
			params.Messages = append(params.Messages, sdk.UserMessage(line.String()))
		} else {
			params.Messages = append(params.Messages, sdk.AssistantMessage(line.String()))
		}
	}
	return params
}

func explain(err error) error {
	// An account out of credit is answered with 429 too, but waiting does not help it.
	if status, ok := errors.AsType[*egress.StatusError](err); ok && strings.Contains(status.Body, "insufficient_quota") {
		return errors.New(status.Error())
	}
	return exchange.ModelError(err)
}
