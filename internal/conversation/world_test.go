package conversation_test

import (
	"slices"
	"time"

	"parley.dev/parley/api/chat"
	. "parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/prompt"
)

// uploads are the files that every log has.
var uploads = []chat.File{
	{ID: "f1", Name: "shot.png", MediaType: "image/png", Size: 50_000},
	{ID: "f2", Name: "notes.md", MediaType: "text/markdown", Size: 900},
	{ID: "f3", Name: "build.zip", MediaType: "application/zip", Size: 1 << 20},
}

// A world is a log in memory, a clock, and the Session spec as it last stood.
type world struct {
	log    []Event
	state  *State
	moment Moment
	spec   SessionSpec
	// pinged and activations are what the database would hold beside the log.
	pinged      time.Time
	activations Activations
	runs        map[int64]RunFacts
	// remarks are what the last command showed beside its events.
	remarks []string
	// histories are kept between turns, as the engine does.
	histories map[string]prompt.History
}

func newWorld() *world {
	return &world{
		state: &State{}, histories: map[string]prompt.History{}, runs: map[int64]RunFacts{},
		moment: Moment{Now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), Runner: "r1"},
		spec:   SessionSpec{Session: chat.SessionSettings{Name: "demo", UID: "s1", Generation: 1}, State: chat.Active},
	}
}

func (w *world) do(c Command) Decision {
	d := Decide(w.state, w.moment, c, w.lookUp(NeedsOf(c, w.state)))
	if d.State.ErasedSeq != w.state.ErasedSeq || d.State.ReplacedSeq != w.state.ReplacedSeq {
		clear(w.histories)
	}
	w.log, w.state = append(w.log, d.Events...), d.State
	return d
}

func (w *world) request(by string) *Request { return &Request{By: chat.User(by), At: w.moment.Now} }

// lookUp finds in the log what a command declares, and nothing else.
func (w *world) lookUp(n Needs) (f Facts) {
	find := func(asked bool, match func(e *Event) bool) (found []Event) {
		for i := 0; asked && i < len(w.log); i++ {
			if match(&w.log[i]) {
				found = append(found, w.log[i])
			}
		}
		return found
	}
	f.MessageEvents = find(n.MessageID != "", func(e *Event) bool { return e.TextID() == n.MessageID })
	f.Erasures = find(!n.ErasuresSince.IsZero(), func(e *Event) bool { return e.Type == chat.TextErased && !e.Time.Before(n.ErasuresSince) })
	f.Replaced = FindMessage(find(n.Replaced != "", func(e *Event) bool { return e.TextID() == n.Replaced }), "")
	f.SinceReplaced = find(f.Replaced != nil, func(e *Event) bool { return e.Seq > f.Replaced.Seq && slices.Contains(ReplacingTypes, e.Type) })
	if at := n.Step; at.Number > 0 {
		f.Step = &find(true, func(e *Event) bool { return e.Type == chat.TurnStepped && e.Agent == at.Agent && e.Seq > at.TurnSeq })[at.Number-1]
	}
	if keyed := find(n.Key != "", func(e *Event) bool { return e.Key() == n.Key }); keyed != nil {
		f.Keyed = &w.at([]int64{keyed[0].Seq})[0]
	}
	f.Runs = map[int64]RunFacts{}
	for _, wanted := range n.Runs {
		run := RunFacts{SeenAt: w.runs[wanted.Seq].SeenAt}
		if all := w.runs[wanted.Seq].Text; wanted.Fragments {
			run.Text, run.End = all[min(wanted.After, len(all)):], len(all)
		}
		f.Runs[wanted.Seq] = run
	}
	f.Files = slices.DeleteFunc(slices.Clone(uploads), func(f chat.File) bool { return !slices.Contains(n.Files, f.ID) })
	f.Message, f.Texts = FindMessage(f.MessageEvents, n.Origin), w.at(n.Texts)
	if n.Activations {
		f.Activations = w.activations
	}
	if n.LastPing {
		f.LastPing = w.pinged
	}
	return f
}

func (w *world) at(seqs []int64) (events []Event) {
	for _, seq := range seqs {
		e, said := w.log[seq-1], ""
		if steps := e.StepsOf(); steps.TextBytes > 0 {
			for _, step := range w.log[steps.FirstSeq-1 : seq] {
				if step.Type == chat.TurnStepped && step.Agent == e.Agent {
					said += step.Text
				}
			}
		}
		e.Content = e.After(said)
		events = append(events, e)
	}
	return events
}

func (w *world) prompt(agent string, r prompt.Request) prompt.Prompt {
	q := w.state.Queue(agent)
	p := prompt.New(q, w.at(prompt.MissingTexts(q)), r)
	if p.HasHistory(r) {
		w.histories[agent], _ = p.ReadHistory(w, w.histories[agent], r)
	}
	return p
}

func (w *world) Events(first, last int64) ([]Event, error) { return w.log[first-1 : last], nil }

// Contents gives a few at a time, as a log may.
func (w *world) Contents(seqs []int64, _ int) ([]Event, error) {
	return w.at(seqs[:min(3, len(seqs))]), nil
}

// goBack loses the events after seq.
func (w *world) goBack(seq int64) {
	w.log, w.state = w.log[:seq], w.stateAt(seq)
	clear(w.histories)
}

func (w *world) transcript() []chat.Entry {
	t := chat.Transcriber{Known: w.state.Fate}
	for i := range w.log {
		t.Add(w.log[i].Wire())
	}
	return t.Entries
}

func (w *world) stateAt(seq int64) *State {
	s := &State{}
	for i := range w.log[:seq] {
		if err := s.Apply(&w.log[i]); err != nil {
			panic(err)
		}
	}
	return s
}
