package chat

import (
	"cmp"
	"slices"
	"time"
)

// State is where a session stands after the event at Seq.
type State struct {
	Seq  int64     `json:"seq"`
	Time time.Time `json:"time,omitzero"`

	Session SessionSettings `json:"session,omitzero"`
	// Phase is empty until the session is activated.
	Phase              Phase `json:"phase,omitempty"`
	ExecutionActivated bool  `json:"executionActivated,omitempty"`

	// Interval is the present or last stretch of being active. Earlier holds the few before it.
	Interval Interval   `json:"interval,omitzero"`
	Earlier  []Interval `json:"earlier,omitempty"`
	// ActiveTime sums the intervals that have ended.
	ActiveTime Duration `json:"activeTime,omitempty"`
	Usage      Usage    `json:"usage,omitzero"`

	// ClosedBy asked for the close that is under way or done, at ClosingAt.
	ClosedBy          Actor     `json:"closedBy,omitzero"`
	ClosingAt         time.Time `json:"closingAt,omitzero"`
	ClosedAt          time.Time `json:"closedAt,omitzero"`
	TerminationReason Reason    `json:"terminationReason,omitempty"`

	// ReopenCount is the last request to reopen that was answered, granted or not.
	ReopenCount   int      `json:"reopenCount"`
	ReopenRefusal *Refusal `json:"reopenRefusal,omitempty"`

	Queues   []Queue   `json:"queues,omitempty"`
	Handoffs []Handoff `json:"handoffs,omitempty"`

	LastActivity time.Time `json:"lastActivity,omitzero"`
	// ErasedSeq is the last erasure. A copy of any text that was taken before it is stale.
	ErasedSeq int64 `json:"erasedSeq,omitempty"`
}

// Phase is where a session is in its life.
type Phase string

// The phases of a session.
const (
	Created          Phase = "Created"
	Active           Phase = "Active"
	Closing          Phase = "Closing"
	Closed           Phase = "Closed"
	ClosedAbnormally Phase = "ClosedAbnormally"
)

// An Interval runs from an activation or a reopening to a close.
type Interval struct {
	Number   int       `json:"number"`
	FirstSeq int64     `json:"firstSeq"`
	Start    time.Time `json:"start"`
	// AskedAt is when the reopening that started it was asked for.
	AskedAt time.Time `json:"askedAt,omitzero"`
	Usage   Usage     `json:"usage,omitzero"`
}

// A Queue is one agent's part in a session.
type Queue struct {
	Agent    string        `json:"agent"`
	Settings QueueSettings `json:"settings"`
	// Attached means that the AgentQueue in Settings stands for this queue.
	Attached bool `json:"attached"`
	// Activated means that no handoff is, or is any longer, needed.
	Activated bool     `json:"activated"`
	Activity  Activity `json:"activity"`

	Pending []Message `json:"pending,omitempty"`
	// Turn is the open turn, and Last the one that ended most recently.
	Turn *Turn `json:"turn,omitempty"`
	Last *Turn `json:"last,omitempty"`
	// Turns is how many have started.
	Turns int `json:"turns"`
}

// An Activity is what an agent is doing, in a word.
type Activity string

// The activities of an agent with an open turn.
const (
	Working Activity = "working"
	// Waiting is a call that the agent has not taken yet. [Turn.Waiting] says why.
	Waiting   Activity = "waiting"
	Stopping  Activity = "stopping"
	Suspended Activity = "suspended"
)

// The activities of an agent with none.
const (
	Idle Activity = "idle"
	// Backlogged has messages pending, as during a debounce or in a closed session.
	Backlogged Activity = "backlogged"
	Held       Activity = "held"
	// Unactivated takes part once a handoff to it is accepted.
	Unactivated Activity = "unactivated"
	// Removed has no AgentQueue.
	Removed Activity = "removed"
)

// A Message is an accepted message that is pending or being read.
type Message struct {
	ID        string    `json:"id"`
	Seq       int64     `json:"seq"`
	SentAt    time.Time `json:"sentAt"`
	Sender    Actor     `json:"sender"`
	Text      TextRef   `json:"text"`
	Language  string    `json:"language,omitempty"`
	Command   string    `json:"command,omitempty"`
	Interrupt bool      `json:"interrupt,omitempty"`
	Steer     bool      `json:"steer,omitempty"`
}

// A TextRef names the event that holds a text.
type TextRef struct {
	Seq int64 `json:"seq"`
}

