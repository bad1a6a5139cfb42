package cli

import (
	"bytes"
	"encoding/json"
	"maps"
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/yaml"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/plugin/inert"
)

func TestReadText(t *testing.T) {
	for name, c := range map[string]struct {
		file, want string
		refusal    chat.Reason
	}{
		"UTF-8 is kept exactly": {file: " olá\r\n\x00", want: " olá\r\n\x00"},
		"UTF-8 with a mark":     {file: "\xef\xbb\xbfolá", want: "olá"},
		"UTF-16 little-endian":  {file: "\xff\xfeo\x00l\x00\xe1\x00", want: "olá"},
		"UTF-16 big-endian":     {file: "\xfe\xff\x00o\x00l\x00\xe1", want: "olá"},
		"Windows-1252":          {file: "ol\xe1", refusal: chat.Invalid},
		"only a mark":           {file: "\xff\xfe", want: ""},
		"far too long":          {file: strings.Repeat("é", 4*chat.MaxTextBytes), refusal: chat.TooLarge},
	} {
		got, err := readText("the file", strings.NewReader(c.file))
		if chat.ReasonOf(err) != c.refusal || c.refusal == "" && got != c.want {
			t.Errorf("%s: got %.20q, %v", name, got, err)
		}
	}
}

func TestFormatsAreInertAndExact(t *testing.T) {
	want := map[string]string{
		"boolean": "yes", "number": "1e3", "null": "~", "time": "12:30", "empty": "", "spaces": " a: b #c ",
		"lines": "\n one\r\n\ttwo\n", "controls": "\x00\x1b[2J\x7f\u0085\u009b", "bidi": "a\u202eb\u2028\ufeff\uffff", "emoji": "👩‍💻",
		"long": strings.Repeat("word \u202e ", 40),
	}
	for f, parse := range map[format]func([]byte, any) error{
		formatJSON: json.Unmarshal,
		formatYAML: func(document []byte, into any) error { return yaml.Unmarshal(document, into) },
	} {
		var out bytes.Buffer
		p := &plugin{Out: &out, format: f}
		if err := p.show(want, nil); err != nil {
			t.Fatal(err)
		}
		var got map[string]string
		if err := parse(out.Bytes(), &got); err != nil || !maps.Equal(got, want) {
			t.Errorf("%s came back as %q, %v", f, got, err)
		}
		if inert.Text(out.String()) != out.String() {
			t.Errorf("%s is not inert: %q", f, out.String())
		}
	}
}

func TestYAMLKeepsALongTextOnOneLine(t *testing.T) {
	text := strings.Repeat("word ", 60) + "end"
	var out bytes.Buffer
	err := writeYAML(&out, map[string][]string{"texts": {text}})
	if want := "texts:\n  - " + text + "\n"; err != nil || out.String() != want {
		t.Errorf("got %q, %v; want %q", out.String(), err, want)
	}
}

func TestReplyIsPrintedOnce(t *testing.T) {
	type part struct {
		offset int
		text   string
	}
	for name, c := range map[string]struct {
		parts []part
		want  string
	}{
		"the last fragments are left to the event": {[]part{{0, "one "}, {4, "two "}, {0, "one two three"}}, "one two three\n"},
		"a new runner starts the text again":       {[]part{{0, "one two"}, {0, "one"}, {3, " two three"}}, "one two three\n"},
		"the reply differs from its fragments":     {[]part{{0, "thinking"}, {0, "done"}}, "thinking\ndone\n"},
		"an escape is split":                       {[]part{{0, "a\x1b"}, {2, "[2J"}}, `a\x1b[2J` + "\n"},
	} {
		streams, _, out, _ := genericiooptions.NewTestIOStreams()
		r := (&plugin{IOStreams: streams}).newReplyPrinter(nil, "po")
		for _, p := range c.parts {
			if err := r.print(p.offset, p.text); err != nil {
				t.Fatal(err)
			}
		}
		if err := r.out.End(); err != nil || out.String() != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, out, err, c.want)
		}
	}
}

func TestBadCommandLinesNeedNoCluster(t *testing.T) {
	for line, want := range map[string]string{
		"sned demo":                "send",
		"send":                     "SESSION is missing",
		"send demo two words":      "quote a text",
		"send demo --metadata [1]": "JSON object",
		"send demo --metadata {":   "JSON object",
		"cancel demo":              "ID is missing",
		"log demo -o wide":         "json or yaml",
		"erase demo":               "[message seq sender]",
		"handoff demo summary":     `"to"`,
	} {
		streams, _, _, stderr := genericiooptions.NewTestIOStreams()
		code := Run(t.Context(), "", strings.Fields("kubectl-parley "+line), streams)
		if code != exitUsage || !strings.Contains(stderr.String(), want) {
			t.Errorf("%s: exit code %d, %q; want %d and %q", line, code, stderr, exitUsage, want)
		}
	}
}

func TestReasoningIsPrintedOnceWhicheverWayItComesFirst(t *testing.T) {
	var out bytes.Buffer
	s := newStepPrinter(&out, false)
	step := func(text string) { s.printParts([]chat.Part{{Type: chat.ReasoningPart, Text: text}}) }
	s.printReasoning("one\nt")
	step("one\ntwo")
	s.printReasoning("wo")
	step("never streamed")
	s.printReasoning("last")
	step("last")
	if want := "  ~ one\n  ~ two\n  ~ never streamed\n  ~ last\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}
