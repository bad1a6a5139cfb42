package service

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/internal/access"
	"parley.dev/parley/internal/engine"
	"parley.dev/parley/internal/eventlog"
	"parley.dev/parley/internal/kube"
	"parley.dev/parley/internal/tenancy"
)

// bindLogs shuts a namespace out of the logs that an earlier one of its name left.
func (c *Call) bindLogs(ctx context.Context) error {
	var namespace tenancy.Namespace
	if err := c.lookUp(ctx, func() (err error) {
		namespace, err = c.Binder.Find(ctx, c.Namespace)
		return err
	}); err != nil {
		return err
	}
	return namespace.Bind(ctx)
}

// adoptLogs asks for a right in the whole cluster, since a namespace's own admin may have every right in it.
func (c *Call) adoptLogs(ctx context.Context, _ None) (*chat.Adoption, error) {
	switch allowed, err := c.Gate.Allows(ctx, c.caller, access.Action{Verb: "adopt", Group: chat.Group, Resource: Logs}); {
	case err != nil:
		return nil, err
	case !allowed:
		return nil, chat.Refuse(chat.Forbidden, "user %q cannot adopt logs; that takes the verb adopt on logs in a ClusterRoleBinding", c.caller.GetName())
	}
	if err := c.bindLogs(ctx); err != nil {
		return nil, err
	}
	adopted, err := c.Store.Adopt(ctx, c.Namespace)
	return &chat.Adoption{Logs: adopted}, err
}

// logByID finds the log that a call names by its id. Another namespace's does not exist here.
func (c *Call) logByID(ctx context.Context) (engine.Ref, error) {
	ref := engine.Ref{Namespace: c.Namespace, LogID: c.Name}
	if eventlog.IsID(ref.LogID) {
		if err := c.bindLogs(ctx); err != nil {
			return ref, err
		}
		state, err := c.Engine.State(ctx, ref)
		if chat.ReasonOf(err) != chat.LogInUse && (err != nil || state.Seq > 0) {
			return ref, err
		}
	}
	return ref, chat.Refuse(chat.NotFound, "the namespace %q has no log %q", ref.Namespace, ref.LogID)
}

// A LogsQuery asks for up to Limit logs, whose ids come after After.
type LogsQuery struct {
	After string
	Limit int
}

func (c *Call) listLogs(ctx context.Context, q LogsQuery) (*chat.LogList, error) {
	after, limit := q.After, q.Limit
	if after != "" && !eventlog.IsID(after) {
		return nil, chat.Refuse(chat.Invalid, "after must be the id of a log")
	}
	if err := c.bindLogs(ctx); err != nil {
		return nil, err
	}
	found, err := c.Store.Logs(ctx, c.Namespace, after, limit+1)
	if err != nil {
		return nil, err
	}
	list := &chat.LogList{Items: []chat.LogInfo{}, More: len(found) > limit}
	for _, l := range found[:min(len(found), limit)] {
		info := chat.LogInfo{
			LogID: l.LogID, Session: l.Session, Project: l.Project, Seq: l.Events, CreatedAt: l.CreatedAt.UTC(),
			Retained: !c.hasLog(ctx, l.Session, l.LogID),
		}
		if l.ClosedAt != nil {
			info.ClosedAt = l.ClosedAt.UTC()
		}
		list.Items = append(list.Items, info)
	}
	return list, nil
}

func (c *Call) purge(ctx context.Context, _ None) (*chat.Head, error) {
	ref, err := c.logByID(ctx)
	if err != nil && chat.ReasonOf(err) != chat.LogDamaged {
		return nil, err
	}
	var holders v1alpha1.SessionList
	if err := c.lookUp(ctx, func() error {
		return c.Find.Live.List(ctx, &holders, client.InNamespace(ref.Namespace), client.MatchingFields{kube.ByLog: ref.LogID})
	}); err != nil {
		return nil, err
	}
	if len(holders.Items) > 0 {
		return nil, chat.Refuse(chat.LogInUse, "the Session %s has this log; delete it first", holders.Items[0].Name)
	}
	ctx, cancel := detached(ctx)
	defer cancel()
	return &chat.Head{}, c.Engine.Purge(ctx, ref, shareWait)
}
