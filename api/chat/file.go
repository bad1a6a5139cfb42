package chat

import (
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"sync"
)

// MaxFileBytes is the size of the largest file.
const MaxFileBytes = 32 << 20

// A File is an upload. It is kept while an event names it, and otherwise for a day.
type File struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	MediaType string `json:"mediaType"`
	Size      int64  `json:"size"`
}

// Part makes the part with which a message names the file.
func (f *File) Part() Part {
	return Part{Type: FilePart, MediaType: f.MediaType, Name: f.Name, FileID: f.ID}
}

// Upload stores a file for a message to name. It reads content from its start, again if the request has to be repeated.
func (s *Session) Upload(ctx context.Context, name, mediaType string, content io.ReadSeeker) (*File, error) {
	return s.client.upload(ctx, s.post("/files", nil), name, mediaType, content)
}

func (c *Client) upload(ctx context.Context, upload *call, name, mediaType string, content io.ReadSeeker) (*File, error) {
	size, err := content.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, fmt.Errorf("measuring the file: %w", err)
	}
	upload.path += query{}.text("name", name).String()
	return repeat(ctx, c, upload, func() (*File, error) {
		if _, err := content.Seek(0, io.SeekStart); err != nil {
			return nil, fmt.Errorf("%w: %w", errUnreadable, err)
		}
		// The transport may still be reading after the server has answered.
		lent := &loan{content: content}
		defer lent.Close()
		return exchange[File](ctx, c, upload, body{lent, size, mediaType})
	})
}

var errUnreadable = errors.New("the file cannot be read")

// A loan lets a request read an upload until it is closed.
type loan struct {
	mu      sync.Mutex
	content io.Reader
}

func (l *loan) Read(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.content == nil {
		return 0, http.ErrBodyReadAfterClose
	}
	n, err := l.content.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // a reader returns EOF itself
		err = fmt.Errorf("%w: %w", errUnreadable, err)
	}
	return n, err
}

func (l *loan) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.content = nil
	return nil
}

// A Download is a file being read, which must be closed. One that is cut short ends with an error other than io.EOF.
type Download struct {
	File
	io.ReadCloser
}

// Download starts reading a file.
func (l *Log) Download(ctx context.Context, id string) (*Download, error) {
	return l.client.download(ctx, l.get("/files/"+segment(id), nil), id)
}

func (c *Client) download(ctx context.Context, get *call, id string) (*Download, error) {
	return repeat(ctx, c, get, func() (*Download, error) {
		resp, err := c.open(ctx, get, body{}) //nolint:bodyclose // the caller does
		if err != nil {
			return nil, err
		}
		_, disposition, _ := mime.ParseMediaType(resp.Header.Get("Content-Disposition"))
		return &Download{File{id, disposition["filename"], resp.Header.Get("Content-Type"), resp.ContentLength}, resp.Body}, nil
	})
}
