package chat

import "encoding/json"

// SendRequest is the body of POST /messages.
type SendRequest struct {
	Agent string `json:"agent"`
	// Text is what is said. Parts can stand in its place.
	Text  string `json:"text,omitempty"`
	Parts []Part `json:"parts,omitempty"`
	// Metadata is a JSON object that agents get and models do not.
	Metadata json.RawMessage `json:"metadata,omitzero"`
	// Replaces is the id of one of the sender's delivered messages. That message and all that followed
	// leave the history and the transcript, and this one is read at once.
	Replaces string `json:"replaces,omitempty"`
	// ID is accepted once per log, which makes repeating a request safe. The client makes one if it is empty.
	ID string `json:"id,omitempty"`
	// Language is a tag such as en or pt-BR.
	Language string `json:"language,omitempty"`
	// Command makes this an instruction, which runs now or is refused, and never queues.
	Command string `json:"command,omitempty"`
	// Interrupt stops the open turn, so that the message is read at once.
	Interrupt bool `json:"interrupt,omitempty"`
	// Steer lets the open turn take the message. If that ends first, it is delivered as usual.
	Steer bool `json:"steer,omitempty"`
	// OnBehalfOf names an application's end user. The sender is then the pair of both.
	OnBehalfOf string `json:"onBehalfOf,omitempty"`
}

// PostRequest is the body of POST /posts. Its fields are as in a [SendRequest].
type PostRequest struct {
	Agent    string          `json:"agent"`
	ID       string          `json:"id,omitempty"`
	Text     string          `json:"text,omitempty"`
	Parts    []Part          `json:"parts,omitempty"`
	Metadata json.RawMessage `json:"metadata,omitzero"`
}

// EditRequest is the body of PATCH /messages/{id}. It has the whole new content, as in a [SendRequest].
type EditRequest struct {
	Text       string          `json:"text,omitempty"`
	Parts      []Part          `json:"parts,omitempty"`
	Metadata   json.RawMessage `json:"metadata,omitzero"`
	OnBehalfOf string          `json:"onBehalfOf,omitempty"`
}

// TurnRequest is the body of POST /stop and POST /continue.
type TurnRequest struct {
	Agent string `json:"agent"`
	// Turn keeps a late or repeated request from hitting another turn. 0 means the newest.
	Turn       int    `json:"turn,omitempty"`
	OnBehalfOf string `json:"onBehalfOf,omitempty"`
}

// DecisionRequest is the body of POST /decision.
type DecisionRequest struct {
	Agent string `json:"agent"`
	// Approval is the id of an approval that the turn waits for.
	Approval string `json:"approval"`
	// Approved is required unless there is a Response, so that leaving it out denies nothing by accident.
	Approved *bool `json:"approved,omitempty"`
	// Response must fit the approval's responseSchema. Approving a question takes one.
	Response   json.RawMessage `json:"response,omitzero"`
	Comment    string          `json:"comment,omitempty"`
	OnBehalfOf string          `json:"onBehalfOf,omitempty"`
}

// HandoffRequest is the body of POST /handoffs.
type HandoffRequest struct {
	From       string `json:"from"`
	To         string `json:"to"`
	Summary    string `json:"summary"`
	OnBehalfOf string `json:"onBehalfOf,omitempty"`
}

// ErasureRequest is the body of POST /erasures. It takes exactly one of its fields.
type ErasureRequest struct {
	// MessageID takes a message, with its edits and its refused attempts.
	MessageID string `json:"messageId,omitempty"`
	// Seq takes the content of one event, such as a step. A reply takes its steps with it.
	Seq int64 `json:"seq,omitempty"`
	// Sender takes everything that one sender wrote.
	Sender *Sender `json:"sender,omitempty"`
}

// A Sender is a user, or an application together with one of its end users.
type Sender struct {
	// Name may also be the pair as a transcript writes it, "app/ana".
	Name       string `json:"name"`
	OnBehalfOf string `json:"onBehalfOf,omitempty"`
}
