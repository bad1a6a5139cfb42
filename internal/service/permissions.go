package service

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/internal/access"
)

// A Permission is a verb on a subresource of a call's target, in the chat API's group.
type Permission struct {
	Verb, Subresource string
}

var (
	maySend           = Permission{"create", "messages"}
	mayEdit           = Permission{"patch", "messages"}
	mayCancel         = Permission{"delete", "messages"}
	mayStop           = Permission{"create", "stop"}
	mayContinue       = Permission{"create", "continue"}
	mayDecide         = Permission{"create", "decision"}
	mayHandOff        = Permission{"create", "handoffs"}
	mayUpload         = Permission{"create", "files"}
	mayClaim          = Permission{"create", "claims"}
	mayPing           = Permission{"create", "heartbeat"}
	mayErase          = Permission{"create", "erasures"}
	mayReadLog        = Permission{"get", "log"}
	mayReadState      = Permission{"get", "state"}
	mayReadTranscript = Permission{"get", "transcript"}
)

func (c *Call) action(p Permission) access.Action {
	return access.Action{Verb: p.Verb, Group: chat.Group, Resource: c.Resource, Subresource: p.Subresource, Namespace: c.Namespace, Name: c.Name}
}

// require refuses a caller who lacks any of the actions.
func (c *Call) require(ctx context.Context, actions ...access.Action) error {
	for _, a := range actions {
		if allowed, err := c.Gate.Allows(ctx, c.caller, a); err != nil {
			return err
		} else if !allowed {
			return chat.Refuse(chat.Forbidden, "user %q cannot %s", c.caller.GetName(), a)
		}
	}
	return nil
}

// Things that GET /permissions reports, and that are not among a state's actions.
const actionRead, actionHeartbeat, actionCreate, actionDelete chat.ActionName = "read", "heartbeat", "create", "delete"

// requirements says what RBAC must grant for each action, whether that is done here or on the resources.
func (c *Call) requirements() map[chat.ActionName][]access.Action {
	on := func(resource, name, verb string) access.Action {
		return access.Action{Verb: verb, Group: v1alpha1.GroupVersion.Group, Resource: resource, Namespace: c.Namespace, Name: name}
	}
	patch := on(Sessions, c.Name, "patch")
	return map[chat.ActionName][]access.Action{
		actionRead:          {c.action(mayReadLog), c.action(mayReadState), c.action(mayReadTranscript)},
		actionHeartbeat:     {c.action(mayPing)},
		chat.ActionSend:     {c.action(maySend)},
		chat.ActionEdit:     {c.action(mayEdit)},
		chat.ActionCancel:   {c.action(mayCancel)},
		chat.ActionStop:     {c.action(mayStop)},
		chat.ActionContinue: {c.action(mayContinue)},
		chat.ActionDecide:   {c.action(mayDecide)},
		chat.ActionOffer:    {c.action(mayHandOff)},
		chat.ActionAccept:   {c.action(mayHandOff)},
		chat.ActionDecline:  {c.action(mayHandOff)},
		chat.ActionUpload:   {c.action(mayUpload)},
		chat.ActionErase:    {c.action(mayErase)},
		chat.ActionAddAgent: {on("agentqueues", "", "create")},
		chat.ActionHold:     {on("agentqueues", "", "patch")},
		chat.ActionClose:    {patch},
		chat.ActionReopen:   {patch, on(Sessions, c.Name, v1alpha1.VerbReopen)},
		chat.ActionExecute:  {patch, on(Sessions, c.Name, v1alpha1.VerbExecute)},
		chat.ActionBudget:   {patch, on(Sessions, c.Name, v1alpha1.VerbBudget)},
		actionCreate:        {on(Sessions, "", "create"), on("agentqueues", "", "create")},
		actionDelete:        {on(Sessions, c.Name, "delete")},
	}
}

// review asks RBAC about all the wanted actions at once. It returns what stands against each.
func (c *Call) review(ctx context.Context, wanted func(chat.ActionName) bool) map[chat.ActionName]error {
	var (
		reviews sync.WaitGroup
		mu      sync.Mutex
	)
	against := map[chat.ActionName]error{}
	for name, actions := range c.requirements() {
		if wanted(name) {
			reviews.Go(func() {
				err := c.require(ctx, actions...)
				mu.Lock()
				defer mu.Unlock()
				against[name] = err
			})
		}
	}
	reviews.Wait()
	return against
}

// authorize takes from actions those that the caller's roles do not allow, or that cannot be reviewed now.
func (c *Call) authorize(ctx context.Context, actions []chat.Action) []chat.Action {
	against := c.review(ctx, func(name chat.ActionName) bool {
		return slices.ContainsFunc(actions, func(a chat.Action) bool { return a.Name == name })
	})
	for i := range actions {
		if a := &actions[i]; against[a.Name] != nil {
			why := cmp.Or(Explain(against[a.Name]), chat.Refuse(chat.Unavailable, "the caller's roles cannot be checked now"))
			a.Allowed, a.Reason, a.Message = false, why.Reason, why.Message
		}
	}
	return actions
}

func (c *Call) permissions(ctx context.Context, _ None) (*chat.Permissions, error) {
	against := c.review(ctx, func(chat.ActionName) bool { return true })
	for _, err := range against {
		if err != nil && chat.ReasonOf(err) != chat.Forbidden {
			return nil, err
		}
	}
	can := func(name chat.ActionName) bool { return against[name] == nil }
	return &chat.Permissions{User: c.caller.GetName(), Groups: orEmpty(c.caller.GetGroups()), Can: chat.Can{
		Read: can(actionRead), Heartbeat: can(actionHeartbeat), Create: can(actionCreate), Delete: can(actionDelete),
		Send: can(chat.ActionSend), Upload: can(chat.ActionUpload), Edit: can(chat.ActionEdit), Cancel: can(chat.ActionCancel), Stop: can(chat.ActionStop),
		Continue: can(chat.ActionContinue), Decide: can(chat.ActionDecide), HandOff: can(chat.ActionOffer), Erase: can(chat.ActionErase),
		Close: can(chat.ActionClose), Reopen: can(chat.ActionReopen), Execute: can(chat.ActionExecute),
		Budget: can(chat.ActionBudget), Hold: can(chat.ActionHold),
	}}, nil
}
