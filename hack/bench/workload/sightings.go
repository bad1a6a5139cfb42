package workload

import (
	"context"
	"fmt"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"parley.dev/parley/hack/bench/rig"
)

// sightings records when a watch first showed each object in some state.
type sightings struct {
	mu     sync.Mutex
	byName map[string]chan time.Time
}

// watchFor watches a kind until ctx ends.
func watchFor(ctx context.Context, c client.WithWatch, kind client.ObjectList, matches func(runtime.Object) bool) (*sightings, error) {
	watch, err := c.Watch(ctx, kind, client.InNamespace(rig.Namespace))
	if err != nil {
		return nil, err
	}
	s := &sightings{byName: map[string]chan time.Time{}}
	go func() {
		defer watch.Stop()
		for event := range watch.ResultChan() {
			if o, ok := event.Object.(client.Object); ok && matches(o) {
				select {
				case s.of(o.GetName()) <- time.Now():
				default:
				}
			}
		}
	}()
	return s, nil
}

func (s *sightings) await(ctx context.Context, name string) (time.Time, error) {
	select {
	case at := <-s.of(name):
		return at, nil
	case <-ctx.Done():
		return time.Time{}, fmt.Errorf("watching for %s: %w", name, context.Cause(ctx))
	}
}

func (s *sightings) of(name string) chan time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byName[name] == nil {
		s.byName[name] = make(chan time.Time, 1)
	}
	return s.byName[name]
}
