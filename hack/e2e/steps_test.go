package e2e_test

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"parley.dev/parley/api/chat"
)

func toolCall(id string) chat.Part {
	return chat.Part{Type: chat.ToolCallPart, CallID: id, Name: "refund", Input: []byte(`{"order":7}`)}
}

func toolResult(id, output string) chat.Part {
	return chat.Part{Type: chat.ToolResultPart, CallID: id, Output: []byte(strconv.Quote(output))}
}

// awaitSteps waits until the open turn's status counts n.
func (s *scene) awaitSteps(ctx context.Context, n int) {
	GinkgoHelper()
	Eventually(func() int32 { return s.queue(ctx, "Busy=True").Status.Steps }).Should(BeEquivalentTo(n))
}

// said lists the texts of a transcript, which it reads a few events at a time.
func said(ctx context.Context, session *chat.Session) (texts []string) {
	GinkgoHelper()
	for page := (&chat.Transcript{More: true}); page.More; {
		page = must(session.Transcript(ctx, page.Before, 2))
		for _, e := range slices.Backward(page.Entries) {
			if e.Payload.Text != "" {
				texts = slices.Insert(texts, 0, e.Payload.Text)
			}
		}
	}
	return texts
}

var _ = Describe("A turn's steps", Label("steps"), func() {
	AfterEach(startManagers)

	It("outlive its manager, and are in the history of the turn that continues it", func(ctx context.Context) {
		s := newScene(ctx)
		call := s.busy(ctx)
		call.Say("Looking. ")
		call.Step(1, toolCall("a"))
		call.Step(2, toolResult("a", "found"), chat.Text("Refunding."))
		call.Step(3, toolCall("b"))
		s.awaitSteps(ctx, 3)
		killManagers()
		startManagers(ctx)

		Expect(s.fate(ctx, "first", chat.Failed).Reason).To(Equal(chat.TurnInterrupted))
		Expect(must(s.ana.chat.Transcript(ctx, 0, 0)).Entries[2:]).To(HaveExactElements(
			HaveField("Payload.Parts", []chat.Part{chat.Text("Looking. "), toolCall("a")}),
			HaveField("Payload.Step", 2), HaveField("Payload.Parts", []chat.Part{toolCall("b")}),
			And(HaveField("Type", chat.AgentError), HaveField("Payload.Text", "Looking. Refunding.")),
		))

		must(s.ana.chat.Continue(ctx, chat.TurnRequest{Agent: "po"}))
		next, unknown := s.agent.Call(2), toolResult("b", "outcome unknown")
		unknown.IsError = true
		Expect(next.Prompt).To(And(HaveField("Continues", 1), HaveField("NextStep", 1)))
		Expect(next.History[1].Kind).To(Equal(chat.KindCutShort))
		Expect(next.History[1].Parts[:4]).To(Equal([]chat.Part{toolCall("a"), toolResult("a", "found"), toolCall("b"), unknown}))
	})

	It("stream their reasoning apart from the reply, on either replica, and make up a reply that has no text", func(ctx context.Context) {
		s := newScene(ctx)
		receipt := must(s.direct(ctx, 0).Send(ctx, chat.SendRequest{Agent: "po", Text: "hold"}))
		call := s.agent.Call(1)
		call.Think("Let me ")
		call.Say("One. ")
		call.Think("think.")
		call.Step(1, toolCall("a"))
		call.Step(1, toolCall("a"))
		call.Say("Two.")
		for replica := range stack.Replicas {
			var reasoning, reply string
			for u, err := range s.direct(ctx, replica).Follow(ctx, chat.FollowOptions{After: receipt.Seq, Reasoning: true}) {
				Expect(err).NotTo(HaveOccurred())
				reasoning += cmp.Or(u.Reasoning, &chat.Delta{}).Text
				if reply += cmp.Or(u.Delta, &chat.Delta{}).Text; strings.HasSuffix(reply, "Two.") {
					break
				}
			}
			Expect([]string{reasoning, reply}).To(Equal([]string{"Let me think.", "One. Two."}))
		}
		call.Reply("")
		end := must(s.direct(ctx, 0).Reply(ctx, receipt, nil))
		Expect(end.Payload.Text).To(Equal("One. Two."))
		step := s.event(ctx, chat.TurnStepped)
		Expect(step.Payload.Parts[0]).To(Equal(chat.Part{Type: chat.ReasoningPart, Text: "Let me think."}))

		By("erasing the step, which takes its text out of the reply")
		must(s.admin.chat.Erase(ctx, chat.ErasureRequest{Seq: step.Seq}))
		Expect(s.event(ctx, chat.TurnStepped).Payload).To(And(HaveField("Erased", true), HaveField("Parts", BeNil()), HaveField("Tools", BeNil())))
		Expect(said(ctx, s.ana.chat)).To(Equal([]string{"hold", "Two."}))
	})

	It("go when their reply is erased, and end the turn when one is sent again with other content", func(ctx context.Context) {
		s := newScene(ctx)
		call := s.busy(ctx)
		call.Step(1, chat.Text("private"), toolCall("a"))
		call.Step(1, toolCall("b"))
		fate := s.fate(ctx, "first", chat.Failed)
		Expect(fate.Reason).To(Equal(chat.StepConflict))

		must(s.admin.chat.Erase(ctx, chat.ErasureRequest{Seq: fate.ReplySeq}))
		Expect(json.Marshal(s.log(ctx))).NotTo(Or(ContainSubstring("private"), ContainSubstring("refund")))
	})

	It("and the text after them are kept when a drain runs out", func(ctx context.Context) {
		s, replica := newScene(ctx), stack.Replicas[0]
		replica.Flags = []string{"--drain-timeout=0s"}
		Expect(replica.Restart(ctx)).To(Succeed())
		replica.Flags = nil
		receipt := must(s.direct(ctx, 0).Send(ctx, chat.SendRequest{Agent: "po", ID: "first", Text: "hold"}))
		s.agent.Call(1).Step(1, chat.Text("One. "))
		s.agent.Call(1).Say("Tw")
		for u, err := range s.direct(ctx, 0).Follow(ctx, chat.FollowOptions{After: receipt.Seq}) {
			if must(u, err).Delta != nil {
				break
			}
		}
		Expect(replica.Drain(ctx)).To(Succeed())

		end := must(s.direct(ctx, 1).Reply(ctx, receipt, nil))
		Expect(end.Payload).To(And(HaveField("Reason", chat.TurnInterrupted), HaveField("Text", "One. Tw")))
	})
})

