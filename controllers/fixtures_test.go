package controllers_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8stypes "k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/kube"
)

// Every spec has a namespace and an agent of its own.
var (
	namespace string
	agent     *testAgent
)

var _ = BeforeEach(func() {
	namespace = "spec-" + strings.ToLower(rand.Text()[:10])
	Expect(cluster.CreateNamespace(ctx, namespace)).To(Succeed())
	agent = &testAgent{released: make(chan struct{})}
	agent.release = sync.OnceFunc(func() { close(agent.released) })
	server := httptest.NewServer(agent)
	agent.url = server.URL
	DeferCleanup(func() {
		restoreManager()
		clearNamespace()
		agent.release()
		server.Close()
	})
})

// clearNamespace does the garbage collector's work, so that later managers start with little to do.
func clearNamespace() {
	here := client.InNamespace(namespace)
	Expect(k8s.DeleteAllOf(ctx, &v1alpha1.Session{}, here)).To(Succeed())
	Eventually(func() ([]v1alpha1.Session, error) {
		var left v1alpha1.SessionList
		err := k8s.List(ctx, &left, here)
		return left.Items, err
	}).Should(BeEmpty())
	for _, kind := range []client.Object{&v1alpha1.AgentQueue{}, &v1alpha1.Message{}, &v1alpha1.AgentBackend{}} {
		Expect(k8s.DeleteAllOf(ctx, kind, here)).To(Succeed())
	}
}

// testAgent answers "re: " and what it read, unless the turn's text asks for something else.
type testAgent struct {
	url      string
	release  func()
	released chan struct{}

	mu    sync.Mutex
	turns [][]string
}

func (a *testAgent) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer GinkgoRecover()
	var turn chat.Prompt
	if json.NewDecoder(r.Body).Decode(&turn) != nil {
		return // the manager was stopped
	}
	var ids []string
	for _, m := range turn.Messages {
		ids = append(ids, m.ID)
	}
	a.mu.Lock()
	a.turns = append(a.turns, ids)
	a.mu.Unlock()

	answer := map[string]any{"text": "re: " + turn.Text, "usage": chat.Usage{InputTokens: 7, OutputTokens: 3}}
	switch {
	case turn.Text == "slow":
		select {
		case <-a.released:
		case <-r.Context().Done():
		}
	case turn.Text == "fail":
		http.Error(w, strings.Repeat("confidential ", 80_000), http.StatusInternalServerError)
		return
	case turn.Text == "ask" && turn.Decision == nil:
		answer["approval"] = map[string]string{"summary": "confidential plan"}
	}
	_ = json.NewEncoder(w).Encode(answer)
}

// read returns the ids of the messages in each turn so far.
func (a *testAgent) read() [][]string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return append([][]string(nil), a.turns...)
}

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: namespace, Name: name} }

func create[T client.Object](o T) T {
	GinkgoHelper()
	Expect(k8s.Create(ctx, o)).To(Succeed())
	return o
}

func newBackend(name string) *v1alpha1.AgentBackend {
	return &v1alpha1.AgentBackend{
		ObjectMeta: named(name),
		Spec:       v1alpha1.AgentBackendSpec{Webhook: &v1alpha1.WebhookBackend{URL: agent.url}},
	}
}

func newSession(name string, spec v1alpha1.SessionSpec) *v1alpha1.Session {
	return &v1alpha1.Session{ObjectMeta: named(name), Spec: spec}
}

func newQueue(session, agent string) *v1alpha1.AgentQueue {
	return &v1alpha1.AgentQueue{ObjectMeta: named(session + "-" + agent), Spec: v1alpha1.AgentQueueSpec{Session: session, Agent: agent}}
}

func newMessage(name, text string) *v1alpha1.Message {
	return &v1alpha1.Message{ObjectMeta: named(name), Spec: v1alpha1.MessageSpec{Session: "demo", Agent: "po", Text: text}}
}

func say(name, text string) *v1alpha1.Message {
	GinkgoHelper()
	return create(newMessage(name, text))
}

// converse sets up the session demo with the agent po.
func converse(spec v1alpha1.SessionSpec) (*v1alpha1.Session, *v1alpha1.AgentQueue) {
	GinkgoHelper()
	create(newBackend("po"))
	session, queue := create(newSession("demo", spec)), create(newQueue("demo", "po"))
	Eventually(latest(queue)).Should(beReady())
	Eventually(latest(session)).Should(beReady())
	return session, queue
}

