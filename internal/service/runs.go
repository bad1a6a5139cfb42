package service

import (
	"cmp"
	"context"
	"errors"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/callback"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/files"
	"parley.dev/parley/internal/prompt"
)

// admitRun checks the token of the run that the call is about.
func (c *Call) admitRun(ctx context.Context, _ Permission) (err error) {
	c.run, err = c.Callbacks.Verify(ctx, c.Namespace, c.Name, c.Item, c.RunToken)
	return err
}

// openRun takes the call's run out of Parley if it has not left yet, and refuses one that is over.
func (c *Call) openRun(ctx context.Context) (*conversation.State, *conversation.Queue, error) {
	d, err := c.Engine.Do(ctx, c.run.Ref, conversation.Callback{Run: c.run.ID, Deadline: c.run.Deadline})
	if err != nil {
		return nil, nil, err
	}
	return d.State, d.State.QueueOfRun(c.run.ID.Seq), nil
}

// touchRun is openRun for a call that may write nothing else to show that the agent is alive.
func (c *Call) touchRun(ctx context.Context) (*conversation.State, *conversation.Queue, error) {
	state, q, err := c.openRun(ctx)
	if err == nil && q.Turn.Detached.LeaseTimeout > 0 {
		err = c.Store.Touch(ctx, c.run.Ref, c.run.ID.Seq)
	}
	return state, q, err
}

func (c *Call) report(ctx context.Context, p chat.Progress) (*chat.ProgressReceipt, error) {
	step, fragment, bad := conversation.ReadProgress(p)
	if bad != nil {
		return nil, bad
	}
	open := c.openRun
	if step == nil && fragment == nil {
		open = c.touchRun
	}
	state, q, err := open(ctx)
	switch {
	case err != nil:
		return nil, err
	case step != nil:
		_, err = c.Engine.Do(ctx, c.run.Ref, conversation.RecordStep{Run: c.run.ID, Step: *step})
	case fragment != nil:
		if err = fragment.Check().Err(); err == nil {
			err = c.Store.AddFragment(ctx, c.run.Ref, c.run.ID.Seq, *fragment)
		}
	}
	return &chat.ProgressReceipt{Steer: len(state.Steering(q)) > 0}, c.explainToAgent(ctx, err)
}

// explainToAgent ends the turn of a run that has passed a limit. Any other mistake is the agent's to mend.
func (c *Call) explainToAgent(ctx context.Context, err error) error {
	refusal, refused := errors.AsType[*chat.Refusal](err)
	switch {
	case refused && refusal.Reason == chat.AgentFailed:
		return chat.Refuse(chat.Invalid, "%s", refusal.Message)
	case refused && refusal.Reason == chat.ReplyTooLarge:
		_, ended := c.Engine.Do(ctx, c.run.Ref, conversation.Finish{Run: c.run.ID, Reason: refusal.Reason, Message: refusal.Message})
		return cmp.Or(ended, err)
	}
	return err
}

func (c *Call) take(ctx context.Context, r chat.TakeRequest) (*chat.Taken, error) {
	_, q, err := c.touchRun(ctx)
	if err != nil {
		return nil, err
	}
	take := conversation.Take{Run: c.run.ID, Step: r.Step}
	d, err := c.Engine.Do(ctx, c.run.Ref, take)
	if err != nil {
		return nil, err
	}
	messages := take.Answer(d)
	if len(messages) == 0 {
		return &chat.Taken{Messages: []chat.PromptMessage{}}, nil
	}
	if err := c.holdPage(ctx, shareWait); err != nil {
		return nil, err
	}
	texts, err := c.Engine.Texts(ctx, c.run.Ref, prompt.TextsOf(messages)...)
	if err != nil {
		return nil, err
	}
	wire, err := c.withFileURLs(ctx, c.run.Ref, q.Turn, new(prompt.Of(messages, texts, d.Now)))
	return &chat.Taken{Text: wire.Text, Messages: wire.Messages}, err
}

func (c *Call) finish(ctx context.Context, a chat.Answer) (*chat.TurnResult, error) {
	var p prompt.Prompt
	if a.Summary != nil { // only the history says how far that reaches
		state, q, err := c.openRun(ctx)
		if err == nil {
			p, err = c.readPrompt(ctx, c.run.Ref, state, q.Agent)
		}
		if err != nil && chat.ReasonOf(err) != chat.TurnNotOpen {
			return nil, err
		}
	}
	a.Error = callback.Redact(a.Error, c.RunToken)
	finish := conversation.Finish{Run: c.run.ID, Outcome: p.Outcome(a)}
	d, err := c.Engine.Do(ctx, c.run.Ref, finish)
	if err != nil {
		return nil, err
	}
	ending := finish.Ending(d).Wire()
	return &chat.TurnResult{Agent: ending.Agent, Turn: ending.Payload.Turn, Seq: ending.Seq, Open: !ending.EndsTurn()}, nil
}

func (c *Call) uploadForRun(ctx context.Context, f NewFile) (*chat.File, error) {
	if _, _, err := c.touchRun(ctx); err != nil {
		return nil, err
	}
	return c.saveFile(ctx, c.run.Ref, f)
}

func (c *Call) downloadForRun(ctx context.Context, id string) (*files.Reader, error) {
	if _, _, err := c.touchRun(ctx); err != nil {
		return nil, err
	}
	return c.openFile(ctx, c.run.Ref, id)
}
