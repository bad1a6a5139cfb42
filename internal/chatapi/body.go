package chatapi

import (
	"bytes"
	"cmp"
	"encoding/json/v2"
	"errors"
	"io"
	"os"
	"strings"
	"sync"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/quota"
)

// JSON can spend six bytes on one, so a body may be that much longer than what it holds.
const (
	maxSmallBody = 64 << 10
	maxReplyBody = 6*conversation.MaxReplyBytes + maxTextBody
	maxTextBody  = 6*(chat.MaxTextBytes+chat.MaxMetadataBytes) + maxSmallBody
)

// A body is in memory several times over: as it came, decoded, and on its way to Postgres.
const bodyCopies = 4

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

const worthKeeping = 64 << 10

// held is the memory that a buffer takes on its user's account. A small one's spare room is the pool's.
func held(b *bytes.Buffer) int {
	if b.Cap() <= worthKeeping {
		return b.Len()
	}
	return b.Cap()
}

func recycle(b *bytes.Buffer) {
	if b.Cap() <= worthKeeping {
		b.Reset()
		buffers.Put(b)
	}
}

// readBody decodes the request's body into a struct.
func (q *request) readBody(limit int64, into any) error {
	tooLarge := func() error {
		return chat.Refuse(chat.TooLarge, "the body is over its limit of %d KiB; a text takes at most %d KiB, and a reply %d MiB",
			limit>>10, chat.MaxTextBytes>>10, conversation.MaxReplyBytes>>20)
	}
	if q.r.ContentLength > limit {
		return tooLarge()
	}
	data := buffers.Get().(*bytes.Buffer)
	defer recycle(data)
	n, err := data.ReadFrom(io.LimitReader(&meteredBody{request: q}, limit+1))
	switch {
	case errors.Is(err, quota.ErrExceeded):
		return err
	case errors.Is(err, os.ErrDeadlineExceeded):
		return chat.Refuse(chat.RequestTimeout, "the request did not arrive within %s", readTimeout)
	case err != nil:
		return chat.Refuse(chat.Invalid, "the body ended early")
	case n > limit:
		return tooLarge()
	}
	q.bodyRead = true
	return decode(data.Bytes(), into)
}

// A meteredBody counts what arrives against the caller's memory.
type meteredBody struct {
	*request

	arrived int
}

func (b *meteredBody) Read(p []byte) (int, error) {
	n, err := b.r.Body.Read(p)
	b.arrived += n
	return n, cmp.Or(b.call.Hold(bodyCopies*b.arrived), err)
}

// decode takes one JSON object exactly as it was meant. It refuses unknown, repeated and miscased
// fields, and the broken UTF-8 and UTF-16 that encoding/json would quietly replace.
func decode(data []byte, into any) error {
	if !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		return chat.Refuse(chat.Invalid, "the body must be a JSON object")
	}
	err := json.Unmarshal(data, into, exactFields)
	if err == nil || chat.ReasonOf(err) != "" {
		return err
	}
	if e, ok := errors.AsType[*json.SemanticError](err); ok && errors.Is(e, json.ErrUnknownName) {
		return chat.Refuse(chat.Invalid, "the body has the unknown field %q", conversation.Clip(strings.TrimPrefix(string(e.JSONPointer), "/"), maxQuoted))
	}
	return chat.Refuse(chat.Invalid, "the body cannot be read: %s", conversation.Clip(err.Error(), maxQuoted))
}

var exactFields = json.JoinOptions(json.RejectUnknownMembers(true), conversation.BoundParts)

// abandonBody keeps net/http from waiting, before it sends the answer, for a body that nobody will
// read. One that is short costs less to read than a new connection would.
func (q *request) abandonBody() {
	if length := q.r.ContentLength; !q.bodyRead && q.r.ProtoMajor == 1 && (length < 0 || length > maxSmallBody) {
		q.w.Header().Set("Connection", "close")
	}
}
