// Package exchange is what a protocol is given for one call to an agent, and
// how it reports back. Retries, timeouts and limits are not a protocol's concern.
package exchange

import (
	"cmp"
	"context"
	"strings"
	"time"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/prompt"
)

// A Reporter is told of a call's progress as it happens.
type Reporter interface {
	// Delta passes on a fragment of the reply, and Reasoning one of the agent's reasoning.
	Delta(text string)
	Reasoning(text string)
	// Step returns once a step is durable. A *chat.Refusal says why it was not taken.
	Step(ctx context.Context, s conversation.Step) error
	// RecordRemote stores the agent's own task, so that another runner can recover its answer.
	RecordRemote(ctx context.Context, r chat.Remote) error
	// Callback lets the agent report by itself for so long. The deadline is by the log's clock.
	Callback(ctx context.Context, timeLeft time.Duration) (_ chat.Callback, deadline time.Time, _ error)
}

// An Exchange is one request to an agent and its reply.
type Exchange struct {
	Namespace, Session, LogID string
	Epoch                     int64
	Prompt                    prompt.Prompt
	// Run may be nil, for a call that nobody follows. It then takes no steps.
	Run   Reporter
	Files Files

	// The protocol sets these as it learns them, also when the call then fails. Usage leaves out that of the steps.
	Usage     chat.Usage
	Approvals []chat.ApprovalRequest
	Remote    *chat.Remote
	Summary   *conversation.NewSummary
	// RunToken is the one that the agent was given, which its errors may quote.
	RunToken string
	// Accepted is the deadline of an agent that has kept the turn, to report by callback.
	Accepted time.Time
	// Abandon ends work that would outlive the connection. It is nil while there is none.
	Abandon func(ctx context.Context) error

	// text and reasoning have been streamed since the last step.
	text, reasoning strings.Builder
	stepped         bool
	answer          conversation.Body
	// inlined are the files to put into the request, by their placeholders.
	inlined map[string]chat.File
}

// Stream adds a fragment to the reply.
func (x *Exchange) Stream(fragment string) error { return x.stream(&x.text, fragment, Reporter.Delta) }

// Reason adds a fragment of reasoning, which is kept as a part of the next step.
func (x *Exchange) Reason(fragment string) error {
	return x.stream(&x.reasoning, fragment, Reporter.Reasoning)
}

func (x *Exchange) stream(to *strings.Builder, fragment string, report func(Reporter, string)) error {
	if to.Len()+len(fragment) > conversation.MaxReplyBytes {
		return ErrTooLarge
	}
	if to.WriteString(fragment); fragment != "" && x.Run != nil {
		report(x.Run, fragment)
	}
	return nil
}

// Step records a step, with the fragments that were streamed since the last. If it is refused, the call must fail.
func (x *Exchange) Step(ctx context.Context, s conversation.Step) error {
	// One that the agent sends again has its fragments already.
	repeated := 0 < s.Number && s.Number < x.Prompt.NextStep
	if !repeated {
		s.Number, s.Streamed = cmp.Or(s.Number, x.Prompt.NextStep), x.fragments()
	}
	if err := x.Run.Step(ctx, s); err != nil || repeated {
		return err
	}
	x.text.Reset()
	x.reasoning.Reset()
	x.stepped = true
	x.Prompt.NextStep++
	return nil
}

func (x *Exchange) fragments() conversation.Fragments {
	return conversation.Fragments{Text: x.text.String(), Reasoning: x.reasoning.String()}
}

// Settle gives the final answer. Its text, unless that is empty, replaces the steps' text and what was streamed.
func (x *Exchange) Settle(answer conversation.Body) error {
	if answer.Bytes() > conversation.MaxReplyBytes {
		return ErrTooLarge
	}
	x.answer = answer
	return nil
}

// Text is the final answer's text or, without one, what was streamed since the last step.
func (x *Exchange) Text() string { return cmp.Or(x.answer.Text, x.text.String()) }

// Replied reports whether the agent has begun its reply or taken a step.
func (x *Exchange) Replied() bool { return x.stepped || x.Text() != "" }

// Started reports whether the agent has given any output, if only reasoning.
func (x *Exchange) Started() bool { return x.Replied() || x.reasoning.Len() > 0 }

// Outcome is what the call has come to so far.
func (x *Exchange) Outcome() conversation.Outcome {
	return conversation.Outcome{
		Body: x.answer, Streamed: x.fragments(), Usage: x.Usage, Approvals: x.Approvals, Remote: x.Remote, Summary: x.Summary, Accepted: x.Accepted,
	}
}
