package tui

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/plugin/content"
	"parley.dev/parley/internal/plugin/localfile"
	"parley.dev/parley/internal/plugin/wording"
)

// An action is a key that does something just now. One with a label is listed at the foot of the screen.
type action struct {
	keys  []string
	label string
	do    func() tea.Cmd
}

// actions are the keys that make sense in the present state, the most pressing first. Any other
// key goes to the input.
func (m *model) actions() (list []action) {
	offer := func(applies bool, keys, label string, do func() tea.Cmd) {
		if applies {
			list = append(list, action{strings.Fields(keys), label, do})
		}
	}
	state, q, own := m.timeline.state, m.queue(), m.ownPending()
	allowed := func(name chat.ActionName, on string) bool { return state.Action(name, on).Allowed }
	editing, blank := m.editing != "", m.input.Value() == ""
	earlier, untouched := slices.Index(own, m.editing)-1, m.input.Value() == m.original && m.input.Line() == 0
	handoff, regenerable := m.offer(), m.regenerable(q)

	offer(m.choosing, "enter", "attach", m.attach)
	offer(m.choosing, "esc", "back", m.leaveChoice)
	offer(editing, "enter", "save", m.save)
	offer(editing, "ctrl+x", "cancel message", func() tea.Cmd { return m.cancel(m.editing) })
	offer(editing, "esc", "leave as it is", m.leaveEdit)
	offer(editing && earlier >= 0 && untouched, "up", "earlier", func() tea.Cmd { return m.edit(own[earlier]) })
	if !editing && !m.choosing {
		sendable := m.Permissions.Can.Send && (!blank || len(m.attachments) > 0)
		list = append(list, m.decisions(q)...)
		offer(handoff != nil && allowed(chat.ActionAccept, handoff.ID), "ctrl+y", "accept", func() tea.Cmd { return m.accept(handoff.ID) })
		offer(handoff != nil && allowed(chat.ActionDecline, handoff.ID), "ctrl+n", "decline", func() tea.Cmd { return m.decline(handoff.ID) })
		offer(sendable, "enter", "send", func() tea.Cmd { return m.submit(chat.SendRequest{}) })
		offer(sendable && q.Turn != nil, "ctrl+o", "interrupt", func() tea.Cmd { return m.submit(chat.SendRequest{Interrupt: true}) })
		offer(sendable && q.Turn != nil, "ctrl+s", "steer", func() tea.Cmd { return m.submit(chat.SendRequest{Steer: true}) })
		offer(allowed(chat.ActionStop, q.Agent), "esc", "stop", func() tea.Cmd { return m.onTurn(m.Session.Stop, q) })
		offer(allowed(chat.ActionContinue, q.Agent), "ctrl+r", "continue", func() tea.Cmd { return m.onTurn(m.Session.Continue, q) })
		offer(blank && len(own) > 0 && allowed(chat.ActionEdit, own[len(own)-1]), "up", "edit", func() tea.Cmd { return m.edit(own[len(own)-1]) })
		offer(len(own) > 0, "ctrl+x", "cancel", func() tea.Cmd { return m.cancel(own[len(own)-1]) })
		offer(regenerable != "", "ctrl+g", "regenerate", func() tea.Cmd { return m.regenerate(regenerable) })
		offer(allowed(chat.ActionUpload, "") && len(m.attachments) < localfile.MaxAttachments, "ctrl+t", "attach", m.chooseFile)
		offer(blank && len(m.attachments) > 0, "backspace", "detach", m.detach)
		offer(len(m.agents()) > 1, "tab", "agent", func() tea.Cmd { return m.switchAgent(1) })
		offer(len(m.agents()) > 1, "shift+tab", "", func() tea.Cmd { return m.switchAgent(-1) })
	}
	offer(true, "ctrl+c", "quit", func() tea.Cmd { return tea.Quit })
	offer(blank, "ctrl+d", "", func() tea.Cmd { return tea.Quit })
	offer(!blank && !m.choosing, "ctrl+j alt+enter shift+enter", "new line", func() tea.Cmd { m.input.InsertRune('\n'); return nil })
	offer(true, "pgup", "scroll", func() tea.Cmd { return m.scroll(-1) })
	offer(true, "pgdown", "", func() tea.Cmd { return m.scroll(1) })
	return list
}

// offer is the handoff on offer to the agent being addressed, or nil.
func (m *model) offer() *chat.Handoff {
	for _, h := range m.timeline.state.Offers() {
		if h.To == m.Agent {
			return &h
		}
	}
	return nil
}

