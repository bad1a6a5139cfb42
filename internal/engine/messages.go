package engine

import (
	"context"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
)

// Send does a send, and returns the message as the log has it, with its present fate. A message that
// is refused on record comes with an error too.
func (e *Engine) Send(ctx context.Context, ref Ref, c conversation.Send) (chat.Entry, error) {
	if trace.SpanContextFromContext(ctx).IsSampled() {
		headers := propagation.MapCarrier{}
		propagation.TraceContext{}.Inject(ctx, headers)
		c.Trace = headers["traceparent"]
	}
	d, err := e.Do(ctx, ref, c)
	if err != nil && len(d.Events) == 0 {
		return chat.Entry{}, err
	}

	message := d.Facts.Message
	if message == nil {
		message = conversation.FindMessage(d.Events, "")
	}
	if message == nil { // it was refused
		message = &d.Events[0]
	}
	entry, err := e.entry(ctx, ref, d.State, message, d.Events)
	if err == nil && entry.Fate.Phase == chat.Refused {
		err = &chat.Refusal{Reason: entry.Fate.Reason, Message: entry.Fate.Message}
	}
	return entry, err
}

// Message returns the message that answers for c.ID, with its present fate, or nil if there is none.
func (e *Engine) Message(ctx context.Context, ref Ref, c conversation.Send) (*chat.Entry, error) {
	state, err := e.State(ctx, ref)
	if err != nil {
		return nil, err
	}
	needs := conversation.NeedsOf(c, state)
	known, err := e.lookUp(ctx, ref, state, conversation.Needs{MessageID: needs.MessageID, Origin: needs.Origin})
	if known.Message == nil || known.Message.Type != chat.MessageSent {
		return nil, err
	}
	entry, err := e.entry(ctx, ref, state, known.Message, nil)
	if err != nil {
		return nil, err
	}
	return &entry, nil
}

// entry finds a message's fate in state, in the events that were just appended, or else in the log.
func (e *Engine) entry(ctx context.Context, ref Ref, state *conversation.State, message *conversation.Event,
	appended []conversation.Event,
) (chat.Entry, error) {
	t := &chat.Transcriber{Known: state.Fate}
	t.Add(message.Wire())
	last := message.Seq
	for i := range appended {
		if appended[i].Seq == last+1 && t.Unsettled() {
			t.Settle(appended[i].Wire())
			last++
		}
	}
	err := e.settle(ctx, ref, t, last, state.Seq)
	if err == nil {
		err = e.presentText(ctx, ref, &t.Entries[0])
	}
	return t.Entries[0], err
}
