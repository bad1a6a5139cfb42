package load_test

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"parley.dev/parley/hack/bench/load"
)

func TestVerify(t *testing.T) {
	for name, tc := range map[string]struct {
		acknowledged int
		turns        [][]int
		want         string
	}{
		"once and in order": {3, [][]int{{1}, {2, 3}}, ""},
		"lost at the end":   {3, [][]int{{1, 2}}, "3 messages were acknowledged and 2 reached"},
		"lost in between":   {3, [][]int{{1}, {3}}, "message 3 reached the agent after message 1"},
		"repeated":          {2, [][]int{{1, 2}, {2}}, "message 2 reached the agent after message 2"},
		"swapped":           {2, [][]int{{2, 1}}, "message 2 reached the agent after message 0"},
		"never sent":        {1, [][]int{{1, 2}}, "1 messages were acknowledged and 2 reached"},
	} {
		t.Run(name, func(t *testing.T) {
			agent, caller := startAgent(t)
			c := agent.Converse("s", &load.Endpoint{})
			for range tc.acknowledged {
				if err := c.SendBy(func(_, _ string) error { return nil }); err != nil {
					t.Fatal(err)
				}
			}
			for _, numbers := range tc.turns {
				// The agent hangs up on a turn that it finds at fault.
				if _, err := caller.Do(t.Context(), http.MethodPost, "", turn(numbers)); err != nil {
					break
				}
				if _, err := c.Next(t.Context()); err != nil {
					t.Fatal(err)
				}
			}
			if err := agent.Verify(); (err == nil) != (tc.want == "") || !strings.Contains(fmt.Sprint(err), tc.want) {
				t.Errorf("got %v, want %q", err, tc.want)
			}
		})
	}
}

func startAgent(t *testing.T) (*load.Agent, *load.Conn) {
	certificate, err := load.NewCertificate()
	if err != nil {
		t.Fatal(err)
	}
	agent, err := load.StartAgent(t.Context(), certificate)
	if err != nil {
		t.Fatal(err)
	}
	u, err := url.Parse(agent.URL())
	if err != nil {
		t.Fatal(err)
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate.Cert)
	caller := (&load.Endpoint{Address: u.Host, Prefix: u.Path, TLS: &tls.Config{RootCAs: roots}}).Conn()
	t.Cleanup(func() {
		caller.Close()
		_ = agent.Close()
	})
	return agent, caller
}

func turn(numbers []int) []byte {
	var messages []string
	for _, n := range numbers {
		messages = append(messages, fmt.Sprintf(`{"text":%q}`, load.Text(n, 20)))
	}
	return fmt.Appendf(nil, `{"session":"s","messages":[%s],"history":[{"text":"9 old"}]}`, strings.Join(messages, ","))
}
