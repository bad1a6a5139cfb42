package conversation

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"slices"
	"strings"

	"parley.dev/parley/api/chat"
)

// A structure is all of a content but its text, which is stored once, beside it.
type structure struct {
	Parts    []storedPart   `json:"parts,omitempty"`
	Metadata jsontext.Value `json:"metadata,omitzero"`
	// Requests belong to a suspension, and Response to a decision.
	Requests []request      `json:"requests,omitempty"`
	Response jsontext.Value `json:"response,omitzero"`
}

type storedPart struct {
	chat.Part
	// Size is that of a file or, for a text part, of its stretch of the content's text.
	Size int64 `json:"size,omitzero"`
}

// BoundParts makes decoding JSON stop at one part too many. A part takes far more memory than the three
// bytes that it can be written in, so counting them afterwards would be too late.
var BoundParts = json.WithUnmarshalers(json.UnmarshalFromFunc(func(in *jsontext.Decoder, parts *[]chat.Part) error {
	if in.PeekKind() != '[' {
		return errors.ErrUnsupported // which leaves it to the usual rules
	}
	_, err := in.ReadToken()
	for *parts = []chat.Part{}; err == nil && in.PeekKind() != ']'; {
		if len(*parts) == chat.MaxParts {
			return errTooManyParts
		}
		*parts = append(*parts, chat.Part{})
		err = json.UnmarshalDecode(in, &(*parts)[len(*parts)-1])
	}
	if err == nil {
		_, err = in.ReadToken()
	}
	return err
}))

// content turns a normalized body into what is stored. Every file that it names must be among those that the log can read.
func (b Body) content(readable []chat.File) (Content, *chat.Refusal) {
	if b.Parts == nil && b.Metadata == nil {
		return Content{Text: b.Text}, nil
	}
	s := structure{Parts: make([]storedPart, len(b.Parts)), Metadata: b.Metadata}
	for i, part := range b.Parts {
		var r *chat.Refusal
		switch s.Parts[i].Part = part; {
		case part.Type == chat.TextPart:
			s.Parts[i].Text, s.Parts[i].Size = "", int64(len(part.Text))
		case part.FileID != "":
			s.Parts[i].Size, r = describeFile(&s.Parts[i].Part, readable)
		}
		if r != nil {
			return Content{}, r
		}
	}
	encoded, err := json.Marshal(s, anyJSON...)
	if err != nil {
		return Content{}, chat.Refuse(chat.Invalid, "the parts cannot be stored: %v", err)
	}
	return Content{Text: b.Text, Structure: string(encoded)}, nil
}

// unpack reads the structure, and gives the text parts their texts back. It reports whether the two fit.
func (c Content) unpack() (s structure, ok bool) {
	if c.Structure == "" {
		return s, true
	}
	if json.Unmarshal([]byte(c.Structure), &s, anyJSON...) != nil {
		return structure{}, false
	}
	rest := c.Text
	for i := range s.Parts {
		if p := &s.Parts[i]; p.Type == chat.TextPart {
			if p.Size < 0 || p.Size > int64(len(rest)) {
				return structure{}, false
			}
			p.Text, rest = rest[:p.Size], strings.TrimPrefix(rest[p.Size:], "\n")
		}
	}
	return s, true
}

// Body returns the content as clients get it: always with Text, and with Parts if there is more than that.
func (c Content) Body() Body {
	s, _ := c.unpack() // Event.Decode has refused one that does not fit
	b := Body{Text: c.Text, Metadata: s.Metadata}
	for i := range s.Parts {
		b.Parts = append(b.Parts, s.Parts[i].Part)
	}
	return b
}

// Files lists the uploads that the content names.
func (c Content) Files() (files []chat.File) {
	if !strings.Contains(c.Structure, `"fileId"`) {
		return nil
	}
	s, _ := c.unpack()
	for _, p := range s.Parts {
		if p.FileID != "" {
			files = append(files, chat.File{ID: p.FileID, Name: p.Name, MediaType: p.MediaType, Size: p.Size})
		}
	}
	return files
}

// Response returns that of a decision, or nil.
func (c Content) Response() jsontext.Value {
	s, _ := c.unpack()
	return s.Response
}

// After returns the content with a text put before its own.
func (c Content) After(text string) Content {
	if c.Structure != "" && text != "" {
		c = c.with(func(s *structure) {
			first := slices.IndexFunc(s.Parts, func(p storedPart) bool { return p.Type == chat.TextPart })
			if first < 0 && s.Parts != nil {
				first, s.Parts = 0, slices.Insert(s.Parts, 0, storedPart{Type: chat.TextPart})
			}
			if first >= 0 {
				s.Parts[first].Size += int64(len(text))
			}
		})
	}
	c.Text = text + c.Text
	return c
}

// with returns the content with a change to its structure, which must leave only valid JSON in it.
func (c Content) with(change func(*structure)) Content {
	var s structure
	_ = json.Unmarshal([]byte(cmp.Or(c.Structure, "{}")), &s, anyJSON...) // Event.Decode has checked it
	change(&s)
	encoded, _ := json.Marshal(s, anyJSON...)
	if c.Structure = string(encoded); c.Structure == "{}" {
		c.Structure = ""
	}
	return c
}
