package exchange

import (
	"context"
	"fmt"
	"io"
	"mime"
	"time"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/prompt"
)

// Files are those of the turn's log.
type Files interface {
	Read(ctx context.Context, id string) (io.Reader, error)
	// Save stores a file that the agent made, for a part of a step or of the answer to name.
	Save(ctx context.Context, name, mediaType string, size int64, content io.Reader) (chat.File, error)
	// Signer returns what makes the URL at which an agent can read a file for a while.
	Signer(ctx context.Context, lasting time.Duration) (func(fileID string) string, error)
}

// Dialogue is the prompt as a chat model reads it. Text files have become text, so each file that is
// left is an image or a PDF, to be sent with [Exchange.Inline].
func (x *Exchange) Dialogue(ctx context.Context) ([]prompt.Line, error) {
	lines := x.Prompt.Dialogue()
	for i, line := range lines {
		var blocks []prompt.Block
		for _, b := range line.Blocks {
			if b.File != nil && b.File.IsText() {
				text, err := x.readText(ctx, b.File)
				if err != nil {
					return nil, unreadable(err)
				}
				b = prompt.Block{Text: b.File.Quote(text)}
			}
			if last := len(blocks) - 1; last >= 0 && b.File == nil && blocks[last].File == nil {
				blocks[last].Text += "\n\n" + b.Text
			} else {
				blocks = append(blocks, b)
			}
		}
		lines[i].Blocks = blocks
	}
	return lines, nil
}

// readText decodes a file by its byte order mark, or else by its charset, or else as UTF-8.
func (x *Exchange) readText(ctx context.Context, f *prompt.File) (string, error) {
	content, err := x.Files.Read(ctx, f.ID)
	if err != nil {
		return "", err
	}
	_, parameters, _ := mime.ParseMediaType(f.MediaType)
	charset, err := htmlindex.Get(parameters["charset"])
	if err != nil {
		charset = unicode.UTF8
	}
	text, err := io.ReadAll(transform.NewReader(io.LimitReader(content, int64(f.Bytes)), unicode.BOMOverride(charset.NewDecoder())))
	return string(text), err
}

// unreadable makes the turn wait and try again: either the database comes back, or the file was
// erased and the next prompt no longer names it.
func unreadable(err error) error {
	return &NotStartedError{Reason: chat.BackendUnavailable, Err: fmt.Errorf("reading a file from the log: %w", err)}
}