// ownPending lists the ids of the messages in the queue that the user can still cancel.
func (m *model) ownPending() (ids []string) {
	for _, message := range m.queue().Pending {
		if m.timeline.state.Action(chat.ActionCancel, message.ID).Allowed {
			ids = append(ids, message.ID)
		}
	}
	return ids
}

func (m *model) switchAgent(step int) tea.Cmd {
	agents := m.agents()
	at := slices.IndexFunc(agents, func(q chat.Queue) bool { return q.Agent == m.Agent })
	m.Agent = agents[(at+step+len(agents))%len(agents)].Agent
	return nil
}

// ask makes one request off the screen's goroutine, and shows why if it fails. after may be nil.
func ask[Answer any](m *model, request func(context.Context) (Answer, error), after func(Answer, error)) tea.Cmd {
	return func() tea.Msg {
		ctx, cancel := context.WithTimeout(m.ctx, 10*time.Second)
		defer cancel()
		answer, err := request(ctx)
		return change(func(m *model) tea.Cmd {
			if err != nil {
				m.notice = wording.Error(err)
			}
			if after != nil {
				after(answer, err)
			}
			return nil
		})
	}
}

// edit fetches the message, because the queue holds only the start of its text.
func (m *model) edit(id string) tea.Cmd {
	typed := m.input.Value()
	return ask(m, func(ctx context.Context) (*chat.Entry, error) { return m.Session.Message(ctx, id) },
		func(message *chat.Entry, err error) {
			if err == nil && m.input.Value() == typed && !m.choosing {
				m.input.SetValue(strings.ReplaceAll(message.Payload.Text, "\r\n", "\n"))
				m.editing, m.original, m.edited = id, m.input.Value(), message.Payload
			}
		})
}

func (m *model) leaveEdit() tea.Cmd {
	m.editing = ""
	m.input.Reset()
	return nil
}

// save gives the text back as a draft if the message was read before the edit arrived.
func (m *model) save() tea.Cmd {
	id, text, agent := m.editing, m.input.Value(), m.Agent
	if m.leaveEdit(); text == m.original {
		return nil
	}
	edit := content.WithText(&m.edited, text)
	return ask(m, func(ctx context.Context) (*chat.Entry, error) { return m.Session.Edit(ctx, id, edit) },
		func(_ *chat.Entry, err error) {
			if err != nil {
				m.restore(agent, text)
			}
		})
}

func (m *model) cancel(id string) tea.Cmd {
	if m.editing == id {
		m.leaveEdit()
	}
	return ask(m, func(ctx context.Context) (*chat.Entry, error) { return m.Session.Cancel(ctx, id, "") }, nil)
}

// onTurn names the turn that is on the screen, so that a late key cannot hit the next.
func (m *model) onTurn(call func(context.Context, chat.TurnRequest) (*chat.TurnResult, error), q *chat.Queue) tea.Cmd {
	request := chat.TurnRequest{Agent: q.Agent, Turn: q.Turns}
	return ask(m, func(ctx context.Context) (*chat.TurnResult, error) { return call(ctx, request) }, nil)
}

func (m *model) accept(id string) tea.Cmd {
	return ask(m, func(ctx context.Context) (*chat.Handoff, error) { return m.Session.Accept(ctx, id, "") }, nil)
}

func (m *model) decline(id string) tea.Cmd {
	return ask(m, func(ctx context.Context) (*chat.Handoff, error) { return m.Session.Decline(ctx, id, "") }, nil)
}

// regenerable is the id of the last message that was read, if that was the user's and its agent is idle.
func (m *model) regenerable(q *chat.Queue) string {
	if q.Activity != chat.Idle || len(m.outbox) > 0 || !m.timeline.state.Action(chat.ActionSend, q.Agent).Allowed {
		return ""
	}
	last := m.timeline.lastRead()
	if last == nil || last.Agent != q.Agent || last.Actor != chat.User(m.Permissions.User) {
		return ""
	}
	return last.Payload.MessageID
}

// regenerate names the message that is on the screen, so that a second press cannot replace its successor.
func (m *model) regenerate(id string) tea.Cmd {
	m.top = atEnd
	return ask(m, func(ctx context.Context) (*chat.Receipt, error) {
		message, err := m.Session.Message(ctx, id)
		if err != nil {
			return nil, err
		}
		request, err := content.Regeneration(message)
		if err != nil {
			return nil, err
		}
		return m.Session.Send(ctx, request)
	}, nil)
}
