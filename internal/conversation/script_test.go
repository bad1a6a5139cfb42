package conversation_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"parley.dev/parley/api/chat"
	. "parley.dev/parley/internal/conversation"
)

var update = flag.Bool("update", false, "rewrite the scripts in testdata with what the rules now say")

// TestScripts plays testdata/*.txt. A line that starts with "> " is a command (see verbs_test.go), and
// the indented lines below it are what came of it. One that starts with ". " is set-up, which must
// succeed and prints nothing. "---" starts again with an empty log.
func TestScripts(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scripts found: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			want, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			got := play(t, string(want))
			if *update {
				if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
					t.Fatal(err)
				}
			} else if diff := cmp.Diff(string(want), got); diff != "" {
				t.Errorf("the rules say otherwise (-script +rules); if they are right, run with -update:\n%s", diff)
			}
		})
	}
}

func play(t *testing.T, script string) string {
	t.Helper()
	var out strings.Builder
	w := newWorld()
	for line := range strings.Lines(script) {
		if strings.HasPrefix(line, "  ") {
			continue
		}
		out.WriteString(line)
		switch {
		case line == "---\n":
			w = newWorld()
		case strings.HasPrefix(line, ". "):
			if lines, refusal := w.play(parse(t, line[2:])); refusal != nil {
				t.Fatalf("%s%s", line, strings.Join(lines, "\n"))
			}
		case strings.HasPrefix(line, "> "):
			lines, _ := w.play(parse(t, line[2:]))
			for _, l := range lines {
				out.WriteString(strings.TrimRight("  "+l, " ") + "\n")
			}
		}
	}
	return out.String()
}

// play runs one command, or with times=N as many, in which # counts from 1.
func (w *world) play(l line) (lines []string, refusal *chat.Refusal) {
	if show, ok := views[l.verb]; ok {
		return show(w, l), nil
	}
	for n := range max(1, l.int("times")) {
		d := verbs[l.verb](w, l.numbered(n+1))
		lines, refusal = w.describe(d), d.Refusal
	}
	return lines, refusal
}

func (w *world) describe(d Decision) (lines []string) {
	for _, e := range d.Events {
		who := e.Agent
		if e.Actor.Kind == chat.ActorUser {
			who += " by " + e.Actor.String()
		}
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprint(e.Seq, " ", e.Type, " ", who)), " ")+fields(e.Wire().Payload))
	}
	lines, w.remarks = append(lines, w.remarks...), nil
	if d.Refusal != nil {
		lines = append(lines, "refused "+d.Refusal.Error())
	}
	if !d.Due.IsZero() {
		lines = append(lines, "due in "+d.Due.Sub(w.moment.Now).String())
	}
	if lines == nil {
		return []string{"nothing"}
	}
	return lines
}

var plainWord = regexp.MustCompile(`"([\w:-]+)"`)

// fields prints a payload as key=value, without what would only be noise in a script.
func fields(p chat.Payload) string {
	p.Bytes, p.Text = 0, brief(p.Text)
	if p.Detached != nil {
		p.Detached = &chat.Detached{Worker: p.Detached.Worker, Deadline: p.Detached.Deadline}
	}
	if len(p.Approvals) > 1 {
		p.Approval = nil
	} else {
		p.Approvals = nil
	}
	p.TextSeqs, p.Message, p.Session, p.Queue, p.Origin = nil, "", nil, nil, ""
	if p.Runner == "r1" {
		p.Runner = ""
	}
	encoded, _ := json.Marshal(p)
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	_, _ = decoder.Token()
	var out strings.Builder
	for decoder.More() {
		var value json.RawMessage
		key, _ := decoder.Token()
		_ = decoder.Decode(&value)
		fmt.Fprintf(&out, " %s=%s", key, plainWord.ReplaceAll(value, []byte("$1")))
	}
	return out.String()
}
