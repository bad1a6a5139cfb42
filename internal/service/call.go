package service

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/validate/content"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/access"
	"parley.dev/parley/internal/callback"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/quota"
)

// The two ways to name a log: by the Session that has it, or by its id.
const (
	Sessions = "sessions"
	Logs     = "logs"
)

// Backends is the resource under which agents claim turns and report on them.
const Backends = "backends"

// A Target is what a call is about, in RBAC's terms.
type Target struct {
	Namespace, Resource, Name string
	// Item is the id of a message, a handoff, a file or a run, for the use cases that act on one.
	Item string
}

// A Call is one caller's request for one use case. Whoever makes it releases Memory once the answer has gone.
type Call struct {
	*Service
	Target
	// Authenticate says who is calling. It is asked again for as long as a stream lasts.
	Authenticate func(context.Context) (*access.Caller, error)
	// RunToken stands in for a caller, in the use cases of a run.
	RunToken string
	// Memory is held from when the caller is known. buffered is its part for an input, a page or an answer.
	Memory   quota.Hold
	buffered int

	// caller is nil for a run's call, which has run instead.
	caller *access.Caller
	run    callback.Run
	// epoch is the database's when the call began.
	epoch int64
}

// Do runs a use case, in the order of the rules: permission, then the input's shape, then the session.
// So input is called only for a caller who may ask.
func (c *Call) Do[In, Out any](ctx context.Context, u UseCase[In, Out], input func() (In, error)) (*Out, error) {
	ctx, cancel := context.WithTimeout(ctx, u.Timeout)
	defer cancel()
	if err := u.admit(c, ctx, u.Permission); err != nil {
		return nil, err
	}
	c.epoch, c.Memory = c.Engine.Epoch(), c.Service.Memory.For(c.tenant())
	if err := c.Memory.Set(callBytes); err != nil {
		return nil, err
	}
	in, err := input()
	if err != nil {
		return nil, err
	}
	if hasNeighbour := c.Bulk.Note(c.Namespace); hasNeighbour && c.buffered > bulkBytes {
		done, err := c.Bulk.Start(ctx, c.Namespace)
		if err != nil {
			return nil, err
		}
		defer done()
	}
	out, err := u.run(c, ctx, in)
	return out, cmp.Or(c.Engine.StillIn(c.epoch), err)
}

// admit finds out who is calling and checks that they may.
func (c *Call) admit(ctx context.Context, p Permission) (err error) {
	if c.caller, err = c.Authenticate(ctx); err != nil {
		return err
	}
	if !couldBeName(c.Namespace) || !couldBeName(c.Name) {
		return chat.Refuse(chat.NotFound, "nothing can have such a name")
	}
	if err := c.require(ctx, c.action(p)); err != nil {
		return err
	}
	if len(c.Namespaces) > 0 && !slices.Contains(c.Namespaces, c.Namespace) {
		return chat.Refuse(chat.NotFound, "Parley does not serve the namespace %q; see --watch-namespaces", c.Namespace)
	}
	return nil
}

// couldBeName bounds what a caller can put into a cache or a request to the API server.
func couldBeName(name string) bool {
	return len(name) <= conversation.MaxNameBytes && len(content.IsPathSegmentName(name)) == 0
}

// agentsIdentity is whom the calls of a namespace's agents are counted for, where they have only a signature.
const agentsIdentity = "system:parley:agents"

func (c *Call) tenant() quota.Tenant {
	if c.caller == nil {
		return quota.Tenant{Namespace: c.Namespace, Identity: agentsIdentity}
	}
	return quota.Tenant{Namespace: c.Namespace, Identity: c.caller.GetName()}
}

// actor is the caller, speaking for one of its own end users if it names one.
func (c *Call) actor(onBehalfOf string) chat.Actor {
	return chat.Actor{Kind: chat.ActorUser, Name: c.caller.GetName(), OnBehalfOf: onBehalfOf}
}
