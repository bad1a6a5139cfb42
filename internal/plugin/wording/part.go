package wording

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/plugin/inert"
)

// A Mark stands in the margin of each line of a paragraph, where no text can reach, and says what it is.
type Mark string

// The marks of a paragraph.
const (
	Said     Mark = " "
	Reasoned Mark = "~"
	Called   Mark = ">"
	Returned Mark = "<"
	Failed   Mark = "!"
	Attached Mark = "+"
)

// A Paragraph is one part of a message, a step or a reply.
type Paragraph struct {
	Mark Mark
	Text string
}

// How much of a large value people are shown. What was said is never cut.
const (
	valueBytes     = 400
	reasoningBytes = 4 << 10
)

// Tools remembers the tools that were called, by the call's id, because a result need not name its tool.
type Tools map[string]string

// Part words a part. The text is empty if the part says nothing.
func (t Tools) Part(p *chat.Part) Paragraph {
	switch p.Type {
	case chat.TextPart:
		return prose(Said, p.Text)
	case chat.ReasoningPart:
		return prose(Reasoned, Reasoning(p.Text))
	case chat.ToolCallPart:
		t[p.CallID] = p.Name
		return line(Called, p.Name, value(p.Input))
	case chat.ToolResultPart:
		tool := cmp.Or(p.Name, t[p.CallID], cut(p.CallID, valueBytes))
		if p.IsError {
			return line(Failed, tool, "failed", value(p.Output))
		}
		return line(Returned, tool, value(p.Output))
	case chat.FilePart:
		return line(Attached, "file", p.Name, "("+join(p.MediaType, labelled("id", p.FileID), cut(p.URL, valueBytes))+")")
	}
	return line(Attached, string(p.Type), p.Name, value(p.Data))
}

// Reasoning cuts a long piece of reasoning. It is not yet inert.
func Reasoning(text string) string { return cut(text, reasoningBytes) }

func prose(m Mark, text string) Paragraph {
	return Paragraph{m, strings.TrimRight(inert.Text(text), "\n")}
}

func line(m Mark, words ...string) Paragraph {
	return Paragraph{m, inert.Line(joinWith(" ", words...))}
}

func value(v json.RawMessage) string {
	return excerptOf(string(v[:min(len(v), valueBytes)]), len(v))
}

func cut(text string, limit int) string { return excerptOf(text[:min(len(text), limit)], len(text)) }

// excerptOf marks the start of a value as cut, unless it is all of that value's size.
func excerptOf(start string, size int) string {
	if len(start) == size {
		return start
	}
	return fmt.Sprintf("%s… [cut, %s in all]", strings.ToValidUTF8(start, ""), Size(int64(size)))
}

// Size words a number of bytes, as in "1.5 MiB".
func Size(bytes int64) string {
	switch {
	case bytes < 1<<10:
		return fmt.Sprint(bytes, " B")
	case bytes < 1<<20:
		return fmt.Sprintf("%.1f KiB", float64(bytes)/(1<<10))
	}
	return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
}

// partsInBrief lists the first few parts that are not text, for an event's line.
func partsInBrief(parts []chat.Part) (brief []string) {
	const most, width = 4, 40
	for i := range parts {
		switch p := &parts[i]; p.Type {
		case chat.TextPart:
		case chat.ReasoningPart:
			brief = append(brief, `reasoning "`+Excerpt(p.Text, width)+`"`)
		case chat.ToolCallPart:
			brief = append(brief, joinWith(" ", "calls", p.Name, Excerpt(value(p.Input), width)))
		case chat.ToolResultPart:
			brief = append(brief, joinWith(" ", cmp.Or(when(p.IsError, "error"), "result"), "of", Excerpt(cmp.Or(p.Name, p.CallID), width), Excerpt(value(p.Output), width)))
		case chat.FilePart:
			brief = append(brief, joinWith(" ", "file", p.Name, "("+cmp.Or(p.FileID, Excerpt(p.URL, width))+")"))
		default:
			brief = append(brief, joinWith(" ", string(p.Type), p.Name, Excerpt(value(p.Data), width)))
		}
	}
	if len(brief) > most {
		return append(brief[:most], fmt.Sprintf("%d more parts", len(brief)-most))
	}
	return brief
}
