package conversation_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"parley.dev/parley/api/chat"
	. "parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/prompt"
)

// FuzzParts gives any parts and metadata to a message, a step and a reply. Each is refused by name, or
// comes back from storage as it was given, and makes a history and a dialogue of bounded size.
func FuzzParts(f *testing.F) {
	f.Add(`[{"type":"text","text":"a\n"},{"type":"file","fileId":"f2"},{"type":"text","text":"\u0000b"}]`, `{"k": [1e400, "\ud800"]}`)
	f.Add(`[{"type":"data","name":"n","data":{"a":1,"a":12345678901234567890}},{"type":"file","url":"https://h/p"}]`, `null`)
	f.Add(`[{"type":"reasoning","text":"r"},{"type":"tool-call","callId":"c","name":"n","input":null},{"type":"tool-result","callId":"c"}]`, ``)
	f.Add(`[{"type":"data","data":`+strings.Repeat("[", 65)+strings.Repeat("]", 65)+`}]`, `[]`)
	f.Fuzz(func(t *testing.T, parts, metadata string) {
		body := Body{Metadata: []byte(metadata)}
		if json.Unmarshal([]byte(parts), &body.Parts) != nil {
			t.Skip()
		}
		w := newWorld()
		play := func(move string) { _, _ = w.play(parse(t, move)) }
		play("session")
		play("queue po")
		play("send ana po first")
		run := w.run(line{words: []string{"po"}})
		for _, c := range []Command{
			RecordStep{run, Step{Body: body}},
			Send{ID: "given", Agent: "po", Sender: chat.User("ana"), Body: body},
			Advance{Results: []Result{{run, Outcome{Body: body}}}},
		} {
			d := w.do(c)
			if d.Refusal != nil && d.Refusal.Reason == chat.InternalError {
				t.Fatal(d.Refusal)
			}
			if d.Refusal == nil && d.Events[0].Type != chat.AgentError {
				checkStored(t, d.Events[0], body)
			}
		}
		play("reply po")
		play("send ana po last")
		const historyBytes = 2 << 10
		p := w.prompt("po", prompt.Request{HistoryBytes: historyBytes})
		if size := p.Bytes() - len("lastlast"); size > historyBytes {
			t.Errorf("the history takes %d bytes", size)
		}
		encode(t, &p.History)
		p.Dialogue()
	})
}

func checkStored(t *testing.T, e Event, given Body) {
	t.Helper()
	if err := e.Decode([]byte(encode(t, &e.Payload))); err != nil {
		t.Fatal(err)
	}
	got := e.Wire().Payload
	encode(t, &got)
	if want := chat.TextOf(given.Parts); got.Text != want {
		t.Errorf("the text is %q, and was given as %q", got.Text, want)
	}
	for i, p := range got.Parts {
		want := given.Parts[i]
		if p.FileID != "" { // the upload describes it
			want.Name, want.MediaType, want.URL = p.Name, p.MediaType, ""
		}
		if !reflect.DeepEqual(asValue(t, p), asValue(t, want)) {
			t.Errorf("part %d is %+v, and was given as %+v", i, p, want)
		}
	}
}

// asValue is what a client makes of a part, whatever the spelling of its JSON.
func asValue(t *testing.T, p chat.Part) (value map[string]any) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(encode(t, &p)))
	if decoder.UseNumber(); decoder.Decode(&value) != nil {
		t.Fatalf("%+v is not JSON", p)
	}
	return value
}
