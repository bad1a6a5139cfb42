package conversation

import (
	"cmp"
	"time"

	"parley.dev/parley/api/chat"
)

// reopenGrace is how long a Message object waits at a closed session, in case it was applied
// together with a reopen that comes later in the same files.
const reopenGrace = 2 * time.Second

// Send says something to an agent.
type Send struct {
	ID     string
	Agent  string
	Sender chat.Actor
	Body
	Language string
	// Command makes this an instruction, which runs now or is refused.
	Command string
	// Interrupt stops the open turn, so that the message is read at once.
	Interrupt bool
	// Steer lets the open turn take the message.
	Steer bool
	// Replaces is the id of a delivered message whose place this one takes. It too runs now or is refused.
	Replaces string
	// Trace is as in [chat.Payload].
	Trace string
	// Object is set if the message came as a Message object.
	Object *Object
}

// Object is what admission stamped on a Message. An object is sent again at every reconcile, so
// its answer must not depend on when that happens.
type Object struct {
	Origin string
	At     time.Time
	// ReopenCount is the Session's at that time, and so says which interval it was meant for.
	ReopenCount int
	// Epoch is the database's at that time. If it has risen, the log may have had this message and lost it.
	Epoch     int64
	Cancelled bool
}

// Check refuses a message of the wrong shape or size. It needs no state.
func (c Send) Check() *chat.Refusal { return c.normalize() }

func (c *Send) normalize() *chat.Refusal {
	var badBody, badLanguage *chat.Refusal
	c.Body, badBody = c.asMessage()
	c.Language, badLanguage = parseLanguage(c.Language)
	switch r := cmp.Or(checkID("id", c.ID), checkName("agent", c.Agent), CheckActor(c.Sender), badBody, badLanguage); {
	case r != nil:
		return r
	case c.Replaces != "" && (c.Replaces == c.ID || !CouldBeID(c.Replaces)):
		return chat.Refuse(chat.Invalid, "replaces takes the id of an earlier message, and this one needs a new id")
	case c.Replaces != "" && c.Interrupt:
		return chat.Refuse(chat.Invalid, "a message that replaces another cannot interrupt; stop the turn first")
	case c.Steer && (c.Interrupt || c.Command != "" || c.Replaces != ""):
		return chat.Refuse(chat.Invalid, "a message that steers waits for the open turn to take it, so it cannot have interrupt, command or replaces")
	case c.Command == "":
		return nil
	case c.Interrupt:
		return chat.Refuse(chat.Invalid, "a command cannot interrupt; stop the turn first")
	}
	return checkName("command", c.Command)
}

func (c Send) needs(*State) Needs {
	n := Needs{MessageID: c.ID, ProbablyNew: true, Files: c.fileIDs(), Replaced: c.Replaces}
	if c.Object != nil {
		n.Origin, n.ErasuresSince = c.Object.Origin, c.Object.At
	}
	return n
}

func (c Send) decide(d *Decision) *chat.Refusal {
	if r := c.normalize(); r != nil {
		return r
	}
	content, badFile := c.content(d.Facts.Files)
	if d.Facts.Message != nil {
		return c.repeat(d, content, d.Facts.Message)
	}
	if SenderErased(c.Sender, d.Facts.Erasures) {
		return chat.Refuse(chat.MessageErased, "everything by its sender was erased while it waited")
	}
	if r := cmp.Or(c.Object.waits(d, c.Agent), d.State.takesConversation(), badFile); r != nil {
		return r
	}

	sent := &MessageSent{MessageID: c.ID, Language: c.Language, Command: c.Command, Interrupt: c.Interrupt, Steer: c.Steer, Replaces: c.Replaces, Trace: c.Trace}
	if c.Object != nil {
		sent.Origin = c.Object.Origin
		if c.Object.Cancelled {
			d.emitContent(c.Agent, c.Sender, content, sent)
			d.emit(c.Agent, c.Sender, &MessageCancelled{MessageID: c.ID})
			return nil
		}
		if c.Object.Epoch < d.Epoch {
			d.emitContent(c.Agent, c.Sender, content, sent)
			d.failMessage(c.Agent, c.ID, rewound)
			return nil
		}
	}
	replaced, r := c.admissible(d)
	if r != nil {
		return d.recordRefusal(c.Agent, c.Sender, content, sent, r)
	}
	if replaced != nil {
		d.emit(c.Agent, c.Sender, &MessageReplaced{MessageID: c.Replaces, Replaced: replaced})
	}
	d.accept(c.Agent, c.Sender, content, sent)
	return nil
}

// repeat answers a message whose id is taken.
func (c Send) repeat(d *Decision, content Content, prior *Event) *chat.Refusal {
	was, isMessage := prior.Payload.(*MessageSent)
	if !isMessage {
		return idConflict(c.ID, prior)
	}
	same := prior.Actor == c.Sender && prior.Agent == c.Agent && prior.Content == content &&
		was.Language == c.Language && was.Command == c.Command && was.Interrupt == c.Interrupt && was.Steer == c.Steer && was.Replaces == c.Replaces
	if !same && (c.Object == nil || c.Object.Origin != was.Origin) {
		return idConflict(c.ID, prior)
	}
	if q, _ := d.State.findPending(c.ID); q != nil && !was.Refused && c.Object != nil && c.Object.Cancelled {
		return Cancel{ID: c.ID, By: c.Sender}.decide(d)
	}
	return nil
}

