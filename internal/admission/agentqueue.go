package admission

import (
	"context"

	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/objects"
)

// queue refuses a second queue for an agent. It goes by the objects and not by the log, which has
// neither of two queues that come in one file.
func (v *reviewer) queue(ctx context.Context, r request[v1alpha1.AgentQueue]) (patch, error) {
	spec := &r.new.Spec
	queues, err := objects.Queues(ctx, v.find.Live, r.Namespace, spec.Session, spec.Agent)
	for _, q := range queues {
		if standing(q) && q.Name != r.new.Name { // the API server itself refuses a name that is taken
			return nil, conversation.Refuse(conversation.DuplicateQueue,
				"%s already has the queue %s in the session %s", spec.Agent, q.Name, spec.Session)
		}
	}
	return nil, err
}

func standing(q v1alpha1.AgentQueue) bool { return q.DeletionTimestamp == nil }
