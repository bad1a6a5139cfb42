package history

import (
	"encoding/json"
	"go/build"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

// read decodes a file of testdata, which has no violation.
func read(t *testing.T, file string) *Run {
	t.Helper()
	data, err := os.ReadFile("testdata/" + file)
	if err != nil {
		t.Fatal(err)
	}
	run := &Run{}
	if err := json.Unmarshal(data, run); err != nil {
		t.Fatal(err)
	}
	if v := Check(run).Violations; len(v) > 0 {
		t.Fatal(v)
	}
	return run
}

func expectViolation(t *testing.T, run *Run, kind Kind, detail string) {
	t.Helper()
	found := Check(run).Violations
	if !slices.ContainsFunc(found, func(v Violation) bool { return v.Kind == kind && strings.Contains(v.Detail, detail) }) {
		t.Errorf("found only %v", found)
	}
}

func at(s *Session, seq int) *Payload { return &s.Log[seq-1].Payload }

// follow gives a session a follower that received all of its log.
func follow(s *Session) *Stream {
	s.Streams = append(s.Streams, Stream{Epoch: len(s.Epochs), Events: slices.Clone(s.Log)})
	return &s.Streams[len(s.Streams)-1]
}

// good.json is a session in which a is answered, b and c wait and share a turn, x is cancelled, r is
// refused, a is erased and a handoff is accepted; and a fork of it.
func TestBadHistories(t *testing.T) {
	const first, second = 4, 15 // the deliveries
	for _, c := range []struct {
		kind   Kind
		detail string
		spoil  func(s, fork *Session)
	}{
		{Hole, "follows event 4", func(s, _ *Session) { s.Log = slices.Delete(s.Log, 4, 5) }},
		{Lost, "the file of b", func(s, _ *Session) { s.Requests = append(s.Requests, Request{ID: "b", File: "f"}) }},
		{NotErased, "the file of a", func(s, _ *Session) {
			s.Requests, s.Files = append(s.Requests, Request{ID: "a", File: "f"}), map[string]string{"f": "a"}
		}},
		{Lost, "after 2 steps", func(s, _ *Session) { s.Calls[0].NextStep, s.Calls[0].Steps = 1, 2 }},
		{Contradiction, "without a result", func(s, _ *Session) { s.Calls[1].History[0].Parts = []Part{{Type: "tool-call", CallID: "c"}} }},
		{ControlBroken, "has yet to be answered", func(s, _ *Session) {
			s.Log[second].Type, *at(s, second+1) = "chat.message_replaced", Payload{MessageID: "b"}
		}},
		{Lost, "is not there", func(s, _ *Session) { s.Requests = append(s.Requests, Request{Op: Send, ID: "z", Seq: 9}) }},
		{Lost, "not in the log", func(s, _ *Session) { s.Requests = append(s.Requests, Request{Op: Stop, Agent: "po", Number: 1}) }},
		{Lost, "not in the log", func(s, _ *Session) { s.Requests = append(s.Requests, Request{Op: Reopen, Number: 2}) }},
		{Lost, "did not give", func(s, _ *Session) { s.Calls = s.Calls[:1] }},
		{Lost, "nobody erased", func(s, _ *Session) { at(s, 5).Text = "" }},
		{Lost, "without cause", func(s, _ *Session) { s.Log[10].Type, at(s, 11).Reason = "agent.error", "MessageExpired" }},
		{Stranded, "still pending", func(s, _ *Session) { s.Log = s.Log[:second-1] }},
		{Stranded, "still open", func(s, _ *Session) { s.Log = s.Log[:second] }},
		{ReadTwice, "turns 1 and 2", func(s, _ *Session) { at(s, second).MessageIDs = []string{"a", "b", "c"} }},
		{ReadTwice, "accepted again", func(s, _ *Session) { at(s, 7).MessageID = "b" }},
		{OutOfOrder, "from behind", func(s, _ *Session) { slices.Reverse(at(s, second).MessageIDs) }},
		{OutOfOrder, "acknowledged before", func(s, _ *Session) { s.Requests[0].Began = s.Requests[0].Began.AddDate(1, 0, 0) }},
		{ReadForbidden, "x is delivered", func(s, _ *Session) { at(s, second).MessageIDs = []string{"b", "c", "x"} }},
		{ReadForbidden, "r is delivered", func(s, _ *Session) { at(s, second).MessageIDs = []string{"b", "c", "r"} }},
		{ReadForbidden, "was refused", func(s, _ *Session) { s.Requests[1].Refusal = "QueueFull" }},
		{ReadForbidden, "was cancelled", func(s, _ *Session) { s.Requests = append(s.Requests, Request{Op: Cancel, ID: "b"}) }},
		{ReadForbidden, "not been delivered", func(s, _ *Session) { s.Calls[1].History = []Said{{Role: "user", Text: "X"}} }},
		{SentTwice, "turn 2 again", func(s, _ *Session) { s.Calls = append(s.Calls, s.Calls[1]) }},
		{SentTwice, "turn 1 again", func(s, fork *Session) { fork.Calls = s.Calls[:1] }},
		{TwoTurns, "has ended", func(s, _ *Session) { s.Log[13].Type = "turn.waiting" }},
		{TwoTurns, "before it answered", func(s, _ *Session) { slices.Reverse(s.Calls) }},
		{OverCeiling, "3 pending", func(s, _ *Session) { at(s, 2).Queue.MaxPending = 2 }},
		{OverCeiling, "11 pending", func(s, _ *Session) {
			s.Log, at(s, 2).Queue.MaxPending = s.Log[:first], 20
			for id := range strings.SplitSeq("bcdefghijkl", "") {
				for _, kind := range []string{"chat.message", "chat.message_queued"} {
					s.Log = append(s.Log, Event{Seq: int64(len(s.Log) + 1), Type: kind, Agent: "po", Payload: Payload{MessageID: id}})
				}
			}
		}},
		{ControlBroken, "held", func(s, _ *Session) { at(s, 2).Queue.Hold = true }},
		{ControlBroken, "budget", func(s, _ *Session) { at(s, 1).Session.TokenBudget = 5 }},
		{ControlBroken, "wrong size", func(s, _ *Session) { at(s, 2).Queue.Batch = "One" }},
		{ControlBroken, "burst", func(s, _ *Session) { at(s, 2).Queue.Debounce = "1s" }},
		{ControlBroken, "expired", func(s, _ *Session) {
			at(s, 2).Queue.PendingTimeout, s.Log[second-1].Time = "1s", s.Log[0].Time.AddDate(0, 0, 1)
		}},
		{ControlBroken, "ends otherwise", func(s, _ *Session) { at(s, 5).Interrupt = true }},
		{ControlBroken, "continue", func(s, _ *Session) { at(s, second).Continues = 1 }},
		{ControlBroken, "its sender", func(s, _ *Session) { s.Log[10].Actor.Name = "bob" }},
		{NotErased, "after the erasure", func(s, _ *Session) { at(s, 3).Text = "A" }},
		{NotErased, "erased in s", func(_, fork *Session) { at(fork, 3).Erased, at(fork, 3).Text = false, "A" }},
		{Contradiction, "not what the log delivers", func(s, _ *Session) { s.Calls[1].Messages[0].Text = "C" }},
		{Contradiction, "nobody sent", func(s, _ *Session) { s.Requests = s.Requests[1:] }},
		{WrongReply, "has the answer to [{a", func(s, _ *Session) { at(s, 16).Text = "one" }},
		{WrongReply, "another call", func(s, _ *Session) { s.Calls[1].Turn = 3 }},
		{WrongStream, "as event 5", func(s, _ *Session) { f := follow(s); f.Events = slices.Delete(f.Events, 4, 5) }},
		{WrongStream, "as event 6", func(s, _ *Session) { f := follow(s); f.Events = slices.Insert(f.Events, 5, f.Events[4]) }},
		{WrongStream, "as event 7", func(s, _ *Session) { follow(s).Events[6].Payload.Text = "not C" }},
		{WrongStream, "as event 16", func(s, _ *Session) { follow(s).Events[15].Payload = Payload{Turn: 2, Erased: true} }},
		{WrongStream, "as event 24", func(s, _ *Session) { f := follow(s); f.Events = append(f.Events, Event{Seq: 24}) }},
		{Stranded, "follower stands at event 9", func(s, _ *Session) { f := follow(s); f.Events = f.Events[:9] }},
		{FalseRewind, "start again", func(s, _ *Session) { follow(s); follow(s) }},
		{FalseRewind, "told of epoch 1", func(s, _ *Session) { follow(s).Epoch = 1 }},
		{FalseRewind, "event 11 fails", func(s, _ *Session) { s.Log[10].Type, at(s, 11).Reason = "agent.error", rewound }},
		{FalseRewind, "event 16 fails", func(s, _ *Session) { s.Log[15].Type, at(s, 16).Reason = "agent.error", rewound }},
		{FalseRewind, "has the condition", func(s, _ *Session) { s.Objects[0].Status.Conditions[1].Type = rewound }},
		{Lost, "Op:offer", func(s, _ *Session) { s.Requests = append(s.Requests, Request{Op: Offer, Agent: "ux", ID: "handoff:1"}) }},
		{Lost, "Op:accept", func(s, _ *Session) { s.Log[19].Type = "handoff.superseded" }},
		{Contradiction, "not on offer", func(s, _ *Session) { at(s, 19).Handoff = "handoff:1" }},
		{Contradiction, "not superseded", func(s, _ *Session) { s.Log[19].Type = "handoff.offered" }},
		{Contradiction, "as it was sent", func(s, _ *Session) { at(s, 21).Text = "not H" }},
		{Lost, "its repeat is refused", func(s, _ *Session) {
			s.Requests = append(s.Requests, Request{Op: Repeat, ID: "b", Refusal: "QueueFull"})
		}},
		{Contradiction, "cancel of x was refused", func(s, _ *Session) {
			s.Requests = append(s.Requests, Request{Op: Cancel, ID: "x", Refusal: "MessageNotPending"})
		}},
		{Contradiction, "told a decision", func(s, _ *Session) { s.Calls[1].Decision.Approval = "approval:1" }},
		{Contradiction, "reopens a session", func(s, _ *Session) { s.Log[5] = Event{Seq: 6, Type: "session.reopened"} }},
		{Contradiction, "not open", func(s, _ *Session) { at(s, 16).Turn = 1 }},
		{Contradiction, "past the end", func(s, _ *Session) { s.Log = s.Log[:2] }},
		{NotErased, "after its erasure", func(s, _ *Session) {
			s.Log[5] = Event{Seq: 6, Payload: Payload{Erasure: &Erasure{MessageID: "a"}}}
			s.Calls[1].History = []Said{{Role: "user", Text: "A"}}
		}},
		{WrongStatus, "old generation", func(s, _ *Session) { s.Objects[0].Metadata.Generation++ }},
		{WrongStatus, "outlives its erasure", func(s, _ *Session) {
			s.Log = append(s.Log, Event{Seq: 24, Payload: Payload{Erasure: &Erasure{MessageID: "c"}}})
		}},
		{WrongStatus, "Session s shows", func(s, _ *Session) { s.Objects[0].Status.Phase = "Closed" }},
		{WrongStatus, "AgentQueue s-po shows", func(s, _ *Session) { s.Objects[1].Status.Pending = 1 }},
		{WrongStatus, "Message c shows", func(s, _ *Session) { s.Objects[2].Status.Phase = "Queued" }},
		{WrongStatus, "lacks", func(s, _ *Session) { s.Objects[1].Status.Conditions[1].Status = "True" }},
		{WrongStatus, "is gone", func(s, _ *Session) { s.Objects = s.Objects[:2] }},
	} {
		t.Run(string(c.kind)+", "+c.detail, func(t *testing.T) {
			run := read(t, "good.json")
			c.spoil(run.Sessions[0], run.Sessions[1])
			expectViolation(t, run, c.kind, c.detail)
		})
	}
}

func TestAFollowerMayHaveSeenTextThatWasErasedLater(t *testing.T) {
	run := read(t, "good.json")
	follow(run.Sessions[0]).Events[2].Payload = Payload{MessageID: "a", Text: "A"}
	if v := Check(run).Violations; len(v) > 0 {
		t.Error(v)
	}
}

func TestAnOfferStaysWithTheSourceOfAFork(t *testing.T) {
	run := &Run{Sessions: []*Session{{Log: []Event{
		{Seq: 1, Type: "handoff.offered", Agent: "ux", Payload: Payload{Handoff: "handoff:1"}},
		{Seq: 2, Type: "session.forked"},
		{Seq: 3, Type: "handoff.accepted", Agent: "ux", Payload: Payload{Handoff: "handoff:1"}},
	}}}}
	expectViolation(t, run, Contradiction, "not on offer")
}

func TestACorrectedClockRestartsTimers(t *testing.T) {
	start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	run := func(between time.Time) *Run {
		return &Run{Sessions: []*Session{{Log: []Event{
			{Seq: 1, Time: start, Type: "session.activated"},
			{Seq: 2, Time: start, Type: "queue.configured", Agent: "po", Payload: Payload{Queue: &Settings{MaxPending: 3, Debounce: "1s"}}},
			{Seq: 3, Time: start.AddDate(1, 0, 0), Type: "chat.message", Agent: "po", Payload: Payload{MessageID: "a", Text: "A"}},
			{Seq: 4, Time: between, Type: "session.configured"},
			{Seq: 5, Time: start.Add(time.Second), Type: "chat.message_delivered", Agent: "po", Payload: Payload{Turn: 1, MessageIDs: []string{"a"}}},
		}}}}
	}
	expectViolation(t, run(start.Add(time.Second/2)), ControlBroken, "burst")
	if v := Check(run(start)).Violations; slices.ContainsFunc(v, func(v Violation) bool { return v.Kind == ControlBroken }) {
		t.Error(v)
	}
}

func TestImportsOnlyTheStandardLibrary(t *testing.T) {
	pkg, err := build.ImportDir(".", 0)
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range pkg.Imports {
		if strings.Contains(path, ".") {
			t.Errorf("the checker imports %s", path)
		}
	}
}
