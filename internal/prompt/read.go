package prompt

import (
	"maps"
	"slices"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
)

const (
	firstScan, maxScan = 256, 4096
	// readBytes is about how much content is read at a time.
	readBytes = 1 << 20
)

// A Log is where a history is read from.
type Log interface {
	// Events returns those from first to last, oldest first. They need no content.
	Events(first, last int64) ([]conversation.Event, error)
	// Contents returns events with their content, in the order given. It may end with the one that takes that past bytes.
	Contents(seqs []int64, bytes int) ([]conversation.Event, error)
}

// A History is the newest part of one agent's history. Kept from one turn to the next, it spares
// reading more than what was said since. It is stale after an erasure or a replacement.
type History struct {
	scope scope
	// utterances are oldest first, up to the event at last. whole means that no older one is in scope.
	utterances []*Utterance
	last       int64
	whole      bool
	bytes      int
}

// A scope says what a History holds.
type scope struct {
	agent string
	// limit is the size of a history as it is sent, and reach how far back it is read.
	limit, reach int
	// floor and refusedBefore leave out what the agent is never sent.
	floor, refusedBefore int64
}

// Bytes is about how much memory the history takes.
func (h History) Bytes() int {
	const perUtterance = 200
	return h.bytes + perUtterance*len(h.utterances)
}

// Limit is the size up to which the history is sent.
func (h History) Limit() int { return h.scope.limit }

// extended returns the history up to an event.
func (h History) extended(log Log, s scope, last int64) (History, error) {
	if h.scope != s || h.last > last {
		h = History{scope: s, whole: true, last: max(s.floor, 1) - 1}
	}
	r := reader{scope: s, log: log, refused: map[int]bool{}}
	whole, err := r.read(h.last+1, last)
	if err != nil {
		return History{}, err
	}
	if slices.Reverse(r.found); whole {
		h.utterances = slices.Concat(h.utterances, r.found)
	} else {
		h.utterances, h.whole = r.found, false
	}
	if h.last, h.bytes = last, totalBytes(h.utterances); !h.whole || h.bytes > s.limit {
		h.bytes = 0
		for i, u := range slices.Backward(h.utterances) {
			if h.utterances[i] = withinShare(u, s.limit); h.bytes > s.reach { // one beyond the reach is kept, for [window]
				h.utterances, h.whole = h.utterances[i+1:], false
				break
			}
			h.bytes += h.utterances[i].Bytes()
		}
	}
	return h, nil
}

// withinShare clips an utterance that would take over half of a history, to a quarter.
func withinShare(u *Utterance, limit int) *Utterance {
	if u.Bytes() <= limit/2 {
		return u
	}
	u = new(*u)
	u.Content = u.clipped(limit / 4)
	return u
}

// A reader goes backward through a log, and collects a history.
type reader struct {
	scope
	log Log
	// found is newest first. size is what it takes once clipped, and rawSize what it would whole.
	found         []*Utterance
	size, rawSize int
	// refused holds the agent's turns that it refused.
	refused map[int]bool
	// replaced is the stretch that is being passed, if any. Its tools are counted for the note that takes its place.
	replaced *replacement
}

type replacement struct {
	chat.Replaced
	// id is that of the message at its start, and event the replacement.
	id    string
	event *conversation.Event
	tools map[string]int
	// firstStep is the oldest step of the turns that ended in it.
	firstStep int64
	// at is where in found the note goes.
	at int
}

// keeps reports whether a message that a replaced turn read was sent before the replaced one, and so stays.
func (r *replacement) keeps(e *conversation.Event, i int) bool {
	ids, texts := e.Read()
	if e.Seq == r.TurnSeq { // by its place in the turn, since an edit moves a text to a later seq
		return i < slices.Index(ids, r.id)
	}
	return texts[i] < r.MessageSeq
}

// A wanted is an event whose content is in the history.
type wanted struct {
	seq, place int64
	refused    bool
}

// read reports whether it got all the way to first.
func (r *reader) read(first, last int64) (whole bool, _ error) {
	for scan := int64(firstScan); last >= first; last, scan = last-scan, min(2*scan, maxScan) {
		events, err := r.log.Events(max(first, last-scan+1), last)
		if err != nil {
			return false, err
		}
		var next []wanted
		for i := range slices.Backward(events) {
			if e := &events[i]; e.Type != chat.MessageReplaced {
				next = r.visit(e, next)
			} else if err := r.enterReplaced(e, next); err != nil {
				return false, err
			} else {
				next = nil
			}
		}
		if err := r.fetch(next); err != nil {
			return false, err
		}
		if r.size > r.reach {
			r.noteReplaced()
			return false, nil
		}
	}
	r.noteReplaced()
	return true, nil
}

// enterReplaced starts on a replaced stretch, once all that is newer has been fetched. Stretches that touch count as one.
func (r *reader) enterReplaced(e *conversation.Event, newer []wanted) error {
	p := e.Payload.(*conversation.MessageReplaced)
	err := r.fetch(newer)
	if outer := r.replaced; outer != nil && e.Seq >= outer.MessageSeq-1 { // just before it is the replacement that it made itself
		if p.Replaced.MessageSeq < outer.MessageSeq {
			outer.Replaced, outer.id = *p.Replaced, p.MessageID
		}
		return err
	}
	r.noteReplaced()
	r.replaced = &replacement{Replaced: *p.Replaced, id: p.MessageID, event: e, tools: map[string]int{}, at: len(r.found)}
	return err
}

