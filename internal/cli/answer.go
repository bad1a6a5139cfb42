package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/cli/inert"
	"parley.dev/parley/internal/conversation"
)

// waiting holds the flags of a command that can stay for the agent's answer.
type waiting struct {
	asked   bool
	timeout time.Duration
}

func (w *waiting) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&w.asked, "wait", "w", false, "Print the answer as it is written; with --output, the event that ends it")
	cmd.Flags().DurationVar(&w.timeout, "timeout", 0, "Give up on --wait after this long, which takes nothing back; 0 never does")
}

// awaited is a turn, known by its number or by a message that it will read, and a seq before it.
type awaited struct {
	agent   string
	turn    int
	message string
	after   int64
}

// An answer prints one turn's reply from the log.
type answer struct {
	*plugin
	awaited

	session *chat.Session
	out     inert.Stream
	printed []byte
	quiet   *progress
}

// streamAnswer follows the log until the awaited turn has answered, or until it is plain that it
// will not without somebody acting.
func (p *plugin) streamAnswer(ctx context.Context, session *chat.Session, w waiting, what awaited) error {
	if w.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, w.timeout)
		defer cancel()
	}
	a := &answer{plugin: p, awaited: what, session: session, out: inert.Stream{To: p.Out}}
	a.quiet = p.startProgress("Waiting for "+what.agent, 0)

	last, err := a.follow(ctx)
	a.quiet.stop()
	if last != nil && p.format != "" {
		err = cmp.Or(p.show(last, nil), err)
	}
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil {
		err = fmt.Errorf("%w after %s waiting for %s, who may still answer", errTimedOut, w.timeout, what.agent)
	}
	return cmp.Or(a.out.End(), err)
}

// follow returns the event that ended the wait, and an error unless that is a reply.
func (a *answer) follow(ctx context.Context) (*chat.Event, error) {
	for u, err := range a.session.Follow(ctx, chat.FollowOptions{After: a.after}) {
		done := false
		switch d := u.Delta; {
		case u.Event != nil:
			done, err = a.take(ctx, u.Event)
		case d != nil && d.Agent == a.agent && d.Turn == a.turn:
			err = a.print(d.Offset, d.Text)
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

func (a *answer) take(ctx context.Context, e *chat.Event) (done bool, err error) {
	switch p := &e.Payload; {
	case e.Type == conversation.SessionEnded:
		return a.stillSo(ctx, (*chat.State).Closed,
			&outcome{exitUnanswered, conversation.SessionClosed, "the session closed, and the message is still pending"})
	case e.Agent != a.agent:
	case a.turn > 0:
		if p.Turn == a.turn {
			return a.takeFromTurn(ctx, e)
		}
	case slices.Contains(p.MessageIDs, a.message):
		a.turn = p.Turn
	case p.MessageID == a.message && e.Type == conversation.MessageCancelled:
		return true, &outcome{code: exitUnanswered, message: "the message was cancelled"}
	case p.MessageID == a.message && e.Type == conversation.AgentError:
		return true, &outcome{exitUnanswered, p.Reason, p.Message}
	}
	return false, nil
}

func (a *answer) takeFromTurn(ctx context.Context, e *chat.Event) (done bool, err error) {
	switch p := &e.Payload; e.Type {
	case conversation.AgentResponded:
		return true, a.print(0, p.Text)
	case conversation.AgentError:
		return true, cmp.Or[error](a.print(0, p.Text), &outcome{exitUnanswered, p.Reason, p.Message})
	case conversation.TurnWaiting:
		if p.Reason != "" && len(a.printed) == 0 {
			a.quiet.stop()
			a.quiet = a.startProgress(inert.Line(fmt.Sprintf("Waiting for %s (%s)", a.agent, p.Reason)), 0)
		}
	case conversation.TurnSuspended:
		if err := cmp.Or(a.print(0, p.Text), a.out.End()); err != nil {
			return false, err
		}
		a.printed = nil
		undecided := func(s *chat.State) bool {
			t := s.Turn(a.agent)
			return t.Suspended() && t.Approval.ID == p.Approval.ID
		}
		return a.stillSo(ctx, undecided,
			&outcome{exitSuspended, conversation.AwaitingApproval, fmt.Sprintf("%s asks, as %s: %s", a.agent, p.Approval.ID, p.Approval.Summary)})
	}
	return false, nil
}

// stillSo ends the wait with an outcome unless the session has moved on, as it may have when an id
// is sent again.
func (a *answer) stillSo(ctx context.Context, holds func(*chat.State) bool, o *outcome) (done bool, err error) {
	now, err := a.session.State(ctx, 0)
	if err != nil || !holds(&now.State) {
		return false, err
	}
	return true, o
}

// print shows the part of the reply from offset that is not on the screen yet. A reply that turns
// out to differ from its fragments is printed again.
func (a *answer) print(offset int, text string) error {
	if a.format != "" {
		return nil
	}
	a.quiet.stop()
	known := a.printed[min(offset, len(a.printed)):]
	n := min(len(known), len(text))
	if string(known[:n]) == text[:n] {
		a.printed = append(a.printed, text[n:]...)
		return a.out.Print(text[n:])
	}
	if err := a.out.End(); err != nil {
		return err
	}
	a.note("%s revised its reply:", a.agent)
	a.printed = append(a.printed[:offset], text...)
	return a.out.Print(string(a.printed))
}
