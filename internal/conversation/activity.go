package conversation

// An Activity is what an agent is doing, in a word.
type Activity string

// The activities of an agent with an open turn.
const (
	Working Activity = "working"
	// Waiting is a call that the agent has not taken yet. [Turn.Waiting] says why.
	Waiting   Activity = "waiting"
	Stopping  Activity = "stopping"
	Suspended Activity = "suspended"
)

// The activities of an agent with none.
const (
	Idle Activity = "idle"
	// Backlogged has messages pending, as during a debounce or in a closed session.
	Backlogged Activity = "backlogged"
	Held       Activity = "held"
	// Unactivated takes part once a handoff to it is accepted.
	Unactivated Activity = "unactivated"
	// Removed has no AgentQueue.
	Removed Activity = "removed"
)

// Activity says what the agent is doing.
func (q *Queue) Activity() Activity {
	switch {
	case q.Turn != nil:
		return q.Turn.activity()
	case !q.Attached:
		return Removed
	case !q.Activated:
		return Unactivated
	case q.Settings.Hold:
		return Held
	case len(q.Pending) > 0:
		return Backlogged
	}
	return Idle
}

func (t *Turn) activity() Activity {
	switch {
	case t.Suspended():
		return Suspended
	case t.StoppedBy != nil:
		return Stopping
	case t.Waiting != nil:
		return Waiting
	}
	return Working
}

// CutShort reports whether the agent's newest turn has ended without a reply.
func (q *Queue) CutShort() bool { return q.Turn == nil && q.Last != nil && q.Last.Ending.Reason != "" }
