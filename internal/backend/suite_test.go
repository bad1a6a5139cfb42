package backend_test

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/hack/localstack/controlplane"
	"parley.dev/parley/internal/backend"
	"parley.dev/parley/internal/backend/exchange"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/prompt"
	"parley.dev/parley/internal/quota"
)

const namespace = "default"

var quiet = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)

var (
	clusterConfig *rest.Config
	cluster       client.Client
	pool          *backend.Pool
)

func TestBackends(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	RunSpecs(t, "Backends")
}

var _ = BeforeSuite(func(ctx context.Context) {
	log.SetLogger(GinkgoLogr)
	slog.SetDefault(slog.New(slog.NewTextHandler(GinkgoWriter, nil)))
	plane, err := controlplane.Start(ctx, controlplane.Options{})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(plane.Close)

	scheme := runtime.NewScheme()
	Expect(corev1.AddToScheme(scheme)).To(Succeed())
	Expect(v1alpha1.AddToScheme(scheme)).To(Succeed())
	clusterConfig = plane.Admin.Config
	cluster, err = client.New(clusterConfig, client.Options{Scheme: scheme})
	Expect(err).NotTo(HaveOccurred())
	pool = backend.NewPool(cluster, cluster, backend.Options{AllowLoopback: true, SecretTTL: 50 * time.Millisecond})
})

func createBackend(ctx context.Context, spec v1alpha1.AgentBackendSpec) *v1alpha1.AgentBackend {
	GinkgoHelper()
	b := &v1alpha1.AgentBackend{Namespace: namespace, GenerateName: "agent-", Spec: spec}
	Expect(cluster.Create(ctx, b)).To(Succeed())
	return b
}

// credential makes a value that serves every protocol, as a signing key or as a token.
func credential(word string) string {
	return "whsec_" + base64.StdEncoding.EncodeToString([]byte(word))
}

func createSecret(ctx context.Context, value string) (*corev1.Secret, *v1alpha1.SecretKeyRef) {
	GinkgoHelper()
	s := &corev1.Secret{
		Namespace: namespace, GenerateName: "key-",
		StringData: map[string]string{"key": value},
	}
	Expect(cluster.Create(ctx, s)).To(Succeed())
	return s, &v1alpha1.SecretKeyRef{Name: s.Name, Key: "key"}
}

// A list is a slice that goroutines share.
type list[T any] struct {
	mu    sync.Mutex
	items []T
}

func (l *list[T]) add(item T) (length int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.items = append(l.items, item)
	return len(l.items)
}

func (l *list[T]) all() []T {
	l.mu.Lock()
	defer l.mu.Unlock()
	return append([]T(nil), l.items...)
}

// A turn plays the runner's part in a call.
type turn struct {
	backend string
	prompt  prompt.Prompt
	history []*prompt.Utterance
	recover bool
	epoch   int64
	// memory is ample unless it is set.
	memory *quota.Pool

	// files are those of its log.
	files exchange.Files
	// unreadable fails each claim until the turn has waited.
	unreadable bool

	outcomes  list[conversation.Outcome]
	deltas    list[string]
	reasoning list[string]
	steps     list[conversation.Step]
	waits     list[chat.Reason]
	attached  list[chat.Remote]
}

func newTurn(b *v1alpha1.AgentBackend, text string) *turn {
	return &turn{backend: b.Name, prompt: prompt.Prompt{Agent: "po", Turn: 1, NextStep: 1, Text: text}}
}

// withHistory gives the turn n earlier exchanges of about 2 KB each.
func (t *turn) withHistory(n int) *turn {
	for range n {
		t.history = append(t.history,
			&prompt.Utterance{Role: chat.RoleUser, Agent: "po", Place: int64(len(t.history) + 1), Text: strings.Repeat("q", 1000)},
			&prompt.Utterance{Role: chat.RoleAssistant, Agent: "po", Place: int64(len(t.history) + 2), Text: strings.Repeat("a", 1000)})
	}
	t.prompt.Omitted, t.prompt.Seq = int64(len(t.history)), int64(len(t.history)+1)
	return t
}

func (t *turn) streamed() string { return strings.Join(t.deltas.all(), "") }

func (t *turn) run(ctx context.Context) conversation.Outcome { return t.runOn(ctx, pool) }

func (t *turn) runOn(ctx context.Context, p *backend.Pool) conversation.Outcome {
	p.Serve(ctx, backend.Call{
		Namespace: namespace, Session: "demo", LogID: "log-1", Epoch: t.epoch, Backend: t.backend, Recover: t.recover, Files: t.files,
		Memory: new(cmp.Or(t.memory, quota.NewPool("memory", 1<<30)).For(quota.Tenant{Namespace: namespace})),
	}, t)
	outcomes := t.outcomes.all()
	return outcomes[len(outcomes)-1]
}

func (t *turn) Claim(_ context.Context, r prompt.Request) (prompt.Prompt, error) {
	if t.unreadable && len(t.waits.all()) == 0 {
		return prompt.Prompt{}, errors.New("the database is away")
	}
	return t.prompt.WithHistory(t.history, r.HistoryBytes), nil
}

func (t *turn) Delta(text string)                                    { t.deltas.add(text) }
func (t *turn) Wait(_ context.Context, reason chat.Reason, _ string) { t.waits.add(reason) }
func (t *turn) Reasoning(text string)                                { t.reasoning.add(text) }

// Finish gives Text the reply so far, as the rules would.
func (t *turn) Finish(o conversation.Outcome) {
	o.Text = cmp.Or(o.Text, o.Streamed.Text)
	t.outcomes.add(o)
}

func (t *turn) Step(_ context.Context, s conversation.Step) error {
	t.steps.add(s)
	return nil
}

func (t *turn) Callback(_ context.Context, timeLeft time.Duration) (chat.Callback, time.Time, error) {
	return chat.Callback{URL: "https://parley/run", Path: "/run", Token: "run-token"}, time.Now().Add(timeLeft), nil
}

func (t *turn) RecordRemote(_ context.Context, r chat.Remote) error {
	t.attached.add(r)
	return nil
}

// start runs the turn in the background, and returns its outcome and what ends it early.
func (t *turn) start(ctx context.Context) (<-chan conversation.Outcome, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	outcome := make(chan conversation.Outcome, 1)
	go func() { outcome <- t.run(ctx) }()
	return outcome, cancel
}

func answered(text string) OmegaMatcher {
	return And(HaveField("Message", ""), failed(""), HaveField("Text", text))
}

func failed(reason chat.Reason) OmegaMatcher { return HaveField("Reason", reason) }

func saying(part string) OmegaMatcher { return HaveField("Message", ContainSubstring(part)) }
