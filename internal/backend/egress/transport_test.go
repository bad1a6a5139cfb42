package egress

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func post(t *testing.T, p Policy, url string) error {
	t.Helper()
	transport, err := NewTransport(p, "")
	if err != nil {
		t.Fatal(err)
	}
	resp, err := (&http.Client{Transport: transport}).Post(url, "text/plain", strings.NewReader("turn"))
	if err != nil {
		return err
	}
	return resp.Body.Close()
}

func TestAnAddressIsCheckedWhenItIsDialled(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer server.Close()
	if err := post(t, Policy{AllowLoopback: true}, server.URL); err != nil {
		t.Errorf("with loopback allowed: %v", err)
	}
	if err := post(t, Policy{}, server.URL); !errors.Is(err, ErrForbidden) {
		t.Errorf("with loopback forbidden: %v", err)
	}
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)
	for header, want := range map[string]time.Duration{
		"120": 2 * time.Minute, "Tue, 01 Jan 2030 00:00:30 GMT": 30 * time.Second,
		"": 0, "soon": 0, "-1": 0, "99999999999999999999": 0, "Mon, 31 Dec 2029 00:00:00 GMT": 0,
	} {
		if got := (&StatusError{RetryAfter: header}).Delay(now); got != want {
			t.Errorf("%q: got %s, want %s", header, got, want)
		}
	}
}
