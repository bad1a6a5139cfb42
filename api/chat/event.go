package chat

import (
	"encoding/json"
	"time"
)

// An Event is one entry of a session's log.
type Event struct {
	// Seq counts from 1, with no holes.
	Seq     int64     `json:"seq"`
	Time    time.Time `json:"time"`
	Type    EventType `json:"type"`
	Agent   string    `json:"agent,omitempty"`
	Actor   Actor     `json:"actor"`
	Payload Payload   `json:"payload"`
}

// EndsTurn reports whether e ends the turn that it names, with a reply or without.
func (e *Event) EndsTurn() bool {
	return e.Type == AgentResponded || e.Type == AgentError && e.Payload.Turn > 0
}

// EventType says what happened, and so which fields of the payload are set.
type EventType string

// Events about messages.
const (
	// MessageSent has messageId, content, language, command, interrupt, steer, replaces, origin, trace and refused.
	MessageSent EventType = "chat.message"
	// MessageQueued has messageId and position.
	MessageQueued EventType = "chat.message_queued"
	// MessageEdited has messageId and content.
	MessageEdited EventType = "chat.message_edited"
	// MessageCancelled has messageId.
	MessageCancelled EventType = "chat.message_cancelled"
	// MessagesDelivered starts a turn. It has turn, runner, and messageIds with textSeqs, or continues.
	MessagesDelivered EventType = "chat.message_delivered"
	// MessagesTaken has turn, step, and the messageIds and textSeqs of the pending messages that the open turn has read.
	MessagesTaken EventType = "chat.message_taken"
	// AgentPosted is an agent speaking outside a turn. It has messageId and content.
	AgentPosted EventType = "agent.posted"
	// MessageReplaced takes a message and all that followed out of the conversation. It has messageId and
	// replaced. The next event is the message that takes its place.
	MessageReplaced EventType = "chat.message_replaced"
	// TextErased has erasure.
	TextErased EventType = "text.erased"
)

// Events about turns.
const (
	// AgentResponded ends a turn. It has turn, content, steps, usage and remote.
	AgentResponded EventType = "agent.response"
	// AgentError has reason and message. With turn it ends that turn, has steps, and text is the reply so
	// far; refused then means that the agent turned the request down.
	// With messageId it refuses that message, or fails it if it was pending.
	AgentError EventType = "agent.error"
	// TurnStepped records work that a turn has done. It has turn, step, content, bytes, tools, usage, and steps so far.
	TurnStepped EventType = "turn.step"
	// TurnWaiting has turn, and the reason and message why its call waits; none once it goes on.
	TurnWaiting EventType = "turn.waiting"
	// RemoteRecorded has turn and remote.
	RemoteRecorded EventType = "turn.remote_recorded"
	// TurnAssigned hands an open turn to another runner. It has turn, runner and recover.
	TurnAssigned EventType = "turn.assigned"
	// TurnDetached has turn and detached, and runner for as long as that keeps its call open.
	TurnDetached EventType = "turn.detached"
	// TurnStopping asks for a turn to end. It has turn and, after a timeout, reason and message.
	TurnStopping EventType = "turn.stopping"
	// TurnSuspended has turn, approvals, the first of them as approval, content, steps, usage and remote.
	TurnSuspended EventType = "turn.suspended"
	// TurnDecided has turn, approval, approved, the decider's comment as text, and any response.
	TurnDecided EventType = "turn.decided"
	// TurnResumed is TurnDecided for the last of a turn's approvals. It has runner too.
	TurnResumed EventType = "turn.resumed"
)

// Events about what one agent is sent as history.
const (
	// HistorySummarized has throughSeq, and as text the summary that stands for the history
	// up to there. The history goes on from firstSeq.
	HistorySummarized EventType = "history.summarized"
	// HistoryNarrowed has leftOut: what had to go before the agent took a request.
	HistoryNarrowed EventType = "history.narrowed"
)

// Events about the agents taking part.
const (
	// QueueConfigured has queue.
	QueueConfigured EventType = "queue.configured"
	// QueueRemoved has no payload.
	QueueRemoved EventType = "queue.removed"
	// AgentActivated has no payload.
	AgentActivated EventType = "agent.activated"
	// HandoffOffered has handoff, from, to, and the summary as text.
	HandoffOffered EventType = "handoff.offered"
	// HandoffAccepted has handoff.
	HandoffAccepted EventType = "handoff.accepted"
	// HandoffDeclined has handoff.
	HandoffDeclined EventType = "handoff.declined"
	// HandoffSuperseded has handoff, and successor if a newer offer was the cause.
	HandoffSuperseded EventType = "handoff.superseded"
)

