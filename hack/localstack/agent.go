package localstack

import (
	"cmp"
	"context"
	"net/http"

	"parley.dev/parley/hack/localstack/process"
)

// DemoAgent is a running hack/demo-agent.
type DemoAgent struct {
	// URL has no path; turns go to URL/turn.
	URL string
	// Secret is the one that turns must be signed with, as in config/samples/quickstart.
	Secret string

	process *process.Process
}

func (s *Stack) startDemoAgent(ctx context.Context) error {
	if !s.options.DemoAgent {
		return nil
	}
	free, err := s.ports.Address("demo-agent")
	if err != nil {
		return err
	}
	user, err := s.UserWithRole(ctx, "demo-agent", "default", "parley-agent")
	if err != nil {
		return err
	}
	address := cmp.Or(s.options.DemoAgentAddress, free)
	a := &DemoAgent{URL: "http://" + address, Secret: "whsec_YSBzYW1wbGUga2V5IHRoYXQgZ3VhcmRzIG5vdGhpbmc="}
	a.process = &process.Process{
		Name: "demo-agent", Dir: s.Dir, Path: s.binaries.demoAgent, Restart: true,
		Args: []string{"--address=" + address, "--ca-file=" + s.CAFile(), "--kubeconfig=" + user.Kubeconfig}, Env: []string{"SIGNING_SECRET=" + a.Secret},
	}
	s.DemoAgent = a
	return a.process.Start()
}

func (a *DemoAgent) probe(ctx context.Context) error { return probe(ctx, a.URL+"/healthz") }

// Release waits for a slow turn and lets it finish.
func (a *DemoAgent) Release(ctx context.Context) error {
	return call(ctx, http.MethodPost, a.URL+"/release")
}
