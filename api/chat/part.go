package chat

import (
	"encoding/json"
	"strings"
)

// A Part is one piece of a message, a step or a reply. Its Type says which of the other fields it has.
type Part struct {
	Type PartType `json:"type"`
	Text string   `json:"text,omitempty"`

	MediaType string `json:"mediaType,omitempty"`
	// Name is that of a file, of some data, or of a tool.
	Name   string `json:"name,omitempty"`
	FileID string `json:"fileId,omitempty"`
	URL    string `json:"url,omitempty"`

	Data json.RawMessage `json:"data,omitzero"`

	// CallID ties a tool's result to its call.
	CallID  string          `json:"callId,omitempty"`
	Input   json.RawMessage `json:"input,omitzero"`
	Output  json.RawMessage `json:"output,omitzero"`
	IsError bool            `json:"isError,omitzero"`
}

// PartType says what a part holds.
type PartType string

// The parts that anyone can send.
const (
	// TextPart has text.
	TextPart PartType = "text"
	// FilePart has mediaType, name, and either the fileId of an upload or a url, which Parley never fetches.
	FilePart PartType = "file"
	// DataPart has name, and any JSON as data.
	DataPart PartType = "data"
)

// The parts that only agents can send.
const (
	// ReasoningPart has text, which is never part of the reply.
	ReasoningPart PartType = "reasoning"
	// ToolCallPart has callId, name and input.
	ToolCallPart PartType = "tool-call"
	// ToolResultPart has callId, output and isError.
	ToolResultPart PartType = "tool-result"
)

// Text makes a text part.
func Text(text string) Part { return Part{Type: TextPart, Text: text} }

// TextOf joins the text parts, with a line break between each two.
func TextOf(parts []Part) string {
	var texts []string
	for i := range parts {
		if parts[i].Type == TextPart {
			texts = append(texts, parts[i].Text)
		}
	}
	return strings.Join(texts, "\n")
}

// Steps describes the steps that led to a reply, a failure or a suspension, since the turn began or last resumed.
type Steps struct {
	// FirstSeq is the first of them.
	FirstSeq int64 `json:"firstSeq"`
	// TextBytes is how much text they had, if the event's own text starts with that. It is 0 if the
	// agent gave a final answer in their place.
	TextBytes int `json:"textBytes,omitempty"`
	// HasParts says that they hold more than text and reasoning.
	HasParts bool `json:"hasParts,omitempty"`
}
