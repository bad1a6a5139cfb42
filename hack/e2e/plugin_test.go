package e2e_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/hack/localstack"
)

// pluginCommand prepares "kubectl parley" in the person's namespace.
func (p *person) pluginCommand(ctx context.Context, args ...string) *exec.Cmd {
	GinkgoHelper()
	cmd := must(p.Command(ctx, append([]string{"parley", "--namespace", p.namespace}, args...)...))
	cmd.Env = append(cmd.Env, "GORACE=atexit_sleep_ms=0")
	return cmd
}

func (p *person) startPlugin(ctx context.Context, args ...string) *gexec.Session {
	GinkgoHelper()
	return must(gexec.Start(p.pluginCommand(ctx, args...), GinkgoWriter, GinkgoWriter))
}

// plugin runs a command that has to succeed, and returns its standard output.
func (p *person) plugin(ctx context.Context, args ...string) string {
	GinkgoHelper()
	run := p.startPlugin(ctx, args...)
	Expect(run.Wait()).To(gexec.Exit(0))
	return string(run.Out.Contents())
}

// pluginFails runs a command that has to end with an exit code, and returns its standard error.
func (p *person) pluginFails(ctx context.Context, code int, args ...string) string {
	GinkgoHelper()
	run := p.startPlugin(ctx, args...)
	Expect(run.Wait()).To(gexec.Exit(code))
	return string(run.Err.Contents())
}

