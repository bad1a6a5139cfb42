package prompt

import (
	"cmp"
	"fmt"
	"strings"

	"parley.dev/parley/api/chat"
)

// A Line is one message of a chat model's dialogue. No two of its blocks in a row are text.
type Line struct {
	Role   chat.Role
	Blocks []Block
}

// A Block is a text or, in a user's line, a file to send. The text before a file names it.
type Block struct {
	Text string
	File *File
}

// String is the line's text.
func (l Line) String() string {
	var texts []string
	for _, b := range l.Blocks {
		if b.File == nil {
			texts = append(texts, b.Text)
		}
	}
	return strings.Join(texts, "\n\n")
}

// Dialogue lays the prompt out for the strictest chat template: it starts and ends with the user,
// the roles alternate, and no line is blank. Only the agent's own replies are the assistant's; what
// was said by or to other agents is quoted to it.
func (p Prompt) Dialogue() []Line {
	d := dialogue{role: chat.RoleUser}
	if p.Summary != nil {
		d.say(chat.RoleUser, "[A summary of the conversation before this]\n"+quote(p.Summary.Text))
	}
	d.say(chat.RoleUser, p.OmittedNote())
	for _, u := range p.History {
		switch {
		case u.Agent == p.Agent:
			d.sayAll(u.Role, u.Content)
		case u.Role == chat.RoleUser:
			d.say(chat.RoleUser, fmt.Sprintf("[%q to the agent %s]\n%s", u.Sender, u.Agent, quote(u.Text)))
			d.sayAll(chat.RoleUser, u.attachments())
		default:
			d.say(chat.RoleUser, fmt.Sprintf("[The agent %s answered]\n%s", u.Agent, quote(u.Text)))
			d.sayAll(chat.RoleUser, u.attachments())
		}
	}
	if p.Note != "" {
		d.say(chat.RoleUser, "["+p.Note+"]")
	}
	d.sayAll(chat.RoleUser, p.Content)
	d.endLine()
	return d.lines
}

// A dialogue has the lines so far, and the blocks and texts of the one that is being written.
type dialogue struct {
	lines  []Line
	role   chat.Role
	blocks []Block
	texts  []string
}

func (d *dialogue) say(role chat.Role, text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	if role != d.role {
		if len(d.texts) == 0 && len(d.blocks) == 0 {
			d.texts = append(d.texts, "[The conversation is joined here.]")
		}
		d.endLine()
	}
	d.role, d.texts = role, append(d.texts, text)
}

// sayAll gives a model its tool calls as text, since it is offered no tools.
func (d *dialogue) sayAll(role chat.Role, c Content) {
	if c.Parts == nil {
		d.say(role, c.Text)
	}
	for _, p := range c.Parts {
		if value := cmp.Or(string(p.Data), string(p.Input), string(p.Output)); value != "" {
			d.say(role, describe(p)+"\n"+quote(value))
		} else {
			d.say(role, describe(p))
		}
		if f := c.Files[p.FileID]; f.Bytes > 0 && role == chat.RoleUser {
			d.endText()
			d.blocks = append(d.blocks, Block{File: &f})
		}
	}
}

func (d *dialogue) endText() {
	if len(d.texts) > 0 {
		d.blocks, d.texts = append(d.blocks, Block{Text: strings.Join(d.texts, "\n\n")}), d.texts[:0]
	}
}

func (d *dialogue) endLine() {
	d.endText()
	d.lines, d.blocks = append(d.lines, Line{d.role, d.blocks}), nil
}
