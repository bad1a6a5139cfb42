// Package history judges a chaos run. It compares what clients were told, what agents received, the
// logs and the statuses.
//
// It imports nothing of Parley, and reads logs and objects as plain JSON, so that a mistake in the
// rules cannot also be a mistake in the check.
package history

import "time"

// A Session is all that was seen of one session, once the run has settled: every hold and budget is
// lifted, every approval decided, and every session active.
type Session struct {
	Name string `json:"name"`
	// Source is the session that this one was forked from.
	Source   string    `json:"source,omitempty"`
	Requests []Request `json:"requests"`
	// Calls are in the order in which they reached the agents.
	Calls []Call  `json:"calls"`
	Log   []Event `json:"log"`
	// Objects are the Session, its AgentQueues and its Messages.
	Objects []Object `json:"objects"`
}

// Op is what a client asked for.
type Op string

// The things that a client asks for. Repeat is a Send again, and Apply creates a Message object.
const (
	Send     Op = "send"
	Repeat   Op = "repeat"
	Apply    Op = "apply"
	Cancel   Op = "cancel"
	Edit     Op = "edit"
	Erase    Op = "erase"
	Stop     Op = "stop"
	Continue Op = "continue"
	Approve  Op = "approve"
	Deny     Op = "deny"
	Close    Op = "close"
	Reopen   Op = "reopen"
)

// A Request was repeated until it got a definite answer.
type Request struct {
	Op    Op     `json:"op"`
	Agent string `json:"agent,omitempty"`
	// ID names a message or an approval. An erasure without one takes everything by Sender.
	ID     string `json:"id,omitempty"`
	Sender string `json:"sender,omitempty"`
	Text   string `json:"text,omitempty"`
	// Number is the turn to stop or continue, or the interval to close or to start.
	Number int `json:"number,omitempty"`

	Began time.Time `json:"began"`
	Ended time.Time `json:"ended"`
	// Refusal is empty if the request was acknowledged. Seq is from a message's receipt.
	Refusal string `json:"refusal,omitempty"`
	Seq     int64  `json:"seq,omitempty"`
	// Doubtful means that an earlier attempt got no answer, and may act whatever the last was told.
	Doubtful bool `json:"doubtful,omitempty"`
}

// A Call is a request that an agent took on. One that it turned away as busy is not a call.
type Call struct {
	Agent    string `json:"agent"`
	Turn     int    `json:"turn"`
	Messages []Said `json:"messages"`
	History  []Said `json:"history"`
	Decision struct {
		Approval string `json:"approval"`
		Approved bool   `json:"approved"`
	} `json:"decision,omitzero"`
	// Reply is the answer that the agent set out to give, if any.
	Reply string `json:"reply,omitempty"`
}

// Said is a message or an entry of the history, as an agent received it.
type Said struct {
	ID   string `json:"id,omitempty"`
	Role string `json:"role,omitempty"`
	Text string `json:"text"`
}

// An Event is one entry of a log.
type Event struct {
	Seq     int64     `json:"seq"`
	Time    time.Time `json:"time"`
	Type    string    `json:"type"`
	Agent   string    `json:"agent,omitempty"`
	Actor   Actor     `json:"actor"`
	Payload Payload   `json:"payload"`
}

// An Actor caused an event.
type Actor struct {
	Kind       string `json:"kind"`
	Name       string `json:"name"`
	OnBehalfOf string `json:"onBehalfOf,omitempty"`
}

// Payload holds the details that the check reads.
type Payload struct {
	Text       string   `json:"text,omitempty"`
	Erased     bool     `json:"erased,omitempty"`
	MessageID  string   `json:"messageId,omitempty"`
	MessageIDs []string `json:"messageIds,omitempty"`
	Refused    bool     `json:"refused,omitempty"`
	Interrupt  bool     `json:"interrupt,omitempty"`
	Turn       int      `json:"turn,omitempty"`
	Continues  int      `json:"continues,omitempty"`
	Runner     string   `json:"runner,omitempty"`
	Reason     string   `json:"reason,omitempty"`
	Interval   int      `json:"interval,omitempty"`
	Usage      Usage    `json:"usage,omitzero"`
	Approved   bool     `json:"approved,omitempty"`
	Approval   struct {
		ID string `json:"id"`
	} `json:"approval,omitzero"`
	Session struct {
		TokenBudget int64 `json:"tokenBudget"`
	} `json:"session,omitzero"`
	Fork struct {
		Seq int64 `json:"seq"`
	} `json:"fork,omitzero"`
	Queue   *Settings `json:"queue,omitempty"`
	Erasure *Erasure  `json:"erasure,omitempty"`
}

// Usage counts tokens.
type Usage struct {
	Input  int64 `json:"inputTokens"`
	Output int64 `json:"outputTokens"`
}

// Settings are a queue's.
type Settings struct {
	MaxPending     int    `json:"maxPending"`
	Hold           bool   `json:"hold,omitempty"`
	Batch          string `json:"batch,omitempty"`
	Debounce       string `json:"debounce,omitempty"`
	DebounceMax    string `json:"debounceMax,omitempty"`
	PendingTimeout string `json:"pendingTimeout,omitempty"`
}

// An Erasure takes one message, or everything by one sender.
type Erasure struct {
	MessageID string `json:"messageId,omitempty"`
	Sender    Actor  `json:"sender,omitzero"`
}

// An Object is a Session, an AgentQueue or a Message.
type Object struct {
	Kind     string `json:"kind"`
	Metadata struct {
		Name       string `json:"name"`
		Generation int64  `json:"generation"`
	} `json:"metadata"`
	Spec struct {
		Session string `json:"session,omitempty"`
		Agent   string `json:"agent,omitempty"`
	} `json:"spec"`
	Status Status `json:"status"`
}

// Status has the fields of all three kinds.
type Status struct {
	Facts
	ObservedGeneration int64       `json:"observedGeneration"`
	Conditions         []Condition `json:"conditions"`
}

// Facts are the part of a status that a log determines.
type Facts struct {
	Phase    string `json:"phase,omitempty"`
	Interval int    `json:"interval,omitempty"`
	Pending  int    `json:"pending,omitempty"`
	Usage    Usage  `json:"usage,omitzero"`
	Held     bool   `json:"held,omitempty"`
	Turn     int    `json:"turn,omitempty"`
	Seq      int64  `json:"seq,omitempty"`
	Reply    string `json:"reply,omitempty"`
}

// A Condition is one of an object's.
type Condition struct {
	Type   string `json:"type"`
	Status string `json:"status"`
}
