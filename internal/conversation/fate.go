package conversation

import (
	"slices"

	"parley.dev/parley/api/chat"
)

// Fate returns the fate of the message recorded at seq, if it is pending or being read.
func (s *State) Fate(seq int64) (chat.Fate, bool) {
	is := func(m Message) bool { return m.Seq == seq }
	for i := range s.Queues {
		q := &s.Queues[i]
		if at := slices.IndexFunc(q.Pending, is); at >= 0 {
			return chat.Fate{Phase: chat.Queued, Position: at + 1, EditSeq: q.Pending[at].editSeq()}, true
		}
		if at := slices.IndexFunc(q.Turn.Reading(), is); at >= 0 {
			return chat.Fate{Phase: chat.Delivered, Turn: q.Turn.Number, EditSeq: q.Turn.Reading()[at].editSeq()}, true
		}
	}
	return chat.Fate{}, false
}

func (m Message) editSeq() int64 {
	if m.Text.Seq == m.Seq {
		return 0
	}
	return m.Text.Seq
}
