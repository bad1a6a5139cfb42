package webhook

import (
	"encoding/json/jsontext"
	"slices"
	"strings"
	"time"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/backend/exchange"
	"parley.dev/parley/internal/prompt"
)

// Request is the body posted to the agent for each turn.
type Request struct {
	Namespace string `json:"namespace"`
	Session   string `json:"session"`
	LogID     string `json:"logID"`
	Epoch     int64  `json:"epoch,omitzero"`
	Agent     string `json:"agent"`
	Turn      int    `json:"turn"`
	// NextStep is the number of the turn's next step, and Continues the turn that it takes up, if any.
	NextStep  int         `json:"nextStep"`
	Continues int         `json:"continues,omitzero"`
	Text      string      `json:"text"`
	Language  string      `json:"language"`
	Command   string      `json:"command"`
	Note      string      `json:"note,omitempty"`
	Messages  []Message   `json:"messages"`
	History   []Utterance `json:"history"`
	Decision  *Decision   `json:"decision,omitempty"`
}

// Message is one of the messages that the turn reads.
type Message struct {
	ID       string         `json:"id"`
	Seq      int64          `json:"seq"`
	Sender   string         `json:"sender"`
	SentAt   time.Time      `json:"sentAt"`
	Text     string         `json:"text"`
	Parts    []chat.Part    `json:"parts,omitempty"`
	Metadata jsontext.Value `json:"metadata,omitzero"`
	Replaces string         `json:"replaces,omitempty"`
}

// Utterance is an earlier message to Agent or a reply by it, unless it has a Kind.
type Utterance struct {
	Role   prompt.Role `json:"role"`
	Agent  string      `json:"agent"`
	Kind   prompt.Kind `json:"kind,omitempty"`
	Sender string      `json:"sender,omitempty"`
	Seq    int64       `json:"seq"`
	SentAt time.Time   `json:"sentAt,omitzero"`
	Text   string      `json:"text"`
	Parts  []chat.Part `json:"parts,omitempty"`
}

// Decision is sent when a suspended turn resumes.
type Decision struct {
	Approval string `json:"approval"`
	Summary  string `json:"summary"`
	// Said is the text of the answer that asked for approval.
	Said     string `json:"said"`
	Approved bool   `json:"approved"`
	By       string `json:"by"`
	Comment  string `json:"comment"`
}

// answer is the agent's whole answer or, with Delta, Reasoning or Step, one line of a streamed one.
type answer struct {
	Delta     *string  `json:"delta"`
	Reasoning *string  `json:"reasoning"`
	Step      *float64 `json:"step"`

	Text     *string        `json:"text"`
	Parts    []chat.Part    `json:"parts"`
	Metadata jsontext.Value `json:"metadata"`
	// Summary is of any type, since an agent that gave this name to something else must go on working.
	Summary jsontext.Value `json:"summary"`
	// Usage takes 12.0 for 12, as many languages write a number.
	Usage struct {
		InputTokens  float64 `json:"inputTokens"`
		OutputTokens float64 `json:"outputTokens"`
	} `json:"usage"`
	Approval *struct {
		Summary string `json:"summary"`
	} `json:"approval"`
	// Error is quoted if there is no Text.
	Error jsontext.Value `json:"error"`
}

// summary is an answer's stand-in for older history.
type summary struct {
	Text       string  `json:"text"`
	ThroughSeq float64 `json:"throughSeq"`
}

// newRequest gives each file the URL that sign makes.
func newRequest(x *exchange.Exchange, sign func(fileID string) string) *Request {
	p := &x.Prompt
	r := &Request{
		Namespace: x.Namespace, Session: x.Session, LogID: x.LogID, Epoch: x.Epoch,
		Agent: p.Agent, Turn: p.Turn, NextStep: p.NextStep, Continues: p.Continues, Text: p.Text, Language: p.Language, Command: p.Command,
		Note:     strings.TrimSpace(p.OmittedNote() + "\n" + p.Note),
		Messages: make([]Message, len(p.Messages)),
		History:  make([]Utterance, 0, 1+len(p.History)),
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
		r.Messages[i] = Message{m.ID, m.Seq, m.Sender, m.SentAt.UTC(), m.Text, withURLs(m.Parts), m.Metadata, m.Replaces}
	}
	add := func(u *prompt.Utterance) {
		r.History = append(r.History, Utterance{u.Role, u.Agent, u.Kind, u.Sender, u.Seq, u.SentAt, u.Text, withURLs(u.Parts)})
	}
	if p.Summary != nil {
		add(p.Summary)
	}
	for _, u := range p.History {
		add(u)
	}
	if v := p.Verdict; v != nil {
		r.Decision = &Decision{
			Approval: v.Approval.ID, Summary: v.Approval.Summary, Said: p.Said,
			Approved: v.Approved, By: v.By.String(), Comment: v.Comment.Body,
		}
	}
	return r
}
