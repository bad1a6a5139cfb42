package e2e_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"parley.dev/parley/api/chat"
)

// A scriptedAgent is a webhook agent that a spec controls. It holds a turn open if the turn's first
// message starts with "hold", and otherwise answers at once with "re: " and the turn's text.
type scriptedAgent struct {
	*httptest.Server

	mu    sync.Mutex
	calls []*agentCall
	reads map[string]chan struct{}
	// onCall runs as each call arrives, before it is answered.
	onCall func()
}

// An agentCall is one request that reached the agent.
type agentCall struct {
	chat.Prompt
	Header http.Header
	// Ended is closed when the call is over, whether it was answered or the manager hung up.
	Ended chan struct{}
	lines chan agentLine
}

type agentLine struct {
	Delta     string                 `json:"delta,omitempty"`
	Reasoning string                 `json:"reasoning,omitempty"`
	Step      int                    `json:"step,omitempty"`
	Parts     []chat.Part            `json:"parts,omitempty"`
	Summary   *agentSummary          `json:"summary,omitempty"`
	Text      *string                `json:"text,omitempty"`
	Usage     *agentUsage            `json:"usage,omitempty"`
	Approval  *agentApproval         `json:"approval,omitempty"`
	Approvals []chat.ApprovalRequest `json:"approvals,omitempty"`
	accept    bool
}

type agentSummary struct {
	Text       string `json:"text"`
	ThroughSeq int64  `json:"throughSeq"`
}

type agentUsage struct {
	OutputTokens int `json:"outputTokens"`
}

type agentApproval struct {
	Summary string `json:"summary"`
}

// replyTokens is the usage that every reply reports.
const replyTokens = 10

func newAgent() *scriptedAgent {
	a := &scriptedAgent{reads: map[string]chan struct{}{}, onCall: func() {}}
	a.Server = httptest.NewServer(a)
	return a
}

// startAgent is newAgent for the length of a spec.
func startAgent() *scriptedAgent {
	a := newAgent()
	DeferCleanup(func() {
		a.CloseClientConnections()
		a.Close()
	})
	return a
}

func (a *scriptedAgent) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c := &agentCall{Header: r.Header, Ended: make(chan struct{}), lines: make(chan agentLine, 64)}
	defer close(c.Ended)
	if err := json.NewDecoder(r.Body).Decode(&c.Prompt); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	a.mu.Lock()
	a.calls = append(a.calls, c)
	onCall := a.onCall
	a.mu.Unlock()
	onCall()
	for _, id := range c.IDs() {
		select {
		case a.Reads(id) <- struct{}{}:
		default:
		}
	}
	if !strings.HasPrefix(c.Messages[0].Text, "hold") {
		c.Reply("re: " + c.Text)
	}

	w.Header().Set("Content-Type", "application/x-ndjson")
	for {
		select {
		case <-r.Context().Done():
			return
		case line := <-c.lines:
			if line.accept {
				w.WriteHeader(http.StatusAccepted)
				return
			}
			if json.NewEncoder(w).Encode(line) != nil || line.Text != nil || line.Approval != nil || http.NewResponseController(w).Flush() != nil {
				return
			}
		}
	}
}

// OnCall has f run as each later call arrives, before it is answered.
func (a *scriptedAgent) OnCall(f func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.onCall = f
}

// Reads receives a value once a call has read the message.
func (a *scriptedAgent) Reads(id string) chan struct{} {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.reads[id] == nil {
		a.reads[id] = make(chan struct{}, 1)
	}
	return a.reads[id]
}

// Calls returns the calls so far, oldest first.
func (a *scriptedAgent) Calls() []*agentCall {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.calls)
}

// Call waits for the nth call, counting from 1.
func (a *scriptedAgent) Call(n int) *agentCall {
	GinkgoHelper()
	Eventually(func() int { return len(a.Calls()) }).Should(BeNumerically(">=", n), "calls to the agent")
	return a.Calls()[n-1]
}

// Read returns the ids of the messages in each call so far.
func (a *scriptedAgent) Read() (turns [][]string) {
	for _, c := range a.Calls() {
		turns = append(turns, c.IDs())
	}
	return turns
}

// IDs returns those of the messages that the call reads.
func (c *agentCall) IDs() (ids []string) {
	for _, m := range c.Messages {
		ids = append(ids, m.ID)
	}
	return ids
}

// Say streams a fragment of the reply.
func (c *agentCall) Say(fragment string) { c.lines <- agentLine{Delta: fragment} }

// Think streams a fragment of reasoning.
func (c *agentCall) Think(fragment string) { c.lines <- agentLine{Reasoning: fragment} }

// Step records a step.
func (c *agentCall) Step(number int, parts ...chat.Part) {
	c.lines <- agentLine{Step: number, Parts: parts}
}

// Accept ends the call with 202, and so keeps the turn.
func (c *agentCall) Accept() { c.lines <- agentLine{accept: true} }

// Reply ends the call with an answer.
func (c *agentCall) Reply(text string) {
	c.lines <- agentLine{Text: &text, Usage: &agentUsage{replyTokens}}
}

// AskApproval ends the call by suspending its turn.
func (c *agentCall) AskApproval(summary string) {
	c.lines <- agentLine{Approval: &agentApproval{summary}}
}
