package a2a

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/backend/exchange"
	"parley.dev/parley/internal/conversation"
)

const anyMediaType = "application/octet-stream"

// A fileStore stores the files of one call. A file that comes twice, as progress and in the reply, is stored once.
type fileStore struct {
	files  exchange.Files
	stored map[fileKey]chat.File
	// failingSince is when the database first failed, or zero while it works.
	failingSince time.Time
}

type fileKey struct {
	name string
	sum  [sha256.Size]byte
}

// body makes a reply: its whole text, and then the attachments that fit. The text shows the others.
func (s *fileStore) body(ctx context.Context, c content) conversation.Body {
	const roomForNotes = 32 << 10
	text := string(c.text)
	parts, notes := s.parts(ctx, c.attachments, chat.MaxParts-1, conversation.MaxReplyBytes-len(text)-roomForNotes)
	if len(text)+len(notes) <= conversation.MaxReplyBytes {
		text += notes
	}
	if len(parts) == 0 {
		return conversation.Body{Text: text}
	}
	return conversation.Body{Text: text, Parts: slices.Insert(parts, 0, chat.Text(text))}
}

// parts returns at most a number of parts, of at most a size, and a line for each file that is lost.
// Inline files have the first claim, since the text holds all there is to know of the rest.
func (s *fileStore) parts(ctx context.Context, attachments []attachment, slots, size int) (parts []chat.Part, notes string) {
	const storedPartBytes, maxNotes = 1 << 10, 8
	parts = make([]chat.Part, len(attachments))
	var lost []string
	for i := range attachments {
		a := &attachments[i]
		if !a.inline() {
			continue
		}
		f, err := chat.File{}, errors.New("the reply has no room for more parts")
		if slots > 0 && size >= storedPartBytes {
			f, err = s.save(ctx, a)
		}
		if err != nil {
			lost = append(lost, fmt.Sprintf("[file: %s, not kept: %v]", cmp.Or(a.Name, "unnamed"), err))
			continue
		}
		parts[i], slots, size = f.Part(), slots-1, size-storedPartBytes
	}
	for i := range attachments {
		a := &attachments[i]
		if n := conversation.PartBytes(&a.Part); !a.inline() && slots > 0 && n <= size && valid(a.Part) {
			parts[i], slots, size = a.Part, slots-1, size-n
		}
	}
	if len(lost) > maxNotes {
		lost = append(lost[:maxNotes], fmt.Sprintf("[%d more files were not kept]", len(lost)-maxNotes))
	}
	for _, note := range lost {
		notes += "\n" + note
	}
	return slices.DeleteFunc(parts, func(p chat.Part) bool { return p.Type == "" }), notes
}

// save waits out a short outage of the database, since the agent will not send the file again.
func (s *fileStore) save(ctx context.Context, a *attachment) (chat.File, error) {
	if a.tooLarge {
		return chat.File{}, fmt.Errorf("a task's files take at most %d MiB together", chat.MaxFileBytes>>20)
	}
	key := fileKey{a.Name, sha256.Sum256(a.raw)}
	if f, ok := s.stored[key]; ok {
		return f, nil
	}
	for poll := firstPoll; ; poll = min(2*poll, maxPoll) {
		f, err := s.files.Save(ctx, a.Name, a.usableMediaType(), int64(len(a.raw)), bytes.NewReader(a.raw))
		if refusal, ok := errors.AsType[*chat.Refusal](err); ok {
			return f, errors.New(refusal.Message)
		}
		if err == nil {
			s.stored[key], s.failingSince = f, time.Time{}
			return f, nil
		}
		if s.failingSince = cmp.Or(s.failingSince, time.Now()); time.Since(s.failingSince) > patience || pause(ctx, poll) != nil {
			return f, errors.New("it could not be stored")
		}
	}
}

// usableMediaType is the agent's, unless an upload with that would be refused. The bytes decide then.
func (a *attachment) usableMediaType() string {
	looksLike := http.DetectContentType(a.raw)
	if f, r := conversation.NewFile("", a.MediaType, 0); a.MediaType != "" && r == nil && conversation.CheckLooks(f, looksLike) == nil {
		return f.MediaType
	}
	return looksLike
}
