// Package conversation holds every rule of a Parley session, with no I/O and no clock.
//
// Two functions carry it. [Decide] takes a [State] and a [Command] and gives the events to append,
// a named [Refusal], or both. [State.Apply] takes an [Event] and gives the next state. Whoever
// stores the events before acting on them, and folds the same events again, has the same state.
//
// Each file holds the commands of one subject. Read send.go, advance.go and lifecycle.go first.
// The words that clients know too, such as reasons and phases, come from package chat.
package conversation

import (
	"cmp"
	"reflect"
	"time"

	"parley.dev/parley/api/chat"
)

// A Command is a request to change a session. One that has [Needs] declares them in a method needs.
type Command interface {
	decide(d *Decision) *chat.Refusal
}

var system = chat.Actor{Kind: chat.ActorSystem, Name: "parley"}

// anyRunner stands in for a runner in a decision that is not stored.
const anyRunner = "any"

// A Moment is when and where a command is decided.
type Moment struct {
	Now time.Time
	// Runner takes any turn that starts. With none, as on a draining replica, no turn starts.
	Runner string
	// Epoch counts the times that the database has gone back in time.
	Epoch int64
	// Outages are oldest first.
	Outages []Outage
}

// A Decision is what a command comes to. Nothing may act on it before Events are stored.
type Decision struct {
	// Events are to be appended, all or none. A refusal may be recorded by them.
	Events  []Event
	Refusal *chat.Refusal
	// State is the state after Events.
	State *State
	// Due is when the same command would next decide otherwise, by time alone. Zero means never.
	Due time.Time

	Moment
	Facts Facts
	// fault is set if an event that was emitted could not be applied.
	fault error
}

// Decide applies the rules to a command. It does not change s.
func Decide(s *State, m Moment, c Command, known Facts) Decision {
	// The log keeps microseconds, and its time runs backward only after a wrong clock.
	if m.Now = m.Now.UTC().Truncate(time.Microsecond); !m.inFuture(s.Time) {
		m.Now = latest(m.Now, s.Time)
	}
	d := Decision{State: s, Moment: m, Facts: known}
	if d.Refusal = c.decide(&d); d.fault != nil {
		return Decision{State: s, Moment: m, Refusal: chat.Refuse(chat.InternalError, "the rules made an event that cannot be stored: %v", d.fault)}
	}
	return d
}

// Try is [Decide] for showing what a command would come to, on a replica that runs turns, with
// nothing looked up. Its events are not for storing.
func Try(s *State, now time.Time, c Command) Decision {
	return Decide(s, Moment{Now: now, Runner: anyRunner}, c, Facts{})
}

// emit adds an event and folds it in, so that the rest of the command sees its effect.
func (d *Decision) emit(agent string, by chat.Actor, p Payload) {
	d.emitContent(agent, by, Content{}, p)
}

// emitText is emit for an event that holds a text.
func (d *Decision) emitText(agent string, by chat.Actor, text string, p Payload) {
	d.emitContent(agent, by, Content{Text: text}, p)
}

func (d *Decision) emitContent(agent string, by chat.Actor, content Content, p Payload) {
	if d.Events == nil {
		d.State = d.State.Clone()
		d.Events = make([]Event, 0, 2)
	}
	d.Events = append(d.Events, Event{
		Seq: d.State.Seq + 1, Time: d.Now, Type: payloadTypes[reflect.TypeOf(p)].name, Agent: agent, Actor: by,
		Content: content, Payload: p,
	})
	d.fault = cmp.Or(d.fault, d.State.Apply(&d.Events[len(d.Events)-1]))
}

// reached reports whether t has come, and otherwise makes it due.
func (d *Decision) reached(t time.Time) bool {
	if !d.Now.Before(t) {
		return true
	}
	d.Due = Earliest(d.Due, t)
	return false
}

// Earliest is the sooner of two times that are due. As in a [Decision], zero means never.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

func latest(t time.Time, others ...time.Time) time.Time {
	for _, o := range others {
		if o.After(t) {
			t = o
		}
	}
	return t
}

func after(t time.Time, d chat.Duration) time.Time { return t.Add(time.Duration(d)) }
