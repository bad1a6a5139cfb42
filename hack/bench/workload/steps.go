package workload

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"time"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/hack/bench/load"
	"parley.dev/parley/hack/bench/report"
	"parley.dev/parley/hack/bench/rig"
)

// steps times a turn of many steps, a turn of ten times as many, and what follows each.
func (b *bench) steps(ctx context.Context) error {
	const backend = "stepping"
	agent := httptest.NewTLSServer(http.HandlerFunc(serveSteps))
	defer agent.Close()
	if err := b.parley.CreateBackend(ctx, backend, v1alpha1.AgentBackendSpec{
		Webhook:  &v1alpha1.WebhookBackend{URL: agent.URL},
		CABundle: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: agent.Certificate().Raw})),
	}); err != nil {
		return err
	}
	names, err := b.parley.NewSessions(ctx, 2, backend)
	if err != nil {
		return err
	}
	client, err := b.directClient()
	if err != nil {
		return err
	}
	for i, steps := range []int{1000, 10_000} {
		session := client.Session(rig.Namespace, names[i])
		timed := func(what string, per int, r chat.SendRequest) error {
			start := time.Now()
			err := converse(ctx, session, r)
			b.add(report.Measured(fmt.Sprintf("A turn of %d steps: %s", steps, what), time.Since(start).Seconds()*1000/float64(per), "ms"))
			return err
		}
		if err := errors.Join(
			timed("each step", steps, chat.SendRequest{ID: "long", Text: strconv.Itoa(steps)}),
			timed("the next turn", 1, chat.SendRequest{Text: "0"}),
			timed("replacing it", 1, chat.SendRequest{Text: "0", Replaces: "long"}),
		); err != nil {
			return err
		}
	}
	return nil
}

func converse(ctx context.Context, session *chat.Session, r chat.SendRequest) error {
	r.Agent = load.AgentName
	receipt, err := session.Send(ctx, r)
	if err != nil {
		return err
	}
	end, err := session.Reply(ctx, receipt, nil)
	if err == nil && end.Type != chat.AgentResponded {
		err = fmt.Errorf("the turn failed: %s", end.Payload.Message)
	}
	return err
}

// serveSteps takes as many steps as the turn's text says, each a tool call with its result.
func serveSteps(w http.ResponseWriter, r *http.Request) {
	var turn chat.Prompt
	if err := json.NewDecoder(r.Body).Decode(&turn); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	steps, _ := strconv.Atoi(turn.Text)
	w.Header().Set("Content-Type", "application/x-ndjson")
	for n := 1; n <= steps; n++ {
		fmt.Fprintf(w, `{"step": %d, "parts": [{"type": "tool-call", "callId": "c%[1]d", "name": "search", "input": {"page": %[1]d}}, `+
			`{"type": "tool-result", "callId": "c%[1]d", "output": %[2]q}]}`+"\n", n, strings.Repeat("found ", 100))
	}
	fmt.Fprintln(w, `{"text": "done"}`)
}
