package conversation

import (
	"cmp"
	"slices"

	"parley.dev/parley/api/chat"
)

// nextBatch returns the front of the queue that makes the next turn. No message overtakes another.
func (q *Queue) nextBatch() []Message {
	pending := q.Pending
	switch q.Settings.Batch {
	case chat.BatchOne:
		return pending[:1]
	case chat.BatchSameSender:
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
	Settings   chat.QueueSettings
}

// recorded reports whether the log knows this queue as it is, or as it became later.
func (c Configure) recorded(s *State) bool {
	q := s.Queue(c.Agent)
	return q != nil && q.Settings.UID == c.Settings.UID &&
		(q.Settings == c.settings() || q.Settings.Generation > c.Settings.Generation || !q.Attached)
}

func (c Configure) settings() chat.QueueSettings {
	const defaultBursts = 5
	set := c.Settings
	set.MaxPending = min(cmp.Or(set.MaxPending, MaxPending), MaxPending)
	set.DebounceMax = cmp.Or(set.DebounceMax, defaultBursts*set.Debounce)
	return set
}

func (c Configure) decide(d *Decision) *chat.Refusal {
	if r := cmp.Or(checkName("agent", c.Agent), d.State.ownedBy(c.SessionUID)); r != nil {
		return r
	}
	switch q := d.State.Queue(c.Agent); {
	case c.recorded(d.State):
		return nil
	case q == nil && len(d.State.Queues) == maxQueues:
		return chat.Refuse(chat.TooManyQueues, "a session takes at most %d agents in its life", maxQueues)
	case q != nil && q.Attached && q.Settings.UID != c.Settings.UID:
		return chat.Refuse(chat.DuplicateQueue, "%s already has the queue %s in this session", c.Agent, q.Settings.Name)
	}
	d.emit(c.Agent, system, &QueueConfigured{Queue: new(c.settings())})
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

func (RemoveQueue) needs(s *State) Needs { return s.needsAllFragments() }

func (c RemoveQueue) decide(d *Decision) *chat.Refusal {
	if r := d.State.ownedBy(c.SessionUID); r != nil {
		return r
	}
	if q := d.State.Queue(c.Agent); q != nil && q.Attached && q.Settings.UID == c.QueueUID {
		d.stopNow(c.Agent, system)
		d.failPending(c.Agent, chat.Refuse(chat.QueueDeleted, "its AgentQueue was deleted"), every)
		d.emit(c.Agent, system, &QueueRemoved{})
	}
	return nil
}

func (s *State) ownedBy(sessionUID string) *chat.Refusal {
	if s.Session.UID != sessionUID {
		return chat.Refuse(chat.SessionNotReady, "the Session has not taken its log yet")
	}
	return nil
}
