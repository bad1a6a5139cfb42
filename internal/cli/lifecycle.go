package cli

import (
	"context"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"parley.dev/parley/api/v1alpha1"
)

func (p *plugin) closeCommand() *cobra.Command {
	var (
		abort bool
		wait  patience
	)
	cmd := p.sessionCommand("close SESSION", "Close a session, keeping its log and its pending messages",
		func(ctx context.Context, args []string) error {
			state := v1alpha1.StateClosed
			if abort {
				state = v1alpha1.StateAborted
			}
			s, err := p.move(ctx, args[0], state, 0, wait)
			if err != nil {
				return err
			}
			if wait.Duration <= 0 {
				return p.report(s, "session/%s asked to close", s.Name)
			}
			return p.report(s, "session/%s closed (%s), %d pending", s.Name, s.Status.TerminationReason, s.Status.Pending)
		})
	cmd.Flags().BoolVar(&abort, "abort", false, "End it at once, giving an open turn no time to finish")
	wait.addFlag(cmd)
	return cmd
}

func (p *plugin) reopenCommand() *cobra.Command {
	var wait patience
	cmd := p.sessionCommand("reopen SESSION", "Reopen a closed session and deliver what was pending",
		func(ctx context.Context, args []string) error {
			s, err := p.move(ctx, args[0], v1alpha1.StateActive, 1, wait)
			if err != nil {
				return err
			}
			if wait.Duration <= 0 {
				return p.report(s, "session/%s asked to reopen", s.Name)
			}
			return p.report(s, "session/%s reopened for interval %d", s.Name, s.Status.Interval)
		})
	wait.addFlag(cmd)
	return cmd
}

// move asks for a state. It always names the reopenCount, so that it cannot act on a later interval
// than the one it saw.
func (p *plugin) move(ctx context.Context, name string, to v1alpha1.SessionState, reopens int32, wait patience) (*v1alpha1.Session, error) {
	s, err := p.objects.sessions.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	s, err = patchSpec(ctx, p.objects.sessions.Client, name, map[string]any{"state": to, "reopenCount": s.Spec.ReopenCount + reopens})
	if err != nil {
		return nil, err
	}
	if err := p.awaitSession(ctx, wait, s); err != nil || reopens == 0 || s.Status.Phase == v1alpha1.SessionActive || wait.Duration <= 0 {
		return s, err
	}
	// Admission let the reopen through, and the log then refused it.
	state, err := p.session(name).State(ctx, 0)
	if err != nil {
		return nil, err
	}
	return s, state.ReopenRefusal.Err()
}
