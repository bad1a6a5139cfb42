package view

import (
	"html"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	markup "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// A short text can stand for a great deal of work, so one past these limits is shown as it is.
const (
	maxMarkdownBytes = 64 << 10
	maxHTMLBytes     = 1 << 20
	// maxCells counts the cells of a table as wide as the widest line, since short rows are filled up.
	maxCells = 50_000
	// maxLinkBytes matters because one address can be referred to any number of times.
	maxLinkBytes = 2048
)

// markdown has no parser for HTML, so a tag in a reply is text like any other.
var markdown = goldmark.New(
	goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser())...),
		parser.WithInlineParsers(without(parser.DefaultInlineParsers(), parser.NewRawHTMLParser())...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
		parser.WithASTTransformers(util.Prioritized(safeLinks{}, 0)),
	)),
	goldmark.WithExtensions(
		extension.Linkify, extension.Strikethrough, extension.TaskList,
		// The page's policy forbids style attributes.
		extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
	),
	goldmark.WithRendererOptions(markup.WithHardWraps()),
)

// Markdown renders an agent's text as HTML that runs nothing and loads nothing.
func Markdown(source string) string {
	var out boundedHTML
	if len(source) > maxMarkdownBytes || mostCells(source) > maxCells || markdown.Convert([]byte(source), &out) != nil {
		return `<pre class="plain">` + html.EscapeString(source) + "</pre>"
	}
	return string(out)
}

func mostCells(source string) int {
	columns, rows := 0, 0
	for line := range strings.Lines(source) {
		columns, rows = max(columns, strings.Count(line, "|")), rows+1
	}
	return columns * rows
}

type boundedHTML []byte

func (b *boundedHTML) Write(p []byte) (int, error) {
	if len(*b)+len(p) > maxHTMLBytes {
		return 0, io.ErrShortWrite
	}
	*b = append(*b, p...)
	return len(p), nil
}

func without(parsers []util.PrioritizedValue, unwanted any) []util.PrioritizedValue {
	return slices.DeleteFunc(parsers, func(p util.PrioritizedValue) bool { return p.Value == unwanted })
}

var followable = regexp.MustCompile(`(?i)^(https?://|mailto:)`)

// safeLinks leaves only links to the web and to mail, which open in a new tab. An image becomes
// such a link, because loading it would tell its host what the agent put in the address.
type safeLinks struct{}

func (safeLinks) Transform(doc *ast.Document, reader text.Reader, _ parser.Context) {
	var nodes []ast.Node
	_ = ast.Walk(doc, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			nodes = append(nodes, n)
		}
		return ast.WalkContinue, nil
	})
	for _, n := range nodes {
		switch n := n.(type) {
		case *ast.Link:
			relink(n, n.Destination)
		case *ast.Image:
			relink(n, n.Destination)
		case *ast.AutoLink:
			target := n.URL(reader.Source())
			if n.AutoLinkType == ast.AutoLinkEmail {
				target = append([]byte("mailto:"), target...)
			}
			n.AppendChild(n, ast.NewString(n.Label(reader.Source())))
			relink(n, target)
		}
	}
}

// relink replaces a node by its children, inside a link if the target may be followed.
func relink(n ast.Node, target []byte) {
	parent := n.Parent()
	if len(target) <= maxLinkBytes && followable.Match(target) {
		if !n.HasChildren() {
			n.AppendChild(n, ast.NewString(target))
		}
		link := ast.NewLink()
		link.Destination, link.Title = target, target
		link.SetAttributeString("target", "_blank")
		link.SetAttributeString("rel", "noopener noreferrer")
		for n.HasChildren() {
			link.AppendChild(link, n.FirstChild())
		}
		parent.InsertBefore(parent, n, link)
	}
	for n.HasChildren() {
		parent.InsertBefore(parent, n, n.FirstChild())
	}
	parent.RemoveChild(parent, n)
}
