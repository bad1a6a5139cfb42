package chat

import (
	"cmp"
	"slices"
)

// A Snapshot is the state of a session at one seq, and what the rules derive from it.
type Snapshot struct {
	State
	LogID   string  `json:"logID"`
	Epoch   int64   `json:"epoch,omitempty"`
	Derived Derived `json:"derived"`
	// Actions are what the caller could ask for now. A past state and a log that is read by its id have none.
	Actions []Action `json:"actions"`
}

// Offers returns the handoffs that wait to be accepted.
func (s *Snapshot) Offers() []Handoff {
	return slices.DeleteFunc(slices.Clone(s.Handoffs), func(h Handoff) bool { return s.Derived.Handoffs[h.ID] != Offered })
}

// Derived is what a client would otherwise need the rules for.
type Derived struct {
	// Queues are by agent.
	Queues map[string]QueueView `json:"queues"`
	// Handoffs are by id, and take the project's other sessions into account.
	Handoffs map[string]HandoffPhase `json:"handoffs"`
	// Previews hold the first KiB of each pending message and offered summary, by the seq of its text.
	Previews map[int64]string `json:"previews"`
	// Pending counts the messages pending for all agents.
	Pending     int  `json:"pending"`
	BudgetSpent bool `json:"budgetSpent"`
	// CannotReopen says why the session cannot be reopened, whoever asks. It is nil if it can.
	CannotReopen *Refusal  `json:"cannotReopen,omitempty"`
	Reopening    Reopening `json:"reopening,omitzero"`
}

// A Reopening counts what reopening a closed session would do with its pending messages.
type Reopening struct {
	Read     int `json:"read"`
	Expiring int `json:"expiring"`
	Staying  int `json:"staying"`
}

// A QueueView says what can be done with one agent.
type QueueView struct {
	// Active means that the agent takes messages.
	Active bool `json:"active"`
	// Busy means that a turn is open, and Suspended that it waits for a decision.
	Busy      bool `json:"busy"`
	Suspended bool `json:"suspended"`
	Full      bool `json:"full"`
	// WouldQueue means that a message sent now would wait.
	WouldQueue bool `json:"wouldQueue"`
	// Continuable means that the last turn was cut short and can be continued now.
	Continuable bool `json:"continuable"`
	// CannotSend is the refusal that a message sent now would get, or nil.
	CannotSend *Refusal `json:"cannotSend,omitempty"`
}

// An Action says whether the caller can do something now, by their role and by the rules.
type Action struct {
	Name ActionName `json:"action"`
	// Agent is set for an action on one agent's queue.
	Agent string `json:"agent,omitempty"`
	// Target is the id of the message, the approval or the handoff that it acts on, if any.
	Target  string `json:"target,omitempty"`
	Allowed bool   `json:"allowed"`
	// Reason and Message are the refusal that it would get.
	Reason  Reason `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

// An ActionName says what an action does.
type ActionName string

// The actions.
const (
	// These are listed for each agent.
	ActionSend     ActionName = "send"
	ActionStop     ActionName = "stop"
	ActionContinue ActionName = "continue"
	ActionOffer    ActionName = "offer"
	ActionHold     ActionName = "hold"

	// These have a Target.
	ActionEdit    ActionName = "edit"
	ActionCancel  ActionName = "cancel"
	ActionDecide  ActionName = "decide"
	ActionAccept  ActionName = "accept"
	ActionDecline ActionName = "decline"

	// These are on the session.
	ActionUpload   ActionName = "upload"
	ActionClose    ActionName = "close"
	ActionReopen   ActionName = "reopen"
	ActionExecute  ActionName = "execute"
	ActionBudget   ActionName = "budget"
	ActionAddAgent ActionName = "addAgent"
	ActionErase    ActionName = "erase"
)

// Action finds an action by its target or, if it has none, by its agent. One that is not listed is not allowed.
func (s *Snapshot) Action(name ActionName, on string) Action {
	if i := slices.IndexFunc(s.Actions, func(a Action) bool { return a.Name == name && cmp.Or(a.Target, a.Agent) == on }); i >= 0 {
		return s.Actions[i]
	}
	return Action{Name: name}
}

// A Verification compares the state that the server keeps with a fold from the log's first event.
type Verification struct {
	LogID string `json:"logID"`
	// Seq is how many events were folded.
	Seq         int64        `json:"seq"`
	Differences []Difference `json:"differences"`
}

// A Difference is something that disagrees with the log.
type Difference struct {
	In    string `json:"in"`
	Log   string `json:"log"`
	Found string `json:"found"`
}
