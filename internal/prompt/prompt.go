// Package prompt works out what an agent is sent: a turn and the history before it, as a projection
// of the log. Like the rules, it does no I/O.
package prompt

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
)

// staleAfter is the age from which an agent is told how long a message has waited.
const staleAfter = 10 * time.Minute

// A Prompt is all that an agent is given for one call.
type Prompt struct {
	Agent string
	Turn  int
	// Seq is the event that started the turn. NextStep is the number of its next step.
	Seq      int64
	NextStep int
	// Continues is the turn, cut short, that this one takes up, or 0.
	Continues int
	// Content is the turn as a whole: a single message as it is, or several laid out as a list.
	Content
	Language string
	Command  string
	// Note is what the agent should know beyond Text, such as how old a message is. Often empty.
	Note     string
	Messages []Message

	// History is oldest first. Omitted counts the older entries that were left out.
	History []*Utterance
	Omitted int64
	// Summary, if set, stands for what came before History. Unsummarized is what lies between the two.
	Summary      *Utterance
	Unsummarized []*Utterance
	// RewrittenSeq is the log's last erasure or replacement. What was made of an earlier history is then out of date.
	RewrittenSeq int64
	// LeftOut is what the agent's backend is known to refuse.
	LeftOut chat.LeftOut

	// Decisions are set when a suspended turn resumes, in the order that they were asked for.
	Decisions []chat.Decision
	Remote    chat.Remote
}

// A Message is one of the messages that a turn reads.
type Message struct {
	ID     string
	Seq    int64
	Sender string
	SentAt time.Time
	Content
	Metadata json.RawMessage
	// Replaces is the id of the message whose place it takes, if any.
	Replaces string
}

// MissingTexts lists the events that [New] needs, because the state has no copy of their text.
func MissingTexts(q *conversation.Queue) (seqs []int64) {
	t := q.Turn
	if q.Summary.Seq > 0 {
		seqs = append(seqs, q.Summary.Seq)
	}
	seqs = append(seqs, TextsOf(t.AllMessages())...)
	if t.Verdicts != nil {
		seqs = append(seqs, t.SuspendedSeq)
	}
	for _, v := range t.Verdicts {
		seqs = append(seqs, v.Comment.Seq)
	}
	if t.Continues != nil {
		seqs = append(seqs, answerSeqs(t.Continues)...)
	}
	return seqs
}

// TextsOf lists the events that hold the contents of messages, where the state has no copy.
func TextsOf(messages []conversation.Message) (seqs []int64) {
	for i := range messages {
		if text := messages[i].Text; text.Body == "" {
			seqs = append(seqs, text.Seq)
		}
	}
	return seqs
}

// events are those that were read for a prompt.
type events []conversation.Event

// at returns the event at seq, or an empty one.
func (all events) at(seq int64) *conversation.Event {
	if i := slices.IndexFunc(all, func(e conversation.Event) bool { return e.Seq == seq }); i >= 0 {
		return &all[i]
	}
	return &conversation.Event{}
}

// Of makes a prompt that has only messages, from the events that [TextsOf] named.
func Of(messages []conversation.Message, texts []conversation.Event, now time.Time) (p Prompt) {
	p.Messages = make([]Message, len(messages))
	for i, m := range messages {
		said := conversation.Content{Text: m.Text.Body}
		if said.Text == "" {
			said = events(texts).at(m.Text.Seq).Content
		}
		p.Messages[i] = Message{m.ID, m.Seq, m.Sender.String(), m.SentAt, readContent(said, false), said.Body().Metadata, m.Replaces}
	}
	if len(messages) > 0 {
		p.Content, p.Note = merge(p.Messages, now)
	}
	return p
}

// decisions pairs a turn's verdicts with the requests that they answer.
func decisions(t *conversation.Turn, texts events) (all []chat.Decision) {
	suspension := texts.at(t.SuspendedSeq)
	if suspension.Type != chat.TurnSuspended {
		return nil
	}
	for _, asked := range suspension.Approvals() {
		for _, v := range t.Verdicts {
			if decided := texts.at(v.Comment.Seq); v.Approval.ID == asked.ID {
				all = append(all, chat.Decision{
					Approval: asked.ID, Summary: asked.Summary, CallID: asked.CallID,
					Approved: v.Approved, By: v.By.String(), Comment: decided.Readable(), Response: decided.Response(),
				})
			}
		}
	}
	if all != nil {
		all[0].Said = suspension.Readable()
	}
	return all
}

// answerSeqs lists the events that hold what the agent had answered by the time its turn ended.
func answerSeqs(e *conversation.Ending) []int64 {
	if e.SuspendedSeq > 0 {
		return []int64{e.SuspendedSeq, e.Seq}
	}
	return []int64{e.Seq}
}

