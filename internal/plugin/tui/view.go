package tui

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/plugin/inert"
	"parley.dev/parley/internal/plugin/wording"
)

// Only the terminal's own colours are used, so the chat suits a light theme and a dark one.
var (
	plain  = lipgloss.NewStyle()
	faint  = plain.Faint(true)
	bold   = plain.Bold(true)
	chosen = bold.Reverse(true)
	tones  = map[wording.Tone]lipgloss.Style{
		wording.Aside:    faint,
		wording.Person:   bold.Foreground(lipgloss.Cyan),
		wording.Agent:    bold.Foreground(lipgloss.Green),
		wording.Question: bold.Foreground(lipgloss.Yellow),
		wording.Trouble:  bold.Foreground(lipgloss.Red),
	}
	// These are not Lip Gloss's styles, which cost too much for the thousands of lines of a long turn.
	marks = map[wording.Mark]ansi.Style{
		wording.Reasoned: ansi.Style{}.Faint().Italic(true),
		wording.Called:   ansi.Style{}.ForegroundColor(ansi.Blue),
		wording.Returned: ansi.Style{}.Faint(),
		wording.Failed:   ansi.Style{}.ForegroundColor(ansi.Red),
		wording.Attached: ansi.Style{}.ForegroundColor(ansi.Magenta),
	}
)

func newInput() textarea.Model {
	in := textarea.New()
	in.ShowLineNumbers, in.DynamicHeight, in.MinHeight, in.MaxWidth = false, true, 1, 0
	in.MaxContentHeight = chat.MaxTextBytes // the server says when a text is too long
	in.KeyMap.InsertNewline.SetEnabled(false)
	in.KeyMap.Paste.SetEnabled(false) // the terminal pastes; this would run a clipboard program
	in.SetPromptFunc(2, func(line textarea.PromptInfo) string {
		if line.LineNumber == 0 {
			return "> "
		}
		return "  "
	})
	in.SetStyles(textarea.Styles{Focused: textarea.StyleState{Prompt: bold, Placeholder: faint, Selection: plain.Reverse(true)}})
	in.SetVirtualCursor(false)
	in.SetHeight(1)
	in.Focus()
	return in
}

// layOut wraps a passage, with a blank line before it. One with no heading goes on from the passage before.
func layOut(p wording.Passage, width int) (lines []string) {
	if p.Heading != "" {
		heading := tones[p.Tone].Render(p.Heading)
		if p.Note != "" {
			heading += "  " + faint.Render(p.Note)
		}
		lines = append([]string{""}, strings.Split(lipgloss.Wrap(heading, width, ""), "\n")...)
	}
	for _, paragraph := range p.Body {
		margin := string(paragraph.Mark) + " "
		style, styled := marks[paragraph.Mark]
		for line := range strings.SplitSeq(ansi.Wrap(strings.ReplaceAll(paragraph.Text, "\t", "    "), width-len(margin), ""), "\n") {
			if line = margin + line; styled {
				line = style.Styled(line)
			}
			lines = append(lines, line)
		}
	}
	return lines
}

func (m *model) View() tea.View {
	const minWidth, minHeight = 20, 8
	view := tea.View{AltScreen: true}
	if m.width < minWidth || m.height < minHeight {
		view.Content = "Too small"
		return view
	}
	panel, input := m.panel(), m.inputLines()
	lines, room := m.timeline.lines(m.width), m.room()
	top := max(0, len(lines)-room)
	if m.top != atEnd {
		top = min(top, m.top)
	}
	body := make([]string, room)
	below := len(lines) - top - copy(body, lines[top:])

	screen := slices.Concat([]string{m.header()}, body, []string{m.rule(below)}, panel, input, []string{m.footer()})
	for i, line := range screen {
		screen[i] = ansi.Truncate(line, m.width, "…")
	}
	view.Content, view.Cursor = strings.Join(screen, "\n"), m.input.Cursor()
	view.Cursor.Y += len(screen) - len(input) - 1
	return view
}

// spare is how many lines the header, the rule, the input and the footer leave.
func (m *model) spare() int { return max(0, m.height-3-m.input.Height()) }

// room is how many of those the panel leaves for the timeline.
func (m *model) room() int { return m.spare() - len(m.panel()) }

func (m *model) scroll(pages int) tea.Cmd {
	room := m.room()
	end := max(0, len(m.timeline.lines(m.width))-room)
	if m.top == atEnd {
		m.top = end
	}
	if m.top = max(0, m.top+pages*max(1, room-1)); m.top >= end {
		m.top = atEnd
	}
	return nil
}

