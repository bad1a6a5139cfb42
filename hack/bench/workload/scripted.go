package workload

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/hack/bench/rig"
)

const (
	scriptedBackend = "scripted"
	handoffBackend  = "scripted-by-handoff"

	// sayHang starts a turn that lasts until it is stopped, and sayAsk one that asks for approval.
	sayHang = "hang"
	sayAsk  = "ask"
)

// A scriptedAgent gives the plugin something to stop and approve, which the load's agent does not.
type scriptedAgent struct {
	*httptest.Server

	mu    sync.Mutex
	words []string
}

func (b *bench) startScriptedAgent(ctx context.Context) (*scriptedAgent, error) {
	a := new(scriptedAgent)
	a.Server = httptest.NewTLSServer(a)
	for _, name := range []string{scriptedBackend, handoffBackend} {
		err := b.parley.Client.Create(ctx, &v1alpha1.AgentBackend{
			Namespace: rig.Namespace, Name: name,
			Spec: v1alpha1.AgentBackendSpec{
				Webhook:         &v1alpha1.WebhookBackend{URL: a.URL},
				CABundle:        string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.Certificate().Raw})),
				RequiresHandoff: name == handoffBackend,
			},
		})
		if err != nil {
			a.Close()
			return nil, err
		}
	}
	return a, nil
}

func (a *scriptedAgent) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var turn chat.Prompt
	if err := json.NewDecoder(r.Body).Decode(&turn); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	answer := `{"text":"done"}`
	// Every message of the story is one word. Any other call resumes or continues a turn.
	if turn.Decision == nil && !strings.Contains(turn.Text, " ") {
		a.mu.Lock()
		a.words = append(a.words, turn.Text)
		a.mu.Unlock()
		switch turn.Text {
		case sayHang:
			<-r.Context().Done()
		case sayAsk:
			answer = `{"approval":{"summary":"May I?"}}`
		}
	}
	_, _ = io.WriteString(w, answer)
}

func (a *scriptedAgent) heard() []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.words)
}

// Close does not wait for a turn that hangs.
func (a *scriptedAgent) Close() {
	a.CloseClientConnections()
	a.Server.Close()
}
