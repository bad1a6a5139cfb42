package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/hack/chaos/history"
)

// The agents in every session. The slow one keeps turns open and messages pending when a fault strikes.
var agentNames = []string{"quick", "slow"}

// A mood is how an agent treats a call.
type mood int

const (
	well mood = iota
	hanging
	failing
)

// agents is the webhook behind the agents' own backends. It records each call that it or a worker takes on.
type agents struct {
	// longOneIn is how rarely a worker's turn streams, records a step and takes messages.
	longOneIn   int
	workerTurns atomic.Int64
	// callbacks has a client for each replica to start at.
	callbacks atomic.Pointer[[]*chat.Client]

	mu    sync.Mutex
	rand  *rand.Rand
	moods map[string]mood
	// calls are by session.
	calls map[string][]history.Call
}

func newAgents(o options) *agents {
	a := &agents{longOneIn: 2, rand: rand.New(rand.NewPCG(o.seed, 0)), moods: map[string]mood{}, calls: map[string][]history.Call{}}
	if o.workerTurns > 0 {
		a.longOneIn = 16
	}
	return a
}

func (a *agents) set(agent string, m mood) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.moods[agent] = m
}

func (a *agents) callsIn(session string) []history.Call {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.calls[session])
}

func (a *agents) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var call struct {
		history.Call
		Session string `json:"session"`
	}
	// Only a body that was read to its end lets the server notice that the manager has hung up.
	body, err := io.ReadAll(r.Body)
	if err != nil || json.Unmarshal(body, &call) != nil {
		http.Error(w, "the turn is incomplete", http.StatusBadRequest)
		return
	}

	a.mu.Lock()
	mood, roll := a.moods[call.Agent], a.rand.IntN(100)
	if mood == well && roll%5 == 3 {
		a.mu.Unlock()
		a.accept(w, r, body, roll)
		return
	}
	busy := mood == failing && roll < 25
	if mood == well {
		call.Reply = reply(len(a.calls[call.Session]), call.Session)
		if call.Agent == "slow" && roll%2 == 0 {
			call.Steps = 2
		}
	}
	if !busy {
		a.calls[call.Session] = append(a.calls[call.Session], call.Call)
	}
	a.mu.Unlock()

	w.Header().Set("Content-Type", "application/x-ndjson")
	switch {
	case busy:
		http.Error(w, "busy", http.StatusTooManyRequests)
	case mood == hanging:
		<-r.Context().Done()
	case mood == well:
		answer(w, r, &call.Call, roll)
	case roll < 50:
		http.Error(w, "failing", http.StatusInternalServerError)
	case roll < 75:
		fmt.Fprintln(w, `{"delta": "a stream that ends early"}`)
	default:
		panic(http.ErrAbortHandler) // hangs up with no answer, which must not be taken for "not started"
	}
}

// accept answers 202, and finishes the turn by callbacks, which may overtake that answer.
func (a *agents) accept(w http.ResponseWriter, r *http.Request, body []byte, roll int) {
	var prompt chat.Prompt
	if err := json.Unmarshal(body, &prompt); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	clients := *a.callbacks.Load()
	j, err := a.takeOn(clients[roll%len(clients)].Run(prompt), "")
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	go j.callBack(context.WithoutCancel(r.Context()))
	w.WriteHeader(http.StatusAccepted)
}

func answer(w http.ResponseWriter, r *http.Request, call *history.Call, roll int) {
	if call.Agent == "slow" {
		fmt.Fprintln(w, `{"delta": "reply"}`)
		if call.Steps > 0 {
			fmt.Fprintln(w, `{"reasoning": "hm"}`)
			fmt.Fprintf(w, `{"step": %d, "parts": [{"type": "tool-call", "callId": "c", "name": "wait"}], "usage": {"outputTokens": 1}}`+"\n", call.NextStep)
		}
		_ = http.NewResponseController(w).Flush() // a manager that is gone ends the pause
		pause(r.Context(), time.Duration(roll)*10*time.Millisecond)
	}
	text := call.Reply
	if call.Steps > 0 { // the reply is then made of the first step's text and the fragment after the second
		fmt.Fprintf(w, `{"step": %d, "parts": [{"type": "tool-result", "callId": "c"}]}`+"\n", call.NextStep+1)
		fmt.Fprintf(w, `{"delta": %q}`+"\n", strings.TrimPrefix(text, "reply"))
		text = ""
	}
	approval := ""
	if roll%33 == 1 && call.Decision.Approval == "" {
		approval = `, "approval": {"summary": "go on?"}`
	}
	fmt.Fprintf(w, `{"text": %q, "usage": {"inputTokens": 3, "outputTokens": 7}%s}`+"\n", text, approval)
}
