package rig

import (
	"context"
	"fmt"
	"log"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/hack/bench/load"
)

const (
	setUpWorkers = 16
	batchLabel   = "bench.parley.dev/batch"
)

// Conversations returns n idle conversations on the direct API with no history. Making sessions is
// slow, so the same ones are handed out again, and a workload must leave them as it found them.
func (p *Parley) Conversations(ctx context.Context, n int) ([]*load.Conversation, error) {
	if missing := n - len(p.shared); missing > 0 {
		start := time.Now()
		more, err := p.NewConversations(ctx, missing, NoHistory, p.Direct)
		if err != nil {
			return nil, err
		}
		log.Printf("making %d sessions took %s", missing, time.Since(start).Round(100*time.Millisecond))
		p.shared = append(p.shared, more...)
	}
	return p.shared[:n:n], nil
}

// Abandon makes Conversations start anew, after a workload that failed half way.
func (p *Parley) Abandon() { p.shared = nil }

// NewConversations creates n sessions with a queue each, and waits until their status says Ready.
func (p *Parley) NewConversations(ctx context.Context, n int, backend string, way *load.Endpoint) ([]*load.Conversation, error) {
	batch := map[string]string{batchLabel: strconv.Itoa(p.sessions)}
	conversations := make([]*load.Conversation, n)
	for i := range conversations {
		p.sessions++
		conversations[i] = p.rig.Agent.Converse("s"+strconv.Itoa(p.sessions), way)
	}
	err := load.Each(ctx, conversations, setUpWorkers, func(ctx context.Context, c *load.Conversation) error {
		named := metav1.ObjectMeta{Namespace: Namespace, Name: c.Session, Labels: batch}
		if err := p.Client.Create(ctx, &v1alpha1.Session{ObjectMeta: *named.DeepCopy()}); err != nil {
			return err
		}
		return p.Client.Create(ctx, &v1alpha1.AgentQueue{
			ObjectMeta: *named.DeepCopy(),
			Spec:       v1alpha1.AgentQueueSpec{Session: c.Session, Agent: load.AgentName, Backend: backend},
		})
	})
	if err != nil {
		return nil, fmt.Errorf("creating %d sessions: %w", n, err)
	}

	// A list costs in proportion to n, and so does the pause between two.
	for pause := 50*time.Millisecond + time.Duration(n)*time.Millisecond/2; ; {
		if err := load.Sleep(ctx, pause); err != nil {
			return nil, fmt.Errorf("waiting for %d sessions to be Ready: %w", n, err)
		}
		switch ready, err := p.countReady(ctx, batch); {
		case err != nil:
			return nil, err
		case ready == 2*n:
			return conversations, nil
		}
	}
}

func (p *Parley) countReady(ctx context.Context, batch client.MatchingLabels) (ready int, err error) {
	var sessions v1alpha1.SessionList
	var queues v1alpha1.AgentQueueList
	for _, list := range []client.ObjectList{&sessions, &queues} {
		if err := p.Client.List(ctx, list, Cached(), batch); err != nil {
			return 0, err
		}
	}
	count := func(conditions []metav1.Condition) {
		if meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionReady) {
			ready++
		}
	}
	for i := range sessions.Items {
		count(sessions.Items[i].Status.Conditions)
	}
	for i := range queues.Items {
		count(queues.Items[i].Status.Conditions)
	}
	return ready, nil
}

// Cached lists or watches the benchmark's namespace from the API server's cache, which spares etcd.
func Cached() client.ListOption {
	return &client.ListOptions{Namespace: Namespace, Raw: &metav1.ListOptions{ResourceVersion: "0"}}
}