func (r *reader) noteReplaced() {
	if was := r.replaced; was != nil && len(was.tools) > 0 && (r.size <= r.reach || was.at < len(r.found)) {
		e := was.event
		r.found = slices.Insert(r.found, was.at,
			&Utterance{Role: chat.RoleUser, Kind: chat.KindNote, Agent: r.agent, Seq: e.Seq, Place: e.Seq, SentAt: e.Time, Text: toolsNote(was.tools)})
	}
	r.replaced = nil
}

// countTools notes those that a replaced step or reply called.
func (r *replacement) countTools(e *conversation.Event) {
	var tools []string
	switch p := e.Payload.(type) {
	case *conversation.TurnStepped:
		tools = p.Tools
	case *conversation.AgentResponded:
		tools = p.Tools
	}
	for _, tool := range tools {
		r.tools[tool]++
	}
}

// visit adds what an event brings into the history. Refused, cancelled and pending messages never enter it.
func (r *reader) visit(e *conversation.Event, next []wanted) []wanted {
	hidden, own := r.replaced != nil && r.replaced.Covers(e.Seq, e.Type), e.Agent == r.agent
	add := func(seq int64, turn int) {
		if refused := own && r.refused[turn]; !refused || e.Seq >= r.refusedBefore {
			next = append(next, wanted{seq, e.Seq, refused})
		}
	}
	read := func(turn int) {
		_, texts := e.Read()
		for i, seq := range slices.Backward(texts) {
			if !hidden || r.replaced.keeps(e, i) {
				add(seq, turn)
			}
		}
	}
	if first := e.StepsOf().FirstSeq; hidden && own && first > 0 { // a turn that was steered had taken steps before
		r.replaced.firstStep = first
	}
	if own && (hidden || r.replaced != nil && 0 < r.replaced.firstStep && r.replaced.firstStep <= e.Seq) {
		r.replaced.countTools(e)
	}
	switch p := e.Payload.(type) {
	case *conversation.MessagesDelivered:
		read(p.Turn)
	case *conversation.MessagesTaken:
		read(p.Turn)
	case *conversation.AgentError:
		if own && p.Refused {
			r.refused[p.Turn] = true
		}
		if !hidden && p.Turn > 0 {
			add(e.Seq, p.Turn)
		}
	case *conversation.AgentResponded, *conversation.TurnSuspended, *conversation.TurnDecided, *conversation.TurnResumed, *conversation.AgentPosted:
		if !hidden {
			add(e.Seq, -1)
		}
	}
	return next
}

// fetch reads contents, newest first, until the history reaches back far enough.
func (r *reader) fetch(next []wanted) error {
	seqs := make([]int64, len(next))
	for i, w := range next {
		seqs[i] = w.seq
	}
	for len(next) > 0 && r.size <= r.reach {
		events, err := r.log.Contents(seqs, min(readBytes, r.reach-r.size))
		for i := 0; err == nil && i < len(events) && r.size <= r.reach; i++ {
			err = r.add(&events[i], next[i])
		}
		if err != nil {
			return err
		}
		next, seqs = next[len(events):], seqs[len(events):]
	}
	return nil
}

func (r *reader) add(e *conversation.Event, w wanted) (err error) {
	var steps Content
	if e.Agent == r.agent && e.StepsOf().HasParts {
		steps, err = r.steps(e.StepsOf().FirstSeq, e.Seq)
	}
	u := newUtterance(e, e.Agent == r.agent, steps)
	if u == nil || err != nil {
		return err
	}
	u.Place, u.Refused = w.place, w.refused
	clipped := withinShare(u, r.limit)
	if r.rawSize += u.Bytes(); r.rawSize > r.limit {
		u = clipped
	}
	r.found, r.size = append(r.found, u), r.size+clipped.Bytes()
	return nil
}

// steps reads the parts of the agent's steps from first to last, but for their text and reasoning. Of a
// long turn it reads the newest, as many as its share of the history has room for.
func (r *reader) steps(first, last int64) (Content, error) {
	// found has its parts newest first.
	found, size := Content{Files: map[string]File{}}, 0
	inOrder := func() Content {
		slices.Reverse(found.Parts)
		return found.attachments()
	}
	maxParts := max(2, r.limit/4/(minClip+2*utteranceOverhead))
	for ; last >= first; last -= firstScan {
		events, err := r.log.Events(max(first, last-firstScan+1), last)
		var seqs []int64
		for i := range slices.Backward(events) {
			if e := &events[i]; e.Type == chat.TurnStepped && e.Agent == r.agent {
				seqs = append(seqs, e.Seq)
			}
		}
		for ; err == nil && len(seqs) > 0; seqs = seqs[len(events):] {
			events, err = r.log.Contents(seqs, readBytes)
			for i := range events {
				if len(found.Parts) >= maxParts {
					return Content{Text: "[Earlier steps of this turn are left out]"}.with(inOrder()), nil
				}
				step := readContent(events[i].Content, true).attachments()
				slices.Reverse(step.Parts)
				maps.Copy(found.Files, step.Files)
				if found.Parts, size = append(found.Parts, step.Parts...), size+step.Bytes(); size > r.limit {
					found = found.clipped(r.limit * 3 / 4)
					size = found.Bytes()
				}
			}
		}
		if err != nil {
			return Content{}, err
		}
	}
	return inOrder(), nil
}
