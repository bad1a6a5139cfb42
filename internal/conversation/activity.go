package conversation

import (
	"parley.dev/parley/api/chat"
)

// Activity says what the agent is doing.
func (q *Queue) Activity() chat.Activity {
	switch {
	case q.Turn != nil:
		return q.turnActivity()
	case !q.Attached:
		return chat.Removed
	case !q.Activated:
		return chat.Unactivated
	case q.Settings.Hold:
		return chat.Held
	case len(q.Pending) > 0:
		return chat.Backlogged
	}
	return chat.Idle
}

func (q *Queue) turnActivity() chat.Activity {
	switch t := q.Turn; {
	case t.Suspended():
		return chat.Suspended
	case t.StoppedBy != nil:
		return chat.Stopping
	case q.Waiting() != nil:
		return chat.Waiting
	}
	return chat.Working
}
