package history

import (
	"slices"
	"testing"
	"time"
)

func moment(second int) time.Time { return time.Date(2030, 1, 1, 0, 0, second, 0, time.UTC) }

// attempts are a worker's requests, which begin at the given seconds and are answered at once.
func attempts(granted bool, seconds ...int) (made []Attempt) {
	for _, s := range seconds {
		made = append(made, Attempt{Period{moment(s), moment(s)}, granted})
	}
	return made
}

// The events of workerRun that the tests change.
const (
	sentSteering = 5
	claimed      = 6
	took         = 7
	finished     = 8
	posted       = 9
)

// workerRun is a session in which a worker claims the turn of a, takes b and finishes. The agent then posts p.
func workerRun(t *testing.T) (*Run, *Session) {
	t.Helper()
	s := &Session{
		Name: "s",
		Log: []Event{
			{Type: "session.activated"},
			{Type: "queue.configured", Payload: Payload{Queue: &Settings{MaxPending: 10}}},
			{Type: "chat.message", Payload: Payload{MessageID: "a", Text: "A"}},
			{Type: "chat.message_delivered", Payload: Payload{Turn: 1, MessageIDs: []string{"a"}}},
			{Type: "chat.message", Payload: Payload{MessageID: "b", Text: "B", Steer: true}},
			{Type: "turn.detached", Payload: Payload{Turn: 1, Detached: Detached{ClaimID: "c", LeaseTimeout: "5s"}}},
			{Type: "chat.message_taken", Payload: Payload{Turn: 1, MessageIDs: []string{"b"}}},
			{Type: "agent.response", Payload: Payload{Turn: 1, Text: "one"}},
			{Type: "agent.posted", Payload: Payload{MessageID: "p", Text: "P"}},
		},
		Requests: []Request{
			{Op: Send, ID: "a", Text: "A", Seq: 3}, {Op: Send, ID: "b", Text: "B", Seq: sentSteering}, {Op: Post, ID: "p", Text: "P", Seq: posted},
		},
		Calls: []Call{{
			Turn: 1, Claim: "c", Messages: []Said{{ID: "a", Text: "A"}},
			Took: true, Taken: []Said{{ID: "b", Text: "B"}}, Reply: "one", Finished: moment(9),
		}},
	}
	renumber(s)
	run := &Run{Sessions: []*Session{s}, Claims: map[string]Claim{"c": {Attempts: attempts(true, 0, 1, 2)}}}
	if v := Check(run); len(v.Violations) > 0 || v.Steering["Taken"] != 1 {
		t.Fatalf("found %v, and steering %v", v.Violations, v.Steering)
	}
	return run, s
}

func renumber(s *Session) {
	for i := range s.Log {
		s.Log[i].Seq = int64(i + 1)
	}
}

func insert(s *Session, after int, events ...Event) {
	s.Log = slices.Insert(s.Log, after, events...)
	renumber(s)
}

func interrupt(s *Session) {
	s.Log[finished-1].Type, *at(s, finished) = "agent.error", Payload{Turn: 1, Reason: "TurnInterrupted"}
}

func TestBadRuns(t *testing.T) {
	cancel := Event{Type: "chat.message_cancelled", Payload: Payload{MessageID: "b"}}
	decision := Event{Type: "turn.resumed", Payload: Payload{Turn: 1, Approval: Approval{"x"}}}
	for _, c := range []struct {
		kind   Kind
		detail string
		spoil  func(s *Session)
	}{
		{ClaimedTwice, "claimed again", func(s *Session) { insert(s, claimed, s.Log[claimed-1]) }},
		{ClaimedTwice, "the claim d", func(s *Session) { s.Calls[0].Claim = "d" }},
		{SentTwice, "turn 1 again", func(s *Session) { s.Calls = append(s.Calls, s.Calls[0]) }},
		{Lost, "whole reply", func(s *Session) { at(s, finished).Text = "on" }},
		{Lost, "whole reply", interrupt},
		{Abandoned, "by callback", func(s *Session) { interrupt(s); at(s, claimed).Detached = Detached{} }},
		{Contradiction, "has it take", func(s *Session) { s.Calls[0].Taken = nil }},
		{ReadForbidden, "b is delivered", func(s *Session) { insert(s, claimed, cancel) }},
		{Contradiction, "not pending", func(s *Session) { insert(s, took, cancel) }},
		{ReadTwice, "turns 1 and 2", func(s *Session) {
			insert(s, posted, Event{Type: "chat.message_delivered", Payload: Payload{Turn: 2, MessageIDs: []string{"b"}}})
		}},
		{Stranded, "b is still pending", func(s *Session) { s.Log[took-1].Type = "turn.waiting" }},
		{ControlBroken, "last message that steers", func(s *Session) { at(s, sentSteering).Steer = false }},
		{ControlBroken, "against a hold", func(s *Session) { at(s, 2).Queue.Hold = true }},
		{ReadTwice, "the post p", func(s *Session) { insert(s, posted, s.Log[posted-1]) }},
		{Lost, "Op:post", func(s *Session) { s.Log = s.Log[:posted-1] }},
		{Contradiction, "decides x again", func(s *Session) { insert(s, took, decision, decision) }},
		{ControlBroken, "1 of 2 approvals", func(s *Session) {
			insert(s, took, Event{Type: "turn.suspended", Payload: Payload{Turn: 1, Approvals: []Approval{{"x"}, {"y"}}}}, decision)
		}},
		{Redone, "goes on at 6", func(s *Session) { s.Epochs = []Epoch{{Log: s.Log, Kept: claimed - 1}} }},
		{Lost, "before the standby caught up", func(s *Session) { s.Epochs = []Epoch{{Log: s.Log, Kept: took}} }},
	} {
		t.Run(string(c.kind)+", "+c.detail, func(t *testing.T) {
			run, s := workerRun(t)
			if c.spoil(s); s.Epochs != nil {
				run.Rewinds = []Rewind{{Replicated: moment(10), Counted: true}}
			}
			expectViolation(t, run, c.kind, c.detail)
		})
	}
}

func TestWhatExcusesAWorkersInterruption(t *testing.T) {
	failing := Claim{Attempts: slices.Concat(attempts(true, 0, 1, 2), attempts(false, 4, 6, 8))}
	for _, c := range []struct {
		name         string
		claim        Claim
		obstructions []Period
		excused      bool
	}{
		{"it kept calling", Claim{Attempts: attempts(true, 0, 3, 6, 9)}, nil, false},
		{"it waited long for the turn", Claim{Attempts: attempts(true, 0, 20, 21)}, nil, false},
		{"its calls failed since managers were dead", failing, nil, false},
		{"its calls failed during a partition", failing, []Period{{moment(3), moment(9)}}, true},
		{"it made no call for a lease", Claim{Attempts: attempts(true, 0, 1, 2, 8)}, nil, true},
		{"it was killed", Claim{Killed: true}, nil, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			run, s := workerRun(t)
			interrupt(s)
			s.Calls[0].Finished, run.Claims["c"], run.Obstructions = time.Time{}, c.claim, c.obstructions
			found := Check(run).Violations
			if c.excused != (len(found) == 0) || !c.excused && found[0].Kind != Abandoned {
				t.Errorf("found %v", found)
			}
		})
	}
}