func idConflict(id string, prior *Event) *chat.Refusal {
	if prior.Erased { // a repeat cannot be told from a new text, which must not be dropped in silence
		return chat.Refuse(chat.MessageIDConflict, "the id %q belongs to a message that was erased; a new message needs a new id", id)
	}
	return chat.Refuse(chat.MessageIDConflict, "a different message already has the id %q; use a new id", id)
}

// waits holds an object back until the session and the queue that it was meant for are there.
func (o *Object) waits(d *Decision, agent string) *chat.Refusal {
	if o == nil {
		return nil
	}
	s, graceEnds := d.State, o.At.Add(reopenGrace)
	withReopen := o.ReopenCount == s.ReopenCount-1 && s.Interval.AskedAt.Before(graceEnds)
	switch q := s.Queue(agent); {
	case o.ReopenCount > s.ReopenCount:
		return chat.Refuse(chat.SessionNotReady, "waiting for the session to be reopened")
	case o.ReopenCount < s.ReopenCount && !withReopen:
		return chat.Refuse(chat.SessionClosed, "the session closed before this message was accepted; send a new one")
	case (s.Closed() || s.Phase == chat.Closing) && !d.inFuture(o.At) && !d.reached(graceEnds):
		return chat.Refuse(chat.SessionNotReady, "the session is closed; waiting a moment for a reopen applied with this message")
	case s.Phase == chat.Active && !o.Cancelled && (q == nil || !q.Attached):
		return chat.Refuse(chat.QueueNotFound, "waiting for an AgentQueue and AgentBackend for %s", agent)
	}
	return nil
}

func (s *State) takesConversation() *chat.Refusal {
	switch s.Phase {
	case chat.Active:
		return nil
	case "":
		return chat.Refuse(chat.SessionNotReady, "the session has not been activated yet")
	case chat.Closing:
		return chat.Refuse(chat.SessionClosed, "the session is closing")
	}
	return chat.Refuse(chat.SessionClosed, "the session is closed; reopen it to go on")
}

// admissible refuses a message that its queue cannot take, and says what it replaces, if anything.
func (c Send) admissible(d *Decision) (*chat.Replaced, *chat.Refusal) {
	q := d.State.Queue(c.Agent)
	switch {
	case !q.Active():
		return nil, notActive(q, c.Agent)
	case c.Replaces != "":
		replaced, r := c.replaced(d)
		return &replaced, cmp.Or(r, d.runsNow(q))
	case c.Command != "":
		return nil, d.runsNow(q)
	}
	return nil, d.State.hasRoom(q, c.Interrupt)
}

func notActive(q *Queue, agent string) *chat.Refusal {
	if q != nil && q.Attached {
		return chat.Refuse(chat.AgentNotActive, "%s joins this session by a handoff; offer and accept one first", agent)
	}
	return chat.Refuse(chat.AgentNotActive, "%s is not in this session; it needs an AgentQueue and an AgentBackend", agent)
}

func (s *State) hasRoom(q *Queue, interrupt bool) *chat.Refusal {
	switch {
	case s.BudgetSpent():
		return s.budgetExhausted()
	case q.Turn.Suspended() && !interrupt:
		return awaitingApproval(q)
	case q.Full():
		return chat.Refuse(chat.QueueFull, "%s's queue is full, with %d pending; wait for its turn to end, or cancel one",
			q.Agent, len(q.Pending))
	}
	return nil
}

// idle returns a refusal if a turn is open or messages are pending. It is for requests that never queue.
func (q *Queue) idle() *chat.Refusal {
	switch {
	case q.Turn.Suspended():
		return awaitingApproval(q)
	case q.Turn != nil || len(q.Pending) > 0:
		return chat.Refuse(chat.TurnInProgress, "%s has a turn open or messages pending; try again when it is idle", q.Agent)
	}
	return nil
}

// runsNow refuses unless a turn can start in this very decision.
func (d *Decision) runsNow(q *Queue) *chat.Refusal { return cmp.Or(q.idle(), d.mayStart(q)) }

func awaitingApproval(q *Queue) *chat.Refusal {
	return chat.Refuse(chat.AwaitingApproval, "%s is waiting for a decision; approve or deny it first", q.Agent)
}

func (s *State) budgetExhausted() *chat.Refusal {
	return chat.Refuse(chat.BudgetExhausted, "the session has used %d of its %d tokens; a maintainer can raise tokenBudget",
		s.Usage.Total(), s.Session.TokenBudget)
}

// accept records a message that passed every check, and starts its turn if it can.
func (d *Decision) accept(agent string, sender chat.Actor, content Content, sent *MessageSent) {
	d.emitContent(agent, sender, content, sent)
	q := d.State.Queue(agent)
	arriving := []Message{d.State.Arriving}
	if q.idle() == nil && d.mayStart(q) == nil && d.burstOver(q, arriving) {
		d.deliver(q, arriving)
		return
	}
	d.emit(agent, system, &MessageQueued{MessageID: sent.MessageID, Position: len(q.Pending) + 1})
	if sent.Interrupt {
		d.stop(agent, sender)
	}
	d.advanceQueue(agent)
}
