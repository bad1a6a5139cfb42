package prompt

import (
	"cmp"
	"encoding/json"
	"encoding/json/jsontext"
	"fmt"
	"maps"
	"slices"
	"strings"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
)

const (
	// MaxFileText is the most of a text file that a model is sent.
	MaxFileText = chat.MaxTextBytes
	// An image or a PDF costs a history this share of its size, but no less than minImageBytes.
	imageShare, minImageBytes = 128, 4 << 10
	// minClip is the least that a part is clipped to.
	minClip = 128
)

// Content is what was said, as an agent gets it.
type Content struct {
	Text string
	// Parts are set if there is more than plain text, and Files describes the uploads among them, by id.
	Parts []chat.Part
	Files map[string]File
}

// A File is an upload, and how much of it a model is sent.
type File struct {
	chat.File
	// Bytes is what it costs of a history's bytes, and for a text file how much of it is read. With 0 only its name is sent.
	Bytes int
}

// IsText reports whether a model is sent the file as text.
func (f File) IsText() bool {
	base := conversation.BaseType(f.MediaType)
	_, format, _ := strings.CutLast(strings.ReplaceAll(base, "/", "+"), "+") // the suffix, or else the subtype
	return strings.HasPrefix(base, "text/") ||
		slices.Contains([]string{"json", "ndjson", "jsonl", "xml", "yaml", "toml", "javascript", "sql", "sh"}, strings.TrimPrefix(format, "x-"))
}

// Quote lays out what was read of a text file.
func (f File) Quote(text string) string {
	if f.Size > int64(f.Bytes) {
		return quote(text) + fmt.Sprintf("\n[The first %d of its %d bytes]", f.Bytes, f.Size)
	}
	return quote(text)
}

func newFile(upload chat.File) File {
	switch f := (File{File: upload}); {
	case conversation.IsImageOrPDF(f.MediaType):
		return File{upload, max(minImageBytes, int(f.Size/imageShare))}
	case f.IsText():
		return File{upload, int(min(f.Size, MaxFileText))}
	default:
		return f
	}
}

// readContent leaves out reasoning and, unless they are the reader's own, tools. A file's address
// becomes text, so that no agent takes it for one of Parley's and fetches it.
func readContent(stored conversation.Content, ownTools bool) Content {
	if stored.Structure == "" {
		return Content{Text: stored.Readable()}
	}
	c := Content{Text: stored.Text}
	for _, p := range stored.Body().Parts {
		switch {
		case p.Type == chat.ReasoningPart, p.CallID != "" && !ownTools:
		case p.URL != "":
			c.Parts = append(c.Parts, chat.Text(describe(p)))
		default:
			c.Parts = append(c.Parts, p)
		}
	}
	for _, upload := range stored.Files() {
		if c.Files == nil {
			c.Files = map[string]File{}
		}
		c.Files[upload.ID] = newFile(upload)
	}
	if c.Parts != nil {
		c.Text = chat.TextOf(c.Parts)
	}
	if len(c.Parts) == 1 && c.Parts[0].Type == chat.TextPart {
		c.Parts = nil
	}
	return c
}

// AllParts returns the parts, also of a plain text.
func (c Content) AllParts() []chat.Part {
	if c.Parts == nil && c.Text != "" {
		return []chat.Part{chat.Text(c.Text)}
	}
	return c.Parts
}

// with returns c followed by more.
func (c Content) with(more Content) Content {
	switch {
	case c.Text == "" && c.Parts == nil:
		return more
	case more.Text == "" && more.Parts == nil:
		return c
	}
	both := Content{Parts: slices.Concat(c.AllParts(), more.AllParts()), Files: map[string]File{}}
	maps.Copy(both.Files, c.Files)
	maps.Copy(both.Files, more.Files)
	both.Text = chat.TextOf(both.Parts)
	return both
}

// noting adds a line of Parley's own.
func (c Content) noting(note string) Content {
	if c.Parts == nil {
		return Content{Text: strings.TrimPrefix(c.Text+"\n"+note, "\n")}
	}
	return c.with(Content{Text: note})
}

