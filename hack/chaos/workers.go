package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"k8s.io/client-go/transport"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/hack/chaos/history"
	"parley.dev/parley/hack/localstack"
)

const (
	workerBackend = "worker"
	workerSpec    = `"worker": {"leaseTimeout": "5s"}, "turnTimeout": "30s", "historyBytes": 400`
)

// workers serve the worker backend. Each has one turn at a time, and connections of its own.
type workers struct {
	stack  *localstack.Stack
	agents *agents
	token  string
	log    *log.Logger
	// alive has a worker in each slot. Only the faults on workers change it, one at a time.
	alive   []*worker
	killed  int
	running sync.WaitGroup

	mu     sync.Mutex
	claims map[string]history.Claim
}

func startWorkers(ctx context.Context, r *rig, count int) (*workers, error) {
	token, err := r.stack.ChatToken(ctx, "worker", namespace, "parley-agent")
	if err != nil {
		return nil, err
	}
	ws := &workers{stack: r.stack, agents: r.agents, token: token, log: r.log, claims: map[string]history.Claim{}}
	var callbacks []*chat.Client
	for first := range r.stack.Replicas {
		callbacks = append(callbacks, ws.client(r.stack.Transport(), first))
	}
	r.agents.callbacks.Store(&callbacks)
	for slot := range count {
		ws.alive = append(ws.alive, ws.start(slot))
	}
	return ws, nil
}

// client starts at the given replica, and goes on to the next when that fails.
func (ws *workers) client(by http.RoundTripper, first int) *chat.Client {
	var urls []string
	for i := range ws.stack.Replicas {
		urls = append(urls, ws.stack.Replicas[(first+i)%len(ws.stack.Replicas)].URL)
	}
	return chat.New(&http.Client{Transport: transport.NewBearerAuthRoundTripper(ws.token, by)}, urls[0], urls[1:]...)
}

func (ws *workers) start(slot int) *worker {
	w := &worker{workers: ws, transport: ws.stack.Transport()}
	w.transport.ForceAttemptHTTP2 = false // as chat.Direct has it
	w.life, w.kill = context.WithCancel(context.Background())
	ws.running.Go(func() {
		defer w.transport.CloseIdleConnections()
		client := ws.client(w, slot)
		for ; w.life.Err() == nil; pause(w.life, time.Second) { // as a supervisor restarts a program that exits
			if err := client.Work(w.life, chat.Worker{Namespace: namespace, Backend: workerBackend}, w.handle); err != nil {
				ws.log.Printf("worker %d exited: %v", slot, err)
			}
		}
	})
	return w
}

func (ws *workers) stop() {
	for _, w := range ws.alive {
		w.kill()
	}
	ws.running.Wait()
}

func (ws *workers) change(id string, change func(*history.Claim)) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	claim := ws.claims[id]
	change(&claim)
	ws.claims[id] = claim
}

func (ws *workers) allClaims() map[string]history.Claim {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	return maps.Clone(ws.claims)
}

// killWorkers kills a worker in the middle of a turn, if one soon has any, and a fifth of all in whatever state they are.
func (r *rig) killWorkers(ctx context.Context, f *fault) error {
	ws, first := r.workers, f.number
	search, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	_ = persist(search, func(context.Context, int) error { // other faults may have stopped all turns
		slot := slices.IndexFunc(ws.alive, func(w *worker) bool { return w.busy.Load() })
		if slot < 0 {
			return errors.New("no worker has a turn")
		}
		first = slot
		return nil
	})
	var slots []int
	for i := range 1 + len(ws.alive)/5 {
		slots = append(slots, (first+i)%len(ws.alive))
		ws.alive[slots[i]].kill()
		ws.killed++
	}
	pause(ctx, f.hold)
	for _, slot := range slots {
		ws.alive[slot] = ws.start(slot)
	}
	return nil
}

// obstructions returns the times in which a replica may have been alive, and unable to serve a worker.
func obstructions(faults []fault) (periods []history.Period) {
	for _, f := range faults {
		if f.kind == "freeze" || f.kind == "partition" {
			periods = append(periods, history.Period{From: f.began, To: f.ended})
		}
	}
	return periods
}

// errKilled is of a kind that the Go client does not repeat a request after.
var errKilled = fmt.Errorf("the worker was killed: %w", chat.ErrBadStream)
