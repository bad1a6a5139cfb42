package conversation

import (
	"slices"
	"time"

	"parley.dev/parley/api/chat"
)

// Needs are what a command must have looked up before it is decided. A State is bounded, and so
// holds no texts and no past messages.
type Needs struct {
	// MessageID asks for the events under that id. Origin is that of the Message object which asks, if any.
	MessageID, Origin string
	// ProbablyNew allows the lookup of MessageID to be skipped, if the append checks that the id is new.
	ProbablyNew bool
	// Texts are the seqs of events to read with their texts.
	Texts []int64
	// Files are the ids of uploads.
	Files []string
	// Replaced asks for the message with that id, and for the events of [ReplacingTypes] since.
	Replaced string
	Step     StepRef
	// Key asks for the event that is stored under it, with its content.
	Key  string
	Runs []RunRef
	// ErasuresSince, if set, asks for the erasures from that time on.
	ErasuresSince         time.Time
	Activations, LastPing bool
}

// Facts are what was looked up for a command's Needs.
type Facts struct {
	// MessageEvents have no texts. Message is the one that [FindMessage] picks from them, with its text.
	MessageEvents []Event
	Message       *Event
	Texts         []Event
	// Files are those asked for that the log can read.
	Files []chat.File
	// Replaced and SinceReplaced have no texts.
	Replaced      *Event
	SinceReplaced []Event
	Step, Keyed   *Event
	// Runs are by seq.
	Runs        map[int64]RunFacts
	Erasures    []Event
	Activations Activations
	LastPing    time.Time
}

// NeedsOf says what to look up before a command is decided on a state.
func NeedsOf(c Command, s *State) Needs {
	if c, ok := c.(interface{ needs(*State) Needs }); ok {
		return c.needs(s)
	}
	return Needs{}
}

// FindMessage picks, from the events under an id, the message that answers for it: the object from
// origin if that was refused, or else the accepted message or the post. Other refusals do not use up an id.
func FindMessage(events []Event, origin string) (found *Event) {
	for i := range events {
		switch sent, ok := events[i].Payload.(*MessageSent); {
		case events[i].Type == chat.AgentPosted:
			found = &events[i]
		case !ok:
		case origin != "" && sent.Origin == origin:
			return &events[i]
		case !sent.Refused:
			found = &events[i]
		}
	}
	return found
}

func (f Facts) text(seq int64) Content {
	if i := slices.IndexFunc(f.Texts, func(e Event) bool { return e.Seq == seq }); i >= 0 {
		return f.Texts[i].Content
	}
	return Content{}
}
