package controllers_test

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/controllers"
	"parley.dev/parley/hack/localstack/controlplane"
	"parley.dev/parley/hack/localstack/postgres"
	"parley.dev/parley/hack/localstack/process"
	"parley.dev/parley/internal/admission"
	"parley.dev/parley/internal/backend"
	"parley.dev/parley/internal/callback"
	"parley.dev/parley/internal/draft"
	"parley.dev/parley/internal/engine"
	"parley.dev/parley/internal/eventlog"
	"parley.dev/parley/internal/files"
	"parley.dev/parley/internal/kube"
	"parley.dev/parley/internal/quota"
	"parley.dev/parley/internal/tenancy"
	"parley.dev/parley/internal/turn"
)

var (
	ctx      = context.Background()
	scheme   = runtime.NewScheme()
	cluster  *controlplane.ControlPlane
	database *postgres.Server
	webhooks = envtest.WebhookInstallOptions{Paths: []string{"../config/webhook/manifests.yaml"}, LocalServingHost: "127.0.0.1"}
	// k8s is a cluster admin, and reads from the API server.
	k8s client.Client

	databaseURL string
	parley      *replica
)

func TestControllers(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(25 * time.Millisecond)
	SetDefaultConsistentlyDuration(400 * time.Millisecond)
	SetDefaultConsistentlyPollingInterval(50 * time.Millisecond)
	RunSpecs(t, "Controllers")
}

var _ = BeforeSuite(func() {
	ctrl.SetLogger(GinkgoLogr)
	Expect(errors.Join(clientgoscheme.AddToScheme(scheme), v1alpha1.AddToScheme(scheme))).To(Succeed())
	database = must(postgres.Start(ctx, postgres.Options{}))
	DeferCleanup(database.Close)
	databaseURL = must(database.NewDatabase(ctx))
	cluster = must(controlplane.Start(ctx, controlplane.Options{}))
	DeferCleanup(cluster.Close)
	// The port is free at every restart, so it needs reserving.
	ports := must(process.OpenPorts(filepath.Join(GinkgoT().TempDir(), "ports.json")))
	DeferCleanup(ports.Close)
	webhooks.LocalServingPort = must(strconv.Atoi(process.Port(must(ports.Address("webhooks")))))
	Expect(webhooks.Install(cluster.Admin.Config)).To(Succeed())
	DeferCleanup(os.RemoveAll, webhooks.LocalServingCertDir)
	k8s = must(client.New(cluster.Admin.Config, client.Options{Scheme: scheme}))

	restart(setup{})
	DeferCleanup(func() { parley.stop() })
})

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

// setup is how a spec wants its manager.
type setup struct {
	controllers.Options
	databaseURL string
	// follower keeps the leader's work from starting until lead is called.
	follower bool
}

// A replica is a manager in this process, wired as cmd/manager does it.
type replica struct {
	setup  setup
	engine *engine.Engine
	store  *eventlog.Store
	cache  client.Reader
	lead   func()
	stop   func()

	mu     sync.Mutex
	writes []string
	// sessionWatch is held to keep the cache from hearing of changes to Sessions.
	sessionWatch sync.RWMutex
}

// restoreManager leaves a leader with the usual setup, restarting only if it must.
func restoreManager() {
	if parley.setup.follower = false; !reflect.ValueOf(parley.setup).IsZero() {
		restart(setup{})
	}
	parley.lead()
}

