package conversation

import (
	"slices"
	"time"

	"parley.dev/parley/api/chat"
)

// StateVersion changes whenever a stored State could differ from a fresh fold of its log.
const StateVersion = 1

// State is the fold of a log. Its size does not depend on the log's length. The zero State is that
// of an empty log.
//
// A State that has been shared is never changed: Apply is called on a Clone.
type State struct {
	// Seq and Time are those of the last event.
	Seq  int64     `json:"seq"`
	Time time.Time `json:"time,omitzero"`

	Session chat.SessionSettings `json:"session,omitzero"`
	// Phase is empty until the session is activated.
	Phase              chat.Phase `json:"phase,omitempty"`
	ExecutionActivated bool       `json:"executionActivated,omitempty"`

	// Interval is the present or last stretch of being active. Earlier holds the few before it.
	Interval chat.Interval   `json:"interval,omitzero"`
	Earlier  []chat.Interval `json:"earlier,omitempty"`
	// ActiveTime sums the intervals that have ended.
	ActiveTime chat.Duration `json:"activeTime,omitempty"`
	Usage      chat.Usage    `json:"usage,omitzero"`

	// ClosedBy asked for the close that is under way or done, at ClosingAt.
	ClosedBy          chat.Actor  `json:"closedBy,omitzero"`
	ClosingAt         time.Time   `json:"closingAt,omitzero"`
	ClosedAt          time.Time   `json:"closedAt,omitzero"`
	TerminationReason chat.Reason `json:"terminationReason,omitempty"`

	// ReopenCount is the last request to reopen that was answered, granted or not.
	ReopenCount   int           `json:"reopenCount"`
	ReopenRefusal *chat.Refusal `json:"reopenRefusal,omitempty"`

	Queues   []Queue        `json:"queues,omitempty"`
	Handoffs []chat.Handoff `json:"handoffs,omitempty"`
	// Arriving is a message that the next event queues, delivers or cancels.
	Arriving Message `json:"arriving,omitzero"`

	LastActivity   time.Time `json:"lastActivity,omitzero"`
	AgentSpokeLast bool      `json:"agentSpokeLast,omitempty"`
	// HistoryLength counts the messages read, the replies and the posts.
	HistoryLength int64 `json:"spoken,omitempty"`
	// ErasedSeq is the last erasure, made at ErasedAt. A copy of any text that was taken before it is stale.
	ErasedSeq int64     `json:"erasedSeq,omitempty"`
	ErasedAt  time.Time `json:"erasedAt,omitzero"`
	// ReplacedSeq is the last replacement of a message. A history that was read before it is stale.
	ReplacedSeq int64 `json:"replacedSeq,omitempty"`
	// Refusals are those on record in the last minute, by identity.
	Refusals []RefusalCount `json:"refusals,omitempty"`
}

// A Queue is one agent's part in a session.
type Queue struct {
	Agent    string             `json:"agent"`
	Settings chat.QueueSettings `json:"settings"`
	// Attached means that the AgentQueue in Settings stands for this queue.
	Attached bool `json:"attached"`
	// Activated means that no handoff is, or is any longer, needed.
	Activated bool `json:"activated"`

	Pending []Message `json:"pending,omitempty"`
	// Turn is the open turn, and Last the one that ended most recently.
	Turn *Turn `json:"turn,omitempty"`
	Last *Turn `json:"last,omitempty"`
	// Turns is how many have started.
	Turns  int         `json:"turns"`
	Remote chat.Remote `json:"remote,omitzero"`

	// Summary and LeftOut shape the history that this agent is sent.
	Summary SummaryRef   `json:"summary,omitzero"`
	LeftOut chat.LeftOut `json:"leftOut,omitzero"`
}

// A SummaryRef refers to the [HistorySummarized] at Seq.
type SummaryRef struct {
	Seq        int64 `json:"seq"`
	ThroughSeq int64 `json:"throughSeq"`
	FirstSeq   int64 `json:"firstSeq"`
}

// A Message is an accepted message that is pending or being read.
type Message struct {
	ID        string     `json:"id"`
	Seq       int64      `json:"seq"`
	SentAt    time.Time  `json:"sentAt"`
	Sender    chat.Actor `json:"sender"`
	Text      Text       `json:"text"`
	Language  string     `json:"language,omitempty"`
	Command   string     `json:"command,omitempty"`
	Interrupt bool       `json:"interrupt,omitempty"`
	Steer     bool       `json:"steer,omitempty"`
	Replaces  string     `json:"replaces,omitempty"`
	Trace     string     `json:"trace,omitempty"`
}

// Text refers to the event that holds a text.
type Text struct {
	Seq int64 `json:"seq"`
	// Body saves reading that event. It is empty unless that holds plain text, and passed through this process.
	Body string `json:"-"`
}

