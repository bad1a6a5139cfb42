// Package cli is "kubectl parley". It creates, closes and configures through the resources, and does
// everything else through the chat API. It decides nothing: the server refuses, and this explains.
package cli

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/rest"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/plugin/kubeclient"
)

// plugin is what every command works with. The clients are set by connect.
type plugin struct {
	genericiooptions.IOStreams

	version string
	flags   *genericclioptions.ConfigFlags
	format  format

	config    *rest.Config
	namespace string
	kube      *kubeclient.Client
	chat      *chat.Client
}

// Run runs the command line in args, which starts with the program's name, and returns the exit code.
func Run(ctx context.Context, version string, args []string, streams genericiooptions.IOStreams) int {
	p := &plugin{IOStreams: streams, version: version, flags: genericclioptions.NewConfigFlags(true)}
	root := p.rootCommand()
	root.SetIn(p.In)
	root.SetOut(p.Out)
	root.SetErr(p.ErrOut)

	// kubectl completes a plugin's arguments by running a program of this name, which may be a link.
	if strings.HasPrefix(filepath.Base(args[0]), "kubectl_complete-") {
		args = slices.Insert(slices.Clone(args), 1, cobra.ShellCompRequestCmd)
	}
	root.SetArgs(args[1:])

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitOK
	}
	return p.explain(cmd, err)
}

func (p *plugin) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "kubectl-parley",
		Short: "Talk to agents in Parley sessions, and read what was said",
		Long:  "Talk to agents in Parley sessions, and read what was said.\n\n" + exitCodeHelp,
		Example: `  kubectl parley new demo --agent po
  kubectl parley send demo "Hello" --wait
  kubectl parley chat demo`,
		Annotations:   map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl parley"},
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.CompletionOptions.DisableDefaultCmd = true
	p.flags.AddFlags(root.PersistentFlags())
	root.SetUsageTemplate(usageTemplate)
	cobra.EnableCommandSorting = false

	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Converse", []*cobra.Command{
			p.chatCommand(), p.consoleCommand(), p.sendCommand(), p.queueCommand(), p.editCommand(), p.cancelCommand(),
			p.regenerateCommand(),
		}},
		{"Steer", []*cobra.Command{
			p.stopCommand(), p.continueCommand(), p.decideCommand("approve", true), p.decideCommand("deny", false),
			p.handoffCommand(), p.acceptCommand(), p.declineCommand(), p.holdCommand(), p.releaseCommand(),
		}},
		{"Be an agent", []*cobra.Command{p.workCommand(), p.postCommand()}},
		{"Sessions", []*cobra.Command{p.newCommand(), p.budgetCommand(), p.closeCommand(), p.reopenCommand()}},
		{"Read", []*cobra.Command{p.transcriptCommand(), p.filesCommand(), p.logCommand(), p.replayCommand(), p.exportCommand()}},
		{"Administer", []*cobra.Command{p.eraseCommand(), p.retainedCommand(), p.purgeCommand(), p.adoptLogsCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	root.AddCommand(p.versionCommand(), optionsCommand())
	return root
}

// command makes a command that needs the cluster. It takes a lookup for each argument that can be completed.
func (p *plugin) command(use, short string, work func(ctx context.Context, args []string) error, arguments ...lookup) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: asInUse, ValidArgsFunction: p.completeArguments(arguments...), RunE: p.run(work)}
}

// sessionCommand makes a command whose first argument is a session, and which takes --output.
func (p *plugin) sessionCommand(use, short string, work func(ctx context.Context, args []string) error) *cobra.Command {
	cmd := p.command(use, short, work, p.sessionNames)
	p.addOutputFlag(cmd)
	return cmd
}

// stateCommand is a sessionCommand that starts from the session's present state.
func (p *plugin) stateCommand(use, short string, work func(context.Context, *chat.Session, *chat.Snapshot, []string) error) *cobra.Command {
	return p.sessionCommand(use, short, func(ctx context.Context, args []string) error {
		session := p.session(args[0])
		state, err := session.State(ctx, 0)
		if err != nil {
			return err
		}
		return work(ctx, session, state, args)
	})
}

func (p *plugin) addAgentFlag(cmd *cobra.Command, agent *string) {
	cmd.Flags().StringVarP(agent, "agent", "a", "", "The agent; needed only when more than one could be meant")
	completeFlag(cmd, "agent", p.completion(p.agentNames))
}

// optional returns an argument that may have been left out.
func optional(args []string, i int) string {
	if i < len(args) {
		return args[i]
	}
	return ""
}

// sessionPrefix is what "kubectl get -o name" puts before a name.
var sessionPrefix = regexp.MustCompile(`^sessions?(\.parley\.dev)?/`)

// run makes a command's RunE from work that needs the cluster.
func (p *plugin) run(work func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := p.connect(); err != nil {
			return failure{err}
		}
		if len(args) > 0 {
			args[0] = sessionPrefix.ReplaceAllString(args[0], "")
		}
		if err := work(cmd.Context(), args); err != nil {
			return failure{err}
		}
		return nil
	}
}

// connect reads the kubeconfig. It asks the server nothing: every path is known, so there is no discovery.
func (p *plugin) connect() (err error) {
	if p.namespace, _, err = p.flags.ToRawKubeConfigLoader().Namespace(); err != nil {
		return err
	}
	if p.config, err = p.flags.ToRESTConfig(); err != nil {
		return err
	}
	p.config.UserAgent = "kubectl-parley/" + p.ownVersion()
	p.config.WarningHandler = warnings{p}
	if p.kube, err = kubeclient.New(p.config, p.namespace); err != nil {
		return err
	}
	if p.chat, err = chat.ForConfig(p.config); err == nil {
		p.chat.RetryFor = 10 * time.Second
	}
	return err
}

func (p *plugin) session(name string) *chat.Session { return p.chat.Session(p.namespace, name) }

// log takes a session's name, or log/ID for a log that may have no Session.
func (p *plugin) log(source string) *chat.Log {
	if id, ok := strings.CutPrefix(source, logPrefix); ok {
		return p.chat.Log(p.namespace, id)
	}
	return &p.session(source).Log
}

const logPrefix = "log/"

// warnings prints the API server's warnings.
type warnings struct{ *plugin }

func (w warnings) HandleWarningHeader(_ int, _, text string) { w.note("Warning: %s", text) }
