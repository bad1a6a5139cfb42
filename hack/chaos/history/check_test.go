package history

import (
	"encoding/json"
	"go/build"
	"os"
	"slices"
	"strings"
	"testing"
)

// good is a session in which a is answered, b and c wait and share a turn, x is cancelled, r is
// refused and a is erased; and a fork of it.
func good(t *testing.T) []*Session {
	t.Helper()
	data, err := os.ReadFile("testdata/good.json")
	if err != nil {
		t.Fatal(err)
	}
	var sessions []*Session
	if err := json.Unmarshal(data, &sessions); err != nil {
		t.Fatal(err)
	}
	return sessions
}

func TestGoodHistory(t *testing.T) {
	if v := Check(good(t)).Violations; len(v) > 0 {
		t.Fatal(v)
	}
}

func TestBadHistories(t *testing.T) {
	at := func(s *Session, seq int) *Payload { return &s.Log[seq-1].Payload }
	const first, second = 4, 15 // the deliveries
	for _, c := range []struct {
		kind   Kind
		detail string
		spoil  func(s, fork *Session)
	}{
		{Hole, "follows event 4", func(s, _ *Session) { s.Log = slices.Delete(s.Log, 4, 5) }},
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
		{WrongStatus, "Session s shows", func(s, _ *Session) { s.Objects[0].Status.Phase = "Closed" }},
		{WrongStatus, "AgentQueue s-po shows", func(s, _ *Session) { s.Objects[1].Status.Pending = 1 }},
		{WrongStatus, "Message c shows", func(s, _ *Session) { s.Objects[2].Status.Phase = "Queued" }},
		{WrongStatus, "lacks", func(s, _ *Session) { s.Objects[1].Status.Conditions[1].Status = "True" }},
		{WrongStatus, "is gone", func(s, _ *Session) { s.Objects = s.Objects[:2] }},
	} {
		t.Run(string(c.kind)+", "+c.detail, func(t *testing.T) {
			sessions := good(t)
			c.spoil(sessions[0], sessions[1])
			found := Check(sessions).Violations
			if !slices.ContainsFunc(found, func(v Violation) bool { return v.Kind == c.kind && strings.Contains(v.Detail, c.detail) }) {
				t.Errorf("found only %v", found)
			}
		})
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
