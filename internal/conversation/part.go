package conversation

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"parley.dev/parley/api/chat"
)

// Limits on a part.
const (
	maxDepth      = 64
	maxLabelBytes = 255
	maxURLBytes   = 8 << 10
)

// A Body is what a sender or an agent gives: a text or parts, and perhaps metadata.
type Body struct {
	Text     string
	Parts    []chat.Part
	Metadata json.RawMessage
}

// partFields lists the fields that each type of part may have.
var partFields = map[chat.PartType][]string{
	chat.TextPart:       {"text"},
	chat.FilePart:       {"mediaType", "name", "fileId", "url"},
	chat.DataPart:       {"name", "data"},
	chat.ReasoningPart:  {"text"},
	chat.ToolCallPart:   {"callId", "name", "input"},
	chat.ToolResultPart: {"callId", "name", "output", "isError"},
}

var errTooManyParts = chat.Refuse(chat.Invalid, "there are more than %d parts", chat.MaxParts)

// CheckMessage refuses a body that cannot be a message.
func (b Body) CheckMessage() *chat.Refusal {
	_, r := b.asMessage()
	return r
}

// asMessage checks a sender's body, and returns it in the form that is stored.
func (b Body) asMessage() (Body, *chat.Refusal) {
	if len(b.Parts) > 0 && b.Text != "" {
		return b, chat.Refuse(chat.Invalid, "give text or parts, not both; a part of the type text can hold the text")
	}
	for i, p := range b.Parts {
		switch {
		case p.Type == chat.ReasoningPart || p.Type == chat.ToolCallPart || p.Type == chat.ToolResultPart:
			return b, chat.Refuse(chat.Invalid, "parts[%d] is a %s, which only agents can send", i, p.Type)
		case p.FileID != "" && p.URL != "":
			return b, chat.Refuse(chat.Invalid, "parts[%d] takes a fileId or a url, not both", i)
		}
	}
	b, r := b.normalized(chat.MaxTextBytes)
	if r == nil && !slices.ContainsFunc(b.Parts, func(p chat.Part) bool { return p.Type != chat.TextPart }) {
		r = CheckText("text", b.Text)
	}
	return b, r
}

// asAnswer is asMessage for an agent's step or reply. It mends what it can, because a turn that fails is not redone.
func (b Body) asAnswer() (Body, *chat.Refusal) {
	b.Text, b.Parts = validUTF8(b.Text), slices.Clone(b.Parts)
	if len(b.Parts) > 0 && b.Text != "" && chat.TextOf(b.Parts) == "" {
		b.Parts = append(b.Parts, chat.Text(b.Text))
	}
	for i := range b.Parts {
		p := &b.Parts[i]
		if p.Text, p.Name = validUTF8(p.Text), validUTF8(p.Name); p.FileID != "" {
			p.URL = "" // the signed one that the agent was given
		}
	}
	b, r := b.normalized(MaxReplyBytes)
	switch {
	case r == nil:
		return b, nil
	case r.Reason == chat.TooLarge:
		return b, chat.Refuse(chat.ReplyTooLarge, "in the agent's answer, %s", r.Message)
	}
	return b, chat.Refuse(chat.AgentFailed, "in the agent's answer, %s", r.Message)
}

