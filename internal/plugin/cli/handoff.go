package cli

import (
	"context"

	"github.com/spf13/cobra"

	"parley.dev/parley/api/chat"
)

func (p *plugin) handoffCommand() *cobra.Command {
	var (
		request chat.HandoffRequest
		text    textSource
	)
	cmd := p.stateCommand("handoff SESSION [TEXT]", "Offer one agent's work to another, with a summary",
		func(ctx context.Context, session *chat.Session, state *chat.Snapshot, args []string) error {
			from, err := meant(state, request.From, func(q *chat.Queue) bool { return q.Active() && q.Agent != request.To },
				chat.Refuse(chat.AgentNotActive, "no other agent is active in this session"))
			if err != nil {
				return err
			}
			request.From = from.Agent
			if request.Summary, err = text.read(p, args[1:]); err != nil {
				return err
			}
			h, err := session.Offer(ctx, request)
			if err != nil {
				return err
			}
			return p.report(h, "%s offered from %s to %s", h.ID, h.From, h.To)
		})
	cmd.Example = `  kubectl parley handoff demo --agent po --to architect "The stories are ready"`
	p.addAgentFlag(cmd, &request.From)
	cmd.Flags().StringVar(&request.To, "to", "", "The `agent` that would take the work on")
	cobra.CheckErr(cmd.MarkFlagRequired("to"))
	completeFlag(cmd, "to", p.completion(p.agentNames))
	text.addFlag(cmd)
	return cmd
}

func (p *plugin) acceptCommand() *cobra.Command {
	var wait waiting
	cmd := p.sessionCommand("accept SESSION [HANDOFF]", "Accept a handoff, which starts its agent on the summary",
		func(ctx context.Context, args []string) error {
			session := p.session(args[0])
			id, err := handoffMeant(ctx, session, optional(args, 1))
			if err != nil {
				return err
			}
			h, err := session.Accept(ctx, id, "")
			if err != nil {
				return err
			}
			if wait.asked {
				return p.streamReply(ctx, session, wait, chat.Awaited{Agent: h.To, MessageID: h.ID, After: h.Summary.Seq})
			}
			return p.report(h, "%s accepted; %s takes over from %s", h.ID, h.To, h.From)
		})
	cmd.ValidArgsFunction = p.completeArguments(p.sessionNames, p.inState(handoffIDs))
	wait.addFlags(cmd)
	return cmd
}

func (p *plugin) declineCommand() *cobra.Command {
	cmd := p.sessionCommand("decline SESSION [HANDOFF]", "Turn a handoff down",
		func(ctx context.Context, args []string) error {
			session := p.session(args[0])
			id, err := handoffMeant(ctx, session, optional(args, 1))
			if err != nil {
				return err
			}
			h, err := session.Decline(ctx, id, "")
			if err != nil {
				return err
			}
			return p.report(h, "%s declined; the work stays with %s", h.ID, h.From)
		})
	cmd.ValidArgsFunction = p.completeArguments(p.sessionNames, p.inState(handoffIDs))
	return cmd
}

// handoffMeant returns the handoff that was named, or else the only one on offer.
func handoffMeant(ctx context.Context, session *chat.Session, named string) (string, error) {
	if named != "" {
		return named, nil
	}
	state, err := session.State(ctx, 0)
	if err != nil {
		return "", err
	}
	switch standing := state.Offers(); len(standing) {
	case 0:
		return "", chat.Refuse(chat.HandoffNotFound, "no handoff is on offer")
	case 1:
		return standing[0].ID, nil
	default:
		return "", usageError("%d handoffs are on offer; name one, such as %s", len(standing), standing[0].ID)
	}
}
