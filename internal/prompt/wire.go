package prompt

import (
	"slices"
	"strings"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
)

// Wire returns the prompt as a webhook or a worker gets it, but for where it is from and its callback.
// Each file gets the URL that sign makes.
func (p *Prompt) Wire(sign func(fileID string) string) *chat.Prompt {
	wire := &chat.Prompt{
		Agent: p.Agent, Turn: p.Turn, NextStep: p.NextStep, Continues: p.Continues, Text: p.Text, Language: p.Language, Command: p.Command,
		Note:      strings.TrimSpace(p.OmittedNote() + "\n" + p.Note),
		Messages:  make([]chat.PromptMessage, len(p.Messages)),
		History:   make([]chat.Utterance, 0, 1+len(p.History)),
		Decisions: slices.Clone(p.Decisions),
	}
	withURLs := func(parts []chat.Part) []chat.Part {
		parts = slices.Clone(parts)
		for i := range parts {
			if id := parts[i].FileID; id != "" {
				parts[i].URL = sign(id)
			}
		}
		return parts
	}
	for i, m := range p.Messages {
		wire.Messages[i] = chat.PromptMessage{
			ID: m.ID, Seq: m.Seq, Sender: m.Sender, SentAt: m.SentAt.UTC(), Text: m.Text, Parts: withURLs(m.Parts), Metadata: m.Metadata, Replaces: m.Replaces,
		}
	}
	add := func(u *Utterance) {
		wire.History = append(wire.History, chat.Utterance{
			Role: u.Role, Agent: u.Agent, Kind: u.Kind, Sender: u.Sender, Seq: u.Seq, SentAt: u.SentAt, Text: u.Text, Parts: withURLs(u.Parts),
		})
	}
	if p.Summary != nil {
		add(p.Summary)
	}
	for _, u := range p.History {
		add(u)
	}
	if p.Decisions != nil {
		wire.Decision = &wire.Decisions[0]
	}
	return wire
}

// Outcome is what a webhook's or a worker's answer to the prompt comes to. Only a summary needs the prompt.
func (p *Prompt) Outcome(a chat.Answer) conversation.Outcome {
	o := conversation.Outcome{Text: a.Text, Parts: a.Parts, Metadata: a.Metadata, Usage: a.Usage, Approvals: a.Approvals}
	if a.Approval != nil && len(a.Approvals) == 0 {
		o.Approvals = []chat.ApprovalRequest{*a.Approval}
	}
	if s := a.Summary; s != nil {
		o.Summary = &conversation.NewSummary{Text: s.Text, ThroughSeq: s.ThroughSeq, FirstSeq: p.resumes(s.ThroughSeq)}
	}
	if a.Error != "" {
		o.Reason, o.Message = chat.AgentFailed, a.Error
	}
	return o
}
