package view

import (
	"slices"
	"time"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
)

// A Session is all that is shown of a session beside its thread.
type Session struct {
	// Row is newer than the one in the overview, which comes from status.
	Row
	Seq                int64     `json:"seq"`
	Time               time.Time `json:"time"`
	Advisory           bool      `json:"advisory,omitempty"`
	ExecutionActivated bool      `json:"executionActivated,omitempty"`
	Ending             *Ending   `json:"ending,omitempty"`
	Tokens             Tokens    `json:"tokens"`
	Queues             []Queue   `json:"queues"`
	Offers             []Offer   `json:"offers"`
	// Can is by action.
	Can map[string]Control `json:"can"`
}

// An Ending is a close that is under way or done.
type Ending struct {
	Done   bool        `json:"done"`
	At     time.Time   `json:"at"`
	By     chat.Actor  `json:"by"`
	Reason chat.Reason `json:"reason"`
	// Read, Expiring and Staying count what a reopening would do with the pending messages.
	Read     int `json:"read"`
	Expiring int `json:"expiring"`
	Staying  int `json:"staying"`
}

// Tokens are a session's usage. Budget is 0 for no limit.
type Tokens struct {
	Used      int64            `json:"used"`
	Budget    int64            `json:"budget"`
	Spent     bool             `json:"spent"`
	Intervals []IntervalTokens `json:"intervals"`
}

// IntervalTokens is the usage of one interval.
type IntervalTokens struct {
	Number int   `json:"number"`
	Used   int64 `json:"used"`
}

// An Offer is a handoff that waits to be accepted.
type Offer struct {
	ID      string     `json:"id"`
	From    string     `json:"from"`
	To      string     `json:"to"`
	By      chat.Actor `json:"by"`
	Summary string     `json:"summary"`
	Accept  Control    `json:"accept"`
}

// Session shows the session. now decides which pending messages a reopening would find expired.
func (m Moment) Session(now time.Time) *Session {
	can := m.User.Can
	notActive := m.try(conversation.Heartbeat{})
	// Nobody is sent to ask a maintainer for a reopening that the rules would refuse.
	noReopening := m.Derived.CannotReopen
	s := &Session{
		Row: m.row(), Seq: m.Seq, Time: m.Time,
		Advisory: m.State.Session.Advisory, ExecutionActivated: m.ExecutionActivated,
		Ending: m.ending(now), Tokens: m.tokens(), Queues: []Queue{}, Offers: []Offer{},
		Can: map[string]Control{
			"close":    m.control(can.Close, "close this session", notActive),
			"reopen":   m.control(can.Reopen || noReopening != nil, "reopen a session; ask a maintainer", noReopening),
			"budget":   m.control(can.Budget, "raise the budget; ask a maintainer", nil),
			"erase":    m.control(can.Erase, "erase text", nil),
			"addAgent": m.control(can.Create, "add an agent", notActive),
			"fork":     permitted(can.Create, "create a session"),
		},
	}
	for i := range m.Queues {
		s.Queues = append(s.Queues, m.queue(&m.Queues[i]))
	}
	for _, h := range m.Offers() {
		summary := m.Texts[h.Summary.Seq].Text
		refusal := m.try(conversation.Accept{ID: h.ID, By: m.actor(), Summary: summary})
		s.Offers = append(s.Offers, Offer{h.ID, h.From, h.To, h.By, summary, m.control(can.HandOff, "accept a handoff", refusal)})
	}
	return s
}

func (m Moment) tokens() Tokens {
	t := Tokens{Used: m.Usage.Total(), Budget: m.State.Session.TokenBudget, Spent: m.Derived.BudgetSpent}
	for _, interval := range append(slices.Clip(m.Earlier), m.Interval) {
		t.Intervals = append(t.Intervals, IntervalTokens{interval.Number, interval.Usage.Total()})
	}
	return t
}

// ending plays a reopening through the rules, to say what would come of it.
func (m Moment) ending(now time.Time) *Ending {
	if m.TerminationReason == "" {
		return nil
	}
	if m.Past {
		now = m.Time
	}
	e := &Ending{Done: m.Closed(), At: m.ClosedAt, By: m.ClosedBy, Reason: m.TerminationReason}
	at := conversation.Moment{Now: now, Runner: anyRunner}
	reopened := conversation.Decide(&m.State, at, conversation.Want{
		Session: m.State.Session, State: chat.Active, ReopenCount: m.ReopenCount + 1, Reopen: &conversation.Request{At: now},
	}).State
	for _, q := range reopened.Queues {
		after := conversation.Decide(reopened, at, conversation.Advance{Agent: q.Agent}).State.Queue(q.Agent)
		left := len(after.Pending) + len(after.Turn.Reading())
		e.Expiring += max(0, len(q.Pending)-left)
		if after.Turn != nil {
			e.Read += left
		} else {
			e.Staying += left
		}
	}
	return e
}
