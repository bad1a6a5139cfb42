package e2e_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
)

var _ = Describe("The team sample", func() {
	It("runs from the first message, through six handoffs and an approval, to a reopen", func(ctx context.Context) {
		s := emptyScene(ctx, stack)
		for _, file := range must(filepath.Glob("../../config/samples/team/*.yaml")) {
			manifests := strings.ReplaceAll(string(must(os.ReadFile(file))), "http://127.0.0.1:8089", stack.DemoAgent.URL)
			must(stack.Admin.KubectlWithInput(ctx, manifests, "apply", "-f", "-", "--namespace", s.namespace))
		}
		team := must(chat.ForConfig(s.ana.Config)).Session(s.namespace, "team")
		say := func(agent, text string) string {
			return must(team.Reply(ctx, must(team.Send(ctx, chat.SendRequest{Agent: agent, Text: text})), nil)).Payload.Text
		}
		Expect(say("ideation", "Used bicycles")).To(Equal("You said: Used bicycles"))

		agents := strings.Fields("ideation product-owner architect dev-lead ux staff infra")
		for i, to := range agents[1:] {
			Expect(errOf(team.Send(ctx, chat.SendRequest{Agent: to, Text: "early"}))).To(beRefused(chat.AgentNotActive))
			summary := "Over to " + to
			if to == "dev-lead" {
				summary = "Approve the plan"
			}
			offer := must(team.Offer(ctx, chat.HandoffRequest{From: agents[i], To: to, Summary: summary}))
			must(team.Accept(ctx, offer.ID, ""))

			queue := &v1alpha1.AgentQueue{}
			if to == "dev-lead" {
				s.await(ctx, queue, "team-dev-lead", "AwaitingApproval=True")
				must(team.Decide(ctx, chat.DecisionRequest{Agent: to, Approval: queue.Status.Approval.ID, Approved: new(true)}))
			}
			Eventually(team.Message).WithArguments(ctx, offer.ID).Should(HaveField("Fate.Phase", chat.Answered))
		}

		Expect(s.ana.patch(ctx, "session/team", "{state: Closed}")).To(Succeed())
		s.await(ctx, &v1alpha1.Session{}, "team", "Reopenable=True")
		Expect(s.maintainer.patch(ctx, "session/team", reopenOnce)).To(Succeed())
		Expect(say("infra", "One more thing")).To(Equal("You said: One more thing"))
	})
})

var _ = Describe("An offer in a project", func() {
	It("is superseded by a newer one in another session, and names it", func(ctx context.Context) {
		s := emptyScene(ctx, stack)
		must(s.admin.apply(ctx, s.backendYAML("po"), s.backendYAML("ux")))
		offers := map[string]*chat.Handoff{}
		for _, name := range []string{"demo", "other"} {
			must(s.admin.apply(ctx, sessionYAML(name, "{project: shop}"), queueYAML(name, "po", ""), queueYAML(name, "ux", "")))
			s.await(ctx, &v1alpha1.AgentQueue{}, name+"-ux", "Ready=True")
		}
		offer := func(name string) {
			offers[name] = must(s.logs().Session(s.namespace, name).Offer(ctx, chat.HandoffRequest{From: "po", To: "ux", Summary: name}))
		}
		shown := func() []v1alpha1.Handoff { return s.session(ctx, "Ready=True").Status.Handoffs }
		offer("demo")
		Eventually(shown).Should(HaveLen(1))
		offer("other")
		Eventually(shown).Should(BeEmpty())
		Expect(must(s.ana.chat.State(ctx, 0)).Handoffs).To(HaveExactElements(And(
			HaveField("Phase", chat.Superseded), HaveField("Successor", &chat.Successor{Session: "other", Handoff: offers["other"].ID}),
		)))
		Expect(errOf(s.ana.chat.Accept(ctx, offers["demo"].ID, ""))).To(beRefused(chat.OfferSuperseded))
	})
})