// New makes the prompt for a queue's open turn, from the events that [MissingTexts] named. It has no history yet.
func New(q *conversation.Queue, texts []conversation.Event, r Request) Prompt {
	t, read := q.Turn, events(texts)
	messages := t.AllMessages()
	p, newest := Of(messages, texts, t.StartedAt), messages[len(messages)-1]
	p.Agent, p.Turn, p.Seq, p.NextStep, p.Omitted = q.Agent, t.Number, t.Seq, t.Steps+1, t.HistoryLength
	p.Language, p.Command, p.Remote = newest.Language, t.Messages[len(t.Messages)-1].Command, q.Remote
	if p.LeftOut = q.LeftOut; p.LeftOut.Backend != r.Backend {
		p.LeftOut = chat.LeftOut{Backend: r.Backend}
	}
	if q.Summary.Seq > 0 && r.HistoryBytes > 0 && read.at(q.Summary.Seq).Text != "" {
		p.Summary = newSummary(q.Agent, read.at(q.Summary.Seq).Text, q.Summary.ThroughSeq, q.Summary.FirstSeq)
	}
	if t.Continues != nil {
		var said []string
		for _, seq := range answerSeqs(t.Continues) {
			if text := read.at(seq).Readable(); text != "" {
				said = append(said, text)
			}
		}
		p.Continues = t.Continues.Turn
		p.Content = Content{Text: continuation(t.Continues, p.Text, strings.Join(said, "\n\n"))}.with(p.attachments())
	}
	if t.Verdicts != nil {
		p.Decisions = decisions(t, read)
	}
	p.limitFileText()
	return p
}

// limitFileText has the turn's text files share what a model is sent of them.
func (p *Prompt) limitFileText() {
	const maxTurnFileText = 4 * MaxFileText
	total := 0
	for _, f := range p.Files {
		if f.IsText() {
			total += f.Bytes
		}
	}
	if total <= maxTurnFileText {
		return
	}
	p.Files = maps.Clone(p.Files)
	for id, f := range p.Files {
		if f.IsText() {
			f.Bytes = min(f.Bytes, maxTurnFileText/len(p.Files))
			p.Files[id] = f
		}
	}
}

// HasFiles reports whether the turn or its history names any upload.
func (p *Prompt) HasFiles() bool {
	return len(p.Files) > 0 || slices.ContainsFunc(p.History, func(u *Utterance) bool { return len(u.Files) > 0 })
}

// Bytes is about how much memory the prompt takes, with the text files that a model is sent.
func (p Prompt) Bytes() int {
	n := p.Content.Bytes() + totalBytes(p.History) + totalBytes(p.Unsummarized)
	for _, m := range p.Messages {
		n += m.Bytes() + len(m.Metadata)
	}
	for _, d := range p.Decisions {
		n += len(d.Said) + len(d.Summary) + len(d.Comment) + len(d.Response)
	}
	if p.Summary != nil {
		n += p.Summary.Bytes()
	}
	return n
}

// OmittedNote tells the agent how much history was left out. It is empty if none was.
func (p Prompt) OmittedNote() string {
	if p.Omitted <= 0 {
		return ""
	}
	return fmt.Sprintf("[Earlier messages and replies left out: %d]", p.Omitted)
}

// merge lays messages out as one text. Every line that a sender wrote is quoted, so that none can
// pose as the heading of another entry.
func merge(messages []Message, now time.Time) (all Content, note string) {
	if len(messages) == 1 {
		if age := age(messages[0], now); age != "" {
			note = "This message was " + age + "."
		}
		all = messages[0].Content
		all.Text = cmp.Or(all.Text, all.described())
		return all, note
	}
	var b strings.Builder
	fmt.Fprintf(&b, "%d messages were sent, oldest first. Answer them together.", len(messages))
	for i, m := range messages {
		fmt.Fprintf(&b, "\n\n%d. From %s", i+1, strconv.Quote(m.Sender))
		if age := age(m, now); age != "" {
			b.WriteString(", " + age)
		}
		b.WriteString(":\n" + quote(m.described()))
		all = all.with(m.attachments())
	}
	return Content{Text: b.String()}.with(all), ""
}

func age(m Message, now time.Time) string {
	const day = 24 * time.Hour
	switch waited := now.Sub(m.SentAt); {
	case waited < staleAfter:
		return ""
	case waited < 2*time.Hour:
		return fmt.Sprintf("sent %d minutes ago", waited/time.Minute)
	case waited < 2*day:
		return fmt.Sprintf("sent %d hours ago", waited/time.Hour)
	default:
		return fmt.Sprintf("sent %d days ago", waited/day)
	}
}

var lineStarts = strings.NewReplacer("\r\n", "\r\n> ", "\n", "\n> ", "\r", "\r> ", "\v", "\v> ", "\f", "\f> ",
	"\u0085", "\u0085> ", "\u2028", "\u2028> ", "\u2029", "\u2029> ")

func quote(text string) string { return "> " + lineStarts.Replace(text) }

func continuation(cut *conversation.Ending, asked, partial string) string {
	return fmt.Sprintf("Your turn %d was cut short (%s), and you are asked to continue it. "+
		"Some of its work may already be done.\n\nYou had been sent:\n%s\n\nYou had answered so far:\n%s",
		cut.Turn, cut.Reason, quote(asked), quote(cmp.Or(partial, "(nothing)")))
}
