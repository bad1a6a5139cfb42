// Package model holds what the protocols of language models share: the settings that go into a
// request, how a reply is told from reasoning, and what a provider's failure means for the turn.
package model

import (
	"bufio"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// Client returns the client and the base URL to give an SDK. The SDKs would drop the URL's query,
// so the client adds it.
func Client(next http.RoundTripper, base *url.URL) (_ *http.Client, root string) {
	bare := base.Clone()
	bare.RawQuery, bare.ForceQuery, bare.Fragment = "", false, ""
	return &http.Client{Transport: streamTransport{next, base.RawQuery}}, bare.String()
}

// A streamTransport fails an answer that is a JSON document or a page, and quotes it. The SDKs
// would read that as a stream with no events.
type streamTransport struct {
	next  http.RoundTripper
	query string
}

func (t streamTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if t.query != "" {
		req = req.Clone(req.Context())
		req.URL.RawQuery = t.query
	}
	resp, err := t.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	body := bufio.NewReader(resp.Body)
	if first, _ := body.Peek(1); strings.ContainsAny(string(first), "{[<") {
		defer resp.Body.Close()
		start, _ := body.Peek(body.Size())
		var document struct {
			Error jsontext.Value `json:"error"`
		}
		if json.Unmarshal(start, &document) == nil && len(document.Error) > 0 && document.Error.Kind() != 'n' {
			return nil, EventError(start)
		}
		return nil, fmt.Errorf("the server did not stream its answer, which was: %s", start)
	}
	resp.Body = struct {
		io.Reader
		io.Closer
	}{body, resp.Body}
	return resp, nil
}
