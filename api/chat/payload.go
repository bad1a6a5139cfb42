package chat

import (
	"encoding/json"
	"time"
)

// An Actor is whoever caused an event. Two actors are the same sender when they are equal.
type Actor struct {
	Kind ActorKind `json:"kind"`
	Name string    `json:"name"`
	// OnBehalfOf is the end user that the application Name speaks for.
	OnBehalfOf string `json:"onBehalfOf,omitempty"`
}

// ActorKind tells people, agents and Parley itself apart.
type ActorKind string

// The kinds of actor.
const (
	ActorUser   ActorKind = "user"
	ActorAgent  ActorKind = "agent"
	ActorSystem ActorKind = "system"
)

// User is the actor for an authenticated name.
func User(name string) Actor { return Actor{Kind: ActorUser, Name: name} }

// String gives "name", or "name/endUser" for an application's end user.
func (a Actor) String() string {
	if a.OnBehalfOf == "" {
		return a.Name
	}
	return a.Name + "/" + a.OnBehalfOf
}

// Duration is a time.Duration that is written as text, like "1m30s".
type Duration time.Duration

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(time.Duration(d).String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}

// Usage counts tokens.
type Usage struct {
	InputTokens  int64 `json:"inputTokens"`
	OutputTokens int64 `json:"outputTokens"`
}

// Total is what counts against a budget.
func (u Usage) Total() int64 { return u.InputTokens + u.OutputTokens }

// Plus adds two counts up.
func (u Usage) Plus(more Usage) Usage {
	return Usage{InputTokens: u.InputTokens + more.InputTokens, OutputTokens: u.OutputTokens + more.OutputTokens}
}

// An Approval is a decision that a suspended turn waits for.
type Approval struct {
	ID      string `json:"id"`
	Summary string `json:"summary,omitempty"`
	// CallID is that of the tool call that it is about. A state has that call as Tool.
	CallID string `json:"callId,omitempty"`
	Tool   *Part  `json:"tool,omitempty"`
	// Question means that it asks for a response, which must fit ResponseSchema, and for no permission.
	Question       bool            `json:"question,omitempty"`
	ResponseSchema json.RawMessage `json:"responseSchema,omitzero"`
}

// Remote is where an agent that keeps its own state has this conversation. Only its backend reads it.
type Remote struct {
	Context string `json:"context,omitempty"`
	Task    string `json:"task,omitempty"`
	// Data is whatever else the backend needs to answer the task. It must not hold what was said.
	Data string `json:"data,omitempty"`
}

// An Erasure names the texts to remove from a log, by exactly one of MessageID, Seq and Sender.
type Erasure struct {
	// MessageID takes a message, with its edits and its refused attempts.
	MessageID string `json:"messageId,omitempty"`
	// Seq takes the content of one event, such as a reply, with whatever else an agent wrote for it: its
	// steps, the summary of an approval, or the detail of an error.
	Seq int64 `json:"seq,omitempty"`
	// Sender takes everything that one sender wrote.
	Sender *Actor `json:"sender,omitempty"`
	// FirstSeq is the earliest event that it can have taken. The summaries of history through that or later go too.
	FirstSeq int64 `json:"firstSeq,omitempty"`
	// WithSteps says that it took the steps that led to Seq, from FirstSeq on.
	WithSteps bool `json:"withSteps,omitempty"`
	// LogID is set when the erasure was made in another log, and reached this one through a fork.
	// Then only Seq and FirstSeq are kept, each if both logs have that event.
	LogID string `json:"logID,omitempty"`
}

// Replaced is the stretch of a conversation that a message has taken the place of. It ends at the event that says so.
type Replaced struct {
	// MessageSeq is the message that was replaced, and TurnSeq the event with which a turn read it.
	// A reply between the two answered something earlier, and stays.
	MessageSeq int64 `json:"messageSeq"`
	TurnSeq    int64 `json:"turnSeq"`
}

