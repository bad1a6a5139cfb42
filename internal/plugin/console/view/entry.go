// Package view turns what the cluster says into what the console's page shows. It does no I/O.
//
// Whether something can be done is never worked out here: the chat API lists it among a
// state's actions. The page's copy of these types is web/js/types.d.ts.
package view

import (
	"cmp"

	"parley.dev/parley/api/chat"
)

// A Viewer is what one user sees of a session, as of one seq.
type Viewer struct {
	*chat.Snapshot
	User *chat.Permissions
	// Past marks a replay, in which nothing can be changed.
	Past bool
	// Texts holds the payloads of the events at TextSeqs.
	Texts map[int64]chat.Payload
}

// An Entry is one item of the thread.
type Entry struct {
	chat.Entry
	// HTML is an agent's text, rendered from Markdown.
	HTML string `json:"html,omitempty"`
	// Attachments name its files and data. They stand in for the payload's parts, which can be large.
	Attachments []string `json:"attachments,omitempty"`
	Own         bool     `json:"own,omitempty"`
	// Changeable means that the user may edit or cancel this message.
	Changeable bool `json:"changeable,omitempty"`
}

// A Page is a stretch of the thread, oldest first.
type Page struct {
	Entries []Entry `json:"entries"`
	// Before is where the stretch starts, or 0 at the start of the log.
	Before int64 `json:"before"`
}

// A Reply is what an open turn has written so far.
type Reply struct {
	Agent string `json:"agent"`
	Run   int64  `json:"run"`
	HTML  string `json:"html"`
}

// Entry shows an entry of the transcript. A message that was open at this moment has the fate and
// the text that it had then, whatever came of it later.
func (v Viewer) Entry(e chat.Entry) Entry {
	if fate, open := v.Fate(e.Seq); open {
		e.Fate = &fate
		text := v.Texts[cmp.Or(e.Fate.EditSeq, e.Seq)]
		e.Payload.Text, e.Payload.Parts, e.Payload.Erased = text.Text, text.Parts, text.Erased
	} else if e.Seq == v.Seq && e.Fate != nil && !e.Payload.Refused { // the next event queues or delivers it
		e.Fate = &chat.Fate{Phase: chat.Queued}
	}
	shown := Entry{Entry: e, Attachments: attachments(e.Payload.Parts), Own: e.Actor == chat.User(v.User.User)}
	shown.Payload.Parts, shown.Payload.Metadata = nil, nil
	switch e.Type {
	case chat.TurnStepped:
		shown.Payload.Text = "" // the reply has it
	case chat.AgentResponded, chat.AgentError, chat.TurnSuspended, chat.AgentPosted:
		shown.HTML = Markdown(e.Payload.Text)
	case chat.MessageSent:
		shown.Changeable = e.Fate.Phase == chat.Queued && v.Action(chat.ActionCancel, e.Payload.MessageID).Allowed
	}
	return shown
}

// Hidden reports whether the thread leaves an entry out. Of a turn's steps it shows only the attachments.
func Hidden(e chat.Entry) bool {
	return e.Type == chat.TurnStepped && attachments(e.Payload.Parts) == nil
}

func attachments(parts []chat.Part) (names []string) {
	for i := range parts {
		if p := &parts[i]; p.Type == chat.FilePart || p.Type == chat.DataPart {
			names = append(names, cmp.Or(p.Name, string(p.Type)))
		}
	}
	return names
}

// entries shows messages that the state holds, which may lie far behind the pages in view.
func (v Viewer) entries(agent string, messages []chat.Message) []Entry {
	entries := make([]Entry, len(messages))
	for i, msg := range messages {
		entries[i] = v.Entry(chat.Entry{
			Seq: msg.Seq, Time: msg.SentAt, Type: chat.MessageSent, Agent: agent, Actor: msg.Sender,
			Payload: chat.Payload{MessageID: msg.ID, Command: msg.Command, Interrupt: msg.Interrupt}})
	}
	return entries
}

// OpenMessages returns those that are pending or being read.
func (v Viewer) OpenMessages() (open []chat.Message) {
	for i := range v.Queues {
		open = append(append(open, v.Queues[i].Pending...), v.Queues[i].Turn.Reading()...)
	}
	return open
}

// TextSeqs names the events whose text a Viewer needs.
func (v Viewer) TextSeqs() (seqs []int64) {
	for _, msg := range v.OpenMessages() {
		seqs = append(seqs, msg.Text.Seq)
	}
	for _, h := range v.Offers() {
		seqs = append(seqs, h.Summary.Seq)
	}
	return seqs
}
