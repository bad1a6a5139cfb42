package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/plugin/content"
	"parley.dev/parley/internal/plugin/inert"
	"parley.dev/parley/internal/plugin/wording"
)

// A decision holds the flags of approve or deny.
type decision struct {
	approved, all  bool
	agent, comment string
	// response is nil unless it was given.
	response *string
	wait     waiting
}

func (p *plugin) decideCommand(verb string, approved bool) *cobra.Command {
	d := &decision{approved: approved}
	short := strings.ToUpper(verb[:1]) + verb[1:] + " what a suspended turn asks for"
	cmd := p.stateCommand(verb+" SESSION [APPROVAL]", short, func(ctx context.Context, session *chat.Session, state *chat.Snapshot, args []string) error {
		return p.decide(ctx, session, state, d, optional(args, 1))
	})
	cmd.Long = short + ". It resumes once all its requests are decided.\n\n" +
		"Name the APPROVAL that you read, and a newer one cannot be decided by mistake."
	cmd.ValidArgsFunction = p.completeArguments(p.sessionNames, p.inState(approvalIDs))
	p.addAgentFlag(cmd, &d.agent)
	d.wait.addFlags(cmd)
	f := cmd.Flags()
	f.StringVarP(&d.comment, "comment", "m", "", "A comment for the agent")
	f.BoolVar(&d.all, "all", false, "Decide all that the agent's turn waits for")
	if approved {
		f.Func("response", "The `answer` to a question: JSON, or plain text where the schema takes a string", func(text string) error {
			d.response = &text
			return checkUTF8("the response", text)
		})
		cmd.MarkFlagsMutuallyExclusive("all", "response")
	}
	return cmd
}

func (p *plugin) decide(ctx context.Context, session *chat.Session, state *chat.Snapshot, d *decision, id string) error {
	agent, chosen, err := p.approvalsMeant(state, d, id)
	if err != nil {
		return err
	}
	requests, err := d.requests(agent, chosen)
	if err != nil {
		return err
	}
	var result *chat.TurnResult
	for i, request := range requests {
		if result, err = session.Decide(ctx, request); err != nil {
			if i > 0 {
				p.note("%s %s before this failed", idsOf(chosen[:i]), wording.Verdict(d.approved))
			}
			return err
		}
	}
	left, err := stillOpen(ctx, session, agent, openApprovals(state.Turn(agent)))
	decided := idsOf(chosen) + " " + wording.Verdict(d.approved)
	switch {
	case err != nil:
		p.note("%s", decided)
		return err
	case len(left) > 0 && d.wait.asked:
		p.note("%s", decided)
		return p.awaitingDecision(agent, left)
	case len(left) > 0:
		return p.report(result, "%s; turn %d of %s still waits for %s", decided, result.Turn, agent, idsOf(left))
	case d.wait.asked:
		return p.streamReply(ctx, session, d.wait, chat.Awaited{Agent: agent, Turn: result.Turn, After: state.Seq, Epoch: &state.Epoch})
	}
	return p.report(result, "%s; turn %d of %s resumed", decided, result.Turn, agent)
}

// approvalsMeant fills in the agent and the approvals that were left out. It never picks among several.
func (p *plugin) approvalsMeant(s *chat.Snapshot, d *decision, id string) (agent string, _ []chat.Approval, _ error) {
	if d.all && id != "" {
		return "", nil, usageError("name an approval or give --all, not both")
	}
	fitting := func(q *chat.Queue) []chat.Approval {
		return slices.DeleteFunc(openApprovals(q.Turn), func(a chat.Approval) bool { return id != "" && a.ID != id })
	}
	none := chat.Refuse(chat.ApprovalNotPending, "%s is not waiting for %s", cmp.Or(d.agent, "the session"), cmp.Or(id, "a decision"))
	q, err := meant(s, d.agent, func(q *chat.Queue) bool { return len(fitting(q)) > 0 }, none)
	if err != nil {
		return "", nil, err
	}
	chosen := fitting(q)
	switch {
	case len(chosen) == 0 && id != "": // the server says what became of it
		return q.Agent, []chat.Approval{{ID: id}}, nil
	case len(chosen) == 0:
		return "", nil, none
	case len(chosen) > 1 && !d.all:
		printApprovals(p.ErrOut, q.Agent, chosen)
		return "", nil, usageError("%s waits for %s; name one, or give --all", q.Agent, idsOf(chosen))
	}
	return q.Agent, chosen, nil
}

// requests checks every decision before the first is sent, so that --all does not stop halfway at a question.
func (d *decision) requests(agent string, chosen []chat.Approval) (requests []chat.DecisionRequest, err error) {
	for _, a := range chosen {
		request := chat.DecisionRequest{Agent: agent, Approval: a.ID, Approved: &d.approved, Comment: d.comment}
		if d.response != nil {
			if request.Response, err = content.Response(a.ResponseSchema, *d.response); err != nil {
				return nil, err
			}
		} else if d.approved && a.Question {
			return nil, usageError("%s is a question; answer it by its id with --response, or deny it", a.ID)
		}
		requests = append(requests, request)
	}
	return requests, nil
}

// openApprovals returns a copy of what a turn waits for. The turn may be nil.
func openApprovals(t *chat.Turn) []chat.Approval {
	if t == nil {
		return nil
	}
	return slices.Clone(t.Approvals)
}

// stillOpen returns those of the approvals asked that the agent's turn waits for now, each whole.
func stillOpen(ctx context.Context, session *chat.Session, agent string, asked []chat.Approval) ([]chat.Approval, error) {
	now, err := session.State(ctx, 0)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(openApprovals(now.Turn(agent)), func(open chat.Approval) bool {
		return !slices.ContainsFunc(asked, func(a chat.Approval) bool { return a.ID == open.ID })
	}), nil
}

// awaitingDecision shows what a turn waits for, and returns the outcome that ends a --wait.
func (p *plugin) awaitingDecision(agent string, open []chat.Approval) error {
	printApprovals(p.ErrOut, agent, open)
	return &outcome{exitSuspended, chat.AwaitingApproval, fmt.Sprintf("%s waits for %s", agent, idsOf(open))}
}

func printApprovals(w io.Writer, agent string, approvals []chat.Approval) {
	for i := range approvals {
		a := &approvals[i]
		fmt.Fprintln(w, inert.Line(fmt.Sprintf("%s asks, as %s: %s", agent, a.ID, a.Summary)))
		for _, paragraph := range wording.ApprovalDetails(a) {
			printParagraph(w, paragraph)
		}
	}
}

func idsOf(approvals []chat.Approval) string {
	ids := make([]string, len(approvals))
	for i := range approvals {
		ids[i] = approvals[i].ID
	}
	return strings.Join(ids, ", ")
}
