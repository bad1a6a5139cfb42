package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"parley.dev/parley/api/chat"
)

func (p *plugin) postCommand() *cobra.Command {
	var (
		request chat.PostRequest
		text    textSource
	)
	cmd := p.sessionCommand("post SESSION [TEXT]", "Say something as an agent, outside a turn",
		func(ctx context.Context, args []string) (err error) {
			if request.Agent == "" { // an agent's role cannot list the session's agents
				return usageError("name the agent that speaks with --agent")
			}
			if request.Text, err = text.read(p, args[1:]); err != nil {
				return err
			}
			request.ID = cmp.Or(request.ID, chat.NewID())
			receipt, err := p.session(args[0]).Post(ctx, request)
			if err != nil {
				if reason := chat.ReasonOf(err); reason == "" || reason == chat.Unavailable {
					p.note("the post may have been accepted; to be safe, send it again with --id %s", request.ID)
				}
				return err
			}
			return p.report(receipt, "post %s recorded at seq %d", receipt.ID, receipt.Seq)
		})
	cmd.Example = `  kubectl parley post demo --agent coder "The build finished"`
	text.addFlag(cmd)
	f := cmd.Flags()
	f.StringVarP(&request.Agent, "agent", "a", "", "The agent that speaks")
	f.StringVar(&request.ID, "id", "", "The post's id; sending the same one again repeats nothing")
	f.Var((*jsonObject)(&request.Metadata), "metadata", "A JSON object to record with it")
	completeFlag(cmd, "agent", p.completion(p.agentNames))
	completeFlag(cmd, "metadata", cobra.NoFileCompletions)
	return cmd
}