var _ = Describe("Replacing a message", Label("steps"), func() {
	It("takes it and what followed from the history and the transcript, on every replica and in a fork", func(ctx context.Context) {
		s := newScene(ctx)
		one, other := s.direct(ctx, 0), s.direct(ctx, 1)
		ask(ctx, one, "kept")
		typo := must(other.Send(ctx, chat.SendRequest{Agent: "po", Text: "hold the typo"}))
		Expect(errOf(one.Send(ctx, chat.SendRequest{Agent: "po", Text: "early", Replaces: typo.ID}))).To(beRefused(chat.TurnInProgress))
		s.agent.Call(2).Step(1, toolCall("a"), toolResult("a", "done"))
		s.agent.Call(2).Reply("Refunded")
		s.fate(ctx, typo.ID, chat.Answered)
		ask(ctx, one, "later")

		replacing := chat.SendRequest{Agent: "po", ID: "mended", Text: "mended", Replaces: typo.ID}
		Expect(errOf(s.bob.chat.Send(ctx, replacing))).To(beRefused(chat.NotSender))
		receipt := must(other.Send(ctx, replacing))
		Expect(one.Send(ctx, replacing)).To(HaveField("Seq", receipt.Seq))
		s.fate(ctx, "mended", chat.Answered)
		ask(ctx, one, "next")
		Expect(s.agent.Call(5).History).To(HaveExactElements(
			HaveField("Text", "kept"), HaveField("Text", "re: kept"), And(HaveField("Kind", chat.KindNote), HaveField("Text", ContainSubstring("refund"))),
			HaveField("Text", "mended"), HaveField("Text", "re: mended"),
		))
		Expect(s.agent.Call(5).Note).To(BeEmpty())

		must(s.admin.apply(ctx, s.forkYAML(ctx, "fork")))
		for _, session := range []*chat.Session{one, s.logs().Session(s.namespace, "fork")} {
			Expect(said(ctx, session)).To(Equal([]string{"kept", "re: kept", "mended", "re: mended", "next", "re: next"}))
		}
		Expect(s.log(ctx)).To(ContainElement(HaveField("Payload.Text", "hold the typo")))
	})
})
