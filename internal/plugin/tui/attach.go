package tui

import (
	"os"
	"path/filepath"
	"strings"

	tea "charm.land/bubbletea/v2"

	"parley.dev/parley/internal/plugin/localfile"
	"parley.dev/parley/internal/plugin/wording"
)

// chooseFile lends the input to a file's path.
func (m *model) chooseFile() tea.Cmd {
	m.choosing, m.draft = true, m.input.Value()
	m.input.Reset()
	return nil
}

func (m *model) leaveChoice() tea.Cmd {
	m.choosing = false
	m.input.SetValue(m.draft)
	return nil
}

// attach leaves a path that is refused in the input, to be corrected.
func (m *model) attach() tea.Cmd {
	typed := strings.TrimSpace(m.input.Value())
	if typed == "" {
		return m.leaveChoice()
	}
	a, err := localfile.Inspect(pathOf(typed))
	if err != nil {
		m.notice = wording.Error(err)
		return nil
	}
	m.attachments = append(m.attachments, a)
	return m.leaveChoice()
}

func (m *model) detach() tea.Cmd {
	m.attachments = m.attachments[:len(m.attachments)-1]
	return nil
}

// pathOf reads a path as a shell would, since a terminal quotes that of a file which is dropped on it.
func pathOf(typed string) string {
	if _, err := os.Lstat(typed); err == nil {
		return typed
	}
	path := strings.ReplaceAll(strings.Trim(typed, `'"`), `\ `, " ")
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return filepath.Join(home, path[1:])
	}
	return path
}

// names lists attachments on one line. Their names are inert.
func names(attachments []localfile.Attachment) string {
	list := make([]string, len(attachments))
	for i, a := range attachments {
		list[i] = "[" + a.Name + ", " + wording.Size(a.Size) + "]"
	}
	return strings.Join(list, " ")
}
