package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/plugin/inert"
	"parley.dev/parley/internal/plugin/kubeclient"
	"parley.dev/parley/internal/plugin/wording"
)

// Scripts rely on these numbers.
const (
	exitOK = iota
	exitError
	exitUsage
	exitRefused
	exitNotFound
	exitForbidden
	exitUnavailable
	exitUnanswered
	exitSuspended
	exitMismatch
)

const exitCodeHelp = `Exit codes:
  0 done             4 not found                  7 the message or turn got no reply
  1 any other error  5 not allowed                8 the turn awaits approval
  2 bad input        6 unavailable, or timed out  9 replay --verify found a difference
  3 refused`

// failure marks an error from a command's work, as opposed to cobra's about the command line.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// An outcome is an error as the user is told it.
type outcome struct {
	code    int
	reason  chat.Reason
	message string
}

func (o *outcome) Error() string { return o.message }

func usageError(format string, args ...any) error {
	return &outcome{code: exitUsage, message: fmt.Sprintf(format, args...)}
}

// explain prints an error with what to do next, and returns its exit code.
func (p *plugin) explain(cmd *cobra.Command, err error) int {
	if _, ran := errors.AsType[failure](err); !ran {
		fmt.Fprintf(p.ErrOut, "Error: %s\nSee \"%s --help\".\n", inert.Text(strings.TrimSpace(err.Error())), cmd.CommandPath())
		return exitUsage
	}
	o := outcomeOf(err)
	if o.reason == "" {
		p.note("Error: %s", o.message)
	} else {
		p.note("Error (%s): %s", o.reason, o.message)
	}
	if next := nextSteps[o.reason]; next != "" {
		p.note("%s", strings.NewReplacer("SESSION", cmd.Flags().Arg(0), "parley:", "kubectl parley"+p.scope(), "kubectl:", "kubectl"+p.scope()).Replace(next))
	}
	return o.code
}

// scope repeats the flags that chose the cluster and the namespace, for a command that is suggested.
func (p *plugin) scope() (flags string) {
	if *p.flags.Context != "" {
		flags += " --context " + *p.flags.Context
	}
	if *p.flags.Namespace != "" {
		flags += " -n " + *p.flags.Namespace
	}
	return flags
}

func outcomeOf(err error) *outcome {
	if o, ok := errors.AsType[*outcome](err); ok {
		return o
	}
	if r, ok := errors.AsType[*chat.Refusal](err); ok {
		return &outcome{cmp.Or(exitByReason[r.Reason], exitRefused), r.Reason, r.Message}
	}
	if status, r := kubeclient.RefusalOf(err); r != nil {
		return &outcome{cmp.Or(exitByReason[r.Reason], exitByStatus(status)), r.Reason, r.Message}
	}
	if _, lost := errors.AsType[*net.OpError](err); lost || errors.Is(err, errTimedOut) || os.IsTimeout(err) {
		return &outcome{code: exitUnavailable, message: wording.Error(err)}
	}
	return &outcome{code: exitError, message: wording.Error(err)}
}

// exitByReason comes before the HTTP status, because admission answers 403 for any rule.
var exitByReason = map[chat.Reason]int{
	chat.Invalid:         exitUsage,
	chat.HandoffNotFound: exitNotFound,
	chat.SenderNotFound:  exitNotFound,
	chat.FileNotFound:    exitNotFound,
	chat.TooLarge:        exitUsage,
	chat.NotSender:       exitForbidden,
	chat.Forbidden:       exitForbidden,
	chat.Unauthorized:    exitForbidden,
}

func exitByStatus(code int) int {
	switch code {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return exitUsage
	case http.StatusConflict, http.StatusForbidden:
		return exitRefused
	case http.StatusNotFound, http.StatusGone:
		return exitNotFound
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return exitUnavailable
	}
	return exitError
}

const (
	seeQueue   = "See what is pending and who is busy: parley: queue SESSION"
	takeItUp   = "While the session is open, the agent can be asked to go on: parley: continue SESSION"
	forkIt     = "Carry the conversation into a new session: parley: new NAME --fork-from SESSION"
	seeBackend = "Look at the agent's backend: kubectl: describe agentbackends"
	seeManager = "Try again. If it lasts, look at the manager: kubectl -n parley-system get pods"
)

var nextSteps = map[chat.Reason]string{
	chat.SessionClosed:       "A maintainer can reopen it: parley: reopen SESSION",
	chat.AgentNotActive:      "See who takes part: parley: queue SESSION",
	chat.AwaitingApproval:    "Decide with: parley: approve SESSION [APPROVAL] (or deny)",
	chat.BudgetExhausted:     "A maintainer can raise the budget: parley: budget SESSION TOKENS",
	chat.QueueFull:           seeQueue,
	chat.TurnInProgress:      seeQueue,
	chat.MessageIDConflict:   "Use another --id, or leave it out.",
	chat.MessageNotFound:     seeQueue,
	chat.NotSender:           "Ask its sender. " + seeQueue,
	chat.MessageNotPending:   "If its turn is still open, that can be stopped: parley: stop SESSION",
	chat.MessageNotDelivered: "See what the conversation holds: parley: transcript SESSION",
	chat.FileNotFound:        "See which files there are: parley: files SESSION",
	chat.HandoffNotOffered:   "See what is on offer: parley: queue SESSION",
	chat.TurnNotOpen:         seeQueue,
	chat.NothingToContinue:   "Send a message instead: parley: send SESSION TEXT",
	chat.ApprovalNotPending:  "See what was decided: parley: transcript SESSION",
	chat.HandoffNotFound:     "See what is on offer: parley: queue SESSION",
	chat.OfferSuperseded:     "Answer the newer offer, or offer the work again: parley: handoff SESSION --to AGENT",
	chat.InvalidTransition:   "See where the session stands now: kubectl: get session SESSION",
	chat.SessionNotClosed:    "See where the session stands: kubectl: get session SESSION",
	chat.SessionHasExecution: forkIt,
	chat.ReopenExpired:       forkIt,
	chat.LogInUse:            "Delete the Session that has the log first. See which: parley: retained --all",
	chat.LogDamaged:          "An admin can restore the database from a backup, or purge the log: parley: purge log/ID",
	chat.SenderNotFound:      "Name the sender as the transcript does: parley: transcript SESSION",
	chat.DatabaseRewound:     "See what the log still has: parley: transcript SESSION",
	chat.LogPurged:           "See the logs that are left: parley: retained --all",
	chat.SessionNotReady:     seeManager,
	chat.TooManyRefusals:     "Wait a minute before sending again.",
	chat.TurnStopped:         takeItUp,
	chat.TurnInterrupted:     takeItUp,
	chat.TurnTimeout:         takeItUp,
	chat.AgentFailed:         takeItUp,
	chat.RateLimited:         takeItUp,
	chat.NoWorker:            "Start a worker: parley: work BACKEND -- COMMAND",
	chat.BackendNotFound:     seeBackend,
	chat.BackendInvalid:      seeBackend,
	chat.BackendUnavailable:  seeBackend,
	chat.NotFound:            "See what this namespace has: kubectl: get parley",
	chat.Forbidden:           "See what you may do: kubectl: auth can-i --list",
	chat.Overloaded:          seeManager,
	chat.Unavailable:         seeManager,
	"AlreadyExists":          "Choose another name. See those in use: kubectl: get sessions,agentqueues",
	"ServiceUnavailable":     seeManager,
}
