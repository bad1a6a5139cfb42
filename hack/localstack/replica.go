package localstack

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"parley.dev/parley/hack/localstack/process"
)

const probeTimeout = 5 * time.Second

// Replica is one manager. Its name and addresses stay the same across restarts.
type Replica struct {
	// Name is its leader-election identity.
	Name string
	// URL and MetricsURL are its direct addresses, served with a certificate signed by Stack.CA.
	URL, MetricsURL string
	// Flags and Env override the stack's from the next Start on.
	Flags, Env []string

	stack                           *Stack
	process                         *process.Process
	chat, webhooks, metrics, health string
	ready, frozen, terminating      atomic.Bool
}

func (s *Stack) newReplica(index int) (*Replica, error) {
	r := &Replica{Name: fmt.Sprintf("manager-%d", index), stack: s}
	for role, address := range map[string]*string{"chat": &r.chat, "webhooks": &r.webhooks, "metrics": &r.metrics, "health": &r.health} {
		var err error
		if *address, err = s.ports.Address(r.Name + "-" + role); err != nil {
			return nil, err
		}
	}
	r.URL = "https://localhost:" + process.Port(r.chat)
	r.MetricsURL = "https://localhost:" + process.Port(r.metrics) + "/metrics"
	r.process = &process.Process{Name: r.Name, Dir: s.Dir, Path: s.binaries.manager, Restart: s.options.Restart}
	return r, errors.Join(os.RemoveAll(r.tmp()), os.Mkdir(r.tmp(), 0o700))
}

func (r *Replica) tmp() string { return filepath.Join(r.stack.Dir, r.Name+".tmp") }

func (r *Replica) launch() error {
	s := r.stack
	r.process.Configure(slices.Concat(s.container.Args, []string{
		"--replica-name=" + r.Name,
		"--chat-bind-address=" + r.chat,
		"--webhook-bind-address=" + r.webhooks,
		"--metrics-bind-address=" + r.metrics,
		"--health-probe-bind-address=" + r.health,
		"--cert-extra-dns-names=localhost",
		"--allow-loopback-backends",
	}, s.options.Flags, r.Flags), slices.Concat([]string{
		"KUBECONFIG=" + s.manager.Kubeconfig,
		"POD_NAMESPACE=" + Namespace,
		"PARLEY_DATABASE_URL=" + s.DatabaseURL,
		"PARLEY_ADVERTISE_URL=https://localhost:" + process.Port(s.service.chat.Addr().String()),
		"TMPDIR=" + r.tmp(),
		fmt.Sprintf("GORACE=log_path=%q", filepath.Join(r.tmp(), "race")),
	}, s.options.Env, r.Env))
	r.frozen.Store(false)
	r.ready.Store(false)
	r.terminating.Store(false)
	return r.process.Start()
}

// Start brings the replica back after Kill or Drain. It waits until the replica is ready and the API server can reach Parley.
func (r *Replica) Start(ctx context.Context) error {
	if err := r.launch(); err != nil {
		return err
	}
	if err := r.process.Await(ctx, r.probe); err != nil {
		return err
	}
	return r.stack.awaitReachable(ctx)
}

// Kill sends SIGKILL. The replica stays down until Start.
func (r *Replica) Kill() {
	r.process.Kill()
	r.ready.Store(false)
}

// Drain does what deleting a pod does: it sends SIGTERM and waits for the replica to exit, killing it
// if ctx ends first. It fails unless the exit is clean. The replica stays down until Start.
func (r *Replica) Drain(ctx context.Context) error {
	r.frozen.Store(false)
	r.terminating.Store(true)
	return r.process.Stop(ctx, syscall.SIGTERM)
}

// Restart is Drain and then Start.
func (r *Replica) Restart(ctx context.Context) error {
	return errors.Join(r.Drain(ctx), r.Start(ctx))
}

// Freeze pauses the process until Thaw, and takes it out of the Service.
func (r *Replica) Freeze() error {
	r.frozen.Store(true)
	defer r.stack.service.disconnect(r)
	return r.process.Signal(syscall.SIGSTOP)
}

// Thaw lets a frozen replica carry on.
func (r *Replica) Thaw() error {
	defer r.frozen.Store(false)
	return r.process.Signal(syscall.SIGCONT)
}

// Ready reports whether the Service sends new connections to the replica, other than as a last resort.
func (r *Replica) Ready() bool { return r.serving() && !r.terminating.Load() }

func (r *Replica) serving() bool { return r.ready.Load() && !r.frozen.Load() }

// PID returns the id of the running process, or 0.
func (r *Replica) PID() int { return r.process.PID() }

// Runs counts how many times the replica has been started.
func (r *Replica) Runs() int { return r.process.Runs() }

// LogFile returns the file that holds the output of every run.
func (r *Replica) LogFile() string { return r.process.LogFile() }

// probe asks what the kubelet would, and records the answer.
func (r *Replica) probe(ctx context.Context) error {
	err := probe(ctx, "http://"+r.health+r.stack.container.ReadinessProbe.HTTPGet.Path)
	r.ready.Store(err == nil)
	return err
}

func probe(ctx context.Context, url string) error {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	return call(ctx, http.MethodGet, url)
}

func call(ctx context.Context, method, url string) error {
	request, err := http.NewRequestWithContext(ctx, method, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", url, response.Status)
	}
	return nil
}

func (r *Replica) races() error {
	files, _ := os.ReadDir(r.tmp())
	for _, file := range files {
		if strings.HasPrefix(file.Name(), "race.") {
			report, err := os.ReadFile(filepath.Join(r.tmp(), file.Name()))
			return errors.Join(fmt.Errorf("%s found a data race:\n%s", r.Name, report), err)
		}
	}
	return nil
}
