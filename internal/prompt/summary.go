package prompt

import (
	"fmt"
	"strings"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
)

// SummaryPrompts asks a model for a summary of all that is older than the history. The second and
// third leave out more and more of what is oldest, for a model that refuses the one before.
func (p *Prompt) SummaryPrompts(historyBytes int) (prompts []Prompt) {
	const bytesPerWord = 8
	words, size := min(1000, historyBytes/4/bytesPerWord), totalBytes(p.Unsummarized)
	for _, share := range []int{1, 4, 16} {
		older := Prompt{Agent: p.Agent, Summary: p.Summary, History: paired(newest(p.Unsummarized, size/share))}
		if len(older.History) == 0 {
			break
		}
		var text strings.Builder
		fmt.Fprintf(&text, "Summarize the conversation below in at most %d words, for your own use in its later turns. "+
			"Keep names, facts, decisions, what has been done and what is still open. Answer with the summary alone.", words)
		for _, line := range older.Dialogue() {
			fmt.Fprintf(&text, "\n\n%s:\n%s", line.Role, quote(line.String()))
		}
		prompts = append(prompts, Prompt{Agent: p.Agent, Turn: p.Turn, Text: text.String()})
	}
	return prompts
}

// NewSummary is what to record for a model's answer to one of [Prompt.SummaryPrompts].
func (p *Prompt) NewSummary(text string) *conversation.NewSummary {
	last := p.Unsummarized[len(p.Unsummarized)-1]
	s := &conversation.NewSummary{Text: text, ThroughSeq: last.Seq, FirstSeq: last.Place + 1}
	if len(p.History) > 0 {
		s.FirstSeq = p.History[0].Place
	}
	return s
}

// WithSummary returns the prompt with a new summary of all that is older than its history.
func (p Prompt) WithSummary(s *conversation.NewSummary, historyBytes int) Prompt {
	p.Summary = newSummary(p.Agent, clipText(s.Text, historyBytes/4), s.ThroughSeq, s.FirstSeq)
	p.Omitted, p.Unsummarized = 0, nil
	return p
}

func newSummary(agent, text string, throughSeq, firstSeq int64) *Utterance {
	return &Utterance{Role: chat.RoleUser, Kind: chat.KindSummary, Agent: agent, Seq: throughSeq, Place: firstSeq - 1, Text: text}
}