// attachments is the content without its text.
func (c Content) attachments() Content {
	parts := slices.DeleteFunc(slices.Clone(c.Parts), func(p chat.Part) bool { return p.Type == chat.TextPart })
	if len(parts) == 0 {
		return Content{}
	}
	return Content{Parts: parts, Files: c.Files}
}

// described is the text, with a line in the place of each other part.
func (c Content) described() string {
	if c.Parts == nil {
		return c.Text
	}
	lines := make([]string, len(c.Parts))
	for i, p := range c.Parts {
		lines[i] = describe(p)
	}
	return strings.Join(lines, "\n")
}

// describe names a part, without the JSON or the bytes that it holds.
func describe(p chat.Part) string {
	switch {
	case p.URL != "":
		return fmt.Sprintf("[The file %q, at %s]", p.Name, p.URL)
	case p.Type == chat.FilePart:
		return fmt.Sprintf("[The file %q, of the type %s]", p.Name, conversation.BaseType(p.MediaType))
	case p.Type == chat.DataPart:
		return fmt.Sprintf("[The data %q]", p.Name)
	case p.Type == chat.ToolCallPart:
		return fmt.Sprintf("[Called the tool %q]", p.Name)
	case p.IsError:
		return "[The tool failed]"
	case p.Type == chat.ToolResultPart:
		return "[The tool answered]"
	}
	return p.Text
}

// Bytes is what the content costs of a history's bytes.
func (c Content) Bytes() (n int) {
	if c.Parts == nil {
		return len(c.Text)
	}
	for i := range c.Parts {
		n += c.partBytes(&c.Parts[i])
	}
	return n
}

func (c Content) partBytes(p *chat.Part) int {
	return utteranceOverhead + conversation.PartBytes(p) + c.Files[p.FileID].Bytes
}

// clipped returns the content cut down to about a number of bytes. Small parts stay whole, and the large ones share what is left.
func (c Content) clipped(bytes int) Content {
	if c.Parts == nil {
		return Content{Text: clipText(c.Text, bytes)}
	}
	sizes := make([]int, len(c.Parts))
	for i := range c.Parts {
		sizes[i] = c.partBytes(&c.Parts[i])
	}
	slices.Sort(sizes)
	for ; len(sizes) > 1 && sizes[0]*len(sizes) <= bytes; sizes = sizes[1:] {
		bytes -= sizes[0]
	}
	each := bytes / len(sizes)
	c.Parts, c.Files = slices.Clone(c.Parts), maps.Clone(c.Files)
	for i := range c.Parts {
		if p := &c.Parts[i]; c.partBytes(p) > each {
			c.clipPart(p, c.partBytes(p)-each)
		}
	}
	c.Text = cmp.Or(chat.TextOf(c.Parts), c.described())
	return c
}

// clipPart takes about excess bytes off a part.
func (c Content) clipPart(p *chat.Part, excess int) {
	p.Text = clipText(p.Text, len(p.Text)-excess)
	for _, value := range []*json.RawMessage{&p.Data, &p.Input, &p.Output} {
		*value = clipJSON(*value, len(*value)-excess)
	}
	if f, uploaded := c.Files[p.FileID]; uploaded {
		if f.Bytes = max(0, f.Bytes-excess); !f.IsText() {
			f.Bytes = 0
		}
		c.Files[p.FileID] = f
	}
}

// clipJSON makes a value that is too long into a string of its start and its end.
func clipJSON(value json.RawMessage, bytes int) json.RawMessage {
	if len(value) <= max(bytes, minClip) {
		return value
	}
	text := []byte(value)
	if unquoted, err := jsontext.AppendUnquote(nil, value); err == nil { // or each clipping would double its backslashes
		text = unquoted
	}
	quoted, _ := jsontext.AppendQuote(nil, text) // it is valid UTF-8
	quoted, _ = jsontext.AppendQuote(nil, clipText(string(text), bytes*len(text)/len(quoted)))
	return quoted
}

// clipText keeps the start and the end of a text, since a question often follows what was pasted.
func clipText(text string, bytes int) string {
	if bytes = max(bytes, minClip); len(text) <= bytes {
		return text
	}
	const mark = "\n[… clipped …]\n"
	kept := bytes - len(mark)
	return conversation.Clip(text, kept-kept/4) + mark + strings.ToValidUTF8(text[len(text)-kept/4:], "")
}
