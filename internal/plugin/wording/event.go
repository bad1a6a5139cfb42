package wording

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/plugin/inert"
)

// Event sums up an event's payload on one line, with the start of its text.
func Event(e *chat.Event) string {
	const textWidth = 60
	p := &e.Payload
	parts := []string{
		p.MessageID, p.Handoff, turn(p.Turn), numbered("step", p.Step), strings.Join(p.MessageIDs, " "),
		numbered("continues turn", p.Continues), numbered("position", p.Position), numbered("interval", p.Interval),
		labelled("command", p.Command), when(p.Interrupt, "interrupts"), when(p.Steer, "steers"), when(p.Refused, "refused"), Holder(p.Detached),
		labelled("replaces", p.Replaces), labelled("by", Successor(p.Successor)), numbered("stands for the history through seq", p.ThroughSeq),
		labelled("from", p.From), labelled("to", p.To), string(p.TerminationReason), why(p.Reason, p.Message), tokens(p.Usage),
	}
	for _, a := range Asked(p) {
		parts = append(parts, a.ID, Excerpt(a.Summary, textWidth))
	}
	if p.Approved != nil {
		parts = append(parts, Verdict(*p.Approved), labelled("response", Excerpt(value(p.Response), textWidth)))
	}
	if q := p.Queue; q != nil {
		parts = append(parts, labelled("backend", q.Backend), numbered("maxPending", q.MaxPending), when(q.Hold, "held"))
	}
	if p.Session != nil {
		parts = append(parts, numbered("token budget", p.Session.TokenBudget))
	}
	if p.Fork != nil {
		parts = append(parts, labelled("from log", p.Fork.LogID), numbered("seq", p.Fork.Seq))
	}
	if p.Erasure != nil {
		parts = append(parts, Erasure(*p.Erasure))
	}
	if p.Replaced != nil {
		parts = append(parts, numbered("takes back the conversation from seq", p.Replaced.MessageSeq))
	}
	if p.LeftOut != nil {
		parts = append(parts, leftOut(p.LeftOut))
	}
	parts = append(parts, when(p.Text != "", `"`+Excerpt(p.Text, textWidth)+`"`), when(p.Erased, p.Readable()))
	return inert.Line(join(append(append(parts, partsInBrief(p.Parts)...), labelled("metadata", Excerpt(value(p.Metadata), textWidth)))...))
}

func leftOut(l *chat.LeftOut) string {
	return labelled("leaves out", join(
		numbered("all before seq", l.Before), numbered("refused turns before seq", l.RefusedBefore), numbered("summaries before seq", l.SummaryBefore)))
}

// Erasure names the texts that an erasure takes.
func Erasure(e chat.Erasure) string {
	if e.Sender != nil {
		return "everything by " + inert.Line(e.Sender.String())
	}
	return inert.Line(join(labelled("message", e.MessageID), numbered("the text at seq", e.Seq), labelled("made in log", e.LogID)))
}

// Error puts an error on one line, also when it joins several.
func Error(err error) string { return inert.Line(strings.ReplaceAll(err.Error(), "\n", ": ")) }

// Excerpt is the start of a text, on one line of at most width columns.
func Excerpt(text string, width int) string {
	const enough = 4 << 10
	words := strings.Fields(strings.ToValidUTF8(text[:min(len(text), enough)], ""))
	return ansi.Truncate(inert.Line(strings.Join(words, " ")), width, "…")
}

func turn(number int) string { return numbered("turn", number) }

func tokens(u chat.Usage) string {
	return when(u.Total() > 0, fmt.Sprint(u.Total(), " tokens"))
}

func why(r chat.Reason, message string) string {
	return string(r) + when(message != "", ": "+message)
}

func numbered[N int | int64](label string, n N) string {
	return when(n > 0, label+" "+strconv.FormatInt(int64(n), 10))
}

func labelled(label, value string) string { return when(value != "", label+" "+value) }

func when(so bool, words string) string {
	if so {
		return words
	}
	return ""
}

// join lists the parts that have something to say.
func join(parts ...string) string { return joinWith(", ", parts...) }

func joinWith(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), separator)
}
