package chat

import (
	"encoding/json"
	"time"
)

// A Prompt is what an agent is given for one run: the body of a webhook's request, and the answer to a worker's claim.
type Prompt struct {
	Namespace string `json:"namespace"`
	Session   string `json:"session"`
	LogID     string `json:"logID"`
	Epoch     int64  `json:"epoch,omitzero"`
	Agent     string `json:"agent"`
	Turn      int    `json:"turn"`
	// NextStep is the number of the turn's next step, and Continues the turn that it takes up, if any.
	NextStep  int `json:"nextStep"`
	Continues int `json:"continues,omitzero"`
	// Text is what to answer: one message as it is, or several as a list. Note is what else the agent should know.
	Text     string          `json:"text"`
	Language string          `json:"language"`
	Command  string          `json:"command"`
	Note     string          `json:"note,omitempty"`
	Messages []PromptMessage `json:"messages"`
	History  []Utterance     `json:"history"`
	// Decisions are set when a suspended turn resumes, in the order that they were asked for. Decision is the first.
	Decisions []Decision `json:"decisions,omitempty"`
	Decision  *Decision  `json:"decision,omitempty"`
	Callback  Callback   `json:"callback,omitzero"`
}

// A PromptMessage is one of the messages that a turn reads.
type PromptMessage struct {
	ID       string          `json:"id"`
	Seq      int64           `json:"seq"`
	Sender   string          `json:"sender"`
	SentAt   time.Time       `json:"sentAt"`
	Text     string          `json:"text"`
	Parts    []Part          `json:"parts,omitempty"`
	Metadata json.RawMessage `json:"metadata,omitzero"`
	Replaces string          `json:"replaces,omitempty"`
}

// An Utterance is an earlier message to Agent or a reply by it, unless it has a Kind.
type Utterance struct {
	Role   Role          `json:"role"`
	Agent  string        `json:"agent"`
	Kind   UtteranceKind `json:"kind,omitempty"`
	Sender string        `json:"sender,omitempty"`
	Seq    int64         `json:"seq"`
	SentAt time.Time     `json:"sentAt,omitzero"`
	Text   string        `json:"text"`
	Parts  []Part        `json:"parts,omitempty"`
}

// Role says who is speaking, as chat models name it.
type Role string

// The roles.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
)

// UtteranceKind marks an utterance that is more than a message or a reply.
type UtteranceKind string

// The kinds. A message or a reply has none.
const (
	// KindCutShort is what an agent said and did in a turn that failed or was stopped.
	KindCutShort UtteranceKind = "cutShort"
	// KindApprovalRequest and KindDecision are the two halves of an approval.
	KindApprovalRequest UtteranceKind = "approvalRequest"
	KindDecision        UtteranceKind = "decision"
	// KindPost is what an agent said outside a turn.
	KindPost UtteranceKind = "post"
	// KindNote is Parley's word on the tools that ran for a message that was replaced.
	KindNote UtteranceKind = "note"
	// KindSummary stands for all that came before.
	KindSummary UtteranceKind = "summary"
)

// A Decision tells an agent what became of one of its requests for approval.
type Decision struct {
	Approval string `json:"approval"`
	Summary  string `json:"summary"`
	CallID   string `json:"callId,omitempty"`
	// Said is the text of the answer that asked for approval. Only the first decision has it.
	Said     string `json:"said"`
	Approved bool   `json:"approved"`
	By       string `json:"by"`
	Comment  string `json:"comment"`
	// Response fits the request's responseSchema.
	Response json.RawMessage `json:"response,omitzero"`
}

// HeaderRunToken carries a [Callback]'s token.
const HeaderRunToken = "Parley-Run-Token" //nolint:gosec // it is the header's name

// A Callback is where an agent reports on its run.
type Callback struct {
	// URL is Path under the address that Parley advertises. A worker uses Path, at the address that it claimed from.
	URL  string `json:"url"`
	Path string `json:"path"`
	// Token opens this run and nothing else.
	Token string `json:"token"`
	// LeaseTimeout is how long a worker may go without a call.
	LeaseTimeout Duration `json:"leaseTimeout,omitzero"`
}

// ClaimRequest is the body of POST /backends/{name}/claims.
type ClaimRequest struct {
	// ID makes repeating the claim safe: the same caller gets the same turn for it, while that is open.
	ID string `json:"id"`
	// Wait is how long to wait for a turn, such as 30s. It is at most 50s.
	Wait Duration `json:"wait,omitzero"`
}

// MaxClaimWait ends a claim before the API server would cut it.
const MaxClaimWait = 50 * time.Second

// Progress is the body of POST {callback}/steps: a step, a fragment or, when empty, a sign of life.
type Progress struct {
	// Step counts from the prompt's nextStep. Left out, it is the next, and a repeat is a second step.
	Step     int             `json:"step,omitempty"`
	Text     string          `json:"text,omitempty"`
	Parts    []Part          `json:"parts,omitempty"`
	Metadata json.RawMessage `json:"metadata,omitzero"`
	Usage    Usage           `json:"usage,omitzero"`

	// Delta is a fragment of the reply, and Reasoning one of reasoning. Offset is how many bytes of
	// UTF-8 this run has sent of that kind before.
	Delta     string `json:"delta,omitempty"`
	Reasoning string `json:"reasoning,omitempty"`
	Offset    *int   `json:"offset,omitempty"`
}

// A ProgressReceipt answers a [Progress].
type ProgressReceipt struct {
	// Steer says that a message waits to be taken.
	Steer bool `json:"steer"`
}

// TakeRequest is the body of POST {callback}/take.
type TakeRequest struct {
	// Step is the number of the step that the agent is about to take. Asking again with the same one gives the same messages.
	Step int `json:"step"`
}

// Taken holds the messages that steer a turn, as in a [Prompt]. There may be none.
type Taken struct {
	Text     string          `json:"text"`
	Messages []PromptMessage `json:"messages"`
}

// An Answer is the body of POST {callback}/finish. With no text, the reply is the steps' text and the fragments after them.
type Answer struct {
	Text     string          `json:"text,omitempty"`
	Parts    []Part          `json:"parts,omitempty"`
	Metadata json.RawMessage `json:"metadata,omitzero"`
	// Usage is what was used since the last step.
	Usage   Usage    `json:"usage,omitzero"`
	Summary *Summary `json:"summary,omitempty"`
	// Approvals suspend the turn until all are decided. Approval is short for a list of one.
	Approvals []ApprovalRequest `json:"approvals,omitempty"`
	Approval  *ApprovalRequest  `json:"approval,omitempty"`
	// Error fails the turn.
	Error string `json:"error,omitempty"`
}

// A Summary stands for an agent's history, through the entry with ThroughSeq, in its later turns.
type Summary struct {
	Text       string `json:"text"`
	ThroughSeq int64  `json:"throughSeq"`
}

// An ApprovalRequest asks a person for a decision. With a ResponseSchema and no CallID it is a question.
type ApprovalRequest struct {
	Summary string `json:"summary,omitempty"`
	// CallID is that of the tool call that it is about.
	CallID string `json:"callId,omitempty"`
	// ResponseSchema is a JSON Schema that the response must fit.
	ResponseSchema json.RawMessage `json:"responseSchema,omitzero"`
}

// MaxApprovals is how many an agent may ask for at once.
const MaxApprovals = 32
