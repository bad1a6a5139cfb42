package engine

import (
	"cmp"
	"context"
	"math"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/eventlog"
)

// pageBytes ends a page early, with the event that takes its texts past this.
const pageBytes = 1 << 20

// A Page is some of a log's events, oldest first.
type Page struct {
	Events []chat.Event
	// More means that the log goes on after them.
	More bool
	// State is that of the log's end.
	State *conversation.State
}

// Page reads up to limit events after a seq, from a log whose end is state.
func (e *Engine) Page(ctx context.Context, ref Ref, state *conversation.State, after int64, limit int) (Page, error) {
	if after >= state.Seq {
		return Page{State: state}, nil
	}
	events, err := e.events(ctx, ref, eventlog.Range{
		First: after + 1, Last: min(state.Seq, after+int64(limit)), TextBytes: pageBytes,
	})
	return Page{Events: wire(events), More: after+int64(len(events)) < state.Seq, State: state}, e.confirmDamage(ctx, ref, err)
}

func wire(events []conversation.Event) []chat.Event {
	flat := make([]chat.Event, len(events))
	for i := range events {
		flat[i] = *events[i].Wire()
	}
	return flat
}

// Texts reads the events at some seqs, with their content. The seqs must come from ref's own state.
func (e *Engine) Texts(ctx context.Context, ref Ref, seqs ...int64) ([]conversation.Event, error) {
	if len(seqs) == 0 {
		return nil, nil
	}
	return e.contents(ctx, ref, seqs, math.MaxInt)
}

// contents is Texts, but ends with the event that takes the content past bytes.
func (e *Engine) contents(ctx context.Context, ref Ref, seqs []int64, bytes int) ([]conversation.Event, error) {
	events, err := e.store.Texts(ctx, ref, seqs, bytes)
	if err != nil {
		return nil, err
	}
	for i, room := 0, bytes; i < len(seqs) && room >= 0; i++ {
		if i == len(events) || events[i].Seq != seqs[i] {
			return nil, e.unlessPurged(ctx, ref, conversation.Damaged(seqs[i], "is missing"))
		}
		room -= events[i].Bytes()
	}
	return e.withStepTexts(ctx, ref, events, bytes)
}

func (e *Engine) withText(ctx context.Context, ref Ref, seq int64) (*conversation.Event, error) {
	events, err := e.Texts(ctx, ref, seq)
	if err != nil {
		return nil, err
	}
	return &events[0], nil
}

// A Transcript is the readable part of some of a log's events, oldest first.
type Transcript struct {
	Entries []chat.Entry
	// First is the oldest event covered, and so the `before` of the page that precedes this one.
	First int64
	// State is that of the log's end. The fates are as of it.
	State *conversation.State
}

// Transcript covers up to limit events before a seq, or the newest if that is 0.
func (e *Engine) Transcript(ctx context.Context, ref Ref, before int64, limit int) (Transcript, error) {
	state, err := e.State(ctx, ref)
	if err != nil {
		return Transcript{}, err
	}
	last := state.Seq
	if before > 0 {
		last = min(last, before-1)
	}
	events, err := e.events(ctx, ref, eventlog.Range{
		First: last - int64(limit) + 1, Last: last, Backward: true, TextBytes: pageBytes,
	})
	if err != nil {
		return Transcript{}, e.confirmDamage(ctx, ref, err)
	}
	t := &chat.Transcriber{Known: state.Fate}
	for i := range events {
		t.Add(events[i].Wire())
	}
	if err := cmp.Or(e.dropReplaced(ctx, ref, t, last, state), e.settle(ctx, ref, t, last, state.Seq)); err != nil {
		return Transcript{}, e.confirmDamage(ctx, ref, err)
	}
	page := Transcript{Entries: t.Entries, First: last - int64(len(events)) + 1, State: state}
	for i, room := len(t.Entries)-1, pageBytes; i >= 0; i-- {
		if room < 0 { // edits have made the texts larger than those that were read
			page.Entries, page.First = t.Entries[i+1:], t.Entries[i].Seq+1
			break
		}
		if err := e.presentText(ctx, ref, &t.Entries[i]); err != nil {
			return Transcript{}, err
		}
		room -= conversation.Body{Text: t.Entries[i].Payload.Text, Parts: t.Entries[i].Payload.Parts}.Bytes()
	}
	return page, nil
}

// dropReplaced takes from a transcript that ends at last what later events have replaced.
func (e *Engine) dropReplaced(ctx context.Context, ref Ref, t *chat.Transcriber, last int64, state *conversation.State) error {
	if state.ReplacedSeq <= last {
		return nil
	}
	replacements, err := e.store.Replacements(ctx, ref, last)
	for i := range replacements {
		t.Drop(replacements[i].Wire())
	}
	return err
}

// settle reads on after a transcript's events until every fate is known.
func (e *Engine) settle(ctx context.Context, ref Ref, t *chat.Transcriber, after, last int64) error {
	for step := int64(16); t.Unsettled() && after < last; after, step = after+step, min(4*step, scanPage) {
		events, err := e.events(ctx, ref, eventlog.Range{First: after + 1, Last: min(last, after+step)})
		if err != nil {
			return err
		}
		for i := range events {
			t.Settle(events[i].Wire())
		}
	}
	return nil
}

// presentText gives a message that was edited its newest content.
func (e *Engine) presentText(ctx context.Context, ref Ref, m *chat.Entry) error {
	if m.Fate == nil || m.Fate.EditSeq == 0 {
		return nil
	}
	edit, err := e.withText(ctx, ref, m.Fate.EditSeq)
	if err == nil {
		edit.ShowIn(&m.Payload)
	}
	return err
}