// A Turn is an agent reading some messages and answering them.
type Turn struct {
	Number    int       `json:"number"`
	Seq       int64     `json:"seq"`
	StartedAt time.Time `json:"startedAt"`
	Messages  []Message `json:"messages,omitempty"`
	// Taken are the messages that have steered it.
	Taken []Message `json:"taken,omitempty"`
	// HistoryLength is the length of the history before this turn.
	HistoryLength int64 `json:"spoken,omitempty"`
	// Continues is the turn whose Messages this one takes up, and what came of it.
	Continues *Ending `json:"continues,omitempty"`

	// Steps and StepBytes count its steps. RecentSteps are those since it began or last resumed.
	Steps       int        `json:"steps,omitempty"`
	StepBytes   int        `json:"stepBytes,omitempty"`
	RecentSteps chat.Steps `json:"recentSteps,omitzero"`

	// Runner alone may end the turn, until its lease is lost. Run is the event that gave it the
	// turn, and so names one call to the agent.
	Runner string `json:"runner,omitempty"`
	Run    int64  `json:"run"`
	// Recoverable means that the agent can be asked for this run's result without redoing it.
	// Recoveries counts the runners that have had to.
	Recoverable bool          `json:"recoverable,omitempty"`
	Recoveries  int           `json:"recoveries,omitempty"`
	Waiting     *chat.Refusal `json:"waiting,omitempty"`
	// TimedOut is set with StoppedBy if that is Parley, ending a detached run.
	StoppedBy *chat.Actor   `json:"stoppedBy,omitempty"`
	TimedOut  *chat.Refusal `json:"timedOut,omitempty"`
	// WaitingSince is when a run began that no runner was given, and Detached is set once a run has left Parley.
	WaitingSince time.Time `json:"waitingSince,omitzero"`
	Detached     *Detached `json:"detached,omitempty"`

	// Asked are the approvals that the turn is suspended for, in brief. Each moves to Verdicts when it is decided.
	Asked       []chat.Approval `json:"asked,omitempty"`
	SuspendedAt time.Time       `json:"suspendedAt,omitzero"`
	Verdicts    []Verdict       `json:"verdicts,omitempty"`
	// SuspendedSeq is its last suspension, which holds what the agent said before asking.
	SuspendedSeq int64 `json:"suspendedSeq,omitempty"`

	Ending Ending `json:"ending,omitzero"`
}

// Detached describes a run that has left Parley.
type Detached struct {
	chat.Detached
	// SeenAt is its last event, and Streamed how much of its fragments its steps have kept.
	SeenAt   time.Time `json:"seenAt"`
	Streamed int       `json:"streamed,omitempty"`
}

// A Verdict is the decision on an approval.
type Verdict struct {
	Approval chat.Approval `json:"approval"`
	Approved bool          `json:"approved"`
	By       chat.Actor    `json:"by"`
	Comment  Text          `json:"comment"`
}

// An Ending is how a turn ended.
type Ending struct {
	chat.Ending
	// SuspendedSeq is as in [Turn].
	SuspendedSeq int64 `json:"suspendedSeq,omitempty"`
}

// Clone returns a State that Apply may change. It shares all that Apply replaces rather than edits.
func (s *State) Clone() *State {
	c := *s
	c.Queues = slices.Clone(s.Queues)
	return &c
}

// Queue returns the agent's queue, or nil if it never had one.
func (s *State) Queue(agent string) *Queue {
	for i := range s.Queues {
		if s.Queues[i].Agent == agent {
			return &s.Queues[i]
		}
	}
	return nil
}

// Turn returns the agent's open turn, or nil.
func (s *State) Turn(agent string) *Turn {
	if q := s.Queue(agent); q != nil {
		return q.Turn
	}
	return nil
}

// Closed reports whether the session has ended, in either way.
func (s *State) Closed() bool { return s.Phase == chat.Closed || s.Phase == chat.ClosedAbnormally }

// Busy reports whether any turn is open.
func (s *State) Busy() bool {
	return slices.ContainsFunc(s.Queues, func(q Queue) bool { return q.Turn != nil })
}

// Pending counts the messages pending for all agents.
func (s *State) Pending() (n int) {
	for i := range s.Queues {
		n += len(s.Queues[i].Pending)
	}
	return n
}

// WaitingTexts lists the events that hold the pending messages' texts and the offers' summaries.
func (s *State) WaitingTexts() (seqs []int64) {
	for i := range s.Queues {
		for _, m := range s.Queues[i].Pending {
			seqs = append(seqs, m.Text.Seq)
		}
		if h := s.OfferTo(s.Queues[i].Agent); h != nil {
			seqs = append(seqs, h.Summary.Seq)
		}
	}
	return seqs
}

// BudgetSpent reports whether the session has used all the tokens that it may.
func (s *State) BudgetSpent() bool {
	return s.Session.TokenBudget > 0 && s.Usage.Total() >= s.Session.TokenBudget
}

// Active reports whether the agent takes messages.
func (q *Queue) Active() bool { return q != nil && q.Attached && q.Activated }

// Full reports whether the queue is at its ceiling.
func (q *Queue) Full() bool { return len(q.Pending) >= q.Settings.MaxPending }

// Suspended reports whether t is open and waits for a decision.
func (t *Turn) Suspended() bool { return t != nil && len(t.Asked) > 0 }

// Running reports whether t is open, and a runner has a call under way for it.
func (t *Turn) Running() bool { return t != nil && t.Runner != "" }

// UnderWay reports whether t is open and has a run, in Parley or outside.
func (t *Turn) UnderWay() bool { return t.Running() || t != nil && t.Detached != nil }

// Reading returns the messages whose fate hangs on t. One that continues another has only those that it took.
func (t *Turn) Reading() []Message {
	switch {
	case t == nil:
		return nil
	case t.Continues != nil:
		return t.Taken
	}
	return t.AllMessages()
}

// AllMessages returns those that t began with, and then those that it took. The caller must not change them.
func (t *Turn) AllMessages() []Message {
	if t.Taken == nil {
		return t.Messages
	}
	return slices.Concat(t.Messages, t.Taken)
}

// findPending returns the queue in which a message is pending and its index there, or nil.
func (s *State) findPending(id string) (*Queue, int) {
	for i := range s.Queues {
		if at := slices.IndexFunc(s.Queues[i].Pending, func(m Message) bool { return m.ID == id }); at >= 0 {
			return &s.Queues[i], at
		}
	}
	return nil, 0
}
