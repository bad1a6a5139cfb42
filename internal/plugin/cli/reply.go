package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/plugin/inert"
	"parley.dev/parley/internal/plugin/wording"
)

// waiting holds the flags of a command that can stay for the agent's reply.
type waiting struct {
	asked   bool
	timeout time.Duration
}

func (w *waiting) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&w.asked, "wait", "w", false, "Print the answer as it is written; with --output, the event that ends it")
	cmd.Flags().DurationVar(&w.timeout, "timeout", 0, "Give up on --wait after this long, which takes nothing back; 0 never does")
}

// A replyPrinter prints one reply as it is written.
type replyPrinter struct {
	*plugin

	session *chat.Session
	agent   string
	out     inert.Stream
	printed []byte
	quiet   *progress
	steps   stepPrinter
	// text pairs the reply's fragments with the steps' text. Once they differ, held keeps the fragments back.
	text overlap
	held bool
}

// streamReply follows the log until the reply is whole, or until it is plain that it will not come
// without somebody acting.
func (p *plugin) streamReply(ctx context.Context, session *chat.Session, w waiting, what chat.Awaited) error {
	if w.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, w.timeout)
		defer cancel()
	}
	r := p.newReplyPrinter(session, what.Agent)
	what.Reasoning = p.format == ""
	last, err := r.follow(ctx, what)
	r.quiet.stop()
	r.steps.endLine()
	if last != nil && p.format != "" {
		err = cmp.Or(p.show(last, nil), err)
	}
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil {
		err = fmt.Errorf("%w after %s waiting for %s, who may still answer", errTimedOut, w.timeout, what.Agent)
	}
	return cmp.Or(r.out.End(), err)
}

func (p *plugin) newReplyPrinter(session *chat.Session, agent string) *replyPrinter {
	return &replyPrinter{
		plugin: p, session: session, agent: agent, out: inert.Stream{To: p.Out},
		quiet: p.startProgress("Waiting for "+agent, 0), steps: newStepPrinter(p.ErrOut, isTerminal(p.Out) && isTerminal(p.ErrOut)),
	}
}

// follow returns the event that ended the wait, and an error unless that is a reply.
func (r *replyPrinter) follow(ctx context.Context, what chat.Awaited) (*chat.Event, error) {
	for u, err := range r.session.FollowReply(ctx, what) {
		done := false
		switch {
		case u.Event != nil:
			done, err = r.take(ctx, u.Event)
		case u.Delta != nil:
			err = r.printFragment(u.Delta)
		case u.Reasoning != nil:
			r.quiet.stop()
			r.steps.printReasoning(u.Reasoning.Text)
		}
		if done {
			return u.Event, err
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, ctx.Err()
}

func (r *replyPrinter) take(ctx context.Context, e *chat.Event) (done bool, err error) {
	switch p := &e.Payload; e.Type {
	case chat.TurnStepped:
		r.printStep(p)
	case chat.AgentResponded:
		return true, r.printEnd(p)
	case chat.AgentError:
		return true, cmp.Or[error](r.printEnd(p), &outcome{exitUnanswered, p.Reason, p.Message})
	case chat.MessageCancelled:
		return true, &outcome{code: exitUnanswered, message: "the message was cancelled"}
	case chat.SessionEnded:
		if p.TerminationReason == chat.Deleted {
			return r.stillSo(ctx, (*chat.State).Closed, &outcome{code: exitUnanswered, message: "the Session was deleted before the message was read"})
		}
		return r.stillSo(ctx, (*chat.State).Closed,
			&outcome{exitUnanswered, chat.SessionClosed, "the session closed, and the message is still pending"})
	case chat.TurnWaiting:
		if p.Reason != "" {
			r.waitFor(string(p.Reason))
		}
	case chat.TurnDetached:
		if holder := wording.Holder(p.Detached); holder != "" {
			r.waitFor(holder)
		}
	case chat.TurnSuspended:
		if err := r.printEnd(p); err != nil {
			return false, err
		}
		r.printed, r.text, r.held = nil, overlap{}, false
		open, err := stillOpen(ctx, r.session, r.agent, wording.Asked(p))
		if err != nil || len(open) == 0 {
			return false, err
		}
		return true, r.awaitingDecision(r.agent, open)
	}
	return false, nil
}

// stillSo ends the wait with an outcome unless the session has moved on, as it may have when an id
// is sent again.
func (r *replyPrinter) stillSo(ctx context.Context, holds func(*chat.State) bool, o *outcome) (done bool, err error) {
	now, err := r.session.State(ctx, 0)
	if err != nil || !holds(&now.State) {
		return false, err
	}
	return true, o
}

// waitFor says what the agent is at, in the line of progress. That has no room once the reply has begun.
func (r *replyPrinter) waitFor(doing string) {
	const width = 40
	if len(r.printed) == 0 {
		r.quiet.stop()
		r.steps.endLine()
		r.quiet = r.startProgress(fmt.Sprintf("Waiting for %s (%s)", inert.Line(r.agent), wording.Excerpt(doing, width)), 0)
	}
}

// printStep leaves a step's text to the reply, which has it unless the agent gives another.
func (r *replyPrinter) printStep(p *chat.Payload) {
	if r.format != "" {
		return
	}
	r.quiet.stop()
	r.steps.printParts(p.Parts)
	r.text.recorded(p.Text)
	r.waitFor(cmp.Or(p.Text, fmt.Sprint("step ", p.Step)))
}

// printFragment stops streaming into a pipe or a file once a step has text that was not streamed. The
// reply may start with that text, and what was written there cannot be taken back.
func (r *replyPrinter) printFragment(d *chat.Delta) error {
	if _, fits := r.text.streamed(d.Text); !fits && !isTerminal(r.Out) {
		r.held = true
	}
	if r.held {
		return nil
	}
	return r.print(d.Offset, d.Text)
}

// printEnd prints the rest of a reply, and then its other parts.
func (r *replyPrinter) printEnd(p *chat.Payload) error {
	if r.format != "" {
		return nil
	}
	err := cmp.Or(r.print(0, p.Text), r.out.End())
	r.steps.replyLineOpen = false
	r.steps.printParts(p.Parts)
	r.steps.endLine()
	return err
}

// print shows the part of the reply from offset that is not on the screen yet. A reply that turns
// out to differ from its fragments is printed again.
func (r *replyPrinter) print(offset int, text string) error {
	if r.format != "" {
		return nil
	}
	r.quiet.stop()
	r.steps.endLine()
	known := r.printed[min(offset, len(r.printed)):]
	n := min(len(known), len(text))
	if string(known[:n]) == text[:n] {
		r.printed = append(r.printed, text[n:]...)
		return r.write(text[n:])
	}
	if err := r.out.End(); err != nil {
		return err
	}
	r.note("%s revised its reply:", r.agent)
	r.printed = append(r.printed[:offset], text...)
	return r.write(string(r.printed))
}

func (r *replyPrinter) write(text string) error {
	if text != "" {
		r.steps.replyLineOpen = !strings.HasSuffix(text, "\n")
	}
	return r.out.Print(text)
}
