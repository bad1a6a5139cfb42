// Package localfile moves files between the user's disk and a log.
package localfile

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"

	"parley.dev/parley/api/chat"
)

// MaxAttachments leaves one of a message's parts for its text.
const MaxAttachments = chat.MaxParts - 1

// An Attachment is a file on disk that can be uploaded.
type Attachment struct {
	Path, Name, MediaType string
	Size                  int64
}

// Inspect checks a file, and works out what to upload it as. Its errors are refusals.
func Inspect(path string) (Attachment, error) {
	// Opening a named pipe would wait for its writer, so the kind of file is checked first.
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return Attachment{}, unreadable(path, err)
	case info.IsDir():
		return Attachment{}, chat.Refuse(chat.Invalid, "%s is a directory; attach its files one by one, or an archive of it", path)
	case !info.Mode().IsRegular():
		return Attachment{}, chat.Refuse(chat.Invalid, "%s is not a regular file; save its content to one first", path)
	case info.Size() > chat.MaxFileBytes:
		return Attachment{}, chat.Refuse(chat.TooLarge, "%s has %d bytes; a file takes at most %d MiB", path, info.Size(), chat.MaxFileBytes>>20)
	}
	file, err := os.Open(path)
	if err != nil {
		return Attachment{}, unreadable(path, err)
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, sniffBytes))
	if err != nil {
		return Attachment{}, unreadable(path, err)
	}
	return Attachment{path, printable(filepath.Base(path)), mediaType(path, head), info.Size()}, nil
}

func unreadable(path string, err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return chat.Refuse(chat.Invalid, "cannot attach %s: %v", path, err)
}

// Upload stores the file in a session, and returns the part that names it. It keeps the count of bytes sent in sent.
func (a Attachment) Upload(ctx context.Context, session *chat.Session, sent *atomic.Int64) (chat.Part, error) {
	file, err := os.Open(a.Path)
	if err != nil {
		return chat.Part{}, unreadable(a.Path, err)
	}
	defer file.Close()
	stored, err := session.Upload(ctx, a.Name, a.MediaType, countingReader{file, sent})
	if err != nil {
		return chat.Part{}, fmt.Errorf("uploading %s: %w", a.Path, err)
	}
	return stored.Part(), nil
}

// Matches reports whether a part names an upload with the same name and bytes.
func (a Attachment) Matches(ctx context.Context, log *chat.Log, part chat.Part) (bool, error) {
	if part.FileID == "" || part.Name != a.Name {
		return false, nil
	}
	file, err := os.Open(a.Path)
	if err != nil {
		return false, unreadable(a.Path, err)
	}
	defer file.Close()
	here, there := sha256.New(), sha256.New()
	if _, err := io.Copy(here, file); err != nil {
		return false, unreadable(a.Path, err)
	}
	err = Copy(ctx, log, part.FileID, there, new(atomic.Int64))
	return bytes.Equal(here.Sum(nil), there.Sum(nil)), err
}

// A countingReader keeps its place in a file where another goroutine can read it.
type countingReader struct {
	file   io.ReadSeeker
	offset *atomic.Int64
}

func (r countingReader) Read(p []byte) (int, error) {
	n, err := r.file.Read(p)
	r.offset.Add(int64(n))
	return n, err
}

func (r countingReader) Seek(offset int64, whence int) (int64, error) {
	at, err := r.file.Seek(offset, whence)
	r.offset.Store(at)
	return at, err
}