// latest reads an object again, in place, each time that it is polled.
func latest[T any, P interface {
	*T
	client.Object
}](o P) func() (P, error) {
	key := client.ObjectKeyFromObject(o)
	return func() (P, error) {
		fresh := P(new(T))
		err := k8s.Get(ctx, key, fresh)
		if err == nil {
			*o = *fresh
		}
		return o, err
	}
}

func gone(o client.Object) func() bool {
	return func() bool {
		return apierrors.IsNotFound(k8s.Get(ctx, client.ObjectKeyFromObject(o), o.DeepCopyObject().(client.Object)))
	}
}

func patchSpec(o client.Object, spec string) {
	GinkgoHelper()
	Expect(k8s.Patch(ctx, o, client.RawPatch(k8stypes.MergePatchType, fmt.Appendf(nil, `{"spec":{%s}}`, spec)))).To(Succeed())
}

func closeSession(s *v1alpha1.Session) {
	GinkgoHelper()
	patchSpec(s, `"state":"Closed"`)
	Eventually(latest(s)).Should(And(beReady(), inPhase("Closed")))
}

func reopen(s *v1alpha1.Session) {
	GinkgoHelper()
	patchSpec(s, fmt.Sprintf(`"state":"Active","reopenCount":%d`, s.Spec.ReopenCount+1))
}

func conditionsOf(o client.Object) *[]metav1.Condition {
	switch o := o.(type) {
	case *v1alpha1.Session:
		return &o.Status.Conditions
	case *v1alpha1.AgentQueue:
		return &o.Status.Conditions
	case *v1alpha1.Message:
		return &o.Status.Conditions
	}
	return &o.(*v1alpha1.AgentBackend).Status.Conditions
}

// have matches a condition of the object's present generation, as "True Reason" or "False Reason".
func have(kind, statusAndReason string) types.GomegaMatcher {
	return WithTransform(func(o client.Object) string {
		c := meta.FindStatusCondition(*conditionsOf(o), kind)
		if c == nil || c.ObservedGeneration != o.GetGeneration() {
			return fmt.Sprintf("no %s for generation %d in %v", kind, o.GetGeneration(), *conditionsOf(o))
		}
		return fmt.Sprint(c.Status, " ", c.Reason)
	}, Equal(statusAndReason))
}

func beReady() types.GomegaMatcher { return have("Ready", "True Reconciled") }

func inPhase(phase string) types.GomegaMatcher {
	return HaveField("Status.Phase", BeEquivalentTo(phase))
}

// do runs a command on a session's log, as the chat API would.
func do(s *v1alpha1.Session, c conversation.Command) conversation.Decision {
	GinkgoHelper()
	return must(parley.engine.Do(ctx, kube.Ref(s), c))
}

func stateOf(s *v1alpha1.Session) func() (*conversation.State, error) {
	return func() (*conversation.State, error) { return parley.engine.State(ctx, kube.Ref(s)) }
}

func logged(s *v1alpha1.Session, kind chat.EventType) (events []chat.Event) {
	GinkgoHelper()
	for _, e := range must(parley.engine.Page(ctx, kube.Ref(s), must(stateOf(s)()), 0, 1000)).Events {
		if e.Type == kind {
			events = append(events, e)
		}
	}
	return events
}

// announced lists the namespace's Kubernetes Events as "name reason: note".
func announced() (all []string) {
	GinkgoHelper()
	var events eventsv1.EventList
	Expect(k8s.List(ctx, &events, client.InNamespace(namespace))).To(Succeed())
	for _, e := range events.Items {
		all = append(all, fmt.Sprintf("%s %s: %s", e.Regarding.Name, e.Reason, e.Note))
	}
	return all
}

// gauge reads a metric, which is -1 while it is not reported.
func gauge(name string) func() float64 {
	return func() float64 {
		for _, family := range must(metrics.Registry.Gather()) {
			if family.GetName() == name {
				return family.GetMetric()[0].GetGauge().GetValue()
			}
		}
		return -1
	}
}

func erase(s *v1alpha1.Session, c conversation.Erase) {
	GinkgoHelper()
	must(parley.engine.Erase(ctx, kube.Ref(s), c))
}
