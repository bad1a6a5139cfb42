package rig

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/hack/bench/load"
	"parley.dev/parley/internal/localstack"
	"parley.dev/parley/internal/localstack/controlplane"
)

const (
	// Namespace holds the benchmark's objects.
	Namespace = "bench"

	// NoHistory names an AgentBackend for the agent, with historyBytes 0.
	NoHistory = load.AgentName
	// DefaultHistory names one that leaves historyBytes unset.
	DefaultHistory = "history"

	account    = "sender"
	chatPrefix = "/apis/chat.parley.dev/v1alpha1/namespaces/" + Namespace + "/sessions/"
)

// Parley is the local stack with one manager on its default settings.
type Parley struct {
	Stack   *localstack.Stack
	Manager *localstack.Replica
	// User is a ServiceAccount with the role parley-admin. Client and both endpoints act as that user.
	User               *controlplane.User
	Client             client.WithWatch
	Direct, Aggregated *load.Endpoint

	rig *Rig
	// pprof is the address of the manager's profiler, if it has one.
	pprof    string
	shared   []*load.Conversation
	sessions int
}

func (r *Rig) startParley(ctx context.Context) (err error) {
	if !slices.Contains(r.options.Systems, ParleySystem) {
		return nil
	}
	ctrllog.SetLogger(logr.Discard())
	p := &Parley{rig: r}
	o := localstack.Options{Dir: r.path("stack"), Plugin: true}
	if o.DatabaseURL, err = r.postgres.Database(ctx, ParleySystem); err != nil {
		return err
	}
	if r.options.Profile {
		if p.pprof, err = r.ports.Address("pprof"); err != nil {
			return err
		}
		o.Flags = []string{"--pprof-bind-address=" + p.pprof}
	}
	if p.Stack, err = localstack.Start(ctx, o); err != nil {
		return err
	}
	r.Parley, p.Manager = p, p.Stack.Replicas[0]
	if err := p.connect(ctx); err != nil {
		return fmt.Errorf("connecting to Parley: %w", err)
	}
	return errors.Join(p.createBackend(ctx, NoHistory, new(int32(0))), p.createBackend(ctx, DefaultHistory, nil))
}

func (p *Parley) connect(ctx context.Context) error {
	token, err := p.Stack.ChatToken(ctx, account, Namespace, "parley-admin")
	if err != nil {
		return err
	}
	if p.User, err = p.Stack.ServiceAccount(ctx, Namespace, account); err != nil {
		return err
	}
	config := p.User.Config
	p.Direct = &load.Endpoint{Address: host(p.Manager.URL), Prefix: chatPrefix, Token: token, TLS: trusting(p.Stack.CA)}
	p.Aggregated = &load.Endpoint{Address: host(config.Host), Prefix: chatPrefix, Token: config.BearerToken, TLS: trusting(config.CAData)}
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		return err
	}
	p.Client, err = client.NewWithWatch(config, client.Options{Scheme: scheme})
	return err
}

func (p *Parley) createBackend(ctx context.Context, name string, historyBytes *int32) error {
	return p.Client.Create(ctx, &v1alpha1.AgentBackend{
		ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: name},
		Spec: v1alpha1.AgentBackendSpec{
			Webhook:  &v1alpha1.WebhookBackend{URL: p.rig.Agent.URL()},
			CABundle: string(p.rig.certificate.Cert), HistoryBytes: historyBytes,
		},
	})
}

func host(url string) string { return strings.TrimPrefix(url, "https://") }

// Vacuum does at once the upkeep that a bulk write would otherwise bring on in the middle of a later run.
func (p *Parley) Vacuum(ctx context.Context) error {
	return errors.Join(execSQL(ctx, p.Stack.DatabaseURL, "VACUUM (ANALYZE)"), execSQL(ctx, p.Stack.DatabaseURL, "CHECKPOINT"))
}
