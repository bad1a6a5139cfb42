package a2a

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"parley.dev/parley/api/chat"
)

// workings returns the parts that kagent and ADK mark as a model's reasoning, or its traffic with tools.
func workings(parts sdk.ContentParts) (found []chat.Part) {
	for i := 0; i < len(parts); i++ {
		start := i
		for i < len(parts) && isThought(parts[i]) {
			i++
		}
		if text := thoughtText(parts[start:i]); text != "" {
			found = append(found, chat.Part{Type: chat.ReasoningPart, Text: text})
		}
		if i < len(parts) && partType(parts[i]) != "" {
			if part, ok := toolPart(parts[i]); ok {
				found = append(found, part)
			}
		}
	}
	return found
}

func thoughtText(parts sdk.ContentParts) string {
	var b strings.Builder
	for _, part := range parts {
		if isThought(part) {
			b.WriteString(part.Text())
		}
	}
	return b.String()
}

// toolPart reads a call or its result. Anything else, such as code that was run, is data named by its type.
func toolPart(part *sdk.Part) (chat.Part, bool) {
	var call struct {
		tool
		Response json.RawMessage `json:"response"`
	}
	fits := convert(part.Data(), &call)
	name := label(call.Name)
	id := cmp.Or(label(call.ID), name)
	switch kind := partType(part); {
	case part.Data() == nil, name == confirmationCall: // the turn's approval stands for that call
		return chat.Part{}, false
	case kind == "function_call" && fits && name != "":
		return chat.Part{Type: chat.ToolCallPart, CallID: id, Name: name, Input: call.Args}, true
	case kind == "function_response" && fits && id != "":
		return chat.Part{Type: chat.ToolResultPart, CallID: id, Name: name, Output: call.Response, IsError: isFailure(call.Response)}, true
	default:
		data, _ := json.Marshal(part.Data()) // it was decoded from JSON
		return chat.Part{Type: chat.DataPart, Name: label(kind), Data: data}, true
	}
}

// isFailure knows ADK's way to report a tool's error, and MCP's.
func isFailure(response json.RawMessage) bool {
	var r struct {
		Error   json.RawMessage
		IsError bool
	}
	_ = json.Unmarshal(response, &r) // a response of another shape reports no error
	return r.IsError || !slices.Contains([]string{"", "null", "false", `""`}, string(r.Error))
}

// isChunk marks a status message or an artifact as a fragment, which will be sent again whole.
func isChunk(metadata map[string]any) bool {
	return marked(metadata, "kagent_adk_partial", "kagent_partial", "adk_partial")
}

// hasAuthor marks an event as a model's output.
func hasAuthor(metadata map[string]any) bool { return marked(metadata, "kagent_author", "adk_author") }

func isThought(part *sdk.Part) bool {
	return part != nil && marked(part.Metadata, "kagent.dev/a2a/thought", "kagent_thought", "adk_thought")
}

// partType is empty for a part that is meant for a person.
func partType(part *sdk.Part) string {
	for _, key := range []string{"kagent.dev/a2a/part-type", "kagent_type", "adk_type"} {
		if part != nil && marked(part.Metadata, key) {
			kind, _ := part.Metadata[key].(string)
			return cmp.Or(kind, "unknown")
		}
	}
	return ""
}

func marked(metadata map[string]any, keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return metadata[key] != nil && metadata[key] != false })
}
