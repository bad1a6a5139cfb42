package chat

import (
	"fmt"
)

// A Reason names a refusal or an ending. It is the same word in the log, a condition, an HTTP error
// and the plugin.
type Reason string

// Why input is refused.
const (
	Invalid  Reason = "Invalid"
	TooLarge Reason = "TooLarge"
)

// Why a command is refused.
const (
	SessionClosed       Reason = "SessionClosed"
	AgentNotActive      Reason = "AgentNotActive"
	AwaitingApproval    Reason = "AwaitingApproval"
	BudgetExhausted     Reason = "BudgetExhausted"
	QueueFull           Reason = "QueueFull"
	TurnInProgress      Reason = "TurnInProgress"
	MessageIDConflict   Reason = "MessageIDConflict"
	MessageNotFound     Reason = "MessageNotFound"
	SenderNotFound      Reason = "SenderNotFound"
	NotSender           Reason = "NotSender"
	MessageNotPending   Reason = "MessageNotPending"
	MessageNotDelivered Reason = "MessageNotDelivered"
	FileNotFound        Reason = "FileNotFound"
	OffsetConflict      Reason = "OffsetConflict"
	StepConflict        Reason = "StepConflict"
	TurnNotOpen         Reason = "TurnNotOpen"
	NothingToContinue   Reason = "NothingToContinue"
	ApprovalNotPending  Reason = "ApprovalNotPending"
	HandoffNotFound     Reason = "HandoffNotFound"
	OfferSuperseded     Reason = "HandoffSuperseded"
	HandoffNotOffered   Reason = "HandoffNotOffered"
	DuplicateQueue      Reason = "DuplicateQueue"
	TooManyQueues       Reason = "TooManyQueues"
	InvalidTransition   Reason = "InvalidTransition"
	SessionNotClosed    Reason = "SessionNotClosed"
	SessionHasExecution Reason = "SessionHasExecution"
	ReopenExpired       Reason = "ReopenExpired"
	ExecutionNotAllowed Reason = "ExecutionNotAllowed"
	LogInUse            Reason = "LogInUse"
	LogPurged           Reason = "LogPurged"
	LogDamaged          Reason = "LogDamaged"
)

// Why a command has to wait. See [Reason.Temporary].
const (
	SessionNotReady Reason = "SessionNotReady"
	QueueNotFound   Reason = "QueueNotFound"
	TooManyRefusals Reason = "TooManyRefusals"
	Draining        Reason = "Draining"
)

// Why a pending message fails.
const (
	MessageExpired Reason = "MessageExpired"
	MessageErased  Reason = "MessageErased"
	QueueDeleted   Reason = "QueueDeleted"
	LeftInSource   Reason = "LeftInSource"
)

// DatabaseRewound is why turns and messages fail after the database has gone back in time.
const DatabaseRewound Reason = "DatabaseRewound"

// Why a turn waits, or ends without a reply.
const (
	BackendNotFound    Reason = "BackendNotFound"
	BackendInvalid     Reason = "BackendInvalid"
	BackendUnavailable Reason = "BackendUnavailable"
	NoWorker           Reason = "NoWorker"
	RateLimited        Reason = "RateLimited"
	Overloaded         Reason = "Overloaded"
	AgentFailed        Reason = "AgentFailed"
	ContextOverflow    Reason = "ContextOverflow"
	ReplyTooLarge      Reason = "ReplyTooLarge"
	TurnTimeout        Reason = "TurnTimeout"
	TurnStopped        Reason = "TurnStopped"
	TurnInterrupted    Reason = "TurnInterrupted"
	ApprovalTimeout    Reason = "ApprovalTimeout"
)

// Why a session closes.
const (
	Requested        Reason = "Requested"
	Aborted          Reason = "Aborted"
	IdleTimeout      Reason = "IdleTimeout"
	HeartbeatTimeout Reason = "HeartbeatTimeout"
	Deleted          Reason = "Deleted"
)

// The reasons that come from the API itself and not from the rules.
const (
	Unauthorized     Reason = "Unauthorized"
	Forbidden        Reason = "Forbidden"
	NotFound         Reason = "NotFound"
	MethodNotAllowed Reason = "MethodNotAllowed"
	InternalError    Reason = "InternalError"
	// RequestTimeout is a body that did not arrive in time.
	RequestTimeout Reason = "RequestTimeout"
	// LogReplaced tells a follower that the Session of that name now has another log, or that the
	// database has gone back in time. It must read the log again from its start.
	LogReplaced Reason = "LogReplaced"
	// Unavailable is a request that needs Postgres or the API server while it cannot be reached.
	// It may have taken effect.
	Unavailable Reason = "Unavailable"
)

// Temporary reports whether a command refused for this reason should be tried again as it is.
func (r Reason) Temporary() bool {
	return r == SessionNotReady || r == QueueNotFound || r == TooManyRefusals || r == Draining
}

// OfLog reports whether the log itself cannot be used, whatever the command was.
func (r Reason) OfLog() bool { return r == LogPurged || r == LogDamaged || r == LogInUse }

// A Refusal says why something was not done, with a name for programs and a sentence for people.
// The sentence never quotes what was said.
type Refusal struct { //nolint:errname // it is the product's own word, and more often a value than an error
	Reason  Reason `json:"reason"`
	Message string `json:"message"`
}

// Refuse makes a refusal.
func Refuse(r Reason, format string, args ...any) *Refusal {
	return &Refusal{Reason: r, Message: fmt.Sprintf(format, args...)}
}

func (r *Refusal) Error() string { return string(r.Reason) + ": " + r.Message }

// Err returns r as an error, which is nil if r is.
func (r *Refusal) Err() error {
	if r == nil {
		return nil
	}
	return r
}
