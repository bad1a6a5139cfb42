package engine

import (
	"slices"

	"parley.dev/parley/internal/conversation"
)

// A log's end is kept in memory for followers, up to recentBytes, and for the next turn's history,
// up to this share of that history's size.
const (
	recentBytes = 8 << 10
	recentShare = 4
)

// recent is the end of a log as this replica appended it, with its texts. It is never changed.
type recent []conversation.Event

// with adds the log's next events, and keeps the newest that fit in room bytes. Without events, the
// log has moved on in some other way, and nothing is kept.
func (r recent) with(events []conversation.Event, room int) recent {
	if room -= recent(events).size(); events == nil || room < 0 || slices.ContainsFunc(events, lacksStepTexts) {
		return nil
	}
	for over := r.size() - room; over > 0; r = r[1:] {
		over -= r[:1].size()
	}
	return slices.Concat(r, events)
}

func (r recent) size() (n int) {
	for i := range r {
		n += eventBytes + r[i].Bytes()
	}
	return n
}

// at returns the event at a seq, or nil if that is not kept.
func (r recent) at(seq int64) *conversation.Event {
	if len(r) == 0 || seq < r[0].Seq || seq > r[len(r)-1].Seq {
		return nil
	}
	return &r[seq-r[0].Seq]
}
