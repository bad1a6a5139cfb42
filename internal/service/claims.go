package service

import (
	"cmp"
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/internal/callback"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/engine"
	"parley.dev/parley/internal/eventlog"
	"parley.dev/parley/internal/kube"
	"parley.dev/parley/internal/prompt"
)

// A ClaimQuery is a claim, and what ends its wait early.
type ClaimQuery struct {
	chat.ClaimRequest
	Leave <-chan struct{}
}

// claim returns nil if no turn came in time.
func (c *Call) claim(ctx context.Context, q ClaimQuery) (*chat.Prompt, error) {
	claim := conversation.Claim{Backend: c.Name, Worker: c.caller.GetName(), ID: q.ID}
	if q.Wait < 0 || time.Duration(q.Wait) > chat.MaxClaimWait {
		return nil, chat.Refuse(chat.Invalid, "wait takes 0s to %s", chat.MaxClaimWait)
	}
	backend, err := c.workerBackend(ctx)
	if err := cmp.Or(claim.Check().Err(), err); err != nil {
		return nil, err
	}
	if known, _ := c.claimedFrom.Load(client.ObjectKeyFromObject(backend)); known != backend.UID {
		if err := c.bindLogs(ctx); err != nil {
			return nil, err
		}
		c.claimedFrom.Store(client.ObjectKeyFromObject(backend), backend.UID)
	}
	wait, giveUp := c.Engine.WaitForTurn(c.Namespace, c.Name), time.After(time.Duration(q.Wait))
	defer wait.Close()
	for {
		found, d, err := c.Engine.Claim(ctx, c.Namespace, claim)
		if err != nil {
			return nil, err
		}
		if found != nil {
			return c.promptFor(ctx, found, d)
		}
		select {
		case <-wait.C:
		case <-giveUp:
			return nil, nil
		case <-q.Leave:
			return nil, nil
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if err := c.admit(ctx, mayClaim); err != nil { // the right may have been taken away meanwhile
			return nil, err
		}
	}
}

// workerBackend tells a worker of a wrong name, for which it would otherwise wait for ever.
func (c *Call) workerBackend(ctx context.Context) (*v1alpha1.AgentBackend, error) {
	backend := &v1alpha1.AgentBackend{}
	if c.peek(ctx, c.Name, backend) && backend.Spec.Worker != nil {
		return backend, nil
	}
	err := c.lookUp(ctx, func() error {
		backend = &v1alpha1.AgentBackend{}
		switch err := c.Find.Live.Get(ctx, client.ObjectKey{Namespace: c.Namespace, Name: c.Name}, backend); {
		case apierrors.IsNotFound(err):
			return chat.Refuse(chat.BackendNotFound, "the namespace %q has no AgentBackend %q", c.Namespace, c.Name)
		case err == nil && backend.Spec.Worker == nil:
			return chat.Refuse(chat.BackendInvalid, "the AgentBackend %q has no worker in its spec, so its turns are not claimed", c.Name)
		default:
			return err
		}
	})
	return backend, err
}

// promptFor is the answer to a claim that has a turn. If it fails, a repeat of the claim gets the same turn.
func (c *Call) promptFor(ctx context.Context, found *eventlog.Reservation, d conversation.Decision) (*chat.Prompt, error) {
	t := d.State.Turn(found.Agent)
	if len(d.Events) == 0 { // a repeat is a call like any other, and so keeps the lease
		if err := c.Store.Touch(ctx, found.Ref, t.Run); err != nil {
			return nil, err
		}
	}
	p, err := c.readPrompt(ctx, found.Ref, d.State, found.Agent)
	if err != nil {
		return nil, err
	}
	wire, err := c.withFileURLs(ctx, found.Ref, t, &p)
	if err != nil {
		return nil, err
	}
	wire.Namespace, wire.Session, wire.LogID, wire.Epoch = c.Namespace, d.State.Session.Name, found.LogID, d.Epoch
	wire.Callback, err = c.Callbacks.Issue(ctx, callback.Run{
		Ref: found.Ref, Backend: c.Name, ID: conversation.RunID{Seq: t.Run, Epoch: d.Epoch}, Deadline: t.Detached.Deadline,
	})
	wire.Callback.LeaseTimeout = t.Detached.LeaseTimeout
	return wire, err
}

// readPrompt reads an open turn with as much history as the call's backend takes, and holds the memory for that.
func (c *Call) readPrompt(ctx context.Context, ref engine.Ref, state *conversation.State, agent string) (prompt.Prompt, error) {
	const copies = 3 // as it is read, encoded, and in a buffer that grows by doubling
	backend := &v1alpha1.AgentBackend{}
	if !c.peek(ctx, c.Name, backend) {
		if err := c.lookUp(ctx, func() error {
			return client.IgnoreNotFound(c.Find.Live.Get(ctx, client.ObjectKey{Namespace: c.Namespace, Name: c.Name}, backend))
		}); err != nil {
			return prompt.Prompt{}, err
		}
	}
	request := kube.History(backend)
	if err := c.await(ctx, copies*request.HistoryBytes+chat.MaxTextBytes, shareWait); err != nil {
		return prompt.Prompt{}, err
	}
	p, err := c.Engine.Prompt(ctx, ref, state, agent, request)
	return p, cmp.Or(err, c.Hold(copies*p.Bytes()))
}

func (c *Call) withFileURLs(ctx context.Context, ref engine.Ref, t *conversation.Turn, p *prompt.Prompt) (*chat.Prompt, error) {
	sign, err := c.Files.In(ref).Signer(ctx, t.Detached.Deadline.Sub(c.Engine.Now()))
	return p.Wire(sign), err
}
