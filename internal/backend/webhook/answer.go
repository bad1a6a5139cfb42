package webhook

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/backend/exchange"
	"parley.dev/parley/internal/conversation"
)

// answer is the agent's whole answer or, with Delta, Reasoning or Step, one line of a streamed one.
type answer struct {
	Delta *string `json:"delta"`
	// Reasoning, Step and Metadata are ignored in an answer that gives those names to values of other types.
	Reasoning jsontext.Value `json:"reasoning"`
	Step      jsontext.Value `json:"step"`

	Text     *string        `json:"text"`
	Parts    []chat.Part    `json:"parts"`
	Metadata jsontext.Value `json:"metadata"`
	// Summary is of any type, since an agent that gave this name to something else must go on working.
	Summary jsontext.Value `json:"summary"`
	// Usage takes 12.0 for 12, as many languages write a number.
	Usage struct {
		InputTokens  float64 `json:"inputTokens"`
		OutputTokens float64 `json:"outputTokens"`
	} `json:"usage"`
	Approval  *chat.ApprovalRequest  `json:"approval"`
	Approvals []chat.ApprovalRequest `json:"approvals"`
	// Error is quoted if there is no Text.
	Error jsontext.Value `json:"error"`
}

// summary is an answer's stand-in for older history.
type summary struct {
	Text       string  `json:"text"`
	ThroughSeq float64 `json:"throughSeq"`
}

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
	return a.Delta == nil && !a.isStep() && (a.Reasoning.Kind() != '"' || a.answers())
}

func (a *answer) isStep() bool {
	kind := a.Step.Kind()
	return kind == '0' || kind != 0 && kind != 'n' && a.Text == nil
}

func (a *answer) answers() bool {
	return a.Text != nil || a.Parts != nil || a.Approval != nil || len(a.Approvals) > 0
}

// report passes on a line that is not the last.
func (a *answer) report(ctx context.Context, x *exchange.Exchange) error {
	reasoning, _ := jsontext.AppendUnquote(nil, a.Reasoning) // it mends bad UTF-8, and gives nothing for another type
	if err := cmp.Or(x.Reason(string(reasoning)), x.Stream(value(a.Delta))); err != nil || !a.isStep() {
		return err
	}
	given, _ := strconv.ParseFloat(string(a.Step), 64)
	number := int(given)
	if number < 1 || float64(number) != given {
		return fmt.Errorf("the agent sent step %s; steps count from the request's nextStep", a.Step)
	}
	return x.Step(ctx, conversation.Step{Number: number, Body: a.body(), Usage: a.usage()})
}

func value(optional *string) string { return *cmp.Or(optional, new("")) }

func (a *answer) body() conversation.Body {
	b := conversation.Body{Text: value(a.Text), Parts: a.Parts}
	if a.Metadata.Kind() == '{' {
		b.Metadata = a.Metadata
	}
	return b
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
	given := chat.Answer{Approval: a.Approval, Approvals: a.Approvals}
	var s summary
	if a.Summary != nil && json.Unmarshal(a.Summary, &s, lenient) == nil {
		given.Summary = &chat.Summary{Text: s.Text, ThroughSeq: int64(s.ThroughSeq)}
	}
	o := x.Prompt.Outcome(given)
	x.Usage, x.Summary, x.Approvals = a.usage(), o.Summary, o.Approvals
	switch {
	case a.answers():
		return x.Settle(a.body())
	case a.Error != nil:
		return fmt.Errorf(`the answer has no "text", and the error %s`, a.Error)
	}
	return errors.New(`the answer has no "text" and no "parts"`)
}
