package tui

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	tea "charm.land/bubbletea/v2"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/plugin/content"
	"parley.dev/parley/internal/plugin/localfile"
	"parley.dev/parley/internal/plugin/wording"
)

// An outgoing message has yet to be accepted. Its files are uploaded when its turn to be sent comes.
type outgoing struct {
	chat.SendRequest
	attachments []localfile.Attachment
}

func (o outgoing) send(ctx context.Context, session *chat.Session) error {
	parts := make([]chat.Part, len(o.attachments))
	for i, a := range o.attachments {
		var err error
		if parts[i], err = a.Upload(ctx, session, new(atomic.Int64)); err != nil {
			return err
		}
	}
	_, err := session.Send(ctx, content.Attach(o.SendRequest, parts))
	return err
}

// submit sends the input, in a request that says only whether it interrupts or steers.
func (m *model) submit(request chat.SendRequest) tea.Cmd {
	request.Agent, request.Text, request.ID = m.Agent, m.input.Value(), chat.NewID()
	m.outbox, m.attachments = append(m.outbox, outgoing{request, m.attachments}), nil
	m.input.Reset()
	if m.top = atEnd; len(m.outbox) > 1 {
		return nil
	}
	return m.sendNext()
}

// sendNext has no deadline: the client repeats the request, under one id, until it is answered.
func (m *model) sendNext() tea.Cmd {
	request := m.outbox[0]
	return func() tea.Msg {
		err := request.send(m.ctx, m.Session)
		return change(func(m *model) tea.Cmd {
			if err != nil {
				m.giveBack(request.Agent, err)
			} else {
				m.outbox = m.outbox[1:]
			}
			if len(m.outbox) == 0 {
				return nil
			}
			return m.sendNext()
		})
	}
}

// giveBack returns a refused message to the input, with those to the same agent that would overtake it.
func (m *model) giveBack(agent string, why error) {
	var (
		texts       []string
		attachments []localfile.Attachment
	)
	m.outbox = slices.DeleteFunc(m.outbox, func(r outgoing) bool {
		if r.Agent == agent {
			texts, attachments = append(texts, r.Text), append(attachments, r.attachments...)
		}
		return r.Agent == agent
	})
	m.attachments = append(attachments, m.attachments...)
	m.restore(agent, strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n"))
	m.notice = wording.Error(why)
}

// restore puts a text for an agent in the input, ahead of whatever has been typed since.
func (m *model) restore(agent, text string) {
	if m.choosing {
		m.leaveChoice()
	}
	typed := m.input.Value()
	if text != "" && typed != "" {
		text += "\n"
	}
	m.input.SetValue(text + typed)
	m.Agent, m.editing = agent, ""
}
