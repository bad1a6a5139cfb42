// Package openai speaks the Chat Completions API of OpenAI, vLLM, Ollama, llama.cpp and the like.
package openai

import (
	"cmp"
	"context"
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"

	sdk "github.com/openai/openai-go/v4"
	"github.com/openai/openai-go/v4/option"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/internal/backend/exchange"
	"parley.dev/parley/internal/backend/model"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/prompt"
)

// The parameters that some servers refuse.
const (
	maxTokens     = "max_tokens"
	streamOptions = "stream_options"
)

// An Agent is a model.
type Agent struct {
	completions sdk.ChatCompletionService
	spec        *v1alpha1.ModelBackend
	optional    model.Optional
}

// New returns the model that spec describes, at base. The key may be empty.
func New(transport http.RoundTripper, base *url.URL, key string, spec *v1alpha1.ModelBackend) *Agent {
	if key != "" {
		transport = bearer{transport, key}
	}
	client, root := model.Client(transport, base)
	// Unlike sdk.NewClient, a service's own constructor takes nothing from the environment.
	a := &Agent{spec: spec, completions: sdk.NewChatCompletionService(
		option.WithHTTPClient(client), option.WithBaseURL(root), option.WithMaxRetries(0))}
	if a.optional.Names = []string{streamOptions}; spec.MaxTokens > 0 {
		a.optional.Names = append(a.optional.Names, maxTokens)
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

// Send streams a completion of the dialogue.
func (a *Agent) Send(ctx context.Context, x *exchange.Exchange) error {
	messages, err := a.messages(ctx, x)
	if err != nil {
		return err
	}
	return a.optional.Send(x, func(without []string) error {
		stream := a.completions.NewStreaming(ctx, a.params(messages, without)).WithEventsMode() // or `"error": null` would end it
		defer stream.Close()
		return read(stream, x)
	})
}

func (a *Agent) params(messages []sdk.ChatCompletionMessageParamUnion, without []string) sdk.ChatCompletionNewParams {
	params := sdk.ChatCompletionNewParams{Model: a.spec.Model, Messages: messages}
	if !slices.Contains(without, streamOptions) {
		params.StreamOptions.IncludeUsage = sdk.Bool(true)
	}
	// The limit's old name goes first: a server that does not take it says so, while some ignore the new one.
	switch limit := sdk.Int(int64(a.spec.MaxTokens)); {
	case a.spec.MaxTokens == 0:
	case slices.Contains(without, maxTokens):
		params.MaxCompletionTokens = limit
	default:
		params.MaxTokens = limit
	}
	return params
}

func (a *Agent) messages(ctx context.Context, x *exchange.Exchange) (messages []sdk.ChatCompletionMessageParamUnion, _ error) {
	lines, err := x.Dialogue(ctx)
	if err != nil {
		return nil, err
	}
	if a.spec.SystemPrompt != "" {
		messages = append(messages, sdk.SystemMessage(a.spec.SystemPrompt))
	}
	for _, line := range lines {
		switch {
		case line.Role != chat.RoleUser:
			messages = append(messages, sdk.AssistantMessage(line.String()))
		case len(line.Blocks) <= 1: // a server for text alone may take only a string
			messages = append(messages, sdk.UserMessage(line.String()))
		default:
			var parts []sdk.ChatCompletionContentPartUnionParam
			for _, b := range line.Blocks {
				parts = append(parts, part(x, b))
			}
			messages = append(messages, sdk.UserMessage(parts))
		}
	}
	return messages, nil
}

func part(x *exchange.Exchange, b prompt.Block) sdk.ChatCompletionContentPartUnionParam {
	if b.File == nil {
		return sdk.TextContentPart(b.Text)
	}
	mediaType := conversation.BaseType(b.File.MediaType)
	data := "data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(x.Inline(b.File.File))
	if mediaType == "application/pdf" {
		name := cmp.Or(b.File.Name, "document.pdf") // OpenAI demands one
		return sdk.FileContentPart(sdk.ChatCompletionContentPartFileFileParam{Filename: sdk.String(name), FileData: sdk.String(data)})
	}
	return sdk.ImageContentPart(sdk.ChatCompletionContentPartImageImageURLParam{URL: data})
}
