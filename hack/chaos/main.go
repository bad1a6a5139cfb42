// Command chaos runs several replicas under mixed load, injects faults from a seed, and checks the
// history. docs/reliability.md says what it does and does not show.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// options say how much a run does, at least. It goes on until it has reached all its amounts.
type options struct {
	seed                 uint64
	messages, faults     int
	duration             time.Duration
	kinds                []string
	replicas, sessions   int
	workers, workerTurns int
	dir                  string
}

func main() {
	var o options
	flag.Uint64Var(&o.seed, "seed", rand.Uint64N(1e9), "picks the faults and the clients' choices; random unless given")
	flag.IntVar(&o.messages, "messages", 10_000, "the least number of messages to have acknowledged")
	flag.IntVar(&o.faults, "faults", 30, "the number of faults to inject")
	flag.DurationVar(&o.duration, "duration", time.Minute, "the time to spread the messages and faults over")
	flag.IntVar(&o.sessions, "sessions", 36, "the number of sessions, not counting forks")
	flag.IntVar(&o.replicas, "replicas", maxReplicas, "the number of managers, 2 or 3")
	flag.IntVar(&o.workers, "workers", 6, "the number of workers")
	flag.IntVar(&o.workerTurns, "worker-turns", 0, "the least number of turns for workers to take; gives them most queues, and sends at full speed")
	flag.StringVar(&o.dir, "dir", "", "a new `directory` to keep the stack's logs and history.json in (default a temporary one, kept on failure)")
	kinds := flag.String("kinds", strings.Join(losslessKinds(), ","), "the kinds of fault to draw from")
	async := flag.Bool("async", false, "add the kind "+asyncFailover+", which loses acknowledged writes")
	flag.Parse()
	ctrllog.SetLogger(logr.Discard())
	o.kinds = strings.Split(*kinds, ",")
	if *async {
		o.kinds = append(o.kinds, asyncFailover)
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	_, err := run(ctx, o, os.Stdout)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "chaos:", err)
		os.Exit(1)
	}
}

func (o options) check() error {
	if o.messages < 1 || o.sessions < 1 || o.workers < 1 || o.duration <= 0 || o.faults < 0 || o.workerTurns < 0 {
		return errors.New("--messages, --sessions, --workers and --duration must be above zero, and --faults and --worker-turns not below")
	}
	if o.replicas < 2 || o.replicas > maxReplicas {
		return errors.New("--replicas takes 2 or 3")
	}
	for _, name := range o.kinds {
		if _, known := kinds[name]; !known {
			return fmt.Errorf("--kinds takes %s, not %q", strings.Join(kindNames(), ", "), name)
		}
	}
	return nil
}
