package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.opentelemetry.io/otel/trace"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"

	"parley.dev/parley/controllers"
	"parley.dev/parley/internal/access"
	"parley.dev/parley/internal/admission"
	"parley.dev/parley/internal/backend"
	"parley.dev/parley/internal/callback"
	"parley.dev/parley/internal/chatapi"
	"parley.dev/parley/internal/draft"
	"parley.dev/parley/internal/engine"
	"parley.dev/parley/internal/eventlog"
	"parley.dev/parley/internal/files"
	"parley.dev/parley/internal/kube"
	"parley.dev/parley/internal/mark"
	"parley.dev/parley/internal/quota"
	"parley.dev/parley/internal/service"
	"parley.dev/parley/internal/servingcert"
	"parley.dev/parley/internal/tenancy"
	"parley.dev/parley/internal/turn"
)

type replica struct {
	manager ctrl.Manager
	runner  *turn.Runner
	leases  *turn.Leases
	chat    *chatapi.Server
}

// newReplica wires the parts together. None of them touches Postgres before it is started, and none
// stops for the lack of it. The context leaving ends when the replica is to drain, and leave ends it.
func newReplica(leaving context.Context, leave context.CancelCauseFunc, o *options, budget quota.Budget, tracing trace.TracerProvider) (*replica, error) {
	certificate := &servingcert.Source{Namespace: o.namespace, ExtraDNSNames: o.certExtraDNSNames, Dir: o.certDir}
	mgr, err := newManager(leaving, o, certificate)
	if err != nil {
		return nil, err
	}
	marks := &mark.Keeper{Live: mgr.GetAPIReader(), Writer: mgr.GetClient(), Namespace: o.namespace, Replica: o.replicaName}
	store := eventlog.New(eventlog.Options{URL: o.databaseURL, Notices: o.lifecycleSink != "", LoadMarks: marks.Load})
	marks.Store = store
	binder := tenancy.NewBinder(store, mgr.GetAPIReader())
	leader, err := newLeadership(leaving, leave, mgr, o, store.Available)
	if err != nil {
		return nil, err
	}

	// A restarted replica is a new runner: it must not pass for the owner of its old turns.
	runnerName := o.replicaName + "-" + strings.ToLower(rand.Text()[:8])
	logs := engine.New(store, runnerName, budget.CacheBytes)
	leases := turn.NewLeases(store, runnerName)
	drafts := draft.NewHub(store, leases.Peers, budget.Memory)
	stored := &files.Store{DB: store, AdvertiseURL: o.advertiseURL}
	callbacks := &callback.Issuer{DB: store, AdvertiseURL: o.advertiseURL}
	backends := backend.NewPool(mgr.GetCache(), mgr.GetAPIReader(), backend.Options{
		AllowLoopback: o.allowLoopbackBackends, Proxy: o.egressProxy, Bulk: budget.Bulk,
	})
	runner := turn.NewRunner(logs, leases, backends, drafts, stored, callbacks, budget.Memory)
	gate, err := access.NewGate(mgr.GetConfig())
	if err != nil {
		return nil, fmt.Errorf("setting up the chat API: %w", err)
	}
	useCases := service.New(service.Options{
		Engine: logs, Store: store, Drafts: drafts, Files: stored, Callbacks: callbacks,
		Binder: binder, Gate: gate, Memory: budget.Memory, Bulk: budget.Bulk,
		Find:       kube.Finder{Cache: mgr.GetCache(), Live: mgr.GetAPIReader()},
		Namespaces: o.watchNamespaces, ReopenWindow: o.reopenWindow,
	})
	chat := chatapi.NewServer(chatapi.Options{
		Address: o.chatAddress, GetCertificate: certificate.GetCertificate, Service: useCases, Tracing: tracing,
	}, mgr.GetLogger().WithName("chat"))

	err = errors.Join(
		mgr.Add(store), mgr.Add(marks), mgr.Add(logs), mgr.Add(leases), mgr.Add(drafts), mgr.Add(runner), mgr.Add(chat), mgr.Add(leader),
		admission.Setup(leaving, mgr, admission.Options{Engine: logs, Binder: binder, ReopenWindow: o.reopenWindow, Namespaces: o.watchNamespaces}),
		controllers.Setup(leaving, leader, controllers.Options{
			Engine: logs, Store: store, Runner: runner, Binder: binder, Backends: backends, Namespaces: o.watchNamespaces,
			CA:         certificate.CA,
			MessageTTL: o.messageTTL, ReopenWindow: o.reopenWindow, Retention: o.retention, LifecycleSink: o.lifecycleSink,
		}),
		addProbes(leaving, mgr, certificate),
		addFallbackEndpoints(leaving, mgr, o),
	)
	if err != nil {
		return nil, fmt.Errorf("setting up: %w", err)
	}
	return &replica{manager: mgr, runner: runner, leases: leases, chat: chat}, nil
}

// serve keeps everything running through the drain, because a turn's end is stored by a reconciler.
func (r *replica) serve(leaving context.Context, drainTimeout time.Duration) error {
	running, stop := context.WithCancel(context.WithoutCancel(leaving))
	defer stop()
	context.AfterFunc(leaving, func() {
		r.drain(running, drainTimeout)
		stop()
	})
	return r.manager.Start(running)
}

func (r *replica) drain(ctx context.Context, timeout time.Duration) {
	log := r.manager.GetLogger()
	log.Info("Draining: this replica finishes its open turns and starts none", "timeout", timeout.String())
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	go func() {
		// Followers are sent away only once there is a replica for them to go to.
		_ = wait.PollUntilContextCancel(ctx, time.Second, true, func(context.Context) (bool, error) { return r.leases.Peers(), nil })
		r.chat.Drain()
	}()
	if err := r.runner.Drain(ctx); err != nil {
		log.Error(err, "Stopping with turns still open; they will be recovered or recorded as interrupted")
	}
}
