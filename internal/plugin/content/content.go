// Package content makes requests from a message that was sent before, and keeps all that it held.
package content

import (
	"slices"

	"parley.dev/parley/api/chat"
)

// WithText is the edit that changes only a message's text. An empty text leaves just the other parts.
func WithText(p *chat.Payload, text string) chat.EditRequest {
	isText := func(part chat.Part) bool { return part.Type == chat.TextPart }
	parts := slices.DeleteFunc(slices.Clone(p.Parts), isText)
	switch {
	case len(parts) == 0:
		return chat.EditRequest{Text: text, Metadata: p.Metadata}
	case text == p.Text:
		parts = p.Parts
	case text != "":
		parts = slices.Insert(parts, max(0, slices.IndexFunc(p.Parts, isText)), chat.Text(text))
	}
	return chat.EditRequest{Parts: parts, Metadata: p.Metadata}
}

// Regeneration is the request that replaces a message with itself, so that its agent answers again.
func Regeneration(message *chat.Entry) (chat.SendRequest, error) {
	p := &message.Payload
	if p.Erased {
		return chat.SendRequest{}, chat.Refuse(chat.MessageErased, "message %q was erased, so it cannot be sent again", p.MessageID)
	}
	same := WithText(p, p.Text)
	return chat.SendRequest{
		Agent: message.Agent, Replaces: p.MessageID, Language: p.Language, Command: p.Command,
		Text: same.Text, Parts: same.Parts, Metadata: same.Metadata,
	}, nil
}

// Attach puts parts after the text of a request that has none yet.
func Attach(r chat.SendRequest, parts []chat.Part) chat.SendRequest {
	if len(parts) > 0 {
		edit := WithText(&chat.Payload{Parts: parts}, r.Text)
		r.Text, r.Parts = edit.Text, edit.Parts
	}
	return r
}
