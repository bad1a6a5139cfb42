package content

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"

	"parley.dev/parley/api/chat"
)

func TestWithText(t *testing.T) {
	file, metadata := chat.Part{Type: chat.FilePart, FileID: "f"}, json.RawMessage(`{"a":1}`)
	mixed := []chat.Part{file, chat.Text("one"), file, chat.Text("two")}
	for name, c := range map[string]struct {
		parts []chat.Part
		text  string
		want  chat.EditRequest
	}{
		"plain text":           {nil, "new", chat.EditRequest{Text: "new"}},
		"the text keeps place": {mixed, "new", chat.EditRequest{Parts: []chat.Part{file, chat.Text("new"), file}}},
		"the same text":        {mixed, "one\ntwo", chat.EditRequest{Parts: mixed}},
		"no text any more":     {mixed, "", chat.EditRequest{Parts: []chat.Part{file, file}}},
		"no text before":       {mixed[:1], "new", chat.EditRequest{Parts: []chat.Part{chat.Text("new"), file}}},
	} {
		c.want.Metadata = metadata
		NewWithT(t).Expect(WithText(&chat.Payload{Text: chat.TextOf(c.parts), Parts: c.parts, Metadata: metadata}, c.text)).To(Equal(c.want), name)
	}
}

func TestAnErasedMessageIsNotRegenerated(t *testing.T) {
	_, err := Regeneration(&chat.Entry{Payload: chat.Payload{Erased: true}})
	NewWithT(t).Expect(chat.ReasonOf(err)).To(Equal(chat.MessageErased))
}
