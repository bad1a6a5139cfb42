package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"parley.dev/parley/api/chat"
)

func (p *plugin) stopCommand() *cobra.Command {
	var request chat.TurnRequest
	cmd := p.stateCommand("stop SESSION", "Stop an agent's open turn, keeping what it has written",
		func(ctx context.Context, session *chat.Session, state *chat.Snapshot, _ []string) error {
			q, err := meant(state, request.Agent, func(q *chat.Queue) bool { return q.Turn != nil },
				chat.Refuse(chat.TurnNotOpen, "no agent has an open turn"))
			if err != nil {
				return err
			}
			result, err := session.Stop(ctx, chat.TurnRequest{Agent: q.Agent, Turn: cmp.Or(request.Turn, q.Turns)})
			if err != nil {
				return err
			}
			if result.Open {
				return p.report(result, "turn %d of %s is stopping", result.Turn, result.Agent)
			}
			return p.report(result, "turn %d of %s stopped", result.Turn, result.Agent)
		})
	p.addAgentFlag(cmd, &request.Agent)
	cmd.Flags().IntVar(&request.Turn, "turn", 0, "Stop only this turn; by default the one that is open")
	return cmd
}

func (p *plugin) continueCommand() *cobra.Command {
	var (
		agent string
		wait  waiting
	)
	cmd := p.stateCommand("continue SESSION", "Ask an agent to take up a turn that was cut short",
		func(ctx context.Context, session *chat.Session, state *chat.Snapshot, _ []string) error {
			q, err := meant(state, agent, func(q *chat.Queue) bool { return state.Derived.Queues[q.Agent].Continuable },
				chat.Refuse(chat.NothingToContinue, "no agent has a turn that can be continued now"))
			if err != nil {
				return err
			}
			result, err := session.Continue(ctx, chat.TurnRequest{Agent: q.Agent, Turn: q.Turns})
			if err != nil {
				return err
			}
			if wait.asked {
				return p.streamReply(ctx, session, wait, chat.Awaited{Agent: q.Agent, Turn: result.Turn, After: state.Seq, Epoch: &state.Epoch})
			}
			return p.report(result, "turn %d of %s continues turn %d", result.Turn, result.Agent, q.Turns)
		})
	p.addAgentFlag(cmd, &agent)
	wait.addFlags(cmd)
	return cmd
}
