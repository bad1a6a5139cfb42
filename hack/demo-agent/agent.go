package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"parley.dev/parley/api/chat"
)

const (
	maxRequestBytes = 32 << 20
	maxQuoteRunes   = 60
	defaultSlowness = 20 * time.Second
)

// turn is the part of Parley's request that this agent reads.
type turn struct {
	Text     string `json:"text"`
	NextStep int    `json:"nextStep"`
	Messages []struct {
		Text  string `json:"text"`
		Parts []part `json:"parts"`
	} `json:"messages"`
	Decisions []chat.Decision `json:"decisions"`
}

// line is one line of the answer: a fragment, a step, or last of all the whole reply.
type line struct {
	Delta     string                 `json:"delta,omitempty"`
	Reasoning string                 `json:"reasoning,omitempty"`
	Step      int                    `json:"step,omitempty"`
	Parts     []part                 `json:"parts,omitempty"`
	Text      string                 `json:"text,omitempty"`
	Approvals []chat.ApprovalRequest `json:"approvals,omitempty"`
}

type agent struct {
	verifier *standardwebhooks.Webhook
	release  chan struct{}
	// caFile holds the CA of the signed URLs. If it is empty, the system's are trusted.
	caFile string
	// cluster is nil unless the agent has credentials, which it needs to post and to claim.
	cluster *chat.Client
}

func (a *agent) handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /turn", a.serveTurn)
	mux.HandleFunc("POST /release", a.serveRelease)
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	return mux
}

func (a *agent) serveTurn(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if err != nil {
		http.Error(w, "reading the request: "+err.Error(), http.StatusBadRequest)
		return
	}
	if err := a.verifier.Verify(body, r.Header); err != nil {
		http.Error(w, "checking the signature: "+err.Error(), http.StatusUnauthorized)
		return
	}
	var t turn
	if err := json.Unmarshal(body, &t); err != nil {
		http.Error(w, "reading the request: "+err.Error(), http.StatusBadRequest)
		return
	}

	if first, _, _ := strings.Cut(strings.TrimSpace(t.Text), " "); strings.EqualFold(first, "background") {
		go func() {
			if err := a.inBackground(context.WithoutCancel(r.Context()), body); err != nil {
				log.Printf("a background turn ended early: %v", err)
			}
		}()
		w.WriteHeader(http.StatusAccepted)
		return
	}
	reply, delay := t.answer()
	w.Header().Set("Content-Type", "application/x-ndjson")
	send := func(l line) {
		// A failed write means that Parley has gone, which also ends the request's context.
		_ = json.NewEncoder(w).Encode(l)
		_ = http.NewResponseController(w).Flush()
	}
	reply.Text += a.work(r.Context(), t, send)
	words := strings.SplitAfter(reply.Text, " ")
	for _, word := range words {
		send(line{Delta: word})
		if delay == 0 {
			continue
		}
		select {
		case <-time.After(delay / time.Duration(len(words))):
		case <-a.release:
			delay = 0
		case <-r.Context().Done():
			return
		}
	}
	send(reply)
}

// serveRelease waits for a slow turn and lets it finish at once.
func (a *agent) serveRelease(_ http.ResponseWriter, r *http.Request) {
	select {
	case a.release <- struct{}{}:
	case <-r.Context().Done():
	}
}

// answer returns the reply and how long to take over it.
func (t turn) answer() (line, time.Duration) {
	first, rest, _ := strings.Cut(strings.TrimSpace(t.Text), " ")
	switch {
	case t.Decisions != nil:
		return line{Text: outcome(t.Decisions)}, 0
	case strings.EqualFold(first, "ask"):
		return line{Text: "I need two things first.", Approvals: []chat.ApprovalRequest{
			{Summary: "Paint the shed?"}, {Summary: "In which colour?", ResponseSchema: []byte(`{"enum":["red","green","blue"]}`)},
		}}, 0
	case strings.EqualFold(first, "approve"):
		return line{Text: "I need a decision first.", Approvals: []chat.ApprovalRequest{{Summary: quote(t.Text)}}}, 0
	case strings.EqualFold(first, "slow"):
		return line{Text: "That took some thought, but I am done."}, duration(rest)
	case len(t.Messages) > 1:
		quotes := make([]string, len(t.Messages))
		for i, m := range t.Messages {
			quotes[i] = quote(m.Text)
		}
		return line{Text: fmt.Sprintf("I read %d messages in one turn: %s", len(quotes), strings.Join(quotes, ", "))}, 0
	default:
		return line{Text: "You said: " + quote(t.Text)}, 0
	}
}

func outcome(decisions []chat.Decision) string {
	sentences := make([]string, len(decisions))
	for i, d := range decisions {
		switch {
		case d.Response != nil:
			sentences[i] = fmt.Sprintf("%s answered %s.", d.By, d.Response)
		case d.Approved:
			sentences[i] = "Done, as " + d.By + " approved."
		default:
			sentences[i] = "Left undone, as " + d.By + " denied it."
		}
	}
	return strings.Join(sentences, " ")
}

// duration reads the one that a text starts with.
func duration(text string) time.Duration {
	word, _, _ := strings.Cut(text, " ")
	if d, err := time.ParseDuration(word); err == nil {
		return d
	}
	return defaultSlowness
}

func quote(text string) string {
	if runes := []rune(text); len(runes) > maxQuoteRunes {
		return string(runes[:maxQuoteRunes]) + "…"
	}
	return text
}
