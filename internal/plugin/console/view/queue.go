package view

import (
	"cmp"

	"parley.dev/parley/api/chat"
)

// A Queue is one agent's part in a session.
type Queue struct {
	Agent    string             `json:"agent"`
	Activity chat.Activity      `json:"activity"`
	Settings chat.QueueSettings `json:"settings"`
	// WouldQueue means that a message sent now would not start a turn.
	WouldQueue bool    `json:"wouldQueue"`
	Full       bool    `json:"full"`
	Pending    []Entry `json:"pending"`
	Turn       *Turn   `json:"turn,omitempty"`
	// Continuable is the turn that the user can have continued, or 0.
	Continuable int `json:"continuable,omitempty"`
	// Can is by action.
	Can map[string]Control `json:"can"`
}

// A Turn is an open turn.
type Turn struct {
	Number  int           `json:"number"`
	Run     int64         `json:"run"`
	Reading []Entry       `json:"reading"`
	Waiting *chat.Refusal `json:"waiting,omitempty"`
	// Approval is the first request that the turn waits for. The next is shown once it is decided.
	Approval *chat.Approval `json:"approval,omitempty"`
	// Call is the tool call that Approval is about, as text, because the page would round large numbers.
	Call string `json:"call,omitempty"`
}

func (v Viewer) queue(q *chat.Queue) Queue {
	derived := v.Derived.Queues[q.Agent]
	shown := Queue{
		Agent: q.Agent, Activity: q.Activity, Settings: q.Settings,
		WouldQueue: derived.WouldQueue || derived.Busy, Full: derived.Full, Pending: v.entries(q.Agent, q.Pending),
	}
	if v.Action(chat.ActionContinue, q.Agent).Allowed {
		shown.Continuable = q.Last.Number
	}
	var approval chat.Approval
	if t := q.Turn; t != nil {
		shown.Turn, approval = &Turn{t.Number, t.Run, v.entries(q.Agent, t.Reading()), t.Waiting, t.Approval, ""}, *cmp.Or(t.Approval, &approval)
		if tool := approval.Tool; tool != nil {
			shown.Turn.Call = tool.Name + " " + string(tool.Input)
		}
	}
	shown.Can = map[string]Control{
		"send":   v.control(chat.ActionSend, q.Agent, "send messages"),
		"stop":   v.control(chat.ActionStop, q.Agent, "stop a turn"),
		"decide": v.control(chat.ActionDecide, approval.ID, "approve or deny"),
		"hold":   v.control(chat.ActionHold, q.Agent, "hold a queue"),
		"offer":  v.control(chat.ActionOffer, q.Agent, "offer a handoff"),
	}
	return shown
}
