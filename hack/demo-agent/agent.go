package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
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
	Decision *struct {
		Approved bool   `json:"approved"`
		By       string `json:"by"`
	} `json:"decision"`
}

// line is one line of the answer: a fragment, a step, or last of all the whole reply.
type line struct {
	Delta     string    `json:"delta,omitempty"`
	Reasoning string    `json:"reasoning,omitempty"`
	Step      int       `json:"step,omitempty"`
	Parts     []part    `json:"parts,omitempty"`
	Text      string    `json:"text,omitempty"`
	Approval  *approval `json:"approval,omitempty"`
}

type approval struct {
	Summary string `json:"summary"`
}

type agent struct {
	verifier *standardwebhooks.Webhook
	release  chan struct{}
	// caFile holds the CA of the signed URLs. If it is empty, the system's are trusted.
	caFile string
}

func newAgent(verifier *standardwebhooks.Webhook, caFile string) http.Handler {
	a := &agent{verifier: verifier, release: make(chan struct{}), caFile: caFile}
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
	case t.Decision != nil && t.Decision.Approved:
		return line{Text: "Done, as " + t.Decision.By + " approved."}, 0
	case t.Decision != nil:
		return line{Text: "Left undone, as " + t.Decision.By + " denied it."}, 0
	case strings.EqualFold(first, "approve"):
		return line{Text: "I need a decision first.", Approval: &approval{Summary: quote(t.Text)}}, 0
	case strings.EqualFold(first, "slow"):
		asked, _, _ := strings.Cut(rest, " ")
		delay, err := time.ParseDuration(asked)
		if err != nil {
			delay = defaultSlowness
		}
		return line{Text: "That took some thought, but I am done."}, delay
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

func quote(text string) string {
	if runes := []rune(text); len(runes) > maxQuoteRunes {
		return string(runes[:maxQuoteRunes]) + "…"
	}
	return text
}
