package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"parley.dev/parley/hack/chaos/history"
	"parley.dev/parley/hack/localstack"
	"parley.dev/parley/hack/localstack/postgres"
)

const (
	maxReplicas = 3
	namespace   = "chaos"
	// waitLimit bounds any one thing that must happen in the end. It is no measure of speed.
	waitLimit = 3 * time.Minute
)

// A rig is Parley, and the parts around it that faults act on.
type rig struct {
	stack    *localstack.Stack
	database *database
	agents   *agents
	workers  *workers
	load     *load
	scraper  *http.Client
	rewinds  []*rewind
	log      *log.Logger
}

// run prints its progress and its figures, and fails if the history has a violation.
func run(ctx context.Context, o options, out io.Writer) (*figures, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	dir, err := makeDir(o.dir)
	if err != nil {
		return nil, fmt.Errorf("making a directory for the run: %w", err)
	}
	r := &rig{log: log.New(out, "", log.Ltime)}
	r.log.Printf("seed %d: starting %d replicas in %s", o.seed, o.replicas, dir)
	f, err := r.run(ctx, o, dir)
	if f != nil {
		f.print(out)
		if n := len(f.violations); n > 0 {
			err = errors.Join(err, fmt.Errorf("the history has %d violations", n))
		}
	}
	switch {
	case err != nil:
		return f, fmt.Errorf("seed %d, with the logs kept in %s: %w", o.seed, dir, err)
	case o.dir == "":
		return f, errors.Join(postgres.Remove(r.database.primary.Load().dir), os.RemoveAll(dir))
	}
	return f, nil
}

func makeDir(dir string) (_ string, err error) {
	if dir != "" {
		return dir, os.Mkdir(dir, 0o755)
	}
	if dir, err = os.MkdirTemp("", "parley-chaos-"); err != nil {
		return "", err
	}
	return dir, os.Chmod(dir, 0o711) // Postgres may run as another user
}

func (r *rig) run(ctx context.Context, o options, dir string) (_ *figures, err error) {
	if r.database, err = startDatabase(ctx, dir); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.database.close()) }()
	r.agents = newAgents(o)
	server := httptest.NewServer(r.agents)
	defer server.Close()

	r.stack, err = localstack.Start(ctx, localstack.Options{
		Dir: dir, Replicas: o.replicas, Restart: true, Flags: []string{"--message-ttl=1000h"},
		DatabaseURL: r.database.url(0),
	})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.stack.Close()) }()
	if err := r.separateReplicas(ctx); err != nil {
		return nil, err
	}
	ctx, stopFollowers := context.WithCancel(ctx)
	defer stopFollowers()
	if r.load, err = newLoad(ctx, r.stack, server.URL, o); err != nil {
		return nil, fmt.Errorf("setting up the sessions: %w", err)
	}
	if r.workers, err = startWorkers(ctx, r, o.workers); err != nil {
		return nil, fmt.Errorf("starting the workers: %w", err)
	}
	defer r.workers.stop()
	if r.scraper, err = newScraper(ctx, r.stack); err != nil {
		return nil, fmt.Errorf("getting access to the metrics: %w", err)
	}
	return r.exercise(ctx, o, dir)
}

// separateReplicas gives each replica its own proxy and clock. The stack starts them all with those of the first.
func (r *rig) separateReplicas(ctx context.Context) error {
	var group errgroup.Group
	for i := 1; i < len(r.stack.Replicas); i++ {
		replica := r.stack.Replicas[i]
		replica.Env = []string{"PARLEY_DATABASE_URL=" + r.database.url(i)}
		group.Go(func() error { return replica.Restart(ctx) })
	}
	return group.Wait()
}

// exercise injects the faults under load, and judges the outcome.
func (r *rig) exercise(ctx context.Context, o options, dir string) (*figures, error) {
	began := time.Now()
	var injected []fault
	err := r.load.during(ctx, func(ctx context.Context) (err error) {
		injected, err = r.inject(ctx, plan(o))
		if err != nil {
			return err
		}
		return awaitCount(ctx, "turn is taken by a worker", &r.agents.workerTurns, o.workerTurns)
	})
	if err != nil {
		return nil, err
	}
	took := time.Since(began)
	r.log.Print("the load has ended; settling")
	if err := r.forgetLostForks(ctx); err != nil {
		return nil, err
	}
	seen, verdict, err := r.settle(ctx, r.newHistory(injected))
	if err != nil {
		return nil, fmt.Errorf("settling: %w", err)
	}
	if o.dir != "" || len(verdict.Violations) > 0 {
		err = save(filepath.Join(dir, "history.json"), seen)
	}
	f := count(o.seed, took, seen, injected, verdict)
	f.workersKilled = r.workers.killed
	return f, err
}

func save(file string, seen *history.Run) error {
	data, err := json.Marshal(seen)
	if err != nil {
		return err
	}
	return os.WriteFile(file, data, 0o600)
}

// pause waits, and reports whether ctx is still live.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}

// persist repeats try, which is given the number of its attempt, until it succeeds or waitLimit has passed.
func persist(ctx context.Context, try func(ctx context.Context, attempt int) error) error {
	ctx, cancel := context.WithTimeout(ctx, waitLimit)
	defer cancel()
	for attempt := 0; ; attempt++ {
		err := try(ctx, attempt)
		if err == nil || !pause(ctx, time.Duration(min(attempt, 10))*50*time.Millisecond) {
			return err
		}
	}
}
