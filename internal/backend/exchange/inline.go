package exchange

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"io"
	"net/http"
	"sync/atomic"

	"parley.dev/parley/api/chat"
)

// A placeholder is the base64 of placeholderMark and then some random bytes. Both lengths are
// multiples of three, so that it has no padding and always starts the same.
const (
	placeholderMark  = "parleyfile--"
	placeholderBytes = len(placeholderMark) + 18
)

var placeholderStart = []byte(base64.StdEncoding.EncodeToString([]byte(placeholderMark)))

// Inline returns a few bytes to give an SDK in place of a file's. Where their base64 stands in the
// request, an [Inliner] streams that of the file, which is thus never in memory.
func (x *Exchange) Inline(f chat.File) []byte {
	placeholder := []byte(placeholderMark + rand.Text())[:placeholderBytes]
	if x.inlined == nil {
		x.inlined = map[string]chat.File{}
	}
	x.inlined[base64.StdEncoding.EncodeToString(placeholder)] = f
	return placeholder
}

type exchangeKey struct{}

// Context returns the context for the exchange's requests, by which an [Inliner] finds its files.
func (x *Exchange) Context(ctx context.Context) context.Context {
	return context.WithValue(ctx, exchangeKey{}, x)
}

// An Inliner is an http.RoundTripper that puts files in the place of their placeholders. See [Exchange.Inline].
type Inliner struct{ Next http.RoundTripper }

// RoundTrip implements http.RoundTripper.
func (t Inliner) RoundTrip(req *http.Request) (*http.Response, error) {
	x, _ := req.Context().Value(exchangeKey{}).(*Exchange)
	if x == nil || x.inlined == nil || req.Body == nil {
		return t.Next.RoundTrip(req)
	}
	body, err := io.ReadAll(req.Body)
	if err = errors.Join(err, req.Body.Close()); err != nil {
		return nil, err
	}
	var (
		pieces []io.Reader
		unread atomic.Pointer[error] // the request may still be being written when its answer comes
	)
	req = req.Clone(req.Context())
	req.ContentLength, req.GetBody = int64(len(body)), nil
	for size := base64.StdEncoding.EncodedLen(placeholderBytes); ; {
		at := bytes.Index(body, placeholderStart)
		if at < 0 || at+size > len(body) {
			break
		}
		f, ours := x.inlined[string(body[at:at+size])]
		if !ours {
			pieces, body = append(pieces, bytes.NewReader(body[:at+1])), body[at+1:]
			continue
		}
		open := func() (io.Reader, error) { return x.Files.Read(req.Context(), f.ID) }
		pieces, body = append(pieces, bytes.NewReader(body[:at]), &encoder{open: open, failure: &unread}), body[at+size:]
		req.ContentLength += int64(base64.StdEncoding.EncodedLen(int(f.Size)) - size)
	}
	req.Body = io.NopCloser(io.MultiReader(append(pieces, bytes.NewReader(body))...))
	resp, err := t.Next.RoundTrip(req)
	if failure := unread.Load(); failure != nil && err != nil { // the request was never complete
		return nil, unreadable(*failure)
	}
	return resp, err
}

// An encoder reads a file as base64. It opens the file when its turn comes, so one is open at a time.
type encoder struct {
	open    func() (io.Reader, error)
	failure *atomic.Pointer[error]

	file    io.Reader
	writer  io.WriteCloser
	encoded bytes.Buffer
	done    bool
}

func (e *encoder) Read(p []byte) (int, error) {
	if e.file == nil {
		file, err := e.open()
		if err != nil {
			e.failure.Store(new(err))
			return 0, err
		}
		e.file, e.writer = file, base64.NewEncoder(base64.StdEncoding, &e.encoded)
	}
	for e.encoded.Len() == 0 && !e.done {
		n, err := e.file.Read(p)
		_, _ = e.writer.Write(p[:n]) // a buffer takes everything
		if e.done = errors.Is(err, io.EOF); e.done {
			_ = e.writer.Close()
		} else if err != nil {
			e.failure.Store(new(err))
			return 0, err
		}
	}
	return e.encoded.Read(p)
}
