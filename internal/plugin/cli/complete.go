package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/plugin/wording"
)

// descriptionWidth bounds what the shell shows beside a completion.
const descriptionWidth = 40

// A lookup lists what may come next, given the arguments so far.
type lookup func(ctx context.Context, args []string) ([]cobra.Completion, error)

// completion offers what a lookup finds, and nothing if the cluster is slow or says no.
func (p *plugin) completion(find lookup) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), 3*time.Second)
		defer cancel()
		var found []cobra.Completion
		if p.connect() == nil {
			found, _ = find(ctx, args)
		}
		return slices.DeleteFunc(found, func(c string) bool { return !strings.HasPrefix(c, typed) }), cobra.ShellCompDirectiveNoFileComp
	}
}

// completeArguments takes a lookup for each position.
func (p *plugin) completeArguments(positions ...lookup) cobra.CompletionFunc {
	return p.completion(func(ctx context.Context, args []string) ([]cobra.Completion, error) {
		if len(args) >= len(positions) {
			return nil, nil
		}
		return positions[len(args)](ctx, args)
	})
}

func completeFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, complete))
}

func oneOf(values ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
}

func (p *plugin) sessionNames(ctx context.Context, _ []string) (found []cobra.Completion, _ error) {
	list, err := p.kube.Sessions.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, s := range list.Items {
		found = append(found, cobra.CompletionWithDesc(s.Name, string(s.Status.Phase)))
	}
	return found, nil
}

func (p *plugin) backendNames(ctx context.Context, _ []string) (found []cobra.Completion, _ error) {
	list, err := p.kube.Backends.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for _, b := range list.Items {
		found = append(found, b.Name)
	}
	return found, nil
}

func (p *plugin) agentNames(ctx context.Context, args []string) ([]cobra.Completion, error) {
	return p.agentsOf(ctx, optional(args, 0))
}

func (p *plugin) retainedNames(ctx context.Context, _ []string) (found []cobra.Completion, _ error) {
	logs, err := p.listLogs(ctx, false)
	for _, l := range logs {
		found = append(found, cobra.CompletionWithDesc(logPrefix+l.LogID, l.Session))
	}
	return found, err
}

// inState looks up what offer finds in the state of the session that is the first argument.
func (p *plugin) inState(offer func(s *chat.Snapshot, add func(id, about string))) lookup {
	return func(ctx context.Context, args []string) (found []cobra.Completion, _ error) {
		state, err := p.session(args[0]).State(ctx, 0)
		if err != nil {
			return nil, err
		}
		offer(state, func(id, about string) {
			found = append(found, cobra.CompletionWithDesc(id, wording.Excerpt(about, descriptionWidth)))
		})
		return found, nil
	}
}

func pendingIDs(s *chat.Snapshot, add func(id, about string)) {
	for _, q := range s.Queues {
		for _, m := range q.Pending {
			add(m.ID, s.Derived.Previews[m.Text.Seq])
		}
	}
}

func approvalIDs(s *chat.Snapshot, add func(id, about string)) {
	for _, q := range s.Queues {
		for _, a := range openApprovals(q.Turn) {
			add(a.ID, a.Summary)
		}
	}
}

func handoffIDs(s *chat.Snapshot, add func(id, about string)) {
	for _, h := range s.Offers() {
		add(h.ID, h.From+" to "+h.To)
	}
}
