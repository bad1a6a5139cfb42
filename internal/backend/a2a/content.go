package a2a

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"unicode"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
)

const maxLabelBytes = 255

// Content is what a message or an artifact holds for a person to read. The text stands for all of it,
// with data as JSON and a file by its name or URL, because some clients read nothing else.
type content struct {
	text        []byte
	attachments []attachment
	// fileBytes counts the bytes of the files that are held.
	fileBytes int
	// chunkable means that the last part was a file's bytes, which the next part may continue.
	chunkable bool
}

// An attachment is a data part or a file part.
type attachment struct {
	chat.Part
	// at is where it stands in the text.
	at int
	// raw holds a file that has no URL, until it is stored. tooLarge means that its bytes were dropped.
	raw      []byte
	tooLarge bool
}

func (a *attachment) inline() bool { return a.Type == chat.FilePart && a.URL == "" }

func messageContent(m *sdk.Message) (c content) {
	if m != nil {
		for _, part := range m.Parts {
			c.chunkable = false // only artifacts come in chunks
			c.add(part, "", chat.MaxFileBytes)
		}
	}
	return c
}

func messageText(m *sdk.Message) string { return string(messageContent(m).text) }

// add appends a part. The name is for data and files that have none, and room bounds fileBytes.
func (c *content) add(part *sdk.Part, name string, room int) {
	if part == nil || isThought(part) || partType(part) != "" {
		return
	}
	file := chat.Part{Type: chat.FilePart, Name: label(cmp.Or(part.Filename, name))}
	file.MediaType, _ = conversation.ParseMediaType(part.MediaType) // empty if it is not one
	chunkable := c.chunkable
	c.chunkable = false

	switch value := part.Content.(type) {
	case sdk.Text:
		c.text, c.chunkable = append(c.text, value...), chunkable && value == ""
	case sdk.URL:
		if file.URL = string(value); file.URL != "" {
			c.attach(file, "[file: "+file.URL+"]")
		}
	case sdk.Raw:
		if !chunkable || !c.last().continuedBy(label(part.Filename), file.MediaType, value) {
			c.attach(file, "[file: "+cmp.Or(file.Name, "unnamed")+"]")
		}
		c.hold(value, room)
		c.chunkable = true
	case sdk.Data:
		data, _ := json.Marshal(value.Value) // it was decoded from JSON
		if len(data) <= conversation.MaxReplyBytes {
			c.attach(chat.Part{Type: chat.DataPart, Name: file.Name, Data: data}, string(data))
			return
		}
		file.Name, file.MediaType = cmp.Or(file.Name, "data.json"), "application/json"
		c.attach(file, "[file: "+file.Name+"]")
		c.hold(data, room)
	}
}

func (c *content) attach(p chat.Part, shownAs string) {
	c.attachments = append(c.attachments, attachment{Part: p, at: len(c.text)})
	c.text = append(c.text, shownAs...)
}

func (c *content) last() *attachment { return &c.attachments[len(c.attachments)-1] }

// hold adds bytes to the last file, or drops all of that file if they do not fit.
func (c *content) hold(chunk []byte, room int) {
	f := c.last()
	if f.tooLarge = f.tooLarge || c.fileBytes+len(chunk) > room; f.tooLarge {
		c.fileBytes, f.raw = c.fileBytes-len(f.raw), nil
		return
	}
	c.fileBytes, f.raw = c.fileBytes+len(chunk), append(f.raw, chunk...)
}

// continuedBy tells a file's next chunk from another file. A task that is read back lists both as
// parts in a row, so only a name, a media type or a signature like the file's own can say which it is.
func (a *attachment) continuedBy(name, mediaType string, chunk []byte) bool {
	if name != "" && name != a.Name || mediaType != "" && mediaType != a.MediaType {
		return false
	}
	looksLike := http.DetectContentType(chunk)
	return looksLike == anyMediaType || strings.HasPrefix(looksLike, "text/") || looksLike != http.DetectContentType(a.raw)
}

// addParagraph appends more, after an empty line if there is text already.
func (c *content) addParagraph(more content) {
	if len(c.text) > 0 && len(more.text) > 0 {
		c.text = append(c.text, paragraph...)
	}
	for _, a := range more.attachments {
		a.at += len(c.text)
		c.attachments = append(c.attachments, a)
	}
	c.text = append(c.text, more.text...)
}

// after returns what follows the first n bytes of the text, for reading only.
func (c *content) after(n int) content {
	return content{
		text:        []byte(strings.TrimPrefix(string(c.text[n:]), paragraph)),
		attachments: slices.DeleteFunc(slices.Clone(c.attachments), func(a attachment) bool { return a.at < n }),
	}
}

// firstOf returns the first content that is not empty.
func firstOf(choices ...content) content {
	for _, c := range choices {
		if len(c.text) > 0 {
			return c
		}
	}
	return content{}
}

// label makes an agent's name or id for something into one that a part can have.
func label(name string) string {
	printable := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, name)
	return strings.TrimSpace(strings.ToValidUTF8(printable[:min(len(printable), maxLabelBytes)], ""))
}

// valid reports whether the log takes a data part, or a file part with a URL, whatever its size.
func valid(p chat.Part) bool {
	r := conversation.Body{Parts: []chat.Part{p}}.CheckMessage()
	return r == nil || r.Reason == chat.TooLarge
}
