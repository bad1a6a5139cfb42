package v1alpha1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// MessagePhase is a message's fate so far.
//
// +kubebuilder:validation:Enum=Waiting;Queued;Delivered;Answered;Failed;Cancelled;Refused
type MessagePhase string

// The phases of a message.
const (
	MessageWaiting   MessagePhase = "Waiting"
	MessageQueued    MessagePhase = "Queued"
	MessageDelivered MessagePhase = "Delivered"
	MessageAnswered  MessagePhase = "Answered"
	MessageFailed    MessagePhase = "Failed"
	MessageCancelled MessagePhase = "Cancelled"
	MessageRefused   MessagePhase = "Refused"
)

// MessageSpec is what was said, and to whom. Only cancelled ever changes.
//
// +kubebuilder:validation:XValidation:rule="has(self.text) != has(self.parts)",message="must have exactly one of text and parts",fieldPath=".text"
// +kubebuilder:validation:XValidation:rule="has(self.replaces) == has(oldSelf.replaces)",message="is immutable",fieldPath=".replaces"
// +kubebuilder:validation:XValidation:rule="has(self.language) == has(oldSelf.language)",message="is immutable",fieldPath=".language"
// +kubebuilder:validation:XValidation:rule="has(self.command) == has(oldSelf.command)",message="is immutable",fieldPath=".command"
// +kubebuilder:validation:XValidation:rule="(has(self.steer) && self.steer) == (has(oldSelf.steer) && oldSelf.steer)",message="is immutable",fieldPath=".steer"
// +kubebuilder:validation:XValidation:rule="(has(self.interrupt) && self.interrupt) == (has(oldSelf.interrupt) && oldSelf.interrupt)",message="is immutable",fieldPath=".interrupt"
// +kubebuilder:validation:XValidation:rule="(has(self.cancelled) && self.cancelled) || !(has(oldSelf.cancelled) && oldSelf.cancelled)",message="cannot be unset once it is true",fieldPath=".cancelled"
type MessageSpec struct {
	// session names the Session, in the same namespace.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$')",message="must be an object's name: lower-case letters, digits, '-' and '.'"
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	// +required
	Session string `json:"session"`

	// agent names the agent that is addressed, as its AgentQueue does.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')",message="must be lower-case letters, digits and '-', such as dev-lead"
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	// +required
	Agent string `json:"agent"`

	// text is what is said: up to 256 KiB, and not blank. Quote words such as "yes"
	// and "no", which YAML would otherwise read as booleans.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=262144
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable: send a new Message, or edit a pending one with kubectl parley edit"
	// +optional
	Text string `json:"text,omitempty"`

	// parts stand in the place of text, for a message with files or data: up to 256 KiB together. Immutable.
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Parts []MessagePart `json:"parts,omitempty"`

	// metadata is a JSON object of up to 16 KiB that agents get and models do not. Immutable.
	// +kubebuilder:validation:Type=object
	// +optional
	Metadata *apiextensionsv1.JSON `json:"metadata,omitempty"`

	// replaces is the id of one of the sender's delivered messages. That message and all that
	// followed leave the history and the transcript. It needs an idle agent, and never queues.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	// +optional
	Replaces string `json:"replaces,omitempty"`

	// language is the language to answer in, as a tag such as en or pt-BR.
	// Case does not matter, and pt_BR is understood too.
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	// +optional
	Language string `json:"language,omitempty"`

	// command makes the message an instruction, such as review-story, and not speech.
	// It never queues: it runs now or is refused as TurnInProgress.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	// +optional
	Command string `json:"command,omitempty"`

	// interrupt stops the agent's open turn, so that this message is read at once,
	// after those already pending.
	// +optional
	Interrupt bool `json:"interrupt,omitempty"`

	// steer lets the agent's open turn take this message. If that turn ends first, it is delivered as usual.
	// +optional
	Steer bool `json:"steer,omitempty"`

	// cancelled withdraws the message if no turn has read it yet. Only its sender may
	// set it, and it cannot be unset.
	// +optional
	Cancelled bool `json:"cancelled,omitempty"`

	// sender is the user who created the Message. Parley writes it and ignores what a
	// client puts here.
	// +kubebuilder:validation:MaxLength=1024
	// +optional
	Sender string `json:"sender,omitempty"`

	// stamp records when the Message arrived and which log it is for. Parley writes it.
	// Keep it in backups, so that a restored Message is not sent again.
	// +optional
	Stamp MessageStamp `json:"stamp,omitzero"`
}