var _ = Describe("The plugin", Label("plugin"), func() {
	It("takes a session from new to purge", func(ctx context.Context) {
		s := emptyScene(ctx, stack)
		must(s.admin.apply(ctx, s.backendYAML("po")))
		Expect(s.ana.pluginFails(ctx, 2, "new", "demo", "--agent", "Not_A_Name")).To(ContainSubstring("Invalid"))
		Expect(s.ana.plugin(ctx, "new", "demo", "--agent", "po", "--max-pending", "2")).To(Equal("session/demo created\n"))
		following := s.bob.startPlugin(ctx, "log", "demo", "--follow")
		Expect(s.ana.plugin(ctx, "send", "demo", "hello", "--wait", "--id", "hello")).To(Equal("re: hello\n"))
		Expect(s.ana.plugin(ctx, "send", "demo", "hello", "--wait", "--id", "hello")).To(Equal("re: hello\n"))

		By("queueing behind a hold")
		s.ana.plugin(ctx, "hold", "demo")
		Expect(s.ana.plugin(ctx, "send", "demo", "frist", "--id", "a")).To(Equal("message a queued at position 1\n"))
		cancelled := s.bob.startPlugin(ctx, "send", "demo", "second", "--id", "b", "--wait")
		Eventually(cancelled.Err).Should(gbytes.Say("queued at position 2"))
		Expect(s.ana.pluginFails(ctx, 3, "send", "demo", "third")).To(MatchRegexp(`^Error \(QueueFull\): .*\n.* -n \S+ queue demo\n$`))
		Expect(s.ana.pluginFails(ctx, 5, "cancel", "demo", "b")).To(ContainSubstring("NotSender"))
		s.bob.plugin(ctx, "cancel", "demo", "b")
		Eventually(cancelled).Should(gexec.Exit(7))
		s.ana.plugin(ctx, "edit", "demo", "a", "first")
		Expect(s.bob.plugin(ctx, "queue", "demo")).To(MatchRegexp(`(?s)po +1 of 2 +idle, held\n.*po +1 +a +ana +\w+ +first\n`))

		By("closing and reopening")
		Expect(s.ana.plugin(ctx, "close", "demo")).To(Equal("session/demo closed (Requested), 1 pending\n"))
		Expect(s.ana.pluginFails(ctx, 3, "send", "demo", "late")).To(ContainSubstring("reopen demo"))
		Expect(s.ana.pluginFails(ctx, 5, "reopen", "demo")).To(HavePrefix("Error (Forbidden)"))
		Expect(s.maintainer.plugin(ctx, "reopen", "demo")).To(ContainSubstring("interval 2"))
		Expect(s.maintainer.pluginFails(ctx, 3, "reopen", "demo")).To(HavePrefix("Error (SessionNotClosed): only"))
		s.ana.plugin(ctx, "release", "demo")
		Eventually(following).Should(gbytes.Say(`(?s)session.reopened +- +maintainer.*agent.response .*"re: first"`))
		Expect(s.agent.Read()).To(Equal([][]string{{"hello"}, {"a"}}))
		Expect(s.bob.plugin(ctx, "transcript", "demo")).To(MatchRegexp(
			`(?s)\[edited, answered in turn 2\]\n    first\n.*\[cancelled\]\n    second\n.*\[refused \(QueueFull\)\]\n    third\n`))

		By("forking, erasing and purging")
		s.ana.plugin(ctx, "hold", "demo") // which a fork does not take over
		s.ana.plugin(ctx, "new", "other", "--fork-from", "demo")
		Expect(s.ana.plugin(ctx, "send", "other", "again", "--wait")).To(Equal("re: again\n"))
		Expect(s.admin.pluginFails(ctx, 2, "erase", "demo", "--sender", "bob")).To(ContainSubstring("--yes"))
		Expect(s.admin.pluginFails(ctx, 4, "erase", "demo", "--sender", "bbo", "--yes")).To(ContainSubstring(`no text by "bbo"`))
		s.admin.plugin(ctx, "erase", "demo", "--sender", "bob", "--yes")
		Expect(s.bob.plugin(ctx, "transcript", "other")).To(And(ContainSubstring("[erased]"), Not(ContainSubstring("second"))))
		log := "log/" + s.session(ctx, "Ready=True").Spec.LogID
		Expect(s.admin.pluginFails(ctx, 3, "purge", log, "--yes")).To(ContainSubstring("LogInUse"))
		must(s.admin.kubectl(ctx, "delete", "session", "demo"))
		// A replica answers these from its cache, which may not have heard of the deletion yet.
		Eventually(func() *gexec.Session { return s.ana.startPlugin(ctx, "queue", "demo").Wait() }).
			Should(And(gexec.Exit(4), HaveField("Err", gbytes.Say("NotFound"))))
		Eventually(s.admin.plugin).WithArguments(ctx, "retained").Should(And(ContainSubstring(log), Not(ContainSubstring("other"))))
		Expect(s.admin.plugin(ctx, "transcript", log)).To(ContainSubstring("re: hello"))
		s.admin.plugin(ctx, "purge", log, "--yes")
		Expect(s.admin.plugin(ctx, "retained")).To(BeEmpty())
	})

	It("streams an answer inertly, and exports it exactly", func(ctx context.Context) {
		s := newScene(ctx)
		file := filepath.Join(GinkgoT().TempDir(), "from Notepad.txt")
		Expect(os.WriteFile(file, []byte("\xff\xfeh\x00o\x00l\x00d\x00 \x00\xe1\x00\r\x00\n\x00"), 0o600)).To(Succeed())
		waiting := s.ana.startPlugin(ctx, "send", "demo", "--file", file, "--wait")
		call := s.agent.Call(1)
		Expect(call.Text).To(Equal("hold á\r\n"))

		const reply = "one \x1b[2Jtwo\u202e\u009b"
		call.Say(reply[:5])
		Eventually(waiting).Should(gbytes.Say("one"))
		call.Say(reply[5:8])
		call.Reply(reply)
		Eventually(waiting).Should(gexec.Exit(0))
		Expect(string(waiting.Out.Contents())).To(Equal(`one \x1b[2Jtwo\u202e\u009b` + "\n"))

		for _, command := range [][]string{{"log"}, {"transcript"}, {"log", "-o", "yaml"}, {"transcript", "-o", "json"}} {
			Expect(s.bob.plugin(ctx, append(command, "demo")...)).To(And(ContainSubstring("two"), Not(MatchRegexp("[\x1b\u202e\u009b]"))))
		}
		var exported []chat.Event
		for line := range strings.Lines(s.bob.plugin(ctx, "export", "demo")) {
			exported = append(exported, chat.Event{})
			Expect(json.Unmarshal([]byte(line), &exported[len(exported)-1])).To(Succeed())
		}
		Expect(exported).To(Equal(s.log(ctx)))
		Expect(exported[len(exported)-1].Payload.Text).To(Equal(reply))
	})

	It("stops, continues, decides, hands off and budgets", func(ctx context.Context) {
		s := newScene(ctx)
		waiting := s.ana.startPlugin(ctx, "send", "demo", "hold", "--wait")
		s.agent.Call(1).Say("so far")
		Eventually(waiting).Should(gbytes.Say("so far"))
		Expect(s.ana.pluginFails(ctx, 3, "send", "demo", "now", "--command", "review")).To(ContainSubstring("TurnInProgress"))
		s.bob.plugin(ctx, "stop", "demo")
		Eventually(waiting).Should(gexec.Exit(7))
		Expect(waiting.Err).To(gbytes.Say(`(?s)TurnStopped.*continue demo`))

		waiting = s.ana.startPlugin(ctx, "continue", "demo", "--wait")
		s.agent.Call(2).AskApproval("drop the table")
		Eventually(waiting).Should(gexec.Exit(8))
		Expect(waiting.Err).To(gbytes.Say(`po asks, as approval-\d+: drop the table`))
		waiting = s.bob.startPlugin(ctx, "deny", "demo", "--comment", "not today", "--wait")
		Expect(s.agent.Call(3).Decision).To(And(HaveField("Approved", false), HaveField("Comment", "not today")))
		s.agent.Call(3).Reply("left alone")
		Eventually(waiting).Should(gexec.Exit(0))
		Expect(waiting).To(gbytes.Say("^left alone\n$"))
		Expect(s.bob.pluginFails(ctx, 3, "approve", "demo")).To(ContainSubstring("ApprovalNotPending"))

		s.busy(ctx)
		Expect(s.bob.plugin(ctx, "send", "demo", "listen", "--interrupt", "--wait")).To(Equal("re: listen\n"))

		must(s.admin.apply(ctx, s.backendYAML("dev"), queueYAML("demo", "dev", "")))
		s.await(ctx, &v1alpha1.AgentQueue{}, "demo-dev", "Ready=True")
		Expect(s.ana.pluginFails(ctx, 2, "send", "demo", "to whom?")).To(ContainSubstring("dev, po"))
		s.ana.plugin(ctx, "handoff", "demo", "--to", "dev", "the stories")
		Expect(s.bob.plugin(ctx, "accept", "demo", "--wait")).To(Equal("re: the stories\n"))

		Expect(s.ana.plugin(ctx, "budget", "demo", "15")).To(Equal("session/demo has used 30 tokens of a budget of 15\n"))
		Expect(s.ana.pluginFails(ctx, 3, "send", "demo", "-a", "po", "more")).To(ContainSubstring("BudgetExhausted"))
		Expect(s.maintainer.plugin(ctx, "budget", "demo", "none")).To(ContainSubstring("no budget"))
	})

	It("replays a log, and notices when it no longer gives the state", func(ctx context.Context) {
		s := newScene(ctx)
		s.busy(ctx)
		queued := must(s.ana.send(ctx, "a", "waiting"))
		Expect(s.bob.plugin(ctx, "replay", "demo", "--verify", "--timeout", "50s")).
			To(ContainSubstring("matches the stored state, agentqueue/demo-po, session/demo"))
		Expect(s.bob.plugin(ctx, "replay", "demo", "--at", fmt.Sprint(queued.Seq-1))).To(MatchRegexp(`po +0 of 10 +turn 1 running`))

		db := must(pgx.Connect(ctx, stack.DatabaseURL))
		defer db.Close(ctx)
		must(db.Exec(ctx, `UPDATE parley.events SET time = time - interval '1 hour' WHERE log = $1 AND seq = 1`,
			s.session(ctx, "Ready=True").Spec.LogID))
		verifying := s.bob.startPlugin(ctx, "replay", "demo", "--verify")
		Eventually(verifying).Should(gexec.Exit(9))
		Expect(verifying).To(gbytes.Say("the stored state's interval"))
	})

	It("completes sessions, agents and pending ids through kubectl", func(ctx context.Context) {
		s := newScene(ctx)
		s.busy(ctx)
		must(s.ana.send(ctx, "waiting", "its text"))
		Expect(stack.Link("kubectl_complete-parley", must(localstack.Build(ctx, "cmd/kubectl-parley")))).To(Succeed())
		file := must(s.ana.chat.Upload(ctx, "a.txt", "text/plain", strings.NewReader("a")))
		must(s.ana.chat.Send(ctx, chat.SendRequest{Agent: "po", ID: "attached", Parts: []chat.Part{file.Part()}}))
		for typed, want := range map[string]string{
			"send d": "demo\t", "send demo --agent ": "po\n", "cancel demo w": "waiting\tits text\n",
			"regenerate demo ": "first\thold\n:", "send demo --replaces ": "first\thold\n:", "files demo ": file.ID + "\ta.txt\n",
		} {
			words := append([]string{"__complete", "parley", "-n", s.namespace}, strings.Split(typed, " ")...)
			// Completion offers nothing when the cluster is slow.
			Eventually(func() (string, error) { return s.ana.Kubectl(ctx, words...) }).Should(HavePrefix(want), typed)
		}
	})
})
