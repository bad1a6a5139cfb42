package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/plugin/program"
	"parley.dev/parley/internal/plugin/wording"
)

var errWorkerEnded = errors.New("the worker was shut down")

func (p *plugin) workCommand() *cobra.Command {
	var concurrency int
	cmd := p.command("work BACKEND -- COMMAND [ARGS]", "Be an agent: run a program for each turn of a worker backend",
		func(ctx context.Context, args []string) error {
			if concurrency < 1 {
				return usageError("--concurrency takes a number from 1")
			}
			if _, err := exec.LookPath(args[1]); err != nil {
				return usageError("the command cannot be run: %v", err)
			}
			worker := chat.Worker{
				Namespace: p.namespace, Backend: args[0], Concurrency: concurrency,
				OnError: func(err error) { p.note("%s", wording.Error(err)) },
			}
			return p.work(ctx, worker, program.Program{Name: args[1], Args: args[2:], Stderr: p.ErrOut})
		})
	cmd.Long = cmd.Short + `.

The program gets the turn's text on its input, and its output is streamed as the reply. An exit
status other than 0 fails the turn. No shell is involved. Its environment has PARLEY_NAMESPACE,
PARLEY_SESSION, PARLEY_LOG_ID, PARLEY_AGENT and PARLEY_TURN.

Ctrl-C lets the open turns finish. A second one ends their programs, and fails the turns.`
	cmd.Example = `  kubectl parley work coder -- tr a-z A-Z
  kubectl parley work coder --concurrency 4 -- python3 agent.py`
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if cmd.ArgsLenAtDash() != 1 || len(args) < 2 || args[0] == "" {
			return fmt.Errorf("give a backend, then --, then a command, as in %q", cmd.Use)
		}
		return nil
	}
	cmd.Flags().IntVar(&concurrency, "concurrency", 1, "Work on up to `n` turns at once")
	return cmd
}

// work claims turns until the first signal, and ends the open ones at the second. A hangup is both.
func (p *plugin) work(ctx context.Context, worker chat.Worker, agent program.Program) error {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer signal.Stop(signals)
	running, abort := context.WithCancel(ctx)
	defer abort()
	claiming, drain := context.WithCancel(running)
	defer drain()

	p.note("Working on the turns of %s.", worker.Backend)
	done := make(chan error, 1)
	go func() {
		done <- p.chat.Work(claiming, worker, func(ctx context.Context, run *chat.Run) (chat.Answer, error) {
			ctx, end := context.WithCancelCause(ctx)
			defer end(nil)
			defer context.AfterFunc(running, func() { end(errWorkerEnded) })()
			return chat.Answer{}, p.runTurn(ctx, agent, run)
		})
	}()
	for {
		select {
		case err := <-done:
			if err == nil && running.Err() != nil {
				return errWorkerEnded
			}
			return err
		case received := <-signals:
			if claiming.Err() == nil && received != syscall.SIGHUP {
				drain()
				p.note("Claiming no more turns. Open ones may finish; Ctrl-C again ends them.")
				continue
			}
			abort()
			signal.Stop(signals) // so that a third ends the process, even if Parley cannot be told
		}
	}
}

func (p *plugin) runTurn(ctx context.Context, agent program.Program, run *chat.Run) error {
	turn := fmt.Sprintf("turn %d of %s in %s", run.Turn, run.Agent, run.Session)
	p.note("%s: started", turn)
	err := agent.Run(ctx, run)
	switch {
	case err == nil:
		p.note("%s: done", turn)
	case ctx.Err() == nil:
		p.note("%s: %s", turn, wording.Error(err))
	}
	return err
}