// MessagePart is one piece of a message.
type MessagePart struct {
	// type is text, which has text; file, which has fileId or url, and mediaType and name; or
	// data, which has data and name.
	// +kubebuilder:validation:Enum=text;file;data
	// +required
	Type string `json:"type"`

	// text is what is said.
	// +kubebuilder:validation:MaxLength=262144
	// +optional
	Text string `json:"text,omitempty"`

	// name is the name of the file or the data. An uploaded file has its own by default.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	Name string `json:"name,omitempty"`

	// mediaType is the file's type, such as image/png. An uploaded file has its own.
	// +kubebuilder:validation:MaxLength=255
	// +optional
	MediaType string `json:"mediaType,omitempty"`

	// fileId names a file that was uploaded to the session.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	FileID string `json:"fileId,omitempty"`

	// url is where a file is kept elsewhere. Parley does not fetch it, and agents get it as text.
	// +kubebuilder:validation:MaxLength=8192
	// +optional
	URL string `json:"url,omitempty"`

	// data is any JSON.
	// +optional
	Data *apiextensionsv1.JSON `json:"data,omitempty"`
}

// MessageStamp places a Message in time and ties it to one log.
type MessageStamp struct {
	// id is a random token that names this object in the log.
	// +kubebuilder:validation:MaxLength=64
	// +optional
	ID string `json:"id,omitempty"`

	// at is when the Message arrived. Messages enter the log in this order.
	// +optional
	At metav1.MicroTime `json:"at,omitzero"`

	// logID is the only log that the Message can enter. It is empty until the Session exists.
	// +kubebuilder:validation:MaxLength=36
	// +kubebuilder:validation:XValidation:rule="self.matches('^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$')",message="must be a UUID in lower case"
	// +optional
	LogID string `json:"logID,omitempty"`

	// reopenCount is the Session's reopenCount when the Message was tied to its log.
	// +kubebuilder:validation:Minimum=0
	// +optional
	ReopenCount int32 `json:"reopenCount,omitempty"`

	// epoch is how often the database had gone back in time by then. If it does so again and the log
	// lacks the Message, that fails as DatabaseRewound, since an agent may have read it already.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Epoch int64 `json:"epoch,omitempty"`
}

// MessageStatus is the message's fate, as the log has it.
type MessageStatus struct {
	// observedGeneration is the generation that this status describes; -1 until it is first reconciled.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions are Ready, Accepted, Delivered, Answered, Cancelled and Finished.
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=8
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// phase is Waiting (not in the log yet), Queued (pending), Delivered (a turn is
	// reading it), or a final fate: Answered, Failed, Cancelled or Refused.
	// +optional
	Phase MessagePhase `json:"phase,omitempty"`

	// position is the message's place in the queue, from 1, while it is pending.
	// +optional
	Position int32 `json:"position,omitempty"`

	// turn is the number of the turn that read the message.
	// +optional
	Turn int64 `json:"turn,omitempty"`

	// reply is the first 4 KiB of that turn's answer. The log has all of it.
	// +kubebuilder:validation:MaxLength=4096
	// +optional
	Reply string `json:"reply,omitempty"`

	// seq is the number of the message's chat.message event in the log.
	// +optional
	Seq int64 `json:"seq,omitempty"`

	// observedErasure is the seq of the log's newest erasure that this status reflects.
	// +optional
	ObservedErasure int64 `json:"observedErasure,omitempty"`
}

// Message is one thing said to one agent. Its name is its id in the session's log,
// and its status reports its fate.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=msg,categories=parley
// +kubebuilder:selectablefield:JSONPath=".spec.session"
// +kubebuilder:selectablefield:JSONPath=".spec.agent"
// +kubebuilder:selectablefield:JSONPath=".status.phase"
// +kubebuilder:printcolumn:name="Session",type=string,JSONPath=".spec.session"
// +kubebuilder:printcolumn:name="Agent",type=string,JSONPath=".spec.agent"
// +kubebuilder:printcolumn:name="Sender",type=string,JSONPath=".spec.sender"
// +kubebuilder:printcolumn:name="Phase",type=string,JSONPath=".status.phase"
// +kubebuilder:printcolumn:name="Position",type=integer,JSONPath=".status.position"
// +kubebuilder:printcolumn:name="Turn",type=integer,JSONPath=".status.turn"
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=".status.conditions[?(@.type=='Answered')].reason"
// +kubebuilder:printcolumn:name="Seq",type=integer,JSONPath=".status.seq",priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
type Message struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec is what was said, and to whom.
	// +required
	Spec MessageSpec `json:"spec"`

	// status is the message's fate, as the log has it.
	// +kubebuilder:default={observedGeneration:-1}
	// +optional
	Status MessageStatus `json:"status,omitzero"`
}

// MessageList is a list of Messages.
//
// +kubebuilder:object:root=true
type MessageList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Message `json:"items"`
}