// A Turn is an agent reading some messages and answering them.
type Turn struct {
	Number    int       `json:"number"`
	Seq       int64     `json:"seq"`
	StartedAt time.Time `json:"startedAt"`
	Messages  []Message `json:"messages,omitempty"`
	// Taken are the messages that have steered it.
	Taken []Message `json:"taken,omitempty"`
	// Continues is the turn whose Messages this one takes up, and what came of it.
	Continues *Ending `json:"continues,omitempty"`
	// Steps is how many it has recorded.
	Steps int `json:"steps,omitempty"`
	// Run is the event that began the present call to the agent, as in a Delta.
	Run     int64    `json:"run"`
	Waiting *Refusal `json:"waiting,omitempty"`
	// Detached is set once the run has left Parley.
	Detached  *Detached `json:"detached,omitempty"`
	StoppedBy *Actor    `json:"stoppedBy,omitempty"`

	// Approvals are those that the turn still waits for, and Approval is the first. Verdict is the last decision, once it has resumed.
	Approvals   []Approval `json:"approvals,omitempty"`
	Approval    *Approval  `json:"approval,omitempty"`
	SuspendedAt time.Time  `json:"suspendedAt,omitzero"`
	Verdict     *Verdict   `json:"verdict,omitempty"`

	Ending Ending `json:"ending,omitzero"`
}

// A Verdict is the decision on an approval.
type Verdict struct {
	Approval Approval `json:"approval"`
	Approved bool     `json:"approved"`
	By       Actor    `json:"by"`
	Comment  TextRef  `json:"comment"`
}

// An Ending is how a turn ended. Reason is empty if it was answered.
type Ending struct {
	Turn    int    `json:"turn"`
	Seq     int64  `json:"seq"`
	Reason  Reason `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

// A Handoff is one agent's work, offered to another.
type Handoff struct {
	// ID is also that of the message which gives the summary to To. No sender can take such an id.
	ID        string       `json:"id"`
	From      string       `json:"from"`
	To        string       `json:"to"`
	By        Actor        `json:"by"`
	OfferedAt time.Time    `json:"offeredAt"`
	Summary   TextRef      `json:"summary"`
	Phase     HandoffPhase `json:"phase"`
	// Successor is set if a newer offer superseded it.
	Successor *Successor `json:"successor,omitempty"`
}

// HandoffPhase is what has become of a handoff.
type HandoffPhase string

// The phases of a handoff.
const (
	Offered    HandoffPhase = "Offered"
	Accepted   HandoffPhase = "Accepted"
	Declined   HandoffPhase = "Declined"
	Superseded HandoffPhase = "Superseded"
)

// Queue returns the agent's queue, or nil if it never had one.
func (s *State) Queue(agent string) *Queue {
	if i := slices.IndexFunc(s.Queues, func(q Queue) bool { return q.Agent == agent }); i >= 0 {
		return &s.Queues[i]
	}
	return nil
}

// Turn returns the agent's open turn, or nil.
func (s *State) Turn(agent string) *Turn { return cmp.Or(s.Queue(agent), &Queue{}).Turn }

// Closed reports whether the session has ended, in either way.
func (s *State) Closed() bool { return s.Phase == Closed || s.Phase == ClosedAbnormally }

// Busy reports whether any turn is open.
func (s *State) Busy() bool {
	return slices.ContainsFunc(s.Queues, func(q Queue) bool { return q.Turn != nil })
}

// Fate returns the fate of the message recorded at seq, if it is pending or being read.
func (s *State) Fate(seq int64) (Fate, bool) {
	for i := range s.Queues {
		q := &s.Queues[i]
		for at, m := range slices.Concat(q.Pending, q.Turn.Reading()) {
			if m.Seq != seq {
				continue
			}
			fate := Fate{Phase: Queued, Position: at + 1}
			if at >= len(q.Pending) {
				fate = Fate{Phase: Delivered, Turn: q.Turn.Number}
			}
			if m.Text.Seq != seq {
				fate.EditSeq = m.Text.Seq
			}
			return fate, true
		}
	}
	return Fate{}, false
}

// Active reports whether the agent takes messages.
func (q *Queue) Active() bool { return q != nil && q.Attached && q.Activated }

// Suspended reports whether t is open and waits for a decision.
func (t *Turn) Suspended() bool { return t != nil && t.Approval != nil }

// Reading returns the messages whose fate hangs on t. One that continues another has only those that it took.
func (t *Turn) Reading() []Message {
	switch {
	case t == nil:
		return nil
	case t.Continues != nil:
		return t.Taken
	}
	return slices.Concat(t.Messages, t.Taken)
}
