// Package tui is the terminal chat. It shows the session's log, which it follows, and the state from the server;
//
// a key only sends a request, and its effect comes back as an event or a refusal.
package tui

import (
	"cmp"
	"context"
	"io"
	"slices"
	"time"

	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/plugin/localfile"
)

// Options say what to show, for whom and where.
type Options struct {
	Session *chat.Session
	Name    string
	// Agent is the one addressed at first. Empty picks one.
	Agent       string
	Permissions chat.Permissions
	// HeartbeatTimeout is the Session's, or 0.
	HeartbeatTimeout time.Duration

	In  io.Reader
	Out io.Writer
}

// Run holds the chat until the user leaves. It returns what they wrote that is not known to be in
// the log, so that leaving loses nothing.
func Run(ctx context.Context, o Options) (unsent []string, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	m := newModel(ctx, o)
	go feed(ctx, o.Session, m.updates)
	if o.Permissions.Can.Heartbeat {
		go beat(ctx, o.Session, o.HeartbeatTimeout)
	}
	_, err = tea.NewProgram(m, tea.WithContext(ctx), tea.WithInput(o.In), tea.WithOutput(o.Out)).Run()

	for _, r := range m.outbox {
		unsent = append(unsent, r.Text, names(r.attachments))
	}
	if m.choosing {
		m.leaveChoice()
	}
	unsent = append(unsent, m.input.Value(), names(m.attachments))
	return slices.DeleteFunc(unsent, func(text string) bool { return text == "" }), cmp.Or(m.fatal, err)
}

type model struct {
	Options

	ctx     context.Context //nolint:containedctx // Bubble Tea passes none to Update.
	updates chan func(*model)
	// fatal ends the chat, and lost is why the log is not being followed just now.
	fatal, lost error

	timeline *timeline
	input    textarea.Model
	// outbox is sent from the front, one at a time, to keep its order.
	outbox []outgoing
	// attachments go with the next message. While choosing, the input holds a path, and draft what it had before.
	attachments []localfile.Attachment
	choosing    bool
	draft       string
	// editing is the id of the pending message in the input, and original its text before.
	editing, original string
	// edited is that message's content, of which an edit keeps all but the text.
	edited chat.Payload
	// notice is the answer to the last key, and is shown until the next. It is inert.
	notice string

	width, height int
	// top is the first line of the timeline on the screen, or atEnd.
	top int
}

const atEnd = -1

// A change is work done off the screen's goroutine, coming back to be applied.
type change func(*model) tea.Cmd

func newModel(ctx context.Context, o Options) *model {
	const backlog = 256
	return &model{
		Options: o, ctx: ctx, updates: make(chan func(*model), backlog),
		timeline: &timeline{state: &chat.Snapshot{}}, input: newInput(), top: atEnd,
	}
}

func (m *model) Init() tea.Cmd { return m.listen }

// listen takes all the updates that have piled up, so that a fast stream costs one redraw and not many.
func (m *model) listen() tea.Msg {
	var batch []func(*model)
	select {
	case first := <-m.updates:
		batch = append(batch, first)
	case <-m.ctx.Done():
		return nil
	}
	for range len(m.updates) {
		batch = append(batch, <-m.updates)
	}
	return change(func(m *model) tea.Cmd {
		for _, apply := range batch {
			apply(m)
		}
		if m.fatal != nil {
			return tea.Quit
		}
		m.pickAgent()
		return m.listen
	})
}

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case change:
		return m, msg(m)
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
		m.input.MaxHeight = max(1, m.height/4)
		m.input.SetWidth(m.width)
		return m, nil
	case tea.KeyPressMsg:
		m.notice = ""
		for _, a := range m.actions() {
			if slices.Contains(a.keys, msg.String()) {
				return m, a.do()
			}
		}
	}
	var cmd tea.Cmd
	m.input, cmd = m.input.Update(msg)
	return m, cmd
}

// queue is that of the agent being addressed. It is blank until the log has one.
func (m *model) queue() *chat.Queue {
	return cmp.Or(m.timeline.state.Queue(m.Agent), &chat.Queue{Agent: m.Agent})
}

// agents are those that have a queue now.
func (m *model) agents() []chat.Queue {
	return slices.DeleteFunc(slices.Clone(m.timeline.state.Queues), func(q chat.Queue) bool { return !q.Attached })
}

// pickAgent starts with the active agent that spoke or was spoken to last.
func (m *model) pickAgent() {
	if agents := m.agents(); m.Agent == "" && len(agents) > 0 {
		m.Agent = slices.MaxFunc(agents, func(a, b chat.Queue) int { return cmp.Compare(recency(&a), recency(&b)) }).Agent
	}
}

func recency(q *chat.Queue) int64 {
	if !q.Active() {
		return -1
	}
	return cmp.Or(q.Turn, q.Last, &chat.Turn{}).Seq
}
