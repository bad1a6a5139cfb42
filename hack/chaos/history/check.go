package history

import (
	"fmt"
	"slices"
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
	ClaimedTwice  Kind = "turn claimed twice"
	Abandoned     Kind = "interrupted without cause"
	TwoTurns      Kind = "two turns open"
	OverCeiling   Kind = "too many pending"
	ControlBroken Kind = "control ignored"
	NotErased     Kind = "erased text kept"
	Contradiction Kind = "contradiction"
	WrongStatus   Kind = "wrong status"
	WrongReply    Kind = "reply to other messages"
	WrongStream   Kind = "stream unlike the log"
	Redone        Kind = "redone after a rewind"
	SilentRewind  Kind = "rewind not reported"
	FalseRewind   Kind = "rewind reported without cause"
)

// Transient reports whether a violation of this kind may yet go away by waiting.
func (k Kind) Transient() bool { return k == Stranded || k == WrongStatus }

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
	// Unreplicated counts the acknowledged messages that rewinds took, as they may.
	Unreplicated int
	// Misdated counts the Message objects that lost their place because a wrong clock stamped them or their neighbour.
	Misdated int
	// Steering counts the messages that steer, by their fate.
	Steering map[string]int
}

// An Interruption is a turn whose runner was lost.
type Interruption struct {
	Runner  string
	Started time.Time
	// Moved is when the queue behind it was delivered or, if nothing could be, when the turn ended.
	Moved time.Time
}

// Check judges one run. The texts of its messages must be unique, and so must the ids that clients chose.
func Check(run *Run) Verdict {
	byName, idOfText := map[string]*Session{}, map[string]string{}
	for _, s := range run.Sessions {
		byName[s.Name] = s
		for _, r := range s.Requests {
			idOfText[r.Text] = r.ID
		}
	}
	v := Verdict{Violations: checkRewindsCounted(run), Steering: map[string]int{}}
	for _, s := range run.Sessions {
		c := replayEpochs(run, s, &v, idOfText)
		if c == nil {
			continue
		}
		c.checkFork(byName[s.Source])
		c.checkRequests()
		c.checkEpochNumbers()
		c.checkSettled()
		c.checkObjects()
		c.countSteering()
		v.Interruptions = append(v.Interruptions, c.interruptions...)
	}
	return v
}

// replayEpochs judges each epoch of a session by its own log, and returns the checker of the last.
// It returns nil after a log with a hole, from which nothing else can be told.
func replayEpochs(run *Run, s *Session, v *Verdict, idOfText map[string]string) *checker {
	var earlier []*checker
	reported := map[Violation]bool{}
	for _, epoch := range append(slices.Clip(s.Epochs), Epoch{Log: s.Log}) {
		c := &checker{
			Session: s, log: epoch.Log, earlier: earlier, rewinds: run.Rewinds, wrongClocks: run.WrongClocks,
			claims: run.Claims, obstructions: run.Obstructions, posts: map[string]*Event{},
			verdict: v, reported: reported, idOfText: idOfText,
			queues: map[string]*queue{}, messages: map[string]*message{}, offers: map[string]*Event{}, facts: map[fact]bool{},
		}
		if !c.contiguous() {
			return nil
		}
		c.replay()
		c.checkErasures()
		c.checkKept()
		c.checkCalls()
		c.checkReplies()
		c.checkStreams()
		earlier = append(earlier, c)
	}
	last := earlier[len(earlier)-1]
	last.checkFiles()
	return last
}

// A checker replays one session's log as it was at the end of an epoch, and then holds the rest against the result.
type checker struct {
	*Session
	log []Event
	// earlier are the checkers of the epochs before this one.
	earlier      []*checker
	rewinds      []Rewind
	wrongClocks  []Period
	obstructions []Period
	claims       map[string]Claim
	idOfText     map[string]string
	verdict      *Verdict
	// reported keeps a violation in the events that several epochs share from being repeated.
	reported      map[Violation]bool
	interruptions []Interruption

	phase    string
	interval int
	budget   int64
	usage    Usage
	// inherited is how many events a fork copied.
	inherited int64
	queues    map[string]*queue
	// messages are the accepted ones, by id.
	messages map[string]*message
	// offers are the handoffs that can still be accepted, by id.
	offers map[string]*Event
	// posts are by id.
	posts map[string]*Event
	facts map[fact]bool
	// lostIntervals counts the closes that a rewind took together with their reopens.
	lostIntervals int
}

// A fact is something that a client can ask for, and that the log shows was done.
type fact struct {
	op     Op
	agent  string
	id     string
	number int
}

func (c *checker) report(k Kind, format string, args ...any) {
	if v := (Violation{k, c.Name, fmt.Sprintf(format, args...)}); !c.reported[v] {
		c.reported[v], c.verdict.Violations = true, append(c.verdict.Violations, v)
	}
}

func (c *checker) contiguous() bool {
	for i := range c.log {
		if seq := c.log[i].Seq; seq != int64(i+1) {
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
