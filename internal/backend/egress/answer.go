package egress

import (
	"cmp"
	"compress/gzip"
	"context"
	"io"
	"net/http"
	"strings"
)

// maxUnparsed is how much of an answer may come with no fragment or step in it. It fits the largest
// reply, however that is escaped.
const maxUnparsed = 32 << 20

// A Meter is told of the bytes of an answer as they are read, and returns how many have come since
// the last fragment or step. It may block, or fail the read.
type Meter func(ctx context.Context, n int) (unparsed int, err error)

type meterKey struct{}

// WithMeter has the answers to requests made with the context metered, whichever SDK makes them.
func WithMeter(ctx context.Context, m Meter) context.Context {
	return context.WithValue(ctx, meterKey{}, m)
}

// A meteredBody counts and bounds an answer after decompression, which is what takes memory. A stream
// has no bound in total, since a server may wrap each byte of a reply in hundreds.
type meteredBody struct {
	io.ReadCloser
	ctx            context.Context //nolint:containedctx // Read has none
	read, unparsed int
}

func (b *meteredBody) Read(p []byte) (int, error) {
	if b.unparsed > maxUnparsed {
		return 0, &http.MaxBytesError{Limit: maxUnparsed}
	}
	n, err := b.ReadCloser.Read(p)
	b.read += n
	b.unparsed = b.read
	if meter, ok := b.ctx.Value(meterKey{}).(Meter); ok {
		unparsed, refused := meter(b.ctx, n)
		// The meter's count may include earlier answers of the same call.
		b.unparsed, err = min(b.read, unparsed), cmp.Or(refused, err)
	}
	return n, err
}

// decompress undoes gzip, which some gateways apply unasked. Parley does not ask for it, because a
// server that compresses tends to hold fragments back.
func decompress(resp *http.Response) {
	if encoding := strings.ToLower(resp.Header.Get("Content-Encoding")); encoding == "gzip" || encoding == "x-gzip" {
		resp.Header.Del("Content-Encoding")
		resp.Header.Del("Content-Length")
		resp.Body, resp.ContentLength, resp.Uncompressed = &gzipBody{ReadCloser: resp.Body}, -1, true
	}
}

// A gzipBody reads gzip's header at the first Read, as that may come long after the answer's own.
type gzipBody struct {
	io.ReadCloser
	plain *gzip.Reader
	err   error
}

func (b *gzipBody) Read(p []byte) (int, error) {
	if b.plain == nil && b.err == nil {
		b.plain, b.err = gzip.NewReader(b.ReadCloser)
	}
	if b.err != nil {
		return 0, b.err
	}
	return b.plain.Read(p)
}