func restart(s setup) {
	GinkgoHelper()
	if parley != nil {
		parley.stop()
	}
	r := &replica{setup: s}
	parley = r
	rc := rest.CopyConfig(cluster.Admin.Config)
	rc.Wrap(func(next http.RoundTripper) http.RoundTripper { return tap{r, next} })
	mgr := must(ctrl.NewManager(rc, ctrl.Options{
		Scheme:     scheme,
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true)},
		WebhookServer: webhook.NewServer(webhook.Options{
			Host: webhooks.LocalServingHost, Port: webhooks.LocalServingPort, CertDir: webhooks.LocalServingCertDir,
			// An HTTP/2 connection takes a second to shut down.
			TLSOpts: []func(*tls.Config){func(c *tls.Config) { c.NextProtos = []string{"http/1.1"} }},
		}),
	}))

	name, o := "test-"+rand.Text()[:8], s.Options
	if s.databaseURL == "" {
		s.databaseURL = databaseURL
	}
	o.Store = eventlog.New(eventlog.Options{URL: s.databaseURL, Notices: o.LifecycleSink != ""})
	budget, leases := quota.NewBudget(1<<30), turn.NewLeases(o.Store, name)
	o.Engine, o.Binder = engine.New(o.Store, name, budget.CacheBytes), tenancy.NewBinder(o.Store, mgr.GetAPIReader())
	o.Backends = backend.NewPool(mgr.GetCache(), mgr.GetAPIReader(), backend.Options{AllowLoopback: true})
	drafts := draft.NewHub(o.Store, leases.Peers, budget.Memory)
	o.Runner = turn.NewRunner(o.Engine, leases, o.Backends, drafts, &files.Store{DB: o.Store}, &callback.Issuer{DB: o.Store}, budget.Memory)
	o.CA = func() string { return "the CA" }
	leader := gated{mgr, make(chan struct{})}
	Expect(errors.Join(
		kube.Index(ctx, mgr.GetFieldIndexer()),
		mgr.Add(o.Store), mgr.Add(o.Engine), mgr.Add(leases), mgr.Add(drafts), mgr.Add(o.Runner),
		admission.Setup(ctx, mgr, admission.Options{Engine: o.Engine, Binder: o.Binder, ReopenWindow: o.ReopenWindow}),
		controllers.Setup(ctx, leader, o),
	)).To(Succeed())

	running, cancel := context.WithCancel(ctx)
	stopped := make(chan error, 1)
	go func() { stopped <- mgr.Start(running) }()
	r.engine, r.store, r.cache = o.Engine, o.Store, mgr.GetCache()
	r.lead = sync.OnceFunc(func() { close(leader.elected) })
	r.stop = sync.OnceFunc(func() {
		cancel()
		Expect(<-stopped).To(Succeed())
	})
	if !s.follower {
		r.lead()
	}
	Eventually(func() error {
		probe := &v1alpha1.Session{}
		probe.Namespace, probe.Name = "default", "probe"
		return k8s.Create(ctx, probe, client.DryRunAll)
	}).Should(Succeed(), "admission is served")
	Expect(mgr.GetCache().WaitForCacheSync(ctx)).To(BeTrue())
}

// gated is a manager that a spec makes the leader when it likes.
type gated struct {
	manager.Manager
	elected chan struct{}
}

func (g gated) Add(r manager.Runnable) error {
	if everywhere, ok := r.(manager.LeaderElectionRunnable); ok && !everywhere.NeedLeaderElection() {
		return g.Manager.Add(r)
	}
	return g.Manager.Add(manager.RunnableFunc(func(ctx context.Context) error {
		select {
		case <-g.elected:
			return r.Start(ctx)
		case <-ctx.Done():
			return nil
		}
	}))
}

// A tap is between a replica and the API server.
type tap struct {
	replica *replica
	next    http.RoundTripper
}

func (w tap) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method != http.MethodGet && strings.Contains(r.URL.Path, "/namespaces/") {
		w.replica.mu.Lock()
		w.replica.writes = append(w.replica.writes, r.Method+" "+r.URL.Path)
		w.replica.mu.Unlock()
	}
	response, err := w.next.RoundTrip(r)
	if err == nil && r.URL.Query().Has("watch") && strings.HasSuffix(r.URL.Path, "/sessions") {
		response.Body = heldBody{response.Body, &w.replica.sessionWatch}
	}
	return response, err
}

type heldBody struct {
	io.ReadCloser
	hold *sync.RWMutex
}

func (b heldBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.hold.RLock()
	defer b.hold.RUnlock()
	return n, err
}

// cached reads a Session as the replica's cache has it, for Eventually.
func (r *replica) cached(s *v1alpha1.Session) func() (*v1alpha1.Session, error) {
	return func() (*v1alpha1.Session, error) {
		cached := &v1alpha1.Session{}
		return cached, r.cache.Get(ctx, client.ObjectKeyFromObject(s), cached)
	}
}

// writesTo lists the writes that the manager has attempted on paths that contain part.
func (r *replica) writesTo(part string) (writes []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, w := range r.writes {
		if strings.Contains(w, part) {
			writes = append(writes, w)
		}
	}
	return writes
}
