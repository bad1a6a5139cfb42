package conversation

import (
	"cmp"
	"slices"
)

// QueueSettings are what the log knows of an AgentQueue object and its backend.
type QueueSettings struct {
	Name            string `json:"name"`
	UID             string `json:"uid"`
	Generation      int64  `json:"generation"`
	Backend         string `json:"backend"`
	RequiresHandoff bool   `json:"requiresHandoff,omitempty"`
	MaxPending      int    `json:"maxPending"`
	// Hold keeps accepting messages and delivers none.
	Hold  bool  `json:"hold,omitempty"`
	Batch Batch `json:"batch,omitempty"`
	// Debounce is the quiet that ends a burst, and DebounceMax the longest that one is waited for.
	Debounce        Duration `json:"debounce,omitempty"`
	DebounceMax     Duration `json:"debounceMax,omitempty"`
	PendingTimeout  Duration `json:"pendingTimeout,omitempty"`
	ApprovalTimeout Duration `json:"approvalTimeout,omitempty"`
}

// Batch says how much of what is pending one turn reads.
type Batch string

// The ways to batch. Empty is BatchAll.
const (
	BatchAll        Batch = "All"
	BatchSameSender Batch = "SameSender"
	BatchOne        Batch = "One"
)

// of returns the front of the queue that makes the next turn. No message overtakes another.
func (b Batch) of(pending []Message) []Message {
	switch b {
	case BatchOne:
		return pending[:1]
	case BatchSameSender:
		if n := slices.IndexFunc(pending, func(m Message) bool { return m.Sender != pending[0].Sender }); n > 0 {
			return pending[:n]
		}
	}
	return pending
}

// Configure records an AgentQueue, or a change to it.
type Configure struct {
	// SessionUID is the Session that the queue was found in. It must have taken the log first.
	SessionUID string
	Agent      string
	Settings   QueueSettings
}

// Recorded reports whether the log knows this queue as it is, or as it became later.
func (c Configure) Recorded(s *State) bool {
	q := s.Queue(c.Agent)
	return q != nil && q.Settings.UID == c.Settings.UID &&
		(q.Settings == c.settings() || q.Settings.Generation > c.Settings.Generation || !q.Attached)
}

func (c Configure) settings() QueueSettings {
	const defaultBursts = 5
	set := c.Settings
	set.MaxPending = min(cmp.Or(set.MaxPending, MaxPending), MaxPending)
	set.DebounceMax = cmp.Or(set.DebounceMax, defaultBursts*set.Debounce)
	return set
}

func (c Configure) decide(d *Decision) *Refusal {
	if r := cmp.Or(checkName("agent", c.Agent), d.State.ownedBy(c.SessionUID)); r != nil {
		return r
	}
	switch q := d.State.Queue(c.Agent); {
	case c.Recorded(d.State):
		return nil
	case q == nil && len(d.State.Queues) == maxQueues:
		return Refuse(TooManyQueues, "a session takes at most %d agents in its life", maxQueues)
	case q != nil && q.Attached && q.Settings.UID != c.Settings.UID:
		return Refuse(DuplicateQueue, "%s already has the queue %s in this session", c.Agent, q.Settings.Name)
	}
	d.emit(QueueConfigured, c.Agent, system, Payload{Queue: new(c.settings())})
	if !c.Settings.RequiresHandoff && !d.State.Queue(c.Agent).Activated {
		d.activate(c.Agent, system)
	}
	return nil
}

// RemoveQueue records that an AgentQueue was deleted by itself, and not along with its session.
type RemoveQueue struct {
	SessionUID string
	Agent      string
	QueueUID   string
}

func (c RemoveQueue) decide(d *Decision) *Refusal {
	if r := d.State.ownedBy(c.SessionUID); r != nil {
		return r
	}
	if q := d.State.Queue(c.Agent); q != nil && q.Attached && q.Settings.UID == c.QueueUID {
		d.stopNow(c.Agent, system)
		d.failPending(c.Agent, &Refusal{QueueDeleted, "its AgentQueue was deleted"}, every)
		d.emit(QueueRemoved, c.Agent, system, Payload{})
	}
	return nil
}

func (s *State) ownedBy(sessionUID string) *Refusal {
	if s.Session.UID != sessionUID {
		return Refuse(SessionNotReady, "the Session has not taken its log yet")
	}
	return nil
}
