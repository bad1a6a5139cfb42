package admission

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/internal/conversation"
)

// queue refuses a second queue for an agent, and makes the Session its owner. It goes by the cache:
// what that has yet to hear of, the reconciler settles.
func (v *reviewer) queue(ctx context.Context, r request[v1alpha1.AgentQueue]) (patch, error) {
	spec := &r.new.Spec
	queues, err := v.find.KnownQueues(ctx, r.Namespace, spec.Session, spec.Agent)
	if err != nil {
		return nil, err
	}
	for _, q := range queues {
		if standing(q) && q.Name != r.new.Name { // the API server itself refuses a name that is taken
			return nil, conversation.Refuse(conversation.DuplicateQueue,
				"%s already has the queue %s in the session %s", spec.Agent, q.Name, spec.Session)
		}
	}

	var s v1alpha1.Session
	err = v.find.Cache.Get(ctx, client.ObjectKey{Namespace: r.Namespace, Name: spec.Session}, &s)
	if err == nil && s.DeletionTimestamp == nil {
		own(r.new, &s)
	} else {
		disown(r.new, spec.Session)
	}
	return setOwners(r.new), client.IgnoreNotFound(err)
}

func standing(q v1alpha1.AgentQueue) bool { return q.DeletionTimestamp == nil }
