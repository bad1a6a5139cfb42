package openai

import (
	"cmp"
	"encoding/json"
	"strings"

	sdk "github.com/openai/openai-go/v4"
	"github.com/openai/openai-go/v4/packages/ssestream"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/backend/exchange"
	"parley.dev/parley/internal/backend/model"
)

func read(stream *ssestream.Stream[sdk.ChatCompletionChunk], x *exchange.Exchange) error {
	reply, finishReason := model.Reply{X: x}, ""
	for stream.Next() {
		chunk := stream.Current()
		if u := &chunk.Usage; chunk.JSON.Usage.Valid() {
			// Gemini counts its thinking in the total alone.
			x.Usage = chat.Usage{InputTokens: u.PromptTokens, OutputTokens: max(u.CompletionTokens, u.TotalTokens-u.PromptTokens)}
		}
		if finishReason != "" {
			continue
		}
		if failure := chunk.JSON.ExtraFields["error"].Raw(); failure != "" && failure != "null" || chunk.Object == "error" {
			return model.EventError(chunk.RawJSON())
		}
		if len(chunk.Choices) == 0 || chunk.Choices[0].Index != 0 { // extraBody can ask for more than one
			continue
		}
		choice := &chunk.Choices[0]
		if err := write(&reply, &choice.Delta); err != nil {
			return err
		}
		finishReason = choice.FinishReason
	}
	if finishReason == "" {
		return cmp.Or(stream.Err(), exchange.ErrCut) // the SDK takes an early end for a normal one
	}
	return reply.End(finishReason) // whatever broke after that can have cost only the usage
}

func write(reply *model.Reply, delta *sdk.ChatCompletionChunkChoiceDelta) error {
	reply.CalledTools = reply.CalledTools || len(delta.ToolCalls) > 0
	// Some servers send the same reasoning under both names.
	if err := reply.X.Reason(cmp.Or(extraText(delta, "reasoning_content"), extraText(delta, "reasoning"))); err != nil {
		return err
	}
	raw := delta.JSON.Content.Raw()
	if !strings.HasPrefix(raw, "[") {
		return reply.Write(delta.Content + delta.Refusal)
	}
	// Mistral's reasoning models send a list of parts.
	var parts []struct {
		Text     string
		Thinking []struct{ Text string }
	}
	_ = json.Unmarshal([]byte(raw), &parts) // a part of another shape holds nothing to read
	for _, part := range parts {
		for _, thought := range part.Thinking {
			if err := reply.X.Reason(thought.Text); err != nil {
				return err
			}
		}
		if err := reply.Write(part.Text); err != nil {
			return err
		}
	}
	return nil
}

// extraText reads a field that the SDK does not know. It is empty unless the field is a string.
func extraText(delta *sdk.ChatCompletionChunkChoiceDelta, name string) string {
	raw := delta.JSON.ExtraFields[name].Raw()
	if raw == "" {
		return ""
	}
	var text string
	_ = json.Unmarshal([]byte(raw), &text)
	return text
}
