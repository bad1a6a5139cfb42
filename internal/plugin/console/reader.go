package console

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/plugin/console/view"
)

// Sizes in events, so that no read depends on how long a log is.
const (
	pageEvents    = 150
	catchUpEvents = 3000
)

// fewestEntries is enough for a reply and the message that it answers.
const fewestEntries = 3

// A reader gathers what is shown of one session, as of one seq.
type reader struct {
	log *chat.Session
	view.Viewer
}

// read starts at a seq of the past, or at the present if that is 0.
func read(ctx context.Context, log *chat.Session, at int64) (r *reader, err error) {
	r = &reader{log: log, Past: at > 0, Texts: map[int64]chat.Payload{}}
	if r.Snapshot, err = log.State(ctx, at); err != nil {
		return nil, err
	}
	r.User, err = log.Permissions(ctx)
	return r, err
}

// page returns at least one page of the entries before a seq, and reads on back to from if it may.
func (r *reader) page(ctx context.Context, from, before int64) (view.Page, error) {
	from = max(1, before-catchUpEvents, min(before-pageEvents, cmp.Or(from, before)))
	page, err := r.stretch(ctx, from, before)
	// The steps of a long turn are not shown, and would leave the page all but empty.
	for err == nil && len(page.Entries) < fewestEntries && page.Before > max(1, before-catchUpEvents) {
		var earlier view.Page
		earlier, err = r.stretch(ctx, max(1, page.Before-pageEvents), page.Before)
		page = view.Page{Entries: append(earlier.Entries, page.Entries...), Before: earlier.Before}
	}
	return page, err
}

// stretch returns the entries from one seq to just before another. Large texts can make it start
// later than was asked.
func (r *reader) stretch(ctx context.Context, from, before int64) (view.Page, error) {
	const mostBytes = 8 << 20
	var found []chat.Entry
	for size := 0; before > from && size < mostBytes; {
		t, err := r.log.Transcript(ctx, before, int(min(before-from, chat.MaxLimit)))
		if err != nil {
			return view.Page{}, err
		}
		t.Entries = slices.DeleteFunc(t.Entries, view.Hidden)
		found, before = append(t.Entries, found...), t.Before
		for i := range t.Entries {
			size += len(t.Entries[i].Payload.Text)
		}
	}
	page := view.Page{Entries: make([]view.Entry, len(found)), Before: before}
	for i := range found {
		if e := &found[i]; e.Fate != nil {
			r.Texts[cmp.Or(e.Fate.EditSeq, e.Seq)] = e.Payload
		}
	}
	if err := r.loadTexts(ctx); err != nil {
		return view.Page{}, err
	}
	for i := range found {
		page.Entries[i] = r.Entry(found[i])
	}
	return page, nil
}

// loadTexts leaves in Texts exactly those that the state refers to.
func (r *reader) loadTexts(ctx context.Context) error {
	texts := map[int64]chat.Payload{}
	for _, seq := range r.TextSeqs() {
		text, known := r.Texts[seq]
		if !known {
			page, err := r.log.Page(ctx, seq-1, 1)
			if err != nil {
				return err
			}
			for _, e := range page.Events {
				text = e.Payload
			}
		}
		texts[seq] = text
	}
	r.Texts = texts
	return nil
}

// A frame is one update of the page.
type frame struct {
	Session *view.Session `json:"session,omitempty"`
	// Page replaces the thread. Entries add to it, or change what is there.
	Page    *view.Page    `json:"page,omitempty"`
	Entries []view.Entry  `json:"entries,omitempty"`
	Replies []view.Reply  `json:"replies,omitzero"`
	Problem *chat.Refusal `json:"problem,omitempty"`
}

// whole is a frame that needs none before it.
func (r *reader) whole(ctx context.Context, from int64) (frame, error) {
	page, err := r.page(ctx, from, r.Seq+1)
	if err != nil {
		return frame{}, err
	}
	return frame{Session: r.Session(), Page: &page}, nil
}

func (s *server) reader(r *http.Request) (*reader, error) {
	at, err := seqParameter(r, "at")
	if err != nil {
		return nil, err
	}
	return read(r.Context(), s.session(r), at)
}

func (s *server) replay(r *http.Request) (any, error) {
	past, err := s.reader(r)
	if err != nil {
		return nil, err
	}
	return past.whole(r.Context(), 0)
}

func (s *server) entries(r *http.Request) (any, error) {
	before, err := seqParameter(r, "before")
	if err != nil {
		return nil, err
	}
	session, err := s.reader(r)
	if err != nil {
		return nil, err
	}
	return session.page(r.Context(), 0, before)
}

// timeline covers the events around a seq, or the newest.
func (s *server) timeline(r *http.Request) (any, error) {
	at, err := seqParameter(r, "at")
	if err != nil {
		return nil, err
	}
	return s.session(r).Timeline(r.Context(), at)
}
