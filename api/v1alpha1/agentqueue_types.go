package v1alpha1

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Batch says how many pending messages one turn reads.
//
// +kubebuilder:validation:Enum=All;SameSender;One
type Batch string

// The ways of batching.
const (
	BatchAll        Batch = "All"
	BatchSameSender Batch = "SameSender"
	BatchOne        Batch = "One"
)

// AgentQueueSpec joins an agent to a session and says how its messages are delivered.
type AgentQueueSpec struct {
	// session names the Session, in the same namespace. Immutable.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')",message="must be an object's name: lower-case letters, digits, '-' and '.'"
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	// +required
	Session string `json:"session"`

	// agent is the name by which messages address the agent. A session has one queue
	// for each agent. Immutable.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')",message="must be lower-case letters, digits and '-', such as dev-lead"
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	// +required
	Agent string `json:"agent"`

	// backend names the AgentBackend that answers, by default the one named like the
	// agent. A change applies from the next turn.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')",message="must be an object's name: lower-case letters, digits, '-' and '.'"
	// +optional
	Backend string `json:"backend,omitempty"`

	// maxPending is how many messages may wait. The next one is refused as QueueFull.
	// Lowering it drops nothing that is already pending.
	// +kubebuilder:default=10
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10
	// +optional
	MaxPending int32 `json:"maxPending,omitempty"`

	// hold keeps accepting messages and delivers none until it is lifted. An open turn goes on.
	// +optional
	Hold bool `json:"hold,omitempty"`

	// debounce lets an idle agent wait for a burst of messages to end.
	// +optional
	Debounce *Debounce `json:"debounce,omitempty"`

	// batch is All to read everything pending as one turn, SameSender so that a turn
	// never mixes people, or One for a turn per message.
	// +kubebuilder:default=All
	// +optional
	Batch Batch `json:"batch,omitempty"`

	// pendingTimeout expires, on record, a message that has been pending this long.
	// Unset, messages wait for ever.
	// +optional
	PendingTimeout Duration `json:"pendingTimeout,omitempty"`

	// approvalTimeout denies an approval that nobody has decided in this long.
	// Unset, a suspended turn waits for ever.
	// +optional
	ApprovalTimeout Duration `json:"approvalTimeout,omitempty"`
}

// Debounce delays a turn until messages stop arriving.
//
// +kubebuilder:validation:XValidation:rule="!has(self.maxWait) || duration(self.maxWait) >= duration(self.quiet)",message="maxWait must be at least as long as quiet"
type Debounce struct {
	// quiet is how long after the newest message the turn starts.
	// +required
	Quiet Duration `json:"quiet"`

	// maxWait is the longest that the oldest message waits for quiet. The default is five times quiet.
	// +optional
	MaxWait Duration `json:"maxWait,omitempty"`
}

// AgentQueueStatus is a view of one agent in the session's log.
type AgentQueueStatus struct {
	// observedGeneration is the generation that this status describes; -1 until it is first reconciled.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions are Ready, Busy, Full and AwaitingApproval.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=8
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// pending counts the messages that wait for a turn.
	// +optional
	Pending int32 `json:"pending"`

	// pendingMessages are those messages, in the order they will be read.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=10
	// +optional
	PendingMessages []PendingMessage `json:"pendingMessages,omitempty"`

	// held is true while the log has the queue on hold.
	// +optional
	Held bool `json:"held,omitempty"`

	// turn is the number of the agent's newest turn, from 1. The Busy condition says whether it is open.
	// +optional
	Turn int64 `json:"turn,omitempty"`

	// steps counts those that the open turn has recorded.
	// +optional
	Steps int32 `json:"steps,omitempty"`

	// lastTurn says how the most recently ended turn ended.
	// +optional
	LastTurn *TurnOutcome `json:"lastTurn,omitempty"`

	// approvals are the decisions that the suspended turn still waits for.
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	// +optional
	Approvals []Approval `json:"approvals,omitempty"`

	// approval is the first of them.
	// +optional
	Approval *Approval `json:"approval,omitempty"`
}

// PendingMessage is a message that waits for a turn.
type PendingMessage struct {
	// id is the message's id in the log; for a Message object, its name.
	// +kubebuilder:validation:MaxLength=253
	// +required
	ID string `json:"id"`

	// sender is who sent it, and so who may cancel it.
	// +kubebuilder:validation:MaxLength=2048
	// +required
	Sender string `json:"sender"`
}

// TurnOutcome says how a turn ended.
type TurnOutcome struct {
	// turn is the turn's number.
	// +required
	Turn int64 `json:"turn"`

	// reason is Answered, or the name of the failure, such as TurnStopped.
	// +kubebuilder:validation:MaxLength=64
	// +required
	Reason string `json:"reason"`

	// message is the start of the failure's description.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Message string `json:"message,omitempty"`
}

// Approval is an agent's request for a decision.
type Approval struct {
	// id is what a decision must name.
	// +kubebuilder:validation:MaxLength=253
	// +required
	ID string `json:"id"`

	// question is true if it asks for a response, and not for permission.
	// +optional
	Question bool `json:"question,omitempty"`

	// summary is the start of what the agent asks leave to do.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Summary string `json:"summary,omitempty"`
}

// AgentQueue is one agent taking part in one session. Messages that arrive while
// the agent is busy wait here and are read together as its next turn.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=aq,categories=parley
// +kubebuilder:selectablefield:JSONPath=".spec.session"
// +kubebuilder:selectablefield:JSONPath=".spec.agent"
// +kubebuilder:printcolumn:name="Session",type=string,JSONPath=".spec.session"
// +kubebuilder:printcolumn:name="Agent",type=string,JSONPath=".spec.agent"
// +kubebuilder:printcolumn:name="Busy",type=string,JSONPath=".status.conditions[?(@.type=='Busy')].status"
// +kubebuilder:printcolumn:name="Pending",type=integer,JSONPath=".status.pending"
// +kubebuilder:printcolumn:name="Turn",type=integer,JSONPath=".status.turn"
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=".status.conditions[?(@.type=='Ready')].status"
// +kubebuilder:printcolumn:name="Last Turn",type=string,JSONPath=".status.lastTurn.reason",priority=1
// +kubebuilder:printcolumn:name="Held",type=boolean,JSONPath=".status.held",priority=1
// +kubebuilder:printcolumn:name="Approval",type=string,JSONPath=".status.approval.id",priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type AgentQueue struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec joins the agent to the session and says how its messages are delivered.
	// +required
	Spec AgentQueueSpec `json:"spec"`

	// status is a view of the agent in the session's log.
	// +kubebuilder:default={observedGeneration:-1}
	// +optional
	Status AgentQueueStatus `json:"status,omitzero"`
}

// AgentQueueList is a list of AgentQueues.
//
// +kubebuilder:object:root=true
type AgentQueueList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AgentQueue `json:"items"`
}

// BackendName returns the name of the AgentBackend that answers for the queue.
func (q *AgentQueue) BackendName() string {
	return cmp.Or(q.Spec.Backend, q.Spec.Agent)
}
