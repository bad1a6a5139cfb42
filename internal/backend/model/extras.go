package model

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"parley.dev/parley/api/v1alpha1"
)

const maxExtraBody = 64 << 10

// reservedHeaders say how a request travels and how its body is framed, which is the transport's business.
var reservedHeaders = []string{
	"Accept-Encoding", "Connection", "Content-Encoding", "Content-Length", "Expect", "Host", "Keep-Alive",
	"Proxy-Authenticate", "Proxy-Authorization", "Proxy-Connection", "Te", "Trailer", "Transfer-Encoding", "Upgrade",
}

// CheckExtras says what is wrong with a spec's headers and extraBody.
func CheckExtras(spec *v1alpha1.ModelBackend) error {
	var seen []string
	for _, h := range spec.Headers {
		name := http.CanonicalHeaderKey(h.Name)
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			return fmt.Errorf("headers: %q is not a header's name; use letters, digits and '-'", h.Name)
		case slices.Contains(reservedHeaders, name):
			return fmt.Errorf("headers: %s belongs to the connection and cannot be set; remove it", name)
		case slices.Contains(seen, name):
			return fmt.Errorf("headers: %s is there twice; names are the same in any case", name)
		case !httpguts.ValidHeaderFieldValue(h.Value):
			return fmt.Errorf("headers: the value of %s must be one line of text", name)
		}
		seen = append(seen, name)
	}
	if spec.ExtraBody == nil {
		return nil
	}
	var fields map[string]jsontext.Value
	if size := len(spec.ExtraBody.Raw); size > maxExtraBody {
		return fmt.Errorf("extraBody has %d bytes, and the limit is %d KiB", size, maxExtraBody>>10)
	} else if json.Unmarshal(spec.ExtraBody.Raw, &fields) != nil {
		return errors.New("extraBody must be a JSON object")
	}
	for name := range fields {
		if strings.EqualFold(name, "messages") || strings.EqualFold(name, "stream") { // some servers match names in any case
			return fmt.Errorf("extraBody cannot set %q, which Parley sets; remove it", name)
		}
	}
	return nil
}

// WithExtras returns a transport that adds a spec's headers and extraBody to each request. It sits
// below the SDK, so that they replace whatever the SDK has set.
func WithExtras(next http.RoundTripper, spec *v1alpha1.ModelBackend, secrets map[v1alpha1.SecretKeyRef]string) http.RoundTripper {
	if len(spec.Headers) == 0 && spec.ExtraBody == nil {
		return next
	}
	t := extrasTransport{next: next, header: http.Header{}}
	for _, h := range spec.Headers {
		if h.SecretRef != nil {
			h.Value = secrets[*h.SecretRef]
		}
		t.header.Set(h.Name, h.Value)
	}
	if spec.ExtraBody != nil {
		t.body = spec.ExtraBody.Raw
	}
	return t
}

type extrasTransport struct {
	next   http.RoundTripper
	header http.Header
	body   jsontext.Value
}

func (t extrasTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	maps.Copy(req.Header, t.header)
	if t.body == nil {
		return t.next.RoundTrip(req)
	}
	body, err := io.ReadAll(req.Body)
	if err = errors.Join(err, req.Body.Close()); err == nil {
		body, err = merge(body, t.body)
	}
	if err != nil {
		return nil, fmt.Errorf("adding extraBody to the request: %w", err)
	}
	req.Body, req.ContentLength, req.GetBody = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	return t.next.RoundTrip(req)
}

// merge applies a JSON merge patch, as RFC 7386 defines it.
func merge(target, patch jsontext.Value) (jsontext.Value, error) {
	if patch.Kind() != '{' {
		return patch, nil
	}
	fields, changes := map[string]jsontext.Value{}, map[string]jsontext.Value{}
	err := json.Unmarshal(patch, &changes)
	if err == nil && target.Kind() == '{' {
		err = json.Unmarshal(target, &fields)
	}
	if err != nil {
		return nil, err
	}
	for name, change := range changes {
		if change.Kind() == 'n' {
			delete(fields, name)
		} else if fields[name], err = merge(fields[name], change); err != nil {
			return nil, err
		}
	}
	return json.Marshal(fields, json.Deterministic(true))
}
