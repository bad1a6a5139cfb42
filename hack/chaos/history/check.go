package history

import (
	"fmt"
	"time"
)

// Kind is the promise that a violation breaks.
type Kind string

// The kinds of violation.
const (
	Hole          Kind = "hole in a log"
	Lost          Kind = "lost"
	Stranded      Kind = "stranded"
	ReadTwice     Kind = "read twice"
	OutOfOrder    Kind = "out of order"
	ReadForbidden Kind = "read though not accepted, or withdrawn"
	SentTwice     Kind = "turn sent twice"
	TwoTurns      Kind = "two turns open"
	OverCeiling   Kind = "too many pending"
	ControlBroken Kind = "control ignored"
	NotErased     Kind = "erased text kept"
	Contradiction Kind = "contradiction"
	WrongStatus   Kind = "wrong status"
)

// Passing reports whether a violation of this kind may yet go away by waiting.
func (k Kind) Passing() bool { return k == Stranded || k == WrongStatus }

// A Violation is one broken promise.
type Violation struct {
	Kind    Kind
	Session string
	Detail  string
}

func (v Violation) String() string { return fmt.Sprintf("%s: %s: %s", v.Session, v.Kind, v.Detail) }

// A Verdict is what Check found.
type Verdict struct {
	Violations []Violation
	// Interruptions are the turns that were closed because their runner was lost.
	Interruptions []Interruption
}

// An Interruption is a turn whose runner was lost.
type Interruption struct {
	Runner  string
	Started time.Time
	// Moved is when the queue behind it was delivered or, if nothing could be, when the turn ended.
	Moved time.Time
}

// Check judges the sessions of one run. Message ids and texts must be unique across them.
func Check(sessions []*Session) Verdict {
	byName, idOfText := map[string]*Session{}, map[string]string{}
	for _, s := range sessions {
		byName[s.Name] = s
		for _, r := range s.Requests {
			idOfText[r.Text] = r.ID
		}
	}
	var v Verdict
	for _, s := range sessions {
		c := &checker{
			Session: s, verdict: &v, idOfText: idOfText,
			queues: map[string]*queue{}, messages: map[string]*message{}, facts: map[fact]bool{},
		}
		if !c.contiguous() {
			continue // nothing else can be told from such a log
		}
		c.replay()
		c.checkErasures()
		c.checkFork(byName[s.Source])
		c.checkRequests()
		c.checkCalls()
		c.checkSettled()
		c.checkObjects()
	}
	return v
}

// A checker replays one session's log, and then holds the rest against the result.
type checker struct {
	*Session
	verdict  *Verdict
	idOfText map[string]string

	phase    string
	interval int
	budget   int64
	usage    Usage
	// inherited is how many events a fork copied.
	inherited int64
	queues    map[string]*queue
	// messages are the accepted ones, by id.
	messages map[string]*message
	facts    map[fact]bool
}

// A fact is something that a client can ask for, and that the log shows was done.
type fact struct {
	op     Op
	agent  string
	id     string
	number int
}

func (c *checker) report(k Kind, format string, args ...any) {
	c.verdict.Violations = append(c.verdict.Violations, Violation{k, c.Name, fmt.Sprintf(format, args...)})
}

func (c *checker) contiguous() bool {
	for i := range c.Log {
		if seq := c.Log[i].Seq; seq != int64(i+1) {
			c.report(Hole, "event %d follows event %d", seq, i)
			return false
		}
	}
	return true
}

func (c *checker) checkSettled() {
	if c.phase != "Active" {
		c.report(Stranded, "the session is still %q", c.phase)
	}
	for agent, q := range c.queues {
		if len(q.pending) > 0 {
			c.report(Stranded, "%s is still pending for %s", q.pending[0].id(), agent)
		}
		if q.open != nil {
			c.report(Stranded, "turn %d of %s is still open", len(q.turns), agent)
		}
	}
}