// Events about the session.
const (
	// SessionActivated has session, interval and reopenCount.
	SessionActivated EventType = "session.activated"
	// SessionForked follows the events copied from another log. It has those fields, and fork.
	SessionForked EventType = "session.forked"
	// SessionAdopted gives the log to a new Session object. It has session and reopenCount.
	SessionAdopted EventType = "session.adopted"
	// SessionConfigured has session.
	SessionConfigured EventType = "session.configured"
	// SessionClosingBegan has interval and terminationReason.
	SessionClosingBegan EventType = "session.closing"
	// SessionEnded has interval, terminationReason, activeSeconds, and the interval's firstSeq.
	SessionEnded EventType = "session.closed"
	// SessionReopened has from, to, interval, reopenCount, askedAt, and the closedAt and
	// terminationReason of the close that it ends.
	SessionReopened EventType = "session.reopened"
	// ReopenRefused uses up a request to reopen. It has reopenCount, reason and message.
	ReopenRefused EventType = "session.reopen_refused"
	// ExecutionActivated has no payload.
	ExecutionActivated EventType = "execution.activated"
	// ClockCorrected follows an event that a wrong clock stamped in the future. It has no payload.
	ClockCorrected EventType = "clock.corrected"
)

// Payload holds the details of an event. Each [EventType] names the fields that it sets, where
// content means text, parts and metadata.
type Payload struct {
	// Text is what was said. Parts are set too if that was more than plain text.
	Text     string          `json:"text,omitempty"`
	Parts    []Part          `json:"parts,omitempty"`
	Metadata json.RawMessage `json:"metadata,omitzero"`
	// Erased stands in for content that was erased.
	Erased bool `json:"erased,omitempty"`

	MessageID string `json:"messageId,omitempty"`
	Language  string `json:"language,omitempty"`
	Command   string `json:"command,omitempty"`
	Interrupt bool   `json:"interrupt,omitempty"`
	Steer     bool   `json:"steer,omitempty"`
	// Replaces is the id of the message whose place this one takes.
	Replaces string    `json:"replaces,omitempty"`
	Replaced *Replaced `json:"replaced,omitempty"`
	// Origin identifies the Message object that the message came from.
	Origin string `json:"origin,omitempty"`
	// Trace is the W3C traceparent of the request that sent the message, if that was traced.
	Trace string `json:"trace,omitempty"`
	// Refused marks a message that the next event refuses.
	Refused  bool `json:"refused,omitempty"`
	Position int  `json:"position,omitempty"`

	MessageIDs []string `json:"messageIds,omitempty"`
	// TextSeqs are the events that hold the texts of MessageIDs as they were delivered.
	TextSeqs []int64 `json:"textSeqs,omitempty"`
	Turn     int     `json:"turn,omitempty"`
	// Continues is the turn, cut short, that this one takes up.
	Continues int             `json:"continues,omitempty"`
	Runner    string          `json:"runner,omitempty"`
	Recover   bool            `json:"recover,omitempty"`
	Usage     Usage           `json:"usage,omitzero"`
	Remote    *Remote         `json:"remote,omitempty"`
	Approval  *Approval       `json:"approval,omitempty"`
	Approvals []Approval      `json:"approvals,omitempty"`
	Response  json.RawMessage `json:"response,omitzero"`
	Detached  *Detached       `json:"detached,omitempty"`
	// Run is set on the event with which a callback finished that run.
	Run int64 `json:"run,omitempty"`
	// Streamed is how far into its run's fragments a step that came by callback reaches.
	Streamed int    `json:"streamed,omitempty"`
	Approved *bool  `json:"approved,omitempty"`
	Reason   Reason `json:"reason,omitempty"`
	Message  string `json:"message,omitempty"`

	// Step counts from 1 through a turn, and Tools names those that it, or a reply, calls.
	Step  int      `json:"step,omitempty"`
	Tools []string `json:"tools,omitempty"`
	// Bytes is the size of the step's content.
	Bytes int   `json:"bytes,omitempty"`
	Steps Steps `json:"steps,omitzero"`

	ThroughSeq int64    `json:"throughSeq,omitempty"`
	LeftOut    *LeftOut `json:"leftOut,omitempty"`

	Handoff   string     `json:"handoff,omitempty"`
	Successor *Successor `json:"successor,omitempty"`
	// From and To are agents in a handoff, and phases in a reopening.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`

	Session           *SessionSettings `json:"session,omitempty"`
	Queue             *QueueSettings   `json:"queue,omitempty"`
	Interval          int              `json:"interval,omitempty"`
	FirstSeq          int64            `json:"firstSeq,omitempty"`
	ActiveSeconds     int64            `json:"activeSeconds,omitempty"`
	TerminationReason Reason           `json:"terminationReason,omitempty"`
	ReopenCount       int              `json:"reopenCount,omitempty"`
	ClosedAt          time.Time        `json:"closedAt,omitzero"`
	AskedAt           time.Time        `json:"askedAt,omitzero"`
	Erasure           *Erasure         `json:"erasure,omitempty"`
	Fork              *ForkPoint       `json:"fork,omitempty"`
}

// Readable is the text, or a mark where it was erased.
func (p *Payload) Readable() string {
	if p.Erased {
		return "[erased]"
	}
	return p.Text
}
