package tui

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
)

func (s screen) showsTimes(text string, want int) {
	s.t.Helper()
	if all := s.View().Content; strings.Count(all, text) != want {
		s.t.Fatalf("%q is not shown %d times in:\n%s", text, want, all)
	}
}

func TestAStepTakesOverWhatWasStreamed(t *testing.T) {
	s := newScreen(t)
	s.send("a", "refund")
	run := s.queue().Turn.Run
	s.timeline.stream(chat.Update{Reasoning: &chat.Delta{Agent: "po", Run: run, Text: "Pondering"}})
	s.stream("Looking. ")
	s.shows("~ Pondering", "Looking.")

	s.do(conversation.RecordStep{
		Run: conversation.RunID{Seq: run}, Streamed: conversation.Fragments{Text: "Looking. ", Reasoning: "Pondering"},
		Parts: []chat.Part{{Type: chat.ToolCallPart, CallID: "c", Name: "orders"}},
	})
	s.stream("Found.")
	s.shows("step 1", "~ Pondering", "Looking.", "> orders", "Found.")
	s.showsTimes("Pondering", 1)
	s.showsTimes("Looking.", 1)
}

func TestReplacedEntriesLeave(t *testing.T) {
	s := newScreen(t)
	s.send("a", "kept")
	s.send("b", "mistake")
	s.reply("first reply")
	s.reply("second reply")
	entries := s.timeline.transcript.Entries
	stretch := &chat.Replaced{MessageSeq: entries[2].Seq, TurnSeq: entries[4].Seq}
	s.timeline.show(&chat.Event{Seq: s.fold.Seq + 1, Type: chat.MessageReplaced, Payload: chat.Payload{Replaced: stretch}})
	s.send("c", "mended")
	s.reply("third reply")
	s.shows("answered in turn 1", "kept", "first reply", "answered in turn 3", "mended", "third reply")
	s.showsTimes("mistake", 0)
	s.showsTimes("second reply", 0)
}

func TestARefusedAttachmentComesBack(t *testing.T) {
	s := newScreen(t)
	path := filepath.Join(t.TempDir(), "my notes.txt")
	if err := os.WriteFile(path, []byte("notes"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, msg := range []tea.Msg{
		tea.KeyPressMsg{Code: 't', Mod: tea.ModCtrl}, tea.PasteMsg{Content: "'" + path + "' "},
		tea.KeyPressMsg{Code: tea.KeyEnter}, tea.KeyPressMsg{Code: tea.KeyEnter},
	} {
		s.Update(msg)
	}
	s.shows("sending to po  [my notes.txt, 5 B]")
	s.giveBack("po", errors.New("QueueFull: no room"))
	s.shows("Attached: [my notes.txt", "enter send")
	s.Update(tea.KeyPressMsg{Code: tea.KeyBackspace})
	s.showsTimes("my notes.txt", 0)
}
