package service

import (
	"cmp"
	"context"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/engine"
)

func (c *Call) send(ctx context.Context, r chat.SendRequest) (*chat.Receipt, error) {
	if r.ID == "" {
		r.ID = chat.NewID()
	}
	send := conversation.Send{
		ID: r.ID, Agent: r.Agent, Sender: c.actor(r.OnBehalfOf),
		Text: r.Text, Parts: r.Parts, Metadata: r.Metadata,
		Language: r.Language, Command: r.Command, Interrupt: r.Interrupt, Steer: r.Steer, Replaces: r.Replaces,
	}
	if bad := send.Check(); bad != nil {
		return nil, bad
	}
	ref, err := c.logToWrite(ctx, r.Agent)
	if err != nil {
		return nil, err
	}
	m, err := c.Engine.Send(ctx, ref, send)
	if err != nil {
		return nil, err
	}
	receipt := &chat.Receipt{ID: r.ID, Seq: m.Seq, Epoch: c.epoch, Delivery: chat.DeliveryDropped, Position: m.Fate.Position, Fate: *m.Fate}
	switch {
	case m.Fate.Turn > 0:
		receipt.Delivery = chat.DeliveryDelivered
	case m.Fate.Phase == chat.Queued:
		receipt.Delivery = chat.DeliveryQueued
	}
	return receipt, nil
}

// post is for whoever may claim from the agent's backend.
func (c *Call) post(ctx context.Context, r chat.PostRequest) (*chat.PostReceipt, error) {
	post := conversation.Post{ID: cmp.Or(r.ID, chat.NewID()), Agent: r.Agent, Text: r.Text, Parts: r.Parts, Metadata: r.Metadata}
	if bad := post.Check(); bad != nil {
		return nil, bad
	}
	ref, err := c.logToWrite(ctx, r.Agent)
	if err != nil {
		return nil, err
	}
	state, err := c.Engine.Cached(ctx, ref)
	if err != nil {
		return nil, err
	}
	if q := state.Queue(r.Agent); q != nil {
		claims := c.action(mayClaim)
		claims.Resource, claims.Name, post.Backend = Backends, q.Settings.Backend, q.Settings.Backend
		if err := c.require(ctx, claims); err != nil {
			return nil, err
		}
	}
	d, err := c.Engine.Do(ctx, ref, post)
	if err != nil {
		return nil, err
	}
	return &chat.PostReceipt{ID: post.ID, Seq: cmp.Or(d.Facts.Message, conversation.FindMessage(d.Events, "")).Seq}, nil
}

func (c *Call) message(ctx context.Context, _ None) (*chat.Entry, error) {
	ref, err := c.logToPage(ctx)
	if err != nil {
		return nil, err
	}
	return c.namedMessage(ctx, ref)
}

func (c *Call) edit(ctx context.Context, r chat.EditRequest) (*chat.Entry, error) {
	body := conversation.Body{Text: r.Text, Parts: r.Parts, Metadata: r.Metadata}
	if bad := body.CheckMessage(); bad != nil {
		return nil, bad
	}
	return c.change(ctx, conversation.Edit{ID: c.Item, By: c.actor(r.OnBehalfOf), Body: body})
}

func (c *Call) cancel(ctx context.Context, onBehalfOf string) (*chat.Entry, error) {
	return c.change(ctx, conversation.Cancel{ID: c.Item, By: c.actor(onBehalfOf)})
}

func (c *Call) change(ctx context.Context, command conversation.Command) (*chat.Entry, error) {
	if err := c.holdPage(ctx, shareWait); err != nil { // for the answer, which has the text
		return nil, err
	}
	ref, _, err := c.do(ctx, command)
	if err != nil {
		return nil, err
	}
	return c.namedMessage(ctx, ref)
}

func (c *Call) namedMessage(ctx context.Context, ref engine.Ref) (*chat.Entry, error) {
	m, err := c.Engine.Message(ctx, ref, conversation.Send{ID: c.Item})
	if m == nil && err == nil {
		return nil, conversation.NoSuchMessage(c.Item)
	}
	return m, err
}
