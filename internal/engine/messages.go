package engine

import (
	"context"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"parley.dev/parley/internal/conversation"
)

// Send does a send, and returns the message as the log has it, with its present fate. A message that
// is refused on record comes with an error too.
func (e *Engine) Send(ctx context.Context, ref Ref, c conversation.Send) (conversation.Entry, error) {
	if trace.SpanContextFromContext(ctx).IsSampled() {
		headers := propagation.MapCarrier{}
		propagation.TraceContext{}.Inject(ctx, headers)
		c.Trace = headers["traceparent"]
	}
	d, decided, err := e.run(ctx, ref, c, do)
	if err != nil && len(d.Events) == 0 {
		return conversation.Entry{}, err
	}

	message := decided.(conversation.Send).Prior
	if message == nil {
		message = &d.Events[0]
	}
	entry, err := e.entry(ctx, ref, d.State, message, d.Events)
	if err == nil && entry.Fate.Phase == conversation.Refused {
		err = &conversation.Refusal{Reason: entry.Fate.Reason, Message: entry.Fate.Message}
	}
	return entry, err
}

// Message returns the message that answers for c.ID, with its present fate, or nil if there is none.
func (e *Engine) Message(ctx context.Context, ref Ref, c conversation.Send) (*conversation.Entry, error) {
	state, err := e.State(ctx, ref)
	if err != nil {
		return nil, err
	}
	message, err := e.prior(ctx, ref, state, c)
	if message == nil {
		return nil, err
	}
	entry, err := e.entry(ctx, ref, state, message, nil)
	if err != nil {
		return nil, err
	}
	return &entry, nil
}

// entry finds a message's fate in state, in the events that were just appended, or else in the log.
func (e *Engine) entry(ctx context.Context, ref Ref, state *conversation.State, message *conversation.Event,
	appended []conversation.Event,
) (conversation.Entry, error) {
	t := conversation.NewTranscriber(state)
	t.Add(message)
	last := message.Seq
	for i := range appended {
		if appended[i].Seq == last+1 {
			t.Settle(&appended[i])
			last++
		}
	}
	err := e.settle(ctx, ref, t, last, state.Seq)
	if err == nil {
		err = e.presentText(ctx, ref, &t.Entries[0])
	}
	return t.Entries[0], err
}