func (m *model) header() string {
	status := faint.Render(wording.Session(&m.timeline.state.State) + " · you are " + inert.Line(m.Permissions.User))
	switch {
	case m.lost != nil:
		status = tones[wording.Trouble].Render("connection lost, reconnecting…")
	case m.timeline.state.Seq == 0:
		status = faint.Render("loading…")
	}
	return bold.Render(m.Name) + "  " + status
}

// rule names the agents, marking the one addressed and those at work or asking.
func (m *model) rule(below int) string {
	var tabs []string
	for _, q := range m.agents() {
		label, style := q.Agent, plain
		switch {
		case q.Turn.Suspended():
			label, style = label+" ?", tones[wording.Question]
		case q.Turn != nil:
			label += " …"
		case !q.Active():
			style = faint
		}
		if q.Agent == m.Agent {
			// Those before it give way on a narrow screen.
			for style = chosen; len(tabs) > 0 && ansi.StringWidth(strings.Join(tabs, "")+label)+4 > m.width; {
				tabs = tabs[1:]
			}
		}
		tabs = append(tabs, style.Render(" "+label+" "))
	}
	line := faint.Render("─") + strings.Join(tabs, "")
	if below > 0 {
		line += tones[wording.Question].Render(fmt.Sprintf(" ↓ %d more lines ", below))
	}
	return line + faint.Render(strings.Repeat("─", max(0, m.width-ansi.StringWidth(line))))
}

// panel is what stands between the user and the agent: its activity, its queue, and any refusal.
func (m *model) panel() []string {
	q := m.queue()
	status := wording.Activity(q)
	if q.Agent == "" {
		status = "No agent has joined. One joins with an AgentQueue."
	} else if q.Attached {
		status += " · queue " + wording.Backlog(q)
	}
	lines := slices.Concat([]string{faint.Render(status)}, m.queueLines(q))
	if q.Turn.Suspended() {
		lines = append(lines, m.decisionLine(q.Turn))
	} else if h := m.offer(); h != nil {
		lines = append(lines, tones[wording.Question].Render("Accept the work of "+h.From+"?"))
	}
	if len(m.attachments) > 0 && m.editing == "" {
		lines = append(lines, marks[wording.Attached].Styled("Attached: "+names(m.attachments)))
	}
	if m.notice != "" {
		notice := strings.Split(ansi.Wrap(m.notice, m.width, ""), "\n")
		for _, line := range notice[:min(len(notice), 3)] {
			lines = append(lines, tones[wording.Trouble].Render(line))
		}
	}
	return lines[max(0, len(lines)-m.spare()):]
}

// queueLines lists what is pending and what is on its way: the newest, or from the one being edited.
func (m *model) queueLines(q *chat.Queue) (lines []string) {
	edited := len(q.Pending) + len(m.outbox)
	for i, message := range q.Pending {
		label := faint.Render(fmt.Sprintf("%3d%s %s", i+1, wording.Steering(message.Steer), inert.Line(message.Sender.String())))
		if message.ID == m.editing {
			label, edited = chosen.Render(fmt.Sprintf("%3d editing", i+1)), i
		}
		lines = append(lines, label+"  "+wording.Excerpt(m.timeline.state.Derived.Previews[message.Text.Seq], m.width))
	}
	for _, r := range m.outbox {
		lines = append(lines, faint.Render("    sending to "+r.Agent+"  "+wording.Excerpt(r.Text+" "+names(r.attachments), m.width)))
	}
	most := max(1, m.height/5)
	first := min(edited, max(0, len(lines)-most))
	return lines[first:min(len(lines), first+most)]
}

func (m *model) inputLines() []string {
	switch {
	case !m.Permissions.Can.Send:
		m.input.Placeholder = "You may read this session, but not send"
	case m.choosing:
		m.input.Placeholder = "Path of the file to attach"
	case m.timeline.state.Closed():
		m.input.Placeholder = "Closed. To go on: kubectl parley reopen " + m.Name
	default:
		m.input.Placeholder = "Message " + m.Agent
	}
	// The input drops control characters by itself, but not these.
	shown := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, m.input.View())
	return strings.Split(shown, "\n")
}

// footer lists as many of the keys as fit.
func (m *model) footer() (line string) {
	for _, a := range m.actions() {
		if more := line + a.keys[0] + " " + faint.Render(a.label); a.label != "" && ansi.StringWidth(more) <= m.width {
			line = more + "  "
		}
	}
	return strings.TrimRight(line, " ")
}
