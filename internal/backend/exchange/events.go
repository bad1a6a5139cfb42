package exchange

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
)

// EventsOnly fails an answer that is a JSON document or a page, and quotes it. The models' SDKs
// would read that as a stream with no events.
type EventsOnly struct{ http.RoundTripper }

// RoundTrip implements http.RoundTripper.
func (t EventsOnly) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := t.RoundTripper.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	body := bufio.NewReader(resp.Body)
	if first, _ := body.Peek(1); string(first) == "{" || string(first) == "<" {
		defer resp.Body.Close()
		start, _ := body.Peek(body.Size())
		return nil, fmt.Errorf("the server did not stream its answer, which was: %s", start)
	}
	resp.Body = struct {
		io.Reader
		io.Closer
	}{body, resp.Body}
	return resp, nil
}
