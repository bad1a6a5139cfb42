package conversation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"parley.dev/parley/api/chat"
)

// Finish is an agent ending its detached run. An answer that the log cannot take is refused, so that the
// agent can mend it. Repeating the one that ended the run does nothing.
type Finish struct {
	Run RunID
	Outcome
}

func (c Finish) needs(s *State) Needs {
	n := Needs{Files: c.fileIDs(), Runs: s.needsFragments(c.Run.Seq)}
	if s.QueueOfRun(c.Run.Seq) == nil {
		n.Key = finishKey(c.Run.Seq)
	}
	return n
}

func finishKey(run int64) string { return fmt.Sprint(TypeKey("finish"), " ", run) }

func (c Finish) decide(d *Decision) *chat.Refusal {
	if ending := d.Facts.Keyed; ending != nil && c.Run.Epoch == d.Epoch && c.repeats(ending, d.Facts.Files) {
		return nil
	}
	q, r := d.reporting(c.Run)
	if r != nil {
		return r
	}
	_, _, badReply := c.reply(q.Turn.RecentSteps, d.Facts.Files)
	_, _, badApproval := d.ask(c.Approvals[:min(len(c.Approvals), chat.MaxApprovals)])
	if r := cmp.Or(badReply, badApproval); r != nil && r.Reason == chat.AgentFailed {
		return chat.Refuse(chat.Invalid, "%s", r.Message)
	}
	c.byCallback = true
	d.finish(q.Agent, c.Outcome)
	d.advanceQueue(q.Agent)
	d.finishClosing()
	return nil
}

// Ending returns the event with which the command ended or suspended its turn, now or when it was first given.
func (c Finish) Ending(d Decision) *Event {
	if i := slices.IndexFunc(d.Events, func(e Event) bool { return e.Key() == finishKey(c.Run.Seq) }); i >= 0 {
		return &d.Events[i]
	}
	return d.Facts.Keyed
}

// repeats reports whether an event that ended a run holds this very answer.
func (c Finish) repeats(ending *Event, readable []chat.File) bool {
	reply, _, _ := c.reply(chat.Steps{}, readable)
	was := ending.Wire().Payload
	if was.Reason == chat.ReplyTooLarge || was.Reason != "" && len(c.Approvals) > chat.MaxApprovals {
		return true // the answer was not kept
	}
	return ending.Erased || was.Reason == c.Reason && was.Message == Clip(c.Message, maxDetailBytes) && was.Usage == bounded(c.Usage) &&
		(c.Reason != "" || len(was.Approvals) == len(c.Approvals)) && (reply.Text == "" || reply.Text == ending.Text)
}

// ReadProgress tells what a callback reports: a step, a fragment, or neither.
func ReadProgress(p chat.Progress) (*Step, *Fragment, *chat.Refusal) {
	isStep := p.Step != 0 || p.Text != "" || p.Parts != nil || p.Metadata != nil || p.Usage != chat.Usage{}
	isFragment := p.Delta != "" || p.Reasoning != ""
	switch {
	case isStep && isFragment, p.Delta != "" && p.Reasoning != "":
		return nil, nil, chat.Refuse(chat.Invalid, "one request takes a step, a delta or reasoning, and only one of them")
	case isFragment && p.Offset == nil:
		return nil, nil, chat.Refuse(chat.Invalid, "a fragment needs its offset: the number of bytes of its kind that this run has sent before")
	case isFragment:
		return nil, &Fragment{p.Delta + p.Reasoning, *p.Offset, p.Reasoning != ""}, nil
	case isStep:
		return &Step{Number: p.Step, Text: p.Text, Parts: p.Parts, Metadata: p.Metadata, Usage: p.Usage}, nil, nil
	}
	return nil, nil, nil
}

// A Fragment is a stretch of a detached run's reply or reasoning.
type Fragment struct {
	Text      string
	Offset    int
	Reasoning bool
}

// Check refuses a fragment that no run could have.
func (f Fragment) Check() *chat.Refusal {
	const maxOffset = 1 << 30
	switch end := f.Offset + len(f.Text); {
	case f.Offset < 0 || f.Offset > maxOffset:
		return chat.Refuse(chat.Invalid, "offset is the number of bytes sent before this fragment")
	case !f.Reasoning && end > MaxReplyBytes:
		return errReplyTooLarge
	}
	return nil
}

// Beyond returns what is new in a fragment, given the text of its kind that is stored from its offset to end.
func (f Fragment) Beyond(stored string, end int) (Fragment, *chat.Refusal) {
	overlap := min(end-f.Offset, len(f.Text)) // more than is stored, for reasoning past its limit
	if overlap < 0 || !strings.HasPrefix(f.Text, stored) || overlap < len(f.Text) && !utf8.RuneStart(f.Text[overlap]) {
		return f, chat.Refuse(chat.OffsetConflict, "the fragment at offset %d does not follow from the %d bytes so far; offsets count bytes of UTF-8, and reasoning apart",
			f.Offset, end)
	}
	f.Text, f.Offset = f.Text[overlap:], end
	return f, nil
}
