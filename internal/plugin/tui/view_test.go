package tui

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
)

// A screen is a chat whose log is made by the rules, with no server in between.
type screen struct {
	*model

	t    *testing.T
	fold *conversation.State
}

func newScreen(t *testing.T) screen {
	t.Helper()
	permissions := chat.Permissions{User: "ana", Can: chat.Can{Send: true}}
	s := screen{newModel(t.Context(), Options{Name: "demo", Agent: "po", Permissions: permissions}), t, &conversation.State{}}
	s.Update(tea.WindowSizeMsg{Width: 80, Height: 30})
	s.do(conversation.SessionSpec{Session: chat.SessionSettings{Name: "demo", UID: "s"}, State: chat.Active})
	s.do(conversation.Configure{SessionUID: "s", Agent: "po", Settings: chat.QueueSettings{UID: "q"}})
	return s
}

func (s screen) do(c conversation.Command) {
	s.t.Helper()
	d := conversation.Decide(s.fold, conversation.Moment{Now: time.Now(), Runner: "r"}, c, conversation.Facts{})
	if d.Refusal != nil {
		s.t.Fatal(d.Refusal)
	}
	*s.fold = *d.State
	o := conversation.Outlook{State: d.State, Now: d.Now, By: chat.User("ana")}
	state := &chat.Snapshot{State: d.State.View(), Derived: o.Derived(), Actions: o.Actions()}
	state.Derived.Previews = map[int64]string{}
	maps.Copy(state.Derived.Previews, s.timeline.state.Derived.Previews)
	var events []chat.Event
	for _, e := range d.Events {
		events, state.Derived.Previews[e.Seq] = append(events, *e.Wire()), e.Text
	}
	s.timeline.advance(events, state)
}

func (s screen) reply(text string) {
	s.t.Helper()
	s.do(conversation.Advance{Results: []conversation.Result{{Run: conversation.RunID{Seq: s.queue().Turn.Run}, Outcome: conversation.Outcome{Text: text}}}})
}

func (s screen) send(id, text string) {
	s.t.Helper()
	s.do(conversation.Send{ID: id, Agent: "po", Text: text, Sender: chat.User("ana")})
}

func (s screen) stream(fragment string) {
	s.timeline.drafts.Add(&chat.Delta{Agent: "po", Run: s.queue().Turn.Run, Text: fragment})
}

func (s screen) shows(inOrder ...string) {
	s.t.Helper()
	all := ansi.Strip(s.View().Content)
	rest := all
	for _, text := range inOrder {
		var found bool
		if _, rest, found = strings.Cut(rest, text); !found {
			s.t.Fatalf("%q is missing or out of order in:\n%s", text, all)
		}
	}
}

func TestAMessageTakesItsPlaceWhenItIsRead(t *testing.T) {
	s := newScreen(t)
	s.send("a", "first")
	s.stream("thinking")
	s.send("b", "secnod")
	s.do(conversation.Edit{ID: "b", By: chat.User("ana"), Text: "second"})
	s.shows("first", "thinking", "queue 1 of 10", "1 ana  second", "esc stop", "up edit")

	s.reply("the reply")
	s.shows("answered in turn 1", "first", "the reply", "edited, delivered in turn 2", "second", "queue 0 of 10")
}

func TestOnlyKeysThatWorkAreListed(t *testing.T) {
	s := newScreen(t)
	lists := func(want ...string) {
		t.Helper()
		var labels []string
		for _, a := range s.actions() {
			if a.label != "" {
				labels = append(labels, a.label)
			}
		}
		if want = append(want, "quit", "scroll"); !slices.Equal(labels, want) {
			t.Fatalf("the keys are %q, not %q", labels, want)
		}
	}
	lists("attach")

	s.send("a", "first")
	s.do(conversation.Send{ID: "b", Agent: "po", Text: "not hers", Sender: chat.User("bob")})
	lists("stop", "attach")
	s.send("c", "hers")
	lists("stop", "edit", "cancel", "attach")

	s.do(conversation.SessionSpec{
		Session: s.timeline.state.Session, State: chat.Closed, Close: &conversation.Request{At: time.Now()},
	})
	lists("stop")
	s.reply("done")
	lists()
}

func TestTextsAreInert(t *testing.T) {
	s := newScreen(t)
	s.send("a", "sent\x1b[2J")
	s.stream("streamed\x1b")
	s.stream("]0;title\a")
	s.send("b", "pending\u202e")
	s.shows(`sent\x1b[2J`, `streamed\x1b]0;title\a`, `pending\u202e`)
}

func TestARefusedDraftComesBack(t *testing.T) {
	s := newScreen(t)
	for _, text := range []string{"one", "two"} {
		s.Update(tea.PasteMsg{Content: text})
		s.Update(tea.KeyPressMsg{Code: tea.KeyEnter})
	}
	s.Update(tea.PasteMsg{Content: "thr"})
	s.shows("sending to po  one", "sending to po  two", "> thr")

	s.giveBack("po", errors.New("QueueFull: no room"))
	s.shows("QueueFull: no room", "> one", "two", "thr")
	if len(s.outbox) > 0 {
		t.Errorf("%d messages would overtake the refused one", len(s.outbox))
	}
}

func TestScrollingATerminalWithNoRoom(t *testing.T) {
	s := newScreen(t)
	s.send("a", "first")
	for height := range 4 {
		s.Update(tea.WindowSizeMsg{Width: 80, Height: height})
		s.Update(tea.KeyPressMsg{Code: tea.KeyPgUp})
		s.shows("Too small")
	}
}

func TestTheViewFitsAnyTerminal(t *testing.T) {
	s := newScreen(t)
	for _, id := range []string{"a", "b", "c", "d", "e", "f"} {
		s.send(id, strings.Repeat("世界 wide\tand long ", 20))
	}
	s.Update(tea.PasteMsg{Content: strings.Repeat("a draft\n", 200)})
	s.notice = strings.Repeat("a long refusal ", 20)
	if lines := s.input.LineCount(); lines != 201 {
		t.Errorf("the input kept %d lines of 201", lines)
	}
	for _, size := range []tea.WindowSizeMsg{{Width: 20, Height: 8}, {Width: 41, Height: 13}, {Width: 200, Height: 60}} {
		s.Update(size)
		lines := strings.Split(s.View().Content, "\n")
		if len(lines) != size.Height {
			t.Errorf("%v: %d lines", size, len(lines))
		}
		for _, line := range lines {
			if ansi.StringWidth(line) > size.Width {
				t.Errorf("%v: too wide: %q", size, line)
			}
		}
	}
}
