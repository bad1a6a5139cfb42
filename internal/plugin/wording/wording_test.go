package wording

import (
	"encoding/json"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"parley.dev/parley/api/chat"
)

func TestAReplyDoesNotRepeatItsSteps(t *testing.T) {
	for name, c := range map[string]struct {
		steps       []string
		reply, want string
		textBytes   int
	}{
		"all steps are in view":     {[]string{"one ", "two "}, "one two end", "end", 8},
		"the last is in view":       {[]string{"two "}, "one two end two ", "end two ", 8},
		"none is in view":           {nil, "one two end", "one two end", 8},
		"the first was erased":      {[]string{"", "two "}, "two the end", "the end", 8},
		"a final answer stands":     {[]string{"one "}, "one more", "one more", 0},
		"the reply adds not a word": {[]string{"one"}, "one", "", 3},
	} {
		var n Narrator
		for _, text := range c.steps {
			n.Entry(&chat.Entry{Type: chat.TurnStepped, Agent: "po", Payload: chat.Payload{Turn: 1, Text: text}})
			n.Entry(&chat.Entry{Type: chat.TurnStepped, Agent: "ux", Payload: chat.Payload{Turn: 1, Text: "aside"}})
		}
		p, _ := n.Entry(&chat.Entry{Type: chat.AgentResponded, Agent: "po", Payload: chat.Payload{Turn: 1, Text: c.reply, Steps: chat.Steps{TextBytes: c.textBytes}}})
		var got strings.Builder
		for _, paragraph := range p.Body {
			got.WriteString(paragraph.Text)
		}
		NewWithT(t).Expect(got.String()).To(Equal(c.want), name)
	}
}

func TestPartsAreInertAndBounded(t *testing.T) {
	g, tools := NewWithT(t), Tools{}
	const odd = "a\u202e\u009b"
	large := json.RawMessage(`"` + odd + strings.Repeat("世", 1<<20) + `"`)
	for _, part := range []chat.Part{
		{Type: chat.ReasoningPart, Text: string(large)},
		{Type: chat.ToolCallPart, CallID: "c", Name: odd, Input: large},
		{Type: chat.ToolResultPart, CallID: "c", Output: large, IsError: true},
		{Type: chat.FilePart, Name: odd, URL: string(large)},
		{Type: chat.DataPart, Name: odd, Data: large},
	} {
		g.Expect(tools.Part(&part).Text).To(And(ContainSubstring("世… [cut, 3.0 MiB in all]"), Not(MatchRegexp("[\u202e\u009b]|世{1000}世{400}"))))
		g.Expect(Event(&chat.Event{Payload: chat.Payload{Parts: []chat.Part{part}}})).To(MatchRegexp("^[^\u202e\u009b]{20,100}$"))
	}
}

func TestEventsAboutHistory(t *testing.T) {
	for want, p := range map[string]chat.Payload{
		`stands for the history through seq 9, "So far"`:          {ThroughSeq: 9, Text: "So far"},
		"leaves out all before seq 4, refused turns before seq 7": {LeftOut: &chat.LeftOut{Before: 4, RefusedBefore: 7}},
		"handoff-4, by handoff-9 in session shop":                 {Handoff: "handoff-4", Successor: &chat.Successor{Session: "shop", Handoff: "handoff-9"}},
	} {
		NewWithT(t).Expect(Event(&chat.Event{Payload: p})).To(Equal(want))
	}
}
