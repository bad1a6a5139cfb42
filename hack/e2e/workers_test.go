package e2e_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/hack/localstack/tool"
)

// workerScene has the session "demo", whose agent po has workers.
func workerScene(ctx context.Context, worker string) *scene {
	GinkgoHelper()
	s := emptyScene(ctx, stack)
	must(s.admin.apply(ctx, manifest("AgentBackend", "po", "{worker: "+worker+"}"), sessionYAML("demo", "{}"), queueYAML("demo", "po", "")))
	s.queue(ctx, "Ready=True")
	return s
}

// work runs a worker until the spec ends.
func work(c *chat.Client, w chat.Worker, handle chat.Handler) {
	ctx, stop := context.WithCancel(context.Background())
	done := inBackground(func() error { return c.Work(ctx, w, handle) })
	DeferCleanup(func() {
		stop()
		Eventually(done).Should(Receive(Succeed()))
	})
}

var _ = Describe("A worker", Label("runs"), func() {
	AfterEach(startManagers)

	It("claims each turn once, the longest waiting first, and loses it with its lease", func(ctx context.Context) {
		s := workerScene(ctx, "{leaseTimeout: 3s}")
		must(s.admin.apply(ctx, sessionYAML("other", "{}"), queueYAML("other", "po", "")))
		one, other := s.application(ctx, 0, "worker", "parley-agent"), s.application(ctx, 1, "worker", "parley-agent")
		claim := func(c *chat.Client, id string) *chat.Run {
			return must(c.Claim(ctx, s.namespace, "po", chat.ClaimRequest{ID: id}))
		}
		Expect(claim(one, "early")).To(BeNil())
		Expect(errOf(one.Claim(ctx, s.namespace, "typo", chat.ClaimRequest{ID: "a"}))).To(beRefused(chat.BackendNotFound))
		Expect(errOf(one.Claim(ctx, s.namespace, "po", chat.ClaimRequest{ID: "a", Wait: chat.Duration(time.Minute)}))).To(beRefused(chat.Invalid))
		Expect(errOf(one.Session(s.namespace, "demo").Page(ctx, 0, 0))).To(beRefused(chat.Forbidden))

		must(s.ana.send(ctx, "first", "first"))
		must(s.logs().Session(s.namespace, "other").Send(ctx, chat.SendRequest{Agent: "po", Text: "second"}))
		s.queue(ctx, "Busy=True/NoWorker")
		Eventually(func() *int32 {
			backend := &v1alpha1.AgentBackend{}
			s.await(ctx, backend, "po", "Ready=True")
			return backend.Status.WaitingTurns
		}).Should(HaveValue(BeEquivalentTo(2)))

		first := claim(one, "a")
		Expect(claim(other, "a").Prompt).To(And(Equal(first.Prompt), HaveField("Text", "first")))
		second := claim(s.application(ctx, 1, "rival", "parley-agent"), "a")
		Expect(second.Text).To(Equal("second"))
		Expect(second.Finish(ctx, chat.Answer{Text: "Done"})).To(Succeed())
		Expect(claim(other, "b")).To(BeNil())

		Expect(s.fate(ctx, "first", chat.Failed)).To(And(HaveField("Reason", chat.TurnInterrupted), HaveField("Message", ContainSubstring(":worker made no call for 3s"))))
		Expect(first.Finish(ctx, chat.Answer{Text: "Late"})).To(beRefused(chat.TurnNotOpen))
		Expect(claim(one, "a")).To(BeNil())
	})

	It("written with the library is steered, stopped and resumed, through the API server", func(ctx context.Context) {
		s := workerScene(ctx, "{}")
		agent, stopped := s.person(ctx, "agent", "parley-agent"), make(chan error, 1)
		work(must(chat.ForConfig(agent.Config)), chat.Worker{Namespace: s.namespace, Backend: "po"}, func(ctx context.Context, run *chat.Run) (chat.Answer, error) {
			switch {
			case run.Decision != nil:
				return chat.Answer{}, errors.New("it broke")
			case run.Text == "ask":
				return chat.Answer{Approval: &chat.ApprovalRequest{Summary: "Sure?"}}, nil
			}
			for _, b := range []byte("Olá. ") {
				_, _ = run.Write([]byte{b})
			}
			select {
			case <-ctx.Done():
				stopped <- context.Cause(ctx)
				return chat.Answer{}, ctx.Err()
			case <-run.Steered():
			}
			taken, err := run.Take(ctx)
			if err == nil {
				err = run.Step(ctx, chat.Usage{}, toolCall("a"))
				fmt.Fprint(run, taken.Text)
			}
			return chat.Answer{}, err
		})

		job := must(s.ana.send(ctx, "job", "job"))
		streamed(ctx, s.ana.chat, job.Seq, "Olá. ")
		s.queue(ctx, "Busy=True/TurnInProgress: turn 1 is open, and the worker agent has it")
		steer := must(s.ana.chat.Send(ctx, chat.SendRequest{Agent: "po", Text: "Left", Steer: true}))
		Expect(must(s.ana.chat.Reply(ctx, steer, nil)).Payload).To(And(HaveField("Turn", 1), HaveField("Text", "Olá. Left")))

		streamed(ctx, s.ana.chat, must(s.ana.send(ctx, "next", "next")).Seq, "Olá. ")
		must(s.ana.chat.Stop(ctx, chat.TurnRequest{Agent: "po"}))
		Eventually(stopped).Should(Receive(beRefused(chat.TurnNotOpen)))

		must(s.ana.send(ctx, "ask", "ask"))
		must(s.bob.chat.Decide(ctx, chat.DecisionRequest{Agent: "po", Approval: s.queue(ctx, "AwaitingApproval=True").Status.Approval.ID, Approved: new(true)}))
		Expect(s.fate(ctx, "ask", chat.Failed)).To(And(HaveField("Reason", chat.AgentFailed), HaveField("Message", "it broke")))
	})

	It("posts only as an agent whose backend it may claim from", func(ctx context.Context) {
		s := newScene(ctx)
		must(s.admin.apply(ctx, s.backendYAML("ux"), queueYAML("demo", "ux", "")))
		must(stack.Admin.Apply(ctx, fmt.Sprintf(`
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: po, namespace: %[1]s}
rules:
- {apiGroups: [chat.parley.dev], resources: [backends/claims], resourceNames: [po], verbs: [create]}
- {apiGroups: [chat.parley.dev], resources: [sessions/posts], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: po, namespace: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: po}
subjects: [{kind: ServiceAccount, name: po, namespace: %[1]s}]
`, s.namespace)))
		demo := s.waysIn(ctx, "po", "")["direct"].client().Session(s.namespace, "demo")
		built := chat.PostRequest{Agent: "po", ID: "built", Text: "The build is green"}
		Eventually(demo.Post).WithArguments(ctx, built).ShouldNot(BeNil())
		Expect(demo.Post(ctx, built)).To(HaveField("Seq", s.event(ctx, chat.AgentPosted).Seq))
		Expect(errOf(demo.Post(ctx, chat.PostRequest{Agent: "ux", Text: "Not mine"}))).To(beRefused(chat.Forbidden))
		Expect(s.agent.Calls()).To(BeEmpty())
		ask(ctx, s.ana.chat, "Good")
		Expect(s.agent.Call(1).History).To(HaveExactElements(And(HaveField("Kind", chat.KindPost), HaveField("Text", built.Text))))
	})

	It("and a webhook keep 200 turns between them through the death of every manager", func(ctx context.Context) {
		const sessions, agents = 4, 50
		s, resume := emptyScene(ctx, stack), make(chan struct{})
		var started sync.WaitGroup
		started.Add(sessions * agents)
		handle := func(ctx context.Context, run *chat.Run) (chat.Answer, error) {
			fmt.Fprint(run, "Before, ")
			err := run.Step(ctx, chat.Usage{OutputTokens: 1})
			fmt.Fprint(run, run.Session, " ", run.Agent)
			err = cmp.Or(err, run.Flush(ctx))
			started.Done()
			<-resume
			fmt.Fprint(run, ", after.")
			return chat.Answer{}, err
		}
		urls := []string{stack.Replicas[0].URL, stack.Replicas[1].URL}
		anonymous := chat.New(&http.Client{Transport: stack.Transport()}, urls[0], urls[1])
		hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var p chat.Prompt
			if json.NewDecoder(r.Body).Decode(&p) == nil {
				go func(run *chat.Run) {
					answer, _ := handle(ctx, run)
					_ = run.Finish(ctx, answer) // the log is checked below
				}(anonymous.Run(p))
				w.WriteHeader(http.StatusAccepted)
			}
		}))
		DeferCleanup(hook.Close)
		manifests := []string{
			manifest("AgentBackend", "b0", "{worker: {}}"), manifest("AgentBackend", "b1", fmt.Sprintf("{webhook: {url: %q}}", hook.URL)),
		}
		for i := range sessions {
			manifests = append(manifests, sessionYAML(fmt.Sprint("s", i), "{}"))
			for j := range agents {
				manifests = append(manifests, queueYAML(fmt.Sprint("s", i), fmt.Sprint("a", j), fmt.Sprint("backend: b", j%2)))
			}
		}
		must(s.admin.apply(ctx, manifests...))
		workers := must(chat.Direct(chat.Endpoint{URLs: urls, CA: stack.CA, Token: must(stack.ChatToken(ctx, "worker", s.namespace, "parley-agent"))}))
		work(workers, chat.Worker{Namespace: s.namespace, Backend: "b0", Concurrency: sessions * agents / 2}, handle)
		release := sync.OnceFunc(func() { close(resume) })
		DeferCleanup(release)
		app := s.application(ctx, 0, "app", "parley-developer")
		for i := range sessions * agents {
			must(app.Session(s.namespace, fmt.Sprint("s", i/agents)).Send(ctx, chat.SendRequest{Agent: fmt.Sprint("a", i%agents), Text: "Go"}))
		}
		Eventually(inBackground(func() error { started.Wait(); return nil })).Should(Receive())

		killManagers()
		release()
		startManagers(ctx)

		for i := range sessions {
			name := fmt.Sprint("s", i)
			Eventually(app.Session(s.namespace, name).State).WithArguments(ctx, int64(0)).Should(Satisfy(func(s *chat.Snapshot) bool { return !s.Busy() }))
			var replies, want []string
			for e, err := range app.Session(s.namespace, name).Events(ctx, 0) {
				if e = must(e, err); e.EndsTurn() {
					replies, want = append(replies, string(e.Payload.Reason)+e.Payload.Text), append(want, "Before, "+name+" "+e.Agent+", after.")
				}
			}
			Expect(replies).To(And(HaveLen(agents), Equal(want)))
		}
	})

	It("in the docs is under 25 lines, and works", func(ctx context.Context) {
		s, root := workerScene(ctx, "{}"), must(tool.Root())
		_, source, _ := strings.Cut(string(must(os.ReadFile(filepath.Join(root, "docs", "runs.md")))), "```go\n")
		source, _, _ = strings.Cut(source, "```")
		Expect(strings.Count(source, "\n")).To(BeNumerically("<", 25))

		dir := GinkgoT().TempDir()
		source = strings.NewReplacer(`"default"`, strconv.Quote(s.namespace), `"coder"`, `"po"`).Replace(source)
		Expect(os.WriteFile(filepath.Join(dir, "main.go"), []byte(source), 0o600)).To(Succeed())
		build := exec.CommandContext(ctx, "go", "build", "-o", filepath.Join(dir, "worker"), filepath.Join(dir, "main.go"))
		build.Dir = root
		Expect(build.CombinedOutput()).To(BeEmpty())
		worker := exec.CommandContext(ctx, filepath.Join(dir, "worker"))
		worker.Env = []string{"KUBECONFIG=" + s.person(ctx, "agent", "parley-agent").Kubeconfig}
		running := must(gexec.Start(worker, GinkgoWriter, GinkgoWriter))
		DeferCleanup(func() { running.Kill().Wait() })

		Expect(ask(ctx, s.ana.chat, "Hello")).To(Equal("You said: Hello"))
	})
})
