package webhook

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"time"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/backend/exchange"
	"parley.dev/parley/internal/conversation"
)

func readWhole(body io.Reader, x *exchange.Exchange) error {
	data, err := io.ReadAll(body)
	if err != nil {
		return fmt.Errorf("%w: %w", exchange.ErrCut, err)
	}
	a, err := decode(data)
	if err != nil {
		return err
	}
	return a.settle(x)
}

func readStream(ctx context.Context, body io.ReadCloser, x *exchange.Exchange) error {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxLine)
	for lines.Scan() {
		if len(bytes.TrimSpace(lines.Bytes())) == 0 {
			continue
		}
		a, err := decode(lines.Bytes())
		switch {
		case err != nil && lines.Err() != nil:
			return fmt.Errorf("%w: %w", exchange.ErrCut, lines.Err())
		case err != nil:
			return err
		case a.isLast():
			drain(body)
			return a.settle(x)
		}
		if err := a.report(ctx, x); err != nil {
			return err
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("%w: %w", exchange.ErrCut, err)
	}
	return fmt.Errorf(`%w: the last line must be the answer, with "text" and no "delta"`, exchange.ErrCut)
}

// isLast tells the answer from the lines before it. An answer may have a field called reasoning for its own ends.
func (a *answer) isLast() bool {
	return a.Delta == nil && a.Step == nil && (a.Reasoning == nil || a.Text != nil || a.Parts != nil || a.Approval != nil)
}

// report passes on a line that is not the last.
func (a *answer) report(ctx context.Context, x *exchange.Exchange) error {
	if err := cmp.Or(x.Reason(value(a.Reasoning)), x.Stream(value(a.Delta))); err != nil || a.Step == nil {
		return err
	}
	number := int(*a.Step)
	if number < 1 || float64(number) != *a.Step {
		return fmt.Errorf("the agent sent step %v; steps count from the request's nextStep", *a.Step)
	}
	return x.Step(ctx, conversation.Step{Number: number, Body: a.body(), Usage: a.usage()})
}

func value(optional *string) string { return *cmp.Or(optional, new("")) }

func (a *answer) body() conversation.Body {
	return conversation.Body{Text: value(a.Text), Parts: a.Parts, Metadata: a.Metadata}
}

func (a *answer) usage() chat.Usage {
	return chat.Usage{InputTokens: int64(a.Usage.InputTokens), OutputTokens: int64(a.Usage.OutputTokens)}
}

// drain reads to the end of a stream, without which its connection is not used again.
func drain(body io.ReadCloser) {
	defer time.AfterFunc(drainTimeout, func() { _ = body.Close() }).Stop()
	_, _ = io.Copy(io.Discard, body)
}

func decode(data []byte) (a answer, err error) {
	err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &a, lenient, conversation.BoundParts)
	if refusal, ok := errors.AsType[*chat.Refusal](err); ok {
		return a, fmt.Errorf("in the answer, %s", refusal.Message)
	}
	if field, ok := errors.AsType[*json.SemanticError](err); ok && field.JSONPointer != "" {
		return a, fmt.Errorf("the answer's %s has the wrong type; an answer is like %s", field.JSONPointer, fullAnswer)
	}
	if err != nil {
		return a, fmt.Errorf(`the answer is not JSON such as {"text": "Hello"} (a stream needs the type %s): %w`, streamType, err)
	}
	return a, nil
}

func (a *answer) settle(x *exchange.Exchange) error {
	x.Usage = a.usage()
	var s summary
	if a.Summary != nil && json.Unmarshal(a.Summary, &s, lenient) == nil {
		through := int64(s.ThroughSeq)
		x.Summary = &conversation.NewSummary{Text: s.Text, ThroughSeq: through, FirstSeq: x.Prompt.Resumes(through)}
	}
	if a.Approval != nil {
		x.Approval = &chat.Approval{Summary: a.Approval.Summary}
	}
	switch {
	case a.Text != nil || a.Parts != nil || a.Approval != nil:
		return x.Settle(a.body())
	case a.Error != nil:
		return fmt.Errorf(`the answer has no "text", and the error %s`, a.Error)
	}
	return errors.New(`the answer has no "text" and no "parts"`)
}
