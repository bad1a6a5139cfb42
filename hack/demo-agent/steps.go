package main

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
)

// part is one piece of a message or a step, with the fields that this agent uses.
type part struct {
	Type    string      `json:"type"`
	Name    string      `json:"name,omitempty"`
	FileID  string      `json:"fileId,omitempty"`
	URL     string      `json:"url,omitempty"`
	CallID  string      `json:"callId,omitempty"`
	Input   *toolInput  `json:"input,omitempty"`
	Output  *toolOutput `json:"output,omitempty"`
	IsError bool        `json:"isError,omitempty"`
}

type toolInput struct {
	Query string `json:"query,omitempty"`
	File  string `json:"file,omitempty"`
}

type toolOutput struct {
	Results []string `json:"results,omitempty"`
	Bytes   int64    `json:"bytes,omitempty"`
	SHA256  string   `json:"sha256,omitempty"`
	Error   string   `json:"error,omitempty"`
}

// work takes the steps that a turn asks for, and returns what they add to the reply.
func (a *agent) work(ctx context.Context, t turn, send func(line)) string {
	if t.Decisions != nil { // they were taken before the turn was suspended
		return ""
	}
	// A call is a step before its tool runs, so that the log has it even if the agent then dies.
	step := max(1, t.NextStep)
	use := func(tool string, in toolInput, run func() toolOutput) toolOutput {
		id := fmt.Sprint("call-", step)
		send(line{Step: step, Parts: []part{{Type: "tool-call", CallID: id, Name: tool, Input: &in}}})
		out := run()
		send(line{Step: step + 1, Parts: []part{{Type: "tool-result", CallID: id, Output: &out, IsError: out.Error != ""}}})
		step += 2
		return out
	}
	if first, topic, _ := strings.Cut(strings.TrimSpace(t.Text), " "); strings.EqualFold(first, "research") {
		for word := range strings.SplitAfterSeq("I do not know this by heart, so I will search for it.", " ") {
			send(line{Reasoning: word})
		}
		use("search", toolInput{Query: quote(topic)}, func() toolOutput { return toolOutput{Results: []string{"All about " + quote(topic)}} })
	}
	var findings strings.Builder
	for _, m := range t.Messages {
		for _, file := range m.Parts {
			if file.FileID == "" { // any other URL is the sender's, and could lead anywhere
				continue
			}
			if out := use("read_file", toolInput{File: file.Name}, func() toolOutput { return a.read(ctx, file.URL) }); out.Error != "" {
				fmt.Fprintf(&findings, "\nI could not read %s.", file.Name)
			} else {
				fmt.Fprintf(&findings, "\nI read %s, which has %d bytes.", file.Name, out.Bytes)
			}
		}
	}
	return findings.String()
}

func (a *agent) read(ctx context.Context, signedURL string) toolOutput {
	hash := sha256.New()
	size, err := a.download(ctx, signedURL, hash)
	if err != nil {
		return toolOutput{Error: err.Error()}
	}
	return toolOutput{Bytes: size, SHA256: fmt.Sprintf("%x", hash.Sum(nil))}
}

// transport reaches Parley. It reads the CA each time, because Parley renews it.
func (a *agent) transport() (*http.Transport, error) {
	trust := &tls.Config{}
	if a.caFile != "" {
		bundle, err := os.ReadFile(a.caFile)
		if err != nil {
			return nil, err
		}
		if trust.RootCAs = x509.NewCertPool(); !trust.RootCAs.AppendCertsFromPEM(bundle) {
			return nil, errors.New("--ca-file has no PEM certificate")
		}
	}
	return &http.Transport{TLSClientConfig: trust, DisableKeepAlives: true}, nil
}

func (a *agent) download(ctx context.Context, signedURL string, to io.Writer) (int64, error) {
	transport, err := a.transport()
	if err != nil {
		return 0, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, signedURL, nil)
	if err != nil {
		return 0, errors.New("the file has no usable URL")
	}
	// A client's errors would quote the URL, and so put its signature in the log. A transport's do not.
	response, err := transport.RoundTrip(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return 0, fmt.Errorf("the answer was %s", response.Status)
	}
	return io.Copy(to, response.Body)
}
