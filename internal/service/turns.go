package service

import (
	"context"
	"time"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/engine"
)

// stopWait is how long a stop waits for the runner to end the turn.
const stopWait = 3 * time.Second

// do runs a command in the session, once its log knows the queues of these agents as they are.
func (c *Call) do(ctx context.Context, command conversation.Command, agents ...string) (engine.Ref, *conversation.State, error) {
	ref, err := c.logToWrite(ctx, agents...)
	if err != nil {
		return ref, nil, err
	}
	d, err := c.Engine.Do(ctx, ref, command)
	return ref, d.State, err
}

func (c *Call) stop(ctx context.Context, r chat.TurnRequest) (*chat.TurnResult, error) {
	ref, state, err := c.do(ctx, conversation.Stop{Agent: r.Agent, Turn: r.Turn, By: c.actor(r.OnBehalfOf)})
	if err != nil {
		return nil, err
	}
	result := newestTurn(state, r.Agent)
	ctx, cancel := context.WithTimeout(ctx, stopWait)
	defer cancel()
	isOpen := func(s *conversation.State) bool {
		return s.Turn(r.Agent) != nil && s.Turn(r.Agent).Number == result.Turn
	}
	// The stop is committed, so whatever ends the wait, the answer is a success.
	if now, _ := c.Engine.Await(ctx, ref, func(s *conversation.State) bool { return !isOpen(s) }); now != nil {
		result.Seq, result.Open = now.Seq, isOpen(now)
	}
	return result, nil
}

func (c *Call) continueTurn(ctx context.Context, r chat.TurnRequest) (*chat.TurnResult, error) {
	_, state, err := c.do(ctx, conversation.Continue{Agent: r.Agent, Turn: r.Turn, By: c.actor(r.OnBehalfOf)}, r.Agent)
	if err != nil {
		return nil, err
	}
	return newestTurn(state, r.Agent), nil
}

func (c *Call) decide(ctx context.Context, r chat.DecisionRequest) (*chat.TurnResult, error) {
	if r.Approved == nil && r.Response == nil {
		return nil, chat.Refuse(chat.Invalid, "approved is required: true or false")
	}
	_, state, err := c.do(ctx, conversation.Resume{
		Agent: r.Agent, Approval: r.Approval, Approved: r.Approved == nil || *r.Approved,
		Comment: r.Comment, Response: r.Response, By: c.actor(r.OnBehalfOf),
	})
	if err != nil {
		return nil, err
	}
	return newestTurn(state, r.Agent), nil
}

func newestTurn(state *conversation.State, agent string) *chat.TurnResult {
	queue := state.Queue(agent)
	return &chat.TurnResult{Agent: agent, Turn: queue.Turns, Seq: state.Seq, Open: queue.Turn != nil}
}

func (c *Call) offer(ctx context.Context, r chat.HandoffRequest) (*chat.Handoff, error) {
	_, state, err := c.do(ctx, conversation.Offer{From: r.From, To: r.To, Summary: r.Summary, By: c.actor(r.OnBehalfOf)}, r.From, r.To)
	if err != nil {
		return nil, err
	}
	return state.OfferTo(r.To), nil
}

func (c *Call) accept(ctx context.Context, onBehalfOf string) (*chat.Handoff, error) {
	id := c.Item
	_, state, err := c.do(ctx, conversation.Accept{ID: id, By: c.actor(onBehalfOf)})
	if err != nil {
		return nil, err
	}
	return state.Handoff(id), nil
}

func (c *Call) decline(ctx context.Context, onBehalfOf string) (*chat.Handoff, error) {
	_, state, err := c.do(ctx, conversation.Decline{ID: c.Item, By: c.actor(onBehalfOf)})
	if err != nil {
		return nil, err
	}
	return state.Handoff(c.Item), nil
}

func (c *Call) heartbeat(ctx context.Context, _ None) (*chat.Head, error) {
	ref, state, err := c.do(ctx, conversation.Heartbeat{})
	if err != nil {
		return nil, err
	}
	return &chat.Head{Seq: state.Seq}, c.Store.Ping(ctx, ref)
}
