package model

import (
	"strings"
	"testing"

	"parley.dev/parley/internal/backend/exchange"
	"parley.dev/parley/internal/conversation"
)

var contents = map[string]conversation.Fragments{
	"<think>Hm</think>\n\nYes":            {Reasoning: "Hm", Text: "Yes"},
	"\n <think>a < b </t</think>    code": {Reasoning: "a < b </t", Text: "    code"},
	"<think></think>Yes <think>":          {Text: "Yes <think>"},
	"<think>Hm</thi":                      {Reasoning: "Hm</thi"},
	"Use <think>Hm</think>":               {Text: "Use <think>Hm</think>"},
	" <thing>":                            {Text: " <thing>"},
	"<thi":                                {Text: "<thi"},
	" \n":                                 {},
}

// split writes content in fragments of a size.
func split(t *testing.T, content string, size int) conversation.Fragments {
	r := Reply{X: &exchange.Exchange{}}
	for ; content != ""; content = content[min(size, len(content)):] {
		if err := r.Write(content[:min(size, len(content))]); err != nil {
			t.Fatal(err)
		}
	}
	if err := r.End("stop"); (err == nil) == (strings.TrimSpace(r.X.Text()) == "") {
		t.Errorf("the reply %q ends with the error %v", r.X.Text(), err)
	}
	return r.X.Outcome().Streamed
}

func TestReasoningIsToldFromTheReply(t *testing.T) {
	for content, want := range contents {
		for size := 1; size <= len(content); size++ {
			if got := split(t, content, size); got != want {
				t.Errorf("%q in fragments of %d: got %+v, want %+v", content, size, got, want)
			}
		}
	}
}

func FuzzFragmentsChangeNothing(f *testing.F) {
	for content := range contents {
		f.Add(content, uint8(2))
	}
	f.Fuzz(func(t *testing.T, content string, size uint8) {
		content = content[:min(len(content), maxHeld)]
		if whole, cut := split(t, content, len(content)), split(t, content, int(size)+1); whole != cut {
			t.Errorf("whole it is %+v, and in fragments %+v", whole, cut)
		}
	})
}
