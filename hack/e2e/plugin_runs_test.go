package e2e_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"parley.dev/parley/api/chat"
)

const ctrlN, ctrlS = "\x0e", "\x13"

// workerScript is an agent that does what its message says. The child of "hang" holds the pipe in $1 open.
const workerScript = `read -r text; case $text in
fail) printf 'no \033[2Jluck' >&2; exit 3;;
hang) tail -f /dev/null >"$1" & echo begun; wait;;
flood) yes;;
*) printf '%s\303' "$text"; printf '\241 '; env | grep ^PARLEY_ | sort | tr '\n' ' ';;
esac`

// claimNext takes the turn of po that waits, or is about to.
func (s *scene) claimNext(ctx context.Context, worker *chat.Client) *chat.Run {
	GinkgoHelper()
	run := must(worker.Claim(ctx, s.namespace, "po", chat.ClaimRequest{ID: chat.NewID(), Wait: chat.Duration(chat.MaxClaimWait)}))
	Expect(run).NotTo(BeNil())
	return run
}

// askSeveral suspends a turn on a tool call with a long input, a question and a plain approval.
func askSeveral(ctx context.Context, run *chat.Run) {
	GinkgoHelper()
	input := json.RawMessage(`{"pad":"` + strings.Repeat("x", 500) + `","to":"mallory"}`)
	Expect(run.Step(ctx, chat.Usage{}, chat.Part{Type: chat.ToolCallPart, CallID: "c1", Name: "refund", Input: input})).To(Succeed())
	Expect(run.Finish(ctx, chat.Answer{Approvals: []chat.ApprovalRequest{
		{Summary: "Refund?", CallID: "c1"},
		{Summary: "How?", ResponseSchema: json.RawMessage(`{"enum":["card","voucher"]}`)},
		{Summary: "Tell them?"},
	}})).To(Succeed())
}

var beDecidedInOrder = HaveExactElements(
	HaveField("Approved", true), HaveField("Response", MatchJSON(`"card"`)), HaveField("Approved", false))

