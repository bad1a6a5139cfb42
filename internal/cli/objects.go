package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/gentype"
	"k8s.io/client-go/rest"

	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/internal/conversation"
)

// objects are the clients of one namespace's resources.
type objects struct {
	sessions *gentype.ClientWithList[*v1alpha1.Session, *v1alpha1.SessionList]
	queues   *gentype.ClientWithList[*v1alpha1.AgentQueue, *v1alpha1.AgentQueueList]
	backends *gentype.ClientWithList[*v1alpha1.AgentBackend, *v1alpha1.AgentBackendList]
}

func newObjects(config *rest.Config, namespace string) (objects, error) {
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		return objects{}, err
	}
	config = rest.CopyConfig(config)
	config.APIPath, config.GroupVersion = "/apis", &v1alpha1.GroupVersion
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	client, err := rest.RESTClientFor(config)
	codec := runtime.NewParameterCodec(scheme)
	return objects{
		gentype.NewClientWithList("sessions", client, codec, namespace, empty[v1alpha1.Session], empty[v1alpha1.SessionList]),
		gentype.NewClientWithList("agentqueues", client, codec, namespace, empty[v1alpha1.AgentQueue], empty[v1alpha1.AgentQueueList]),
		gentype.NewClientWithList("agentbackends", client, codec, namespace, empty[v1alpha1.AgentBackend], empty[v1alpha1.AgentBackendList]),
	}, err
}

func empty[T any]() *T { return new(T) }

// queuesOf lists a session's AgentQueues. A second queue for one agent is refused by Parley, so the
// oldest stands for it.
func (o objects) queuesOf(ctx context.Context, session string) ([]v1alpha1.AgentQueue, error) {
	list, err := o.queues.List(ctx, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("spec.session", session).String()})
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(list.Items, func(q v1alpha1.AgentQueue) bool {
		ready := meta.FindStatusCondition(q.Status.Conditions, v1alpha1.ConditionReady)
		return ready != nil && ready.Reason == string(conversation.DuplicateQueue)
	}), nil
}

func (o objects) agentsOf(ctx context.Context, session string) ([]string, error) {
	queues, err := o.queuesOf(ctx, session)
	agents := make([]string, len(queues))
	for i := range queues {
		agents[i] = queues[i].Spec.Agent
	}
	slices.Sort(agents)
	return slices.Compact(agents), err
}

// agentIn returns the agent that was named, or else the session's only one.
func (p *plugin) agentIn(ctx context.Context, session, named string) (string, error) {
	if named != "" {
		return named, nil
	}
	agents, err := p.objects.agentsOf(ctx, session)
	switch {
	case err != nil:
		return "", err
	case len(agents) == 1:
		return agents[0], nil
	case len(agents) > 1:
		return "", usageError("%s has the agents %s; name one", session, strings.Join(agents, ", "))
	}
	if _, err := p.objects.sessions.Get(ctx, session, metav1.GetOptions{}); err != nil {
		return "", err
	}
	return "", conversation.Refuse(conversation.AgentNotActive, "%s has no AgentQueue", session)
}

// patchSpec sets fields of an object's spec, and removes those that are nil.
func patchSpec[T interface {
	runtime.Object
	metav1.Object
}](ctx context.Context, client *gentype.Client[T], name string, spec map[string]any) (T, error) {
	patch, err := json.Marshal(map[string]any{"spec": spec})
	if err != nil {
		return *new(T), err
	}
	return client.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
}

const fieldManager = "kubectl-parley"

// patience is how long a command waits for a change to an object to take effect. 0 is not at all.
type patience struct{ time.Duration }

func (w *patience) addFlag(cmd *cobra.Command) {
	cmd.Flags().DurationVar(&w.Duration, "timeout", time.Minute, "How long to wait for the change to take effect; 0 does not wait")
}

// errTimedOut ends a wait whose --timeout has passed.
var errTimedOut = errors.New("timed out")

// await polls until look reports nothing left to wait for.
func (p *plugin) await(ctx context.Context, w patience, what string, look func(context.Context) (left string, err error)) error {
	if w.Duration <= 0 {
		return nil
	}
	defer p.startProgress("Waiting for "+what, 0).stop()
	deadline := time.Now().Add(w.Duration)
	for pause := 20 * time.Millisecond; ; pause = min(pause*3/2, 500*time.Millisecond) {
		left, err := look(ctx)
		if err != nil || left == "" {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%w after %s waiting for %s: %s", errTimedOut, w, what, left)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// unready says why an object is not Ready at its present generation, or nothing if it is.
func unready(generation int64, conditions []metav1.Condition) string {
	switch ready := meta.FindStatusCondition(conditions, v1alpha1.ConditionReady); {
	case ready == nil || ready.ObservedGeneration < generation:
		return "the manager has not seen the change"
	case ready.Status != metav1.ConditionTrue:
		return ready.Reason + ": " + ready.Message
	}
	return ""
}

// awaitSession waits until the Session's status has caught up with its spec, and updates s.
func (p *plugin) awaitSession(ctx context.Context, w patience, s *v1alpha1.Session) error {
	defer func() { s.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("Session")) }()
	return p.await(ctx, w, "session "+s.Name, func(ctx context.Context) (string, error) {
		now, err := p.objects.sessions.Get(ctx, s.Name, metav1.GetOptions{})
		if err != nil {
			return "", err
		}
		if *s = *now; s.Status.Phase == v1alpha1.SessionClosing {
			return "an open turn is finishing", nil
		}
		return unready(s.Generation, s.Status.Conditions), nil
	})
}

// awaitQueue is awaitSession for an AgentQueue.
func (p *plugin) awaitQueue(ctx context.Context, w patience, q *v1alpha1.AgentQueue) error {
	defer func() { q.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("AgentQueue")) }()
	return p.await(ctx, w, "queue "+q.Name, func(ctx context.Context) (string, error) {
		now, err := p.objects.queues.Get(ctx, q.Name, metav1.GetOptions{})
		if err != nil {
			return "", err
		}
		*q = *now
		return unready(q.Generation, q.Status.Conditions), nil
	})
}
