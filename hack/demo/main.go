// Command demo plays a conversation with kubectl on a new local stack, and checks what it shows.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"parley.dev/parley/hack/localstack"
)

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "\nThe demo failed:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	// SIGPIPE is caught so that the stack is also put away when a pager quits.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()

	fmt.Println("Starting etcd, a Kubernetes API server, Postgres and Parley on loopback. The first build takes a few minutes.")
	stack, err := localstack.Start(ctx, localstack.Options{Plugin: true, DemoAgent: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stack.Close()) }()

	began := time.Now()
	s := newStory(ctx, stack)
	for _, scene := range []func(){s.setUp, s.slowTurn, s.overflow, s.cancel, s.oneTurn, s.crash, s.survive, s.closeAndReopen, s.log} {
		if scene(); s.err != nil {
			return errors.Join(s.err, ctx.Err(), errors.New(stack.Logs()))
		}
	}
	s.say("All of that was checked, and took %s. `make dev` starts the same stack for you to try.", time.Since(began).Round(time.Second))
	return nil
}