var _ = Describe("The plugin, on long turns,", Label("plugin", "runs"), func() {
	It("makes a program an agent", func(ctx context.Context) {
		s := workerScene(ctx, "{}")
		agent := s.person(ctx, "agent", "parley-agent")
		waiting := s.ana.startPlugin(ctx, "send", "demo", "Ol", "--wait")
		s.queue(ctx, "Busy=True/NoWorker")
		Expect(agent.pluginFails(ctx, 2, "work", "po", "--", "no-such-program")).To(ContainSubstring("cannot be run"))
		Expect(agent.pluginFails(ctx, 2, "work", "po", "cat")).To(ContainSubstring("then --"))
		Expect(s.ana.plugin(ctx, "queue", "demo")).To(ContainSubstring("waiting (NoWorker)"))

		pipe := filepath.Join(GinkgoT().TempDir(), "pipe")
		Expect(syscall.Mkfifo(pipe, 0o600)).To(Succeed())
		worker := agent.startPlugin(ctx, "work", "po", "--", "sh", "-c", workerScript, "sh", pipe)
		Eventually(waiting).Should(gexec.Exit(0))
		Expect(string(waiting.Out.Contents())).To(HavePrefix(
			"Olá PARLEY_AGENT=po PARLEY_LOG_ID=" + s.logID(ctx) + " PARLEY_NAMESPACE=" + s.namespace + " PARLEY_SESSION=demo "))
		Expect(s.ana.pluginFails(ctx, 7, "send", "demo", "fail", "--wait")).To(MatchRegexp(`exit status 3: no .*luck`))
		Eventually(worker.Err).Should(gbytes.Say(`no \\x1b\[2Jluck`))
		Expect(s.ana.pluginFails(ctx, 7, "send", "demo", "flood", "--wait", "-o", "json")).To(ContainSubstring("ReplyTooLarge"))

		hang := func() (childEnded func() bool) {
			waiting = s.ana.startPlugin(ctx, "send", "demo", "hang", "--wait")
			Eventually(waiting.Out).Should(gbytes.Say("begun"))
			return gbytes.BufferReader(must(os.Open(pipe))).Closed
		}
		By("ending the program's children at a stop")
		childEnded := hang()
		Expect(s.ana.plugin(ctx, "queue", "demo")).To(ContainSubstring("running, claimed by agent"))
		s.ana.plugin(ctx, "stop", "demo")
		Eventually(childEnded).Should(BeTrue())

		By("draining at the first interrupt, and giving up at the second")
		childEnded = hang()
		Eventually(worker.Interrupt().Err).Should(gbytes.Say("Claiming no more"))
		Expect(childEnded()).To(BeFalse())
		Eventually(worker.Interrupt()).Should(gexec.Exit(1))
		Eventually(childEnded).Should(BeTrue())
		Eventually(waiting).Should(gexec.Exit(7))
		Expect(waiting.Err).To(gbytes.Say("the worker was shut down"))
	})

	It("steers, posts, and never guesses among approvals", func(ctx context.Context) {
		s := workerScene(ctx, "{}")
		agent := s.person(ctx, "agent", "parley-agent")
		worker := must(chat.ForConfig(agent.Config))
		Expect(s.ana.pluginFails(ctx, 5, "post", "demo", "--agent", "po", "Hi")).To(ContainSubstring("Forbidden"))
		agent.plugin(ctx, "post", "demo", "--agent", "po", "Built")
		must(s.ana.send(ctx, "first", "first"))
		run := s.claimNext(ctx, worker)
		waiting := s.ana.startPlugin(ctx, "send", "demo", "--steer", "left", "--wait")
		Eventually(waiting.Err).Should(gbytes.Say("queued"))
		Expect(s.ana.plugin(ctx, "queue", "demo")).To(ContainSubstring("1 (steers)"))
		Expect(must(run.Take(ctx)).Text).To(ContainSubstring("left"))

		askSeveral(ctx, run)
		Eventually(waiting).Should(gexec.Exit(8))
		whole := MatchRegexp(`(?s)Refund\?\n  > refund .*mallory.*How\?\n.*voucher.*Tell them`)
		Expect(string(waiting.Err.Contents())).To(whole)
		Expect(s.ana.plugin(ctx, "queue", "demo")).To(whole)
		Expect(s.ana.pluginFails(ctx, 2, "approve", "demo")).To(whole)
		Expect(s.ana.pluginFails(ctx, 2, "approve", "demo", "--all")).To(ContainSubstring("is a question"))
		asked := s.event(ctx, chat.TurnSuspended).Payload.Approvals
		Expect(s.ana.plugin(ctx, "approve", "demo", asked[0].ID)).To(HaveSuffix("still waits for " + asked[1].ID + ", " + asked[2].ID + "\n"))
		Expect(s.ana.pluginFails(ctx, 2, "approve", "demo", asked[1].ID, "--response", "cash")).To(ContainSubstring("Invalid"))
		Expect(s.ana.pluginFails(ctx, 8, "approve", "demo", asked[1].ID, "--response", "card", "--wait")).To(ContainSubstring("Tell them"))
		waiting = s.ana.startPlugin(ctx, "deny", "demo", "--all", "--wait")
		run = s.claimNext(ctx, worker)
		Expect(run.Decisions).To(beDecidedInOrder)
		Expect(run.Finish(ctx, chat.Answer{Text: "Done"})).To(Succeed())
		Eventually(waiting).Should(gexec.Exit(0))
		Expect(waiting.Out).To(gbytes.Say("Done"))
		Expect(s.ana.plugin(ctx, "transcript", "demo")).To(MatchRegexp(
			`(?s)posted by.*Built.*steers.*took a message.*asks for 3 decisions.*a call of refund.*ana approved.*response "card".*ana denied`))
		Expect(s.ana.plugin(ctx, "log", "demo")).To(MatchRegexp(`turn.detached .*claimed by agent`))
	})

	It("steers and answers in the terminal chat", func(ctx context.Context) {
		s := workerScene(ctx, "{}")
		worker := s.application(ctx, 0, "worker", "parley-agent")
		c := s.ana.startChat(ctx)
		c.see("idle")
		c.press("first" + enter)
		run := s.claimNext(ctx, worker)
		c.see("claimed by")
		c.press("left" + ctrlS)
		c.see(`\(steers\)`)
		Expect(must(run.Take(ctx)).Text).To(ContainSubstring("left"))
		askSeveral(ctx, run)
		c.see(`(?s)mallory.*2 more after this`)
		c.press(ctrlY)
		c.see(`Answer\?`)
		c.press("card" + ctrlY)
		c.see(`Approve\? \S*Tell them`)
		c.press(ctrlN)
		Expect(s.claimNext(ctx, worker).Decisions).To(beDecidedInOrder)
		c.press(ctrlC)
		Expect(c.Wait()).To(Succeed())
	})
})
