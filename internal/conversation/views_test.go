package conversation_test

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"parley.dev/parley/api/chat"
	. "parley.dev/parley/internal/conversation"
)

// views set the scene or look at it, and decide nothing.
var views = map[string]func(*world, line) []string{
	"wait": func(w *world, l line) []string {
		d, _ := time.ParseDuration(l.words[0])
		w.moment.Now = w.moment.Now.Add(d)
		return nil
	},
	// stream AGENT TEXT is a detached run's fragment, which is also a sign of life.
	"stream": func(w *world, l line) []string {
		run := w.run(l).Seq
		w.runs[run] = RunFacts{SeenAt: w.moment.Now, Text: w.runs[run].Text + l.words[1]}
		return nil
	},
	// outage DURATION waits while nobody can use the database.
	"outage": func(w *world, l line) []string {
		d, _ := time.ParseDuration(l.words[0])
		w.moment.Outages = append(w.moment.Outages, Outage{w.moment.Now, w.moment.Now.Add(d)})
		w.moment.Now = w.moment.Now.Add(d)
		return nil
	},
	// runner [NAME] moves to another replica, which without a name is draining.
	"runner": func(w *world, l line) []string {
		w.moment.Runner = strings.Join(l.words, "")
		return nil
	},
	// prompt AGENT shows what a webhook reads, and dialogue AGENT what a chat model does. Both take what line.request reads.
	"prompt": func(w *world, l line) (lines []string) {
		p := w.prompt(l.words[0], l.request())
		if p.Summary != nil {
			lines = append(lines, fmt.Sprintf("summary %q", p.Summary.Text))
		}
		for _, u := range p.Unsummarized {
			lines = append(lines, fmt.Sprintf("to summarize %q", brief(u.Text)))
		}
		for _, u := range p.History {
			lines = append(lines, fmt.Sprintf("history %s %s %q", u.Role, u.Agent, brief(u.Text))+fields(chat.Payload{Parts: u.Parts}))
		}
		for _, field := range [][2]string{{"omitted", p.OmittedNote()}, {"language", p.Language}, {"note", p.Note}} {
			if field[1] != "" {
				lines = append(lines, field[0]+" "+field[1])
			}
		}
		for _, v := range p.Decisions {
			lines = append(lines, fmt.Sprintf("approved=%t by %s %q after %q %s", v.Approved, v.By, v.Comment, v.Said, []byte(v.Response)))
		}
		for text := range strings.SplitSeq(p.Text, "\n") {
			lines = append(lines, "| "+strings.ReplaceAll(text, "\r", `\r`))
		}
		return lines
	},
	"dialogue": func(w *world, l line) (lines []string) {
		for _, said := range w.prompt(l.words[0], l.request()).Dialogue() {
			lines = append(lines, fmt.Sprintf("%s %q", said.Role, said))
			for _, b := range said.Blocks {
				if b.File != nil {
					lines = append(lines, "  with "+b.File.Name)
				}
			}
		}
		return lines
	},
	// fallbacks AGENT shows the history of each call that would follow a refusal.
	"fallbacks": func(w *world, l line) (lines []string) {
		p := w.prompt(l.words[0], l.request())
		for _, leftOut := range p.Fallbacks() {
			less, texts := p.Without(leftOut), []string{}
			if less.Summary != nil {
				texts = append(texts, less.Summary.Text)
			}
			for _, u := range less.History {
				texts = append(texts, u.Text)
			}
			lines = append(lines, fmt.Sprint(texts))
		}
		return lines
	},
	// transcript shows what was said, as it is read back.
	"transcript": func(w *world, _ line) (lines []string) {
		for _, e := range w.transcript() {
			if text := w.at([]int64{e.Seq})[0].Text; text != "" {
				lines = append(lines, fmt.Sprintf("%d %s %q", e.Seq, e.Type, text))
			}
		}
		return lines
	},
	"activities": func(w *world, _ line) []string {
		var each []string
		for _, q := range w.state.Queues {
			each = append(each, fmt.Sprint(q.Agent, " ", q.Activity()))
		}
		return []string{strings.Join(each, ", ")}
	},
	// actions WHO lists what they may do, and why not the rest. reopening says what one would do with what is pending.
	"actions": func(w *world, l line) (lines []string) {
		for _, a := range (Outlook{State: w.state, Now: w.moment.Now, By: actor(l.words[0])}).Actions() {
			lines = append(lines, strings.Join(strings.Fields(fmt.Sprint(a.Name, " ", a.Agent, " ", a.Target)), " ")+": "+string(cmp.Or(a.Reason, "allowed")))
		}
		return lines
	},
	"reopening": func(w *world, _ line) []string {
		return []string{fmt.Sprintf("%+v", Outlook{State: w.state, Now: w.moment.Now}.Derived().Reopening)}
	},
	"summary": func(w *world, _ line) []string {
		s, due := Summarize(w.state, w.moment, Facts{}), "never"
		if !s.Due.IsZero() {
			due = "in " + s.Due.Sub(s.At).String()
		}
		return []string{fmt.Sprintf("due %s, runners %v, pending %d, waiting %t", due, s.Runners, s.Pending, !s.Oldest.IsZero())}
	},
	"fates": func(w *world, _ line) (lines []string) {
		for _, e := range w.transcript() {
			if f := e.Fate; f != nil {
				lines = append(lines, fmt.Sprint(e.Payload.MessageID, " ", f.Phase)+
					fields(chat.Payload{Position: f.Position, Turn: f.Turn, Reason: f.Reason}))
			}
		}
		return lines
	},
}

// brief shortens each long run of x to its length.
func brief(text string) string {
	return regexp.MustCompile(`x{20,}`).ReplaceAllStringFunc(text, func(run string) string { return fmt.Sprint("x*", len(run)) })
}
