// Package anthropic speaks Anthropic's Messages API.
package anthropic

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/ssestream"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/internal/backend/exchange"
	"parley.dev/parley/internal/backend/model"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/prompt"
)

const (
	// apiVersion is the one that compatible servers and gateways implement. The SDK would ask for a
	// later one, of which Parley uses nothing.
	apiVersion       = "2023-06-01"
	defaultMaxTokens = 4096 // the API demands a limit
	cacheControl     = "cache_control"
)

// An Agent is a model.
type Agent struct {
	messages sdk.MessageService
	spec     *v1alpha1.ModelBackend
	optional model.Optional
}

// New returns the model that spec describes, at base. The key may be empty.
func New(transport http.RoundTripper, base *url.URL, key string, spec *v1alpha1.ModelBackend) *Agent {
	client, root := model.Client(transport, base)
	options := []option.RequestOption{
		option.WithHTTPClient(client),
		// The SDK adds /v1, which people used to OpenAI's convention will have written already.
		option.WithBaseURL(strings.TrimSuffix(strings.TrimSuffix(root, "/"), "/v1")),
		option.WithHeader("anthropic-version", apiVersion),
		option.WithMaxRetries(0),
		option.WithoutOpenTelemetry(), // a variable in the environment would put the conversation in its spans
	}
	if key != "" {
		// The SDK would send it as a bearer token, which not every compatible server takes.
		options = append(options, option.WithHeader("X-Api-Key", key))
	}
	// Unlike sdk.NewClient, a service's own constructor takes nothing from the environment.
	return &Agent{messages: sdk.NewMessageService(options...), spec: spec, optional: model.Optional{Names: []string{cacheControl}}}
}

// Send streams the next message of the dialogue.
func (a *Agent) Send(ctx context.Context, x *exchange.Exchange) error {
	lines, err := x.Dialogue(ctx)
	if err != nil {
		return err
	}
	return a.optional.Send(x, func(without []string) error {
		stream := a.messages.NewStreaming(ctx, a.params(x, lines, !slices.Contains(without, cacheControl)))
		defer stream.Close()
		return read(stream, x)
	})
}

// params has the request cached up to the system prompt, the last reply and its end. The reply has a
// mark of its own because a turn's messages may be laid out differently once they are history.
// Writing to the cache costs extra, so a request with no history, which may never have any, marks no message.
func (a *Agent) params(x *exchange.Exchange, lines []prompt.Line, cached bool) sdk.MessageNewParams {
	params := sdk.MessageNewParams{Model: a.spec.Model, MaxTokens: int64(cmp.Or(a.spec.MaxTokens, defaultMaxTokens))}
	if a.spec.SystemPrompt != "" {
		if params.System = []sdk.TextBlockParam{{Text: a.spec.SystemPrompt}}; cached {
			params.System[0].CacheControl = sdk.NewCacheControlEphemeralParam()
		}
	}
	for i, line := range lines {
		var blocks []sdk.ContentBlockParamUnion
		for _, b := range line.Blocks {
			blocks = append(blocks, block(x, b))
		}
		if cached && len(lines) > 1 && i >= len(lines)-2 && len(blocks) > 0 {
			markForCache(blocks[len(blocks)-1])
		}
		if line.Role == chat.RoleUser {
			params.Messages = append(params.Messages, sdk.NewUserMessage(blocks...))
		} else {
			params.Messages = append(params.Messages, sdk.NewAssistantMessage(blocks...))
		}
	}
	return params
}

func block(x *exchange.Exchange, b prompt.Block) sdk.ContentBlockParamUnion {
	if b.File == nil {
		return sdk.NewTextBlock(b.Text)
	}
	mediaType, data := conversation.BaseType(b.File.MediaType), base64.StdEncoding.EncodeToString(x.Inline(b.File.File))
	if mediaType == "application/pdf" {
		return sdk.NewDocumentBlock(sdk.Base64PDFSourceParam{Data: data})
	}
	return sdk.NewImageBlockBase64(mediaType, data)
}

func markForCache(b sdk.ContentBlockParamUnion) {
	switch mark := sdk.NewCacheControlEphemeralParam(); {
	case b.OfText != nil:
		b.OfText.CacheControl = mark
	case b.OfImage != nil:
		b.OfImage.CacheControl = mark
	case b.OfDocument != nil:
		b.OfDocument.CacheControl = mark
	}
}

func read(stream *ssestream.Stream[sdk.MessageStreamEventUnion], x *exchange.Exchange) error {
	reply, stopReason := model.Reply{X: x}, sdk.StopReason("")
	for stream.Next() {
		switch event := stream.Current(); event.Type {
		case "message_start":
			u := &event.Message.Usage
			count(x, u.InputTokens+u.CacheReadInputTokens+u.CacheCreationInputTokens, u.OutputTokens)
		case "content_block_delta":
			if err := cmp.Or(x.Reason(event.Delta.Thinking), reply.Write(event.Delta.Text)); err != nil {
				return err
			}
		case "message_delta":
			u := &event.Usage
			count(x, u.InputTokens+u.CacheReadInputTokens+u.CacheCreationInputTokens, u.OutputTokens)
			stopReason = cmp.Or(event.Delta.StopReason, stopReason)
		case "message_stop":
			return reply.End(string(stopReason))
		}
	}
	if event, ok := errors.AsType[*sdk.Error](stream.Err()); ok {
		return model.EventError(event.RawJSON())
	}
	return cmp.Or(stream.Err(), exchange.ErrCut) // the SDK takes an early end for a normal one
}

// count takes running totals, either of which an event may leave out.
func count(x *exchange.Exchange, input, output int64) {
	x.Usage = chat.Usage{InputTokens: max(x.Usage.InputTokens, input), OutputTokens: max(x.Usage.OutputTokens, output)}
}
