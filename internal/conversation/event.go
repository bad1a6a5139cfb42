package conversation

import (
	"encoding/json"
	"errors"
	"reflect"
	"time"

	"parley.dev/parley/api/chat"
)

// An Event is one entry of a session's log.
type Event struct {
	// Seq counts from 1, with no holes.
	Seq   int64
	Time  time.Time
	Type  chat.EventType
	Agent string
	Actor chat.Actor
	Content
	Payload Payload
}

// A Payload holds the details of one type of event, and is stored as JSON. Each of its fields is
// also in [chat.Payload], under the same name.
type Payload interface {
	// apply folds the event into s, or says why it cannot follow the events before it.
	apply(s *State, e *Event) error
}

// payloads has every type of event. The files named event_*.go declare them.
var payloads = map[chat.EventType]Payload{
	chat.MessageSent:       &MessageSent{},
	chat.MessageQueued:     &MessageQueued{},
	chat.MessageEdited:     &MessageEdited{},
	chat.MessageCancelled:  &MessageCancelled{},
	chat.MessagesDelivered: &MessagesDelivered{},
	chat.MessagesTaken:     &MessagesTaken{},
	chat.AgentPosted:       &AgentPosted{},
	chat.MessageReplaced:   &MessageReplaced{},
	chat.TextErased:        &TextErased{},

	chat.AgentResponded: &AgentResponded{},
	chat.AgentError:     &AgentError{},
	chat.TurnStepped:    &TurnStepped{},
	chat.TurnWaiting:    &TurnWaiting{},
	chat.RemoteRecorded: &RemoteRecorded{},
	chat.TurnAssigned:   &TurnAssigned{},
	chat.TurnStopping:   &TurnStopping{},
	chat.TurnSuspended:  &TurnSuspended{},
	chat.TurnDetached:   &TurnDetached{},
	chat.TurnDecided:    &TurnDecided{},
	chat.TurnResumed:    &TurnResumed{},

	chat.HistorySummarized: &HistorySummarized{},
	chat.HistoryNarrowed:   &HistoryNarrowed{},

	chat.QueueConfigured:   &QueueConfigured{},
	chat.QueueRemoved:      &QueueRemoved{},
	chat.AgentActivated:    &AgentActivated{},
	chat.HandoffOffered:    &HandoffOffered{},
	chat.HandoffAccepted:   &HandoffAccepted{},
	chat.HandoffDeclined:   &HandoffDeclined{},
	chat.HandoffSuperseded: &HandoffSuperseded{},

	chat.SessionActivated:    &SessionActivated{},
	chat.SessionForked:       &SessionForked{},
	chat.SessionAdopted:      &SessionAdopted{},
	chat.SessionConfigured:   &SessionConfigured{},
	chat.SessionClosingBegan: &SessionClosingBegan{},
	chat.SessionEnded:        &SessionEnded{},
	chat.SessionReopened:     &SessionReopened{},
	chat.ReopenRefused:       &ReopenRefused{},
	chat.ExecutionActivated:  &ExecutionActivated{},
	chat.ClockCorrected:      &ClockCorrected{},
}

// A payloadType is the name of a Payload's type, and the index in [chat.Payload] of each of its fields.
type payloadType struct {
	name   chat.EventType
	fields []int
}

var payloadTypes = func() map[reflect.Type]payloadType {
	types := map[reflect.Type]payloadType{}
	for name, p := range payloads {
		t := payloadType{name: name}
		for field := range reflect.TypeOf(p).Elem().Fields() {
			flat, _ := reflect.TypeFor[chat.Payload]().FieldByName(field.Name)
			t.fields = append(t.fields, flat.Index[0])
		}
		types[reflect.TypeOf(p)] = t
	}
	return types
}()

// Decode sets the payload of a stored event from its JSON, and checks its content.
func (e *Event) Decode(payload []byte) error {
	empty, known := payloads[e.Type]
	if !known {
		return Damaged(e.Seq, "has a type that this release does not know")
	}
	e.Payload = reflect.New(reflect.TypeOf(empty).Elem()).Interface().(Payload)
	if _, fits := e.unpack(); !fits || json.Unmarshal(payload, e.Payload) != nil {
		return Damaged(e.Seq, "is not valid JSON")
	}
	return nil
}

// Wire returns the event as clients get it, with one flat payload.
func (e *Event) Wire() *chat.Event {
	wire := &chat.Event{Seq: e.Seq, Time: e.Time, Type: e.Type, Agent: e.Agent, Actor: e.Actor}
	e.ShowIn(&wire.Payload)
	from, to := reflect.ValueOf(e.Payload), reflect.ValueOf(&wire.Payload).Elem()
	for i, at := range payloadTypes[from.Type()].fields {
		to.Field(at).Set(from.Elem().Field(i))
	}
	switch e.Type {
	case chat.TurnSuspended:
		if wire.Payload.Approval != nil {
			wire.Payload.Approvals = e.Approvals()
			wire.Payload.Approval = &wire.Payload.Approvals[0]
		}
	case chat.TurnDecided, chat.TurnResumed:
		wire.Payload.Response = e.Response()
	default:
	}
	return wire
}

// ShowIn puts the content in a payload, in place of any that it had.
func (c Content) ShowIn(p *chat.Payload) {
	b := c.Body()
	p.Text, p.Parts, p.Metadata, p.Erased = b.Text, b.Parts, b.Metadata, c.Erased
}

// Apply folds the log's next event into s. It decides nothing. An event that cannot be the next one
// is refused as LogDamaged, and s is then of no more use.
func (s *State) Apply(e *Event) error {
	if e.Seq != s.Seq+1 {
		return Damaged(s.Seq+1, "is missing")
	}
	if e.Time.Before(s.Time) {
		s.turnClockBack(e.Time)
	}
	s.Seq, s.Time = e.Seq, e.Time
	if err := e.Payload.apply(s, e); err != nil {
		return Damaged(e.Seq, err.Error())
	}
	return nil
}

// Why an event cannot be applied.
var (
	errIncomplete = errors.New("is incomplete")
	errOutOfPlace = errors.New("does not follow from those before it")
)

// Damaged is the refusal for a log that cannot be read as it was written.
func Damaged(seq int64, problem string) *chat.Refusal {
	return chat.Refuse(chat.LogDamaged, "event %d of this log %s; restore it from a backup, or purge the log", seq, problem)
}
