package conversation

import (
	"fmt"
	"slices"

	"parley.dev/parley/api/chat"
)

// maxTaken bounds the messages that steer one turn. Later ones wait for the next.
const maxTaken = 50

// Take is a run asking for the messages that steer its turn. Afterwards [Take.Answer] has them.
type Take struct {
	Run RunID
	// Step makes it safe to repeat.
	Step int
}

func (c Take) needs(*State) Needs { return Needs{Key: takeKey(c.Run.Seq, c.Step)} }

func takeKey(run int64, step int) string {
	return fmt.Sprint(TypeKey(chat.MessagesTaken), " ", run, " ", step)
}

func (c Take) decide(d *Decision) *chat.Refusal {
	q, r := d.reporting(c.Run)
	switch {
	case r != nil || d.Facts.Keyed != nil:
		return r
	case c.Step < 1:
		return chat.Refuse(chat.Invalid, "step is required: the number of the step that the agent is about to take")
	}
	d.expire(q.Agent)
	q = d.State.Queue(q.Agent)
	if messages := d.State.Steering(q); len(messages) > 0 {
		p := &MessagesTaken{Turn: q.Turn.Number, Run: c.Run.Seq, Step: c.Step}
		p.MessageIDs, p.TextSeqs = identify(messages)
		d.emit(q.Agent, agentActor(q.Agent), p)
	}
	return nil
}

// Answer returns the messages that the command took, now or when it was first given.
func (c Take) Answer(d Decision) []Message {
	taken := d.Facts.Keyed
	if n := len(d.Events); n > 0 {
		taken = &d.Events[n-1]
	}
	if taken == nil || taken.Type != chat.MessagesTaken {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(d.State.Turn(taken.Agent).Taken), func(m Message) bool {
		return !slices.Contains(taken.Payload.(*MessagesTaken).MessageIDs, m.ID)
	})
}

// Steering returns what a queue's open turn would take now: what is pending up to the last message that
// steers, as far as one turn may read that together.
func (s *State) Steering(q *Queue) []Message {
	last := -1
	for i := range q.Pending {
		if q.Pending[i].Steer {
			last = i
		}
	}
	if last < 0 || q.Settings.Hold || s.Barred(q) != nil {
		return nil
	}
	if q.Settings.Batch == chat.BatchSameSender && q.Pending[0].Sender != q.Turn.Messages[0].Sender {
		return nil
	}
	batch := q.nextBatch()
	return batch[:min(len(batch), last+1, maxTaken-len(q.Turn.Taken))]
}
