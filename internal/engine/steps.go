package engine

import (
	"context"
	"slices"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/eventlog"
)

// withStepTexts completes the replies that start with their steps' text, which the log stores only
// with those steps. It ends the events with the one that takes their content past bytes.
func (e *Engine) withStepTexts(ctx context.Context, ref Ref, events []conversation.Event, bytes int) ([]conversation.Event, error) {
	var replies []*conversation.Event
	for i := range events {
		if bytes -= events[i].Bytes(); lacksStepTexts(events[i]) {
			replies, bytes = append(replies, &events[i]), bytes-events[i].StepsOf().TextBytes
		}
		if bytes < 0 {
			events = events[:i+1]
			break
		}
	}
	if replies == nil {
		return events, nil
	}
	texts, err := e.store.StepTexts(ctx, ref, replies)
	for i, text := range texts {
		replies[i].Content = replies[i].After(string(text))
	}
	return events, err
}

func lacksStepTexts(e conversation.Event) bool { return !e.Erased && e.StepsOf().TextBytes > 0 }

// Approvals returns all that a queue's suspended turn asked for, whole, and with the tool call that each is about.
func (e *Engine) Approvals(ctx context.Context, ref Ref, q *conversation.Queue) ([]chat.Approval, error) {
	suspension, err := e.withText(ctx, ref, q.Turn.SuspendedSeq)
	if err != nil {
		return nil, err
	}
	approvals := suspension.Approvals()
	// find takes the newest call with an id, and reports whether any is still missing.
	find := func(in *conversation.Event) (missing bool) {
		parts := in.Body().Parts
		for i := range approvals {
			a := &approvals[i]
			for j := range slices.Backward(parts) {
				if a.Tool == nil && parts[j].Type == chat.ToolCallPart && parts[j].CallID == a.CallID {
					a.Tool = &parts[j]
				}
			}
			missing = missing || a.CallID != "" && a.Tool == nil
		}
		return missing
	}
	for last, missing := suspension.Seq, find(suspension); missing; {
		steps, err := e.store.Events(ctx, ref, eventlog.Range{
			First: q.Turn.Seq, Last: last, Types: []chat.EventType{chat.TurnStepped}, Backward: true, TextBytes: pageBytes / 16,
		})
		if len(steps) == 0 {
			return approvals, err
		}
		for i := range steps {
			if last = steps[i].Seq - 1; missing && steps[i].Agent == q.Agent {
				missing = find(&steps[i])
			}
		}
	}
	return approvals, nil
}
