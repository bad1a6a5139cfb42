package engine

import (
	"context"

	"parley.dev/parley/internal/conversation"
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
