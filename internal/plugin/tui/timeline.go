package tui

import (
	"slices"
	"strings"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/plugin/inert"
	"parley.dev/parley/internal/plugin/wording"
)

// A timeline is the conversation in the order that it was read: a message takes its place when it
// stops being pending, and so after the reply that it waited for.
type timeline struct {
	state      *chat.Snapshot
	transcript chat.Transcriber
	narrator   wording.Narrator
	// pending and blocks index the transcript's entries.
	pending []int
	blocks  []block
	// drafts and reasoning are what the open turns have streamed.
	drafts, reasoning chat.Drafts
}

// A block is an entry in words, and its lines as they were last laid out.
type block struct {
	entry   int
	passage wording.Passage
	fate    chat.Fate
	width   int
	lines   []string
}

// advance takes the events up to a newer state, and that state.
func (t *timeline) advance(events []chat.Event, state *chat.Snapshot) {
	for i := range events {
		t.show(&events[i])
	}
	t.state = state
}

func (t *timeline) stream(u chat.Update) {
	if u.Delta != nil {
		t.drafts.Add(u.Delta)
	} else {
		t.reasoning.Add(u.Reasoning)
	}
}

func (t *timeline) show(e *chat.Event) {
	if e.Type == chat.MessageReplaced {
		t.drop(e)
		return
	}
	next := len(t.transcript.Entries)
	if t.transcript.Add(e); len(t.transcript.Entries) > next {
		t.pending = append(t.pending, next)
	}
	t.pending = slices.DeleteFunc(t.pending, func(i int) bool {
		entry := &t.transcript.Entries[i]
		if p := &entry.Payload; entry.Fate != nil && entry.Fate.EditSeq == e.Seq {
			p.Text, p.Parts, p.Metadata, p.Erased = e.Payload.Text, e.Payload.Parts, e.Payload.Metadata, e.Payload.Erased
		}
		if entry.Fate != nil && entry.Fate.Phase == chat.Queued {
			return false
		}
		if passage, worthSaying := t.narrator.Entry(entry); worthSaying {
			if entry.Type == chat.TurnStepped && t.endsInStep(entry.Agent, entry.Payload.Turn) {
				passage.Heading = ""
			}
			t.blocks = append(t.blocks, block{entry: i, passage: passage})
		}
		return true
	})
}

// endsInStep reports whether the last block is a step of a turn, whose heading serves the next step too.
func (t *timeline) endsInStep(agent string, turn int) bool {
	if len(t.blocks) == 0 {
		return false
	}
	last := &t.transcript.Entries[t.blocks[len(t.blocks)-1].entry]
	return last.Type == chat.TurnStepped && last.Agent == agent && last.Payload.Turn == turn
}

// lastRead is the newest message in view that a turn has read, or nil.
func (t *timeline) lastRead() *chat.Entry {
	for i := range slices.Backward(t.transcript.Entries) {
		if e := &t.transcript.Entries[i]; e.Fate != nil && e.Fate.Turn > 0 {
			return e
		}
	}
	return nil
}

// drop takes out what a replacement covers, which moves the entries that stay.
func (t *timeline) drop(replacement *chat.Event) {
	before, places := t.transcript.Entries, map[int64]int{}
	t.transcript.Drop(replacement)
	for i := range t.transcript.Entries {
		places[t.transcript.Entries[i].Seq] = i
	}
	pending, blocks := t.pending, t.blocks
	t.pending, t.blocks = nil, nil
	for _, i := range pending {
		if place, stays := places[before[i].Seq]; stays {
			t.pending = append(t.pending, place)
		}
	}
	for _, b := range blocks {
		if place, stays := places[before[b.entry].Seq]; stays {
			b.entry = place
			t.blocks = append(t.blocks, b)
		}
	}
}

// lines lays the conversation out, with the replies being written last.
func (t *timeline) lines(width int) (lines []string) {
	for i := range t.blocks {
		b := &t.blocks[i]
		if entry := &t.transcript.Entries[b.entry]; entry.Fate != nil && *entry.Fate != b.fate {
			b.fate, b.width = *entry.Fate, 0
			b.passage, _ = t.narrator.Entry(entry)
		}
		if b.width != width {
			b.width, b.lines = width, layOut(b.passage, width)
		}
		lines = append(lines, b.lines...)
	}
	for i := range t.state.Queues {
		switch q := &t.state.Queues[i]; {
		case q.Turn.Suspended():
			// The suspension's own entry says all that there is to a lone summary.
			if a := q.Turn.Approval; a.Tool != nil || a.ResponseSchema != nil || len(q.Turn.Approvals) > 1 {
				lines = append(lines, layOut(wording.Approval(q.Agent, a), width)...)
			}
		case q.Turn != nil:
			lines = append(lines, layOut(t.drafted(q), width)...)
		}
	}
	if len(lines) == 0 && t.state.Seq > 0 {
		lines = layOut(wording.Passage{Heading: "Nothing has been said yet. What you send while an agent is busy waits in its queue."}, width)
	}
	return append(lines, "")
}

// drafted is what an open turn has streamed since its last step.
func (t *timeline) drafted(q *chat.Queue) wording.Passage {
	const replyBytes, reasoningBytes = 32 << 10, 4 << 10
	p := wording.Passage{Tone: wording.Agent, Heading: q.Agent, Note: wording.Activity(q)}
	reply, reasoning := t.narrator.Drafted(q, t.drafts.Of(q), t.reasoning.Of(q))
	if len(reasoning) > 0 {
		p.Body = append(p.Body, wording.Paragraph{Mark: wording.Reasoned, Text: endOf(reasoning, reasoningBytes)})
	}
	p.Body = append(p.Body, wording.Paragraph{Mark: wording.Said, Text: endOf(reply, replyBytes) + "▍"})
	return p
}

// endOf keeps the last bytes of a long draft, as it is laid out at every redraw.
func endOf(whole []byte, most int) string {
	text := string(whole[max(0, len(whole)-most):])
	if len(whole) > most {
		text = "…" + strings.ToValidUTF8(text, "")
	}
	return inert.Text(strings.TrimSuffix(text, "\r"))
}