// Covers reports whether an earlier event is part of the stretch. What happened to the session itself never is.
func (r Replaced) Covers(seq int64, t EventType) bool {
	switch t {
	case MessageSent, MessageEdited:
		return seq >= r.MessageSeq
	case MessagesDelivered, MessagesTaken, TurnStepped, TurnSuspended, TurnDecided, TurnResumed, AgentPosted, AgentResponded, AgentError:
		return seq >= r.TurnSeq
	default:
		return false
	}
}

// LeftOut is the history that an agent is no longer sent, since it refused a request with it and took one without.
type LeftOut struct {
	// Backend is the AgentBackend's uid and generation. With any other, nothing is left out.
	Backend string `json:"backend"`
	// Before leaves out all that came before this seq.
	Before int64 `json:"before,omitempty"`
	// RefusedBefore leaves out the turns before this seq that the agent refused, with their messages.
	RefusedBefore int64 `json:"refusedBefore,omitempty"`
	// SummaryBefore leaves out a summary that ends before this seq. What came before it is not summarized again.
	SummaryBefore int64 `json:"summaryBefore,omitempty"`
}

// A Successor is the newer offer that superseded a handoff.
type Successor struct {
	// Session is empty if it is the same one.
	Session string `json:"session,omitempty"`
	Handoff string `json:"handoff"`
}

// A ForkPoint is the last event that a fork has in common with its source.
type ForkPoint struct {
	LogID string `json:"logID"`
	Seq   int64  `json:"seq"`
}

// SessionSettings are what the log knows of its Session object.
type SessionSettings struct {
	Name       string `json:"name"`
	UID        string `json:"uid"`
	Generation int64  `json:"generation"`
	// Advisory sessions cannot activate execution.
	Advisory bool   `json:"advisory,omitempty"`
	Project  string `json:"project,omitempty"`
	// TokenBudget is 0 for no limit.
	TokenBudget int64 `json:"tokenBudget,omitempty"`
	// IdleTimeout and HeartbeatTimeout are 0 when unset.
	IdleTimeout      Duration `json:"idleTimeout,omitempty"`
	HeartbeatTimeout Duration `json:"heartbeatTimeout,omitempty"`
}

// QueueSettings are what the log knows of an AgentQueue object and its backend.
type QueueSettings struct {
	Name            string `json:"name"`
	UID             string `json:"uid"`
	Generation      int64  `json:"generation"`
	Backend         string `json:"backend"`
	RequiresHandoff bool   `json:"requiresHandoff,omitempty"`
	MaxPending      int    `json:"maxPending"`
	// Hold keeps accepting messages and delivers none.
	Hold  bool  `json:"hold,omitempty"`
	Batch Batch `json:"batch,omitempty"`
	// Debounce is the quiet that ends a burst, and DebounceMax the longest that one is waited for.
	Debounce        Duration `json:"debounce,omitempty"`
	DebounceMax     Duration `json:"debounceMax,omitempty"`
	PendingTimeout  Duration `json:"pendingTimeout,omitempty"`
	ApprovalTimeout Duration `json:"approvalTimeout,omitempty"`
	// Worker is set if workers claim the turns.
	Worker WorkerSettings `json:"worker,omitzero"`
}

// WorkerSettings are the timeouts of a backend whose turns are claimed.
type WorkerSettings struct {
	LeaseTimeout Duration `json:"leaseTimeout"`
	TurnTimeout  Duration `json:"turnTimeout"`
}

// Detached describes a run that has left Parley, and depends on no replica.
type Detached struct {
	// Worker is who claimed it, with the claim's id and the backend that it was made on. A webhook's run has none of these.
	Worker  string `json:"worker,omitempty"`
	Backend string `json:"backend,omitempty"`
	ClaimID string `json:"claimId,omitempty"`
	// Deadline is when it times out, and LeaseTimeout how long a worker may go without a call.
	Deadline     time.Time `json:"deadline"`
	LeaseTimeout Duration  `json:"leaseTimeout,omitempty"`
}

// Batch says how much of what is pending one turn reads.
type Batch string

// The ways to batch. Empty is BatchAll.
const (
	BatchAll        Batch = "All"
	BatchSameSender Batch = "SameSender"
	BatchOne        Batch = "One"
)