func validUTF8(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

// normalized gives Text the parts' text, and keeps Parts only if they hold more than that.
func (b Body) normalized(limit int) (_ Body, r *chat.Refusal) {
	if b.Metadata, r = checkMetadata(b.Metadata); r != nil || len(b.Parts) == 0 {
		b.Parts = nil
		return b, r
	}
	if len(b.Parts) > chat.MaxParts {
		return b, errTooManyParts
	}
	b.Parts = slices.Clone(b.Parts)
	for i := range b.Parts {
		if r := normalizePart(&b.Parts[i]); r != nil {
			return b, chat.Refuse(r.Reason, "parts[%d] %s", i, r.Message)
		}
	}
	if b.Text = chat.TextOf(b.Parts); b.Bytes() > limit {
		return b, chat.Refuse(chat.TooLarge, "the parts are %d bytes together; the limit is %d KiB, so upload what is large as a file", b.Bytes(), limit>>10)
	}
	if len(b.Parts) == 1 && b.Parts[0].Type == chat.TextPart {
		b.Parts = nil
	}
	return b, nil
}

// Bytes is the size of the text, or of the parts together.
func (b Body) Bytes() (n int) {
	for i := range b.Parts {
		n += PartBytes(&b.Parts[i])
	}
	return max(n, len(b.Text))
}

// PartBytes is the size of what a part holds.
func PartBytes(p *chat.Part) int {
	return len(p.Text) + len(p.MediaType) + len(p.Name) + len(p.FileID) + len(p.URL) + len(p.Data) + len(p.CallID) + len(p.Input) + len(p.Output)
}

// normalizePart checks a part. The refusal's message follows the part's name.
func normalizePart(p *chat.Part) (r *chat.Refusal) {
	if r := checkFields(p); r != nil {
		return r
	}
	for _, value := range []*json.RawMessage{&p.Data, &p.Input, &p.Output} {
		if *value, r = compactJSON(*value); r != nil {
			return r
		}
	}
	switch {
	case !utf8.ValidString(p.Text):
		return chat.Refuse(chat.Invalid, "is not valid UTF-8")
	case !isLabel(p.Name):
		return chat.Refuse(chat.Invalid, "takes a name of at most %d bytes, with no control characters", maxLabelBytes)
	case p.Type == chat.FilePart:
		return checkFilePart(p)
	case p.Type == chat.DataPart && p.Data == nil:
		return chat.Refuse(chat.Invalid, "needs data")
	case p.Type == chat.ToolCallPart && p.Name == "":
		return chat.Refuse(chat.Invalid, "needs the tool's name")
	case (p.Type == chat.ToolCallPart || p.Type == chat.ToolResultPart) && (p.CallID == "" || checkPerson("", p.CallID) != nil):
		return chat.Refuse(chat.Invalid, "needs a callId, of at most %d bytes", maxDetailBytes)
	}
	return nil
}

func checkFields(p *chat.Part) *chat.Refusal {
	allowed, known := partFields[p.Type]
	if !known {
		return chat.Refuse(chat.Invalid, "has the unknown type %q; the types are text, file and data and, for agents, reasoning, tool-call and tool-result",
			Clip(string(p.Type), 64))
	}
	for _, field := range []struct {
		name string
		set  bool
	}{
		{"text", p.Text != ""}, {"mediaType", p.MediaType != ""}, {"name", p.Name != ""}, {"fileId", p.FileID != ""}, {"url", p.URL != ""},
		{"data", p.Data != nil}, {"callId", p.CallID != ""}, {"input", p.Input != nil}, {"output", p.Output != nil}, {"isError", p.IsError},
	} {
		if field.set && !slices.Contains(allowed, field.name) {
			return chat.Refuse(chat.Invalid, "cannot have %s; a %s part takes %s", field.name, p.Type, strings.Join(allowed, ", "))
		}
	}
	return nil
}

func isLabel(name string) bool { return len(name) <= maxLabelBytes && checkPerson("", name) == nil }

func checkFilePart(p *chat.Part) *chat.Refusal {
	if _, r := ParseMediaType(p.MediaType); p.MediaType != "" && r != nil {
		return chat.Refuse(chat.Invalid, "has a wrong mediaType: %s", r.Message)
	}
	if p.FileID != "" {
		return nil
	}
	u, err := url.Parse(p.URL)
	switch {
	case p.URL == "":
		return chat.Refuse(chat.Invalid, "needs the fileId of an upload, or a url")
	case err == nil && u.Scheme == "data":
		return chat.Refuse(chat.Invalid, "has a data: URL; upload the bytes, and give their fileId")
	case err != nil || len(p.URL) > maxURLBytes || !utf8.ValidString(p.URL) || u.Host == "" || !slices.Contains(urlSchemes, u.Scheme):
		return chat.Refuse(chat.Invalid, "takes a url of at most %d KiB that starts with one of %s, and a host", maxURLBytes>>10, strings.Join(urlSchemes, ", "))
	}
	return nil
}

// urlSchemes leaves out those that would run something in a page that links to the file.
var urlSchemes = []string{"https", "http", "s3", "gs"}

func checkMetadata(given json.RawMessage) (json.RawMessage, *chat.Refusal) {
	if len(given) == 0 {
		return nil, nil
	}
	metadata, r := compactJSON(given)
	switch {
	case r != nil:
		return nil, chat.Refuse(r.Reason, "metadata %s", r.Message)
	case string(metadata) == "null":
		return nil, nil
	case metadata[0] != '{':
		return nil, chat.Refuse(chat.Invalid, "metadata must be a JSON object")
	case len(metadata) > chat.MaxMetadataBytes:
		return nil, chat.Refuse(chat.TooLarge, "metadata is %d bytes; the limit is %d KiB", len(metadata), chat.MaxMetadataBytes>>10)
	}
	return metadata, nil
}

// anyJSON takes what most parsers do. Invalid UTF-8 is replaced.
var anyJSON = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// compactJSON drops a value's whitespace and needless escapes. It keeps the order of members and the digits of numbers.
func compactJSON(value json.RawMessage) (json.RawMessage, *chat.Refusal) {
	if value == nil {
		return nil, nil
	}
	for tokens := jsontext.NewDecoder(bytes.NewBuffer(value), anyJSON...); ; {
		if _, err := tokens.ReadToken(); err != nil || tokens.StackDepth() == 0 {
			break
		}
		if tokens.StackDepth() > maxDepth {
			return nil, chat.Refuse(chat.Invalid, "has JSON that is nested more than %d deep", maxDepth)
		}
	}
	compact, err := jsontext.AppendFormat(nil, value, anyJSON...)
	if err != nil {
		return nil, chat.Refuse(chat.Invalid, "is not valid JSON")
	}
	return compact, nil
}
