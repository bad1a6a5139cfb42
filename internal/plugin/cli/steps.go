package cli

import (
	"fmt"
	"io"
	"strings"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/plugin/inert"
	"parley.dev/parley/internal/plugin/wording"
)

// A stepPrinter shows on stderr all of an awaited turn but its text.
type stepPrinter struct {
	to        *marginWriter
	tools     wording.Tools
	reasoning overlap
	stream    inert.Stream
	// sameScreen means that the reply goes to the terminal too, where replyLineOpen says that it has left a line unfinished.
	sameScreen, replyLineOpen bool
}

func newStepPrinter(w io.Writer, sameScreen bool) stepPrinter {
	to := &marginWriter{Writer: w, margin: margin(wording.Reasoned)}
	return stepPrinter{to: to, tools: wording.Tools{}, stream: inert.Stream{To: to}, sameScreen: sameScreen}
}

func (s *stepPrinter) printReasoning(fragment string) {
	fresh, _ := s.reasoning.streamed(fragment)
	s.reason(fresh)
}

func (s *stepPrinter) printParts(parts []chat.Part) {
	for i := range parts {
		switch part := &parts[i]; part.Type {
		case chat.TextPart:
		case chat.ReasoningPart:
			s.reason(wording.Reasoning(s.reasoning.recorded(part.Text)))
			s.endLine()
		default:
			s.endLine()
			s.leaveReplyLine()
			printParagraph(s.to.Writer, s.tools.Part(part))
		}
	}
}

func (s *stepPrinter) reason(text string) {
	if text != "" {
		s.leaveReplyLine()
		_ = s.stream.Print(text) // as for any note, a broken stderr does not end the wait
	}
}

// endLine ends a line of reasoning, so that something else can be printed.
func (s *stepPrinter) endLine() { _ = s.stream.End() }

func (s *stepPrinter) leaveReplyLine() {
	if s.sameScreen && s.replyLineOpen {
		fmt.Fprintln(s.to.Writer)
	}
	s.replyLineOpen = false
}

// A marginWriter starts each line with a margin.
type marginWriter struct {
	io.Writer
	margin  string
	midLine bool
}

func (w *marginWriter) Write(p []byte) (int, error) {
	var out strings.Builder
	for line := range strings.Lines(string(p)) {
		if !w.midLine {
			out.WriteString(w.margin)
		}
		out.WriteString(line)
		w.midLine = !strings.HasSuffix(line, "\n")
	}
	_, err := io.WriteString(w.Writer, out.String())
	return len(p), err
}

// An overlap pairs up a text that may come twice, as fragments and in steps, in either order.
type overlap struct {
	// onlyStreamed and onlyRecorded have come one way so far. At most one of them is not empty.
	onlyStreamed, onlyRecorded []byte
}

// streamed returns what is new in a fragment, and whether it goes on as the steps' text did.
func (o *overlap) streamed(text string) (fresh string, fits bool) {
	return pair(text, &o.onlyStreamed, &o.onlyRecorded)
}

// recorded returns what is new in a step's text.
func (o *overlap) recorded(text string) string {
	fresh, _ := pair(text, &o.onlyRecorded, &o.onlyStreamed)
	return fresh
}

func pair(text string, own, other *[]byte) (fresh string, fits bool) {
	n := min(len(text), len(*other))
	if fits = text[:n] == string((*other)[:n]); fits {
		text, *other = text[n:], (*other)[n:]
	} else {
		*other = nil
	}
	*own = append(*own, text...)
	return text, fits
}
