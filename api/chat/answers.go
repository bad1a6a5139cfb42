package chat

import (
	"time"
)

// A Receipt says that a message is committed, and what has become of it so far.
type Receipt struct {
	ID string `json:"id"`
	// Seq is the message's place in the log. Follow after it to see the answer.
	Seq int64 `json:"seq"`
	// Epoch is the database's. A seq counts only within its epoch.
	Epoch    int64    `json:"epoch,omitempty"`
	Delivery Delivery `json:"delivery"`
	// Position is the message's place in its queue, from 1, while it is pending.
	Position int  `json:"position,omitempty"`
	Fate     Fate `json:"fate"`
}

// A PostReceipt says that a post is committed.
type PostReceipt struct {
	ID  string `json:"id"`
	Seq int64  `json:"seq"`
}

// Delivery says whether a message has reached a turn.
type Delivery string

// The values of Delivery.
const (
	DeliveryDelivered Delivery = "delivered"
	DeliveryQueued    Delivery = "queued"
	// DeliveryDropped answers the repeat of a message that was cancelled, or failed while it was pending.
	DeliveryDropped Delivery = "dropped"
)

// A TurnResult names the turn that was stopped, continued, decided on or finished.
type TurnResult struct {
	Agent string `json:"agent"`
	Turn  int    `json:"turn"`
	// Seq is the end of the log when the answer was given.
	Seq int64 `json:"seq"`
	// Open is false once the turn has ended.
	Open bool `json:"open"`
}

// A Head is the end of a log.
type Head struct {
	Seq int64 `json:"seq"`
}

// An ErasureReceipt answers an erasure.
type ErasureReceipt struct {
	// Seq is that of the event that records it.
	Seq int64 `json:"seq"`
	// Found is false if the sender who was named has only Message objects, and no text in the log.
	Found bool `json:"found"`
}

// A Page is a stretch of a log, oldest first. A page of large events is shorter than its limit.
type Page struct {
	Events []Event `json:"events"`
	// More says that events follow these.
	More  bool   `json:"more"`
	LogID string `json:"logID"`
	// Epoch counts the times that the database has gone back in time. A seq counts only within its epoch.
	Epoch int64 `json:"epoch,omitempty"`
	// Seq is the end of the log.
	Seq int64 `json:"seq"`
}

// A Transcript is a stretch of the conversation as people read it, oldest first.
type Transcript struct {
	Entries []Entry `json:"entries"`
	// More says that the log goes further back. Before is the cursor that reads on from there.
	More   bool   `json:"more"`
	Before int64  `json:"before,omitempty"`
	LogID  string `json:"logID"`
	Epoch  int64  `json:"epoch,omitempty"`
	// Seq is the end of the log, as of which the fates hold.
	Seq int64 `json:"seq"`
}

// A Delta is a fragment of a reply, or of reasoning, that is still being written.
type Delta struct {
	Agent string `json:"agent"`
	Turn  int    `json:"turn"`
	// Run is the seq of the event that began this call to the agent. A turn that resumes after an
	// approval, or changes hands, starts a new run with a new text.
	Run int64 `json:"run"`
	// Offset is how many bytes of UTF-8 come before Text in this run's reply, or in its reasoning.
	Offset int    `json:"offset"`
	Text   string `json:"text"`
}

// Permissions say who the caller is and what RBAC lets them do with one session.
type Permissions struct {
	User   string   `json:"user"`
	Groups []string `json:"groups"`
	Can    Can      `json:"can"`
}

// Can holds one answer for each action. The rules may still refuse what RBAC allows.
type Can struct {
	Read      bool `json:"read"`
	Heartbeat bool `json:"heartbeat"`
	Send      bool `json:"send"`
	Upload    bool `json:"upload"`
	Edit      bool `json:"edit"`
	Cancel    bool `json:"cancel"`
	Stop      bool `json:"stop"`
	Continue  bool `json:"continue"`
	Decide    bool `json:"decide"`
	HandOff   bool `json:"handOff"`
	Erase     bool `json:"erase"`

	// These are done on the resources.
	Create  bool `json:"create"`
	Close   bool `json:"close"`
	Reopen  bool `json:"reopen"`
	Execute bool `json:"execute"`
	Budget  bool `json:"budget"`
	Delete  bool `json:"delete"`
	Hold    bool `json:"hold"`
}

// LogInfo describes one log of a namespace.
type LogInfo struct {
	LogID string `json:"logID"`
	// Session is the name of the Session that has the log, or had it last.
	Session string `json:"session"`
	// Retained means that this Session is gone, so the log can be purged or taken by a new one.
	Retained bool   `json:"retained"`
	Project  string `json:"project,omitempty"`
	// Seq is the end of the log.
	Seq       int64     `json:"seq"`
	CreatedAt time.Time `json:"createdAt"`
	// ClosedAt is zero while the log is open.
	ClosedAt time.Time `json:"closedAt,omitzero"`
}

// A LogList is a page of a namespace's logs, in the order of their ids.
type LogList struct {
	Items []LogInfo `json:"items"`
	// More says that logs follow these. Ask for those after the last id.
	More bool `json:"more"`
}

// An Adoption says how many logs a namespace has taken over from an earlier one of its name.
type Adoption struct {
	Logs int64 `json:"logs"`
}
