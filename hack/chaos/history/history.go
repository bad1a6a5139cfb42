// Package history judges a chaos run. It compares what clients were told, what agents and followers
// received, the logs and the statuses.
//
// It imports nothing of Parley, and reads logs and objects as plain JSON, so that a mistake in the
// rules cannot also be a mistake in the check.
package history

import "time"

// A Run is all that was seen.
type Run struct {
	Sessions []*Session `json:"sessions"`
	// Rewinds are the failovers to an asynchronous standby. Each lost an acknowledged write, and so ends an epoch.
	Rewinds []Rewind `json:"rewinds,omitempty"`
	// RewindsCounted is the highest count of rewinds in any replica's metrics, at the end.
	RewindsCounted int `json:"rewindsCounted,omitempty"`
	// WrongClocks are the times in which some replica's clock may have been wrong.
	WrongClocks []Period `json:"wrongClocks,omitempty"`
	// Claims are the workers' own records, by the id of the claim.
	Claims map[string]Claim `json:"claims,omitempty"`
	// Obstructions are the times in which a replica was frozen, or cut off from Postgres.
	Obstructions []Period `json:"obstructions,omitempty"`
}

// A Claim is what a worker did from asking for a turn until it asked for the next.
type Claim struct {
	Attempts []Attempt `json:"attempts"`
	Killed   bool      `json:"killed,omitempty"`
}

// An Attempt is one of a worker's requests.
type Attempt struct {
	Period
	Granted bool `json:"granted,omitempty"`
}

// A Period is a stretch of real time.
type Period struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// A Rewind is a failover to a standby that lacked the newest writes.
type Rewind struct {
	// Replicated is a time before which the standby had every commit. After Fenced, no manager reached the old primary.
	Replicated time.Time `json:"replicated"`
	Fenced     time.Time `json:"fenced"`
	// Counted means that a replica's count of rewinds then rose, which it had by the time Noticed.
	Counted bool      `json:"counted"`
	Noticed time.Time `json:"noticed"`
}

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
	// Files has, by id, the content of each upload that a message was accepted with and that can still be read.
	Files map[string]string `json:"files,omitempty"`
	// Streams are what the session's follower received. It starts a new one whenever it is told to start again.
	Streams []Stream `json:"streams,omitempty"`
	// Epochs has one entry for each of the run's rewinds. Log is that of the epoch after them.
	Epochs []Epoch `json:"epochs,omitempty"`
}

// An Epoch is a log as the old primary had it at a rewind. It is empty if the log did not exist.
type Epoch struct {
	Log []Event `json:"log"`
	// Kept is how many of its events the standby had.
	Kept int64 `json:"kept"`
}

// A Stream is what a follower received from the start of a log, over any number of connections.
type Stream struct {
	Epoch  int     `json:"epoch,omitempty"`
	Events []Event `json:"events"`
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
	Offer    Op = "offer"
	Accept   Op = "accept"
	Decline  Op = "decline"
	Post     Op = "post"
)

// A Request was repeated until it got a definite answer.
type Request struct {
	Op    Op     `json:"op"`
	Agent string `json:"agent,omitempty"`
	// ID names a message, a post, an approval or a handoff. An erasure without one takes everything by Sender.
	ID     string `json:"id,omitempty"`
	Sender string `json:"sender,omitempty"`
	Text   string `json:"text,omitempty"`
	// File is the id of the upload that a message names. Its content is the message's id.
	File string `json:"file,omitempty"`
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
	Epoch    int    `json:"epoch,omitempty"`
	Turn     int    `json:"turn"`
	Messages []Said `json:"messages"`
	History  []Said `json:"history"`
	Decision struct {
		Approval string `json:"approval"`
		Approved bool   `json:"approved"`
	} `json:"decision,omitzero"`
	// Reply is the answer that the agent set out to give, if any. No two are the same.
	Reply string `json:"reply,omitempty"`
	// NextStep is from the request. Steps is how many the agent set out to record.
	NextStep int `json:"nextStep,omitempty"`
	Steps    int `json:"steps,omitempty"`

	// Claim is the id by which a worker got the call. Callback means that a webhook answered it with 202.
	Claim    string `json:"claim,omitempty"`
	Callback bool   `json:"byCallback,omitempty"`
	// Took means that the agent asked for steering messages, and was given Taken.
	Took  bool   `json:"took,omitempty"`
	Taken []Said `json:"taken,omitempty"`
	// Finished is when the agent's finish was acknowledged, if it was. Asks means that it asks for approvals.
	Finished time.Time `json:"finished,omitzero"`
	Asks     bool      `json:"asks,omitempty"`
}

// Said is a message or an entry of the history, as an agent received it.
type Said struct {
	ID    string `json:"id,omitempty"`
	Role  string `json:"role,omitempty"`
	Kind  string `json:"kind,omitempty"`
	Text  string `json:"text"`
	Parts []Part `json:"parts,omitempty"`
}

// A Part holds the details that the check reads.
type Part struct {
	Type   string `json:"type"`
	CallID string `json:"callId,omitempty"`
	FileID string `json:"fileId,omitempty"`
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
	Text       string     `json:"text,omitempty"`
	Parts      []Part     `json:"parts,omitempty"`
	Erased     bool       `json:"erased,omitempty"`
	Replaces   string     `json:"replaces,omitempty"`
	Step       int        `json:"step,omitempty"`
	MessageID  string     `json:"messageId,omitempty"`
	MessageIDs []string   `json:"messageIds,omitempty"`
	Handoff    string     `json:"handoff,omitempty"`
	Refused    bool       `json:"refused,omitempty"`
	Interrupt  bool       `json:"interrupt,omitempty"`
	Steer      bool       `json:"steer,omitempty"`
	Turn       int        `json:"turn,omitempty"`
	Continues  int        `json:"continues,omitempty"`
	Runner     string     `json:"runner,omitempty"`
	Reason     string     `json:"reason,omitempty"`
	Interval   int        `json:"interval,omitempty"`
	Usage      Usage      `json:"usage,omitzero"`
	Approved   bool       `json:"approved,omitempty"`
	Approval   Approval   `json:"approval,omitzero"`
	Approvals  []Approval `json:"approvals,omitempty"`
	Detached   Detached   `json:"detached,omitzero"`
	Session    struct {
		TokenBudget int64 `json:"tokenBudget"`
	} `json:"session,omitzero"`
	Fork struct {
		Seq int64 `json:"seq"`
	} `json:"fork,omitzero"`
	Queue   *Settings `json:"queue,omitempty"`
	Erasure *Erasure  `json:"erasure,omitempty"`
}

// An Approval is a request for a decision.
type Approval struct {
	ID string `json:"id"`
}

// Detached says how a run has left Parley. That of a callback has no claim.
type Detached struct {
	ClaimID      string `json:"claimId,omitempty"`
	LeaseTimeout string `json:"leaseTimeout,omitempty"`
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
		// Stamp has the time at which a Message arrived, by the clock of the replica that admitted it.
		Stamp struct {
			At time.Time `json:"at"`
		} `json:"stamp,omitzero"`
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
	Reason string `json:"reason,omitempty"`
}
