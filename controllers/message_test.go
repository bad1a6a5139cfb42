package controllers_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/kube"
)

var _ = Describe("A Message", func() {
	It("shows its answer, cut to 4 KiB of whole characters, and makes no Event", func() {
		converse(v1alpha1.SessionSpec{})
		m := say("hello", "a"+strings.Repeat("é", 3000))
		Eventually(latest(m)).Should(have("Finished", "True Answered"))
		Expect(m).To(And(beReady(), have("Accepted", "True Accepted"), have("Delivered", "True Delivered"),
			have("Answered", "True Answered"), have("Cancelled", "False NotCancelled")))
		Expect(m.Status.Turn).To(BeEquivalentTo(1))
		Expect(m.Status.Reply).To(Equal("re: a" + strings.Repeat("é", 2045)))
		Consistently(announced).ShouldNot(ContainElement(HavePrefix("hello ")))
	})

	It("queues in order of arrival, is refused past the ceiling, and is read with the others as one turn", func() {
		_, queue := converse(v1alpha1.SessionSpec{})
		Eventually(latest(say("first", "slow"))).Should(inPhase("Delivered"))
		var sent []*v1alpha1.Message
		var accepted []string
		for i := range 12 {
			sent = append(sent, say(fmt.Sprint("m", 99-i), "more"))
		}
		for i, m := range sent[:10] {
			Eventually(latest(m)).Should(And(inPhase("Queued"), HaveField("Status.Position", BeEquivalentTo(i+1))))
			accepted = append(accepted, m.Name)
		}
		for _, m := range sent[10:] {
			Eventually(latest(m)).Should(And(have("Accepted", "False QueueFull"), have("Finished", "True Refused"), beReady()))
		}
		Eventually(latest(queue)).Should(And(have("Full", "True QueueFull"), have("Busy", "True TurnInProgress")))
		Expect(queue.Status.PendingMessages).To(HaveLen(10))
		Eventually(announced).Should(ContainElement(HavePrefix("m88 QueueFull")))

		agent.release()
		Eventually(latest(sent[9])).Should(inPhase("Answered"))
		Expect(agent.read()).To(Equal([][]string{{"first"}, accepted}))
		Eventually(latest(queue)).Should(And(have("Busy", "False Idle"), HaveField("Status.Pending", BeZero())))
	})

	It("says what it waits for when it comes first, and keeps its order", func() {
		b, a := say("b", "one"), say("a", "two")
		Eventually(latest(a)).Should(And(inPhase("Waiting"), have("Ready", "False SessionNotFound")))
		queue := newQueue("demo", "po")
		queue.Spec.Batch = v1alpha1.BatchOne
		Eventually(latest(create(queue))).Should(have("Ready", "False SessionNotFound"))

		session := create(newSession("demo", v1alpha1.SessionSpec{}))
		Eventually(latest(queue)).Should(have("Ready", "False BackendNotFound"))
		for _, m := range []*v1alpha1.Message{a, b} {
			Eventually(latest(m)).Should(have("Accepted", "False QueueNotFound"))
			Expect(m.OwnerReferences).To(ConsistOf(HaveField("UID", session.UID)))
		}
		Expect(queue.OwnerReferences).To(ConsistOf(HaveField("UID", session.UID)))

		create(newBackend("po"))
		Eventually(latest(a)).Should(inPhase("Answered"))
		Expect(agent.read()).To(Equal([][]string{{"b"}, {"a"}}))
	})

	It("waits in order while its sender is over the rate of refusals, and holds up no other sender", func() {
		session, _ := converse(v1alpha1.SessionSpec{})
		slow := say("slow", "slow")
		Eventually(latest(slow)).Should(inPhase("Delivered"))
		bob := must(client.New(must(cluster.User("bob", "system:masters")).Config, client.Options{Scheme: scheme}))
		command := newMessage("command", "now")
		command.Spec.Command, command.Spec.Sender = "review-story", slow.Spec.Sender
		for i := range conversation.MaxRefusalsPerMinute {
			refused := kube.Send(command)
			refused.ID, refused.Object = fmt.Sprint("refused-", i), nil
			_, err := parley.engine.Send(ctx, kube.Ref(session), refused)
			Expect(err).To(MatchError(HavePrefix("TurnInProgress")))
		}

		create(command)
		behind, other := say("behind", "one"), newMessage("other", "two")
		Expect(bob.Create(ctx, other)).To(Succeed())
		Eventually(latest(other)).Should(And(inPhase("Queued"), HaveField("Status.Position", BeEquivalentTo(1))))
		for _, m := range []*v1alpha1.Message{command, behind} {
			Eventually(latest(m)).Should(And(inPhase("Waiting"), have("Accepted", "False TooManyRefusals")))
		}

		patchSpec(command, `"cancelled":true`)
		Eventually(latest(behind)).Should(HaveField("Status.Position", BeEquivalentTo(2)))
	})

	It("never enters another log, and holds up nothing there", func() {
		session := create(newSession("demo", v1alpha1.SessionSpec{}))
		old := say("old", "hello")
		Eventually(latest(old)).Should(have("Ready", "False QueueNotFound"))
		Expect(k8s.Delete(ctx, session)).To(Succeed())
		Eventually(gone(session)).Should(BeTrue())

		converse(v1alpha1.SessionSpec{})
		Eventually(latest(say("new", "hello"))).Should(inPhase("Answered"))
		Eventually(latest(old)).Should(have("Ready", "False SessionNotFound"))
		Expect(agent.read()).To(Equal([][]string{{"new"}}))
	})

	It("is cancelled while it is pending, and those behind it move up", func() {
		_, queue := converse(v1alpha1.SessionSpec{})
		patchSpec(queue, `"hold":true`)
		Eventually(latest(queue)).Should(have("Busy", "False Held"))
		a, b := say("a", "one"), say("b", "two")
		Eventually(latest(b)).Should(HaveField("Status.Position", BeEquivalentTo(2)))
		patchSpec(a, `"cancelled":true`)
		Eventually(latest(a)).Should(And(have("Cancelled", "True Cancelled"), have("Finished", "True Cancelled")))
		Eventually(latest(b)).Should(HaveField("Status.Position", BeEquivalentTo(1)))

		patchSpec(queue, `"hold":false`)
		Eventually(latest(b)).Should(HaveField("Status.Reply", "re: two"))
		Expect(agent.read()).To(Equal([][]string{{"b"}}))
	})

	It("says why a cancel did nothing when delivery got in first", func() {
		session, _ := converse(v1alpha1.SessionSpec{})
		restart(setup{follower: true})
		late := say("late", "one")
		admitted := kube.Send(late)
		patchSpec(late, `"cancelled":true`)
		do(session, admitted)
		parley.lead()
		Eventually(latest(late)).Should(And(inPhase("Answered"), have("Cancelled", "False MessageNotPending")))
	})

	It("stays pending when a close got in before its cancel, and is cancelled at the reopen", func() {
		session, queue := converse(v1alpha1.SessionSpec{})
		patchSpec(queue, `"hold":true`)
		Eventually(latest(queue)).Should(beReady())
		pending := say("pending", "one")
		Eventually(latest(pending)).Should(inPhase("Queued"))

		restart(setup{follower: true})
		patchSpec(pending, `"cancelled":true`)
		timed := kube.SessionSpec(session, 0)
		timed.Session.Generation, timed.Session.IdleTimeout = session.Generation+1, 1
		do(session, timed)
		do(session, conversation.Advance{})
		parley.lead()
		Eventually(latest(pending)).Should(And(inPhase("Queued"), have("Cancelled", "False SessionClosed")))
		reopen(session)
		Eventually(latest(pending)).Should(inPhase("Cancelled"))
	})

	It("stays refused by a closed session, through a reopen, a lost status and a restart", func() {
		session, _ := converse(v1alpha1.SessionSpec{})
		closeSession(session)
		refused := say("refused", "hello")
		Eventually(latest(refused)).Should(have("Accepted", "False SessionClosed"))
		reopen(session)
		Eventually(latest(session)).Should(inPhase("Active"))

		restart(setup{follower: true})
		wipe(refused)
		parley.lead()
		Eventually(latest(say("next", "hello"))).Should(inPhase("Answered"))
		Eventually(latest(refused)).Should(have("Accepted", "False SessionClosed"))
		Expect(agent.read()).To(Equal([][]string{{"next"}}))
	})

	It("is not refused for a reopen that the cache is late to hear of", func() {
		session, _ := converse(v1alpha1.SessionSpec{})
		closeSession(session)
		Eventually(parley.cached(session)).Should(inPhase("Closed"))
		parley.sessionWatch.Lock()
		catchUp := sync.OnceFunc(parley.sessionWatch.Unlock)
		DeferCleanup(catchUp)
		reopen(session)

		// It is stamped as one applied just ahead of the reopen would be.
		with := newMessage("with", "one")
		with.Spec.Stamp = v1alpha1.MessageStamp{ID: "with", LogID: session.Spec.LogID, At: metav1.NowMicro()}
		create(with)
		after := say("after", "two")
		Expect(after.Spec.Stamp.ReopenCount).To(BeEquivalentTo(1))
		Eventually(latest(with)).Should(HaveField("Status.Conditions",
			ContainElement(HaveField("Message", "waiting for the Session to be reconciled"))))

		catchUp()
		Eventually(latest(after)).Should(inPhase("Answered"))
		Expect(slices.Concat(agent.read()...)).To(Equal([]string{"with", "after"}))
	})

	It("gets the first one's fate if it is created again, and is refused if it then differs", func() {
		converse(v1alpha1.SessionSpec{})
		first := say("hello", "one")
		Eventually(latest(first)).Should(inPhase("Answered"))
		Expect(k8s.Delete(ctx, first)).To(Succeed())
		again := say("hello", "one")
		Eventually(latest(again)).Should(HaveField("Status.Reply", "re: one"))
		Expect(k8s.Delete(ctx, again)).To(Succeed())
		other := say("hello", "two")
		Eventually(latest(other)).Should(have("Accepted", "False MessageIDConflict"))
		Expect(other.Status.Reply).To(BeEmpty())
		Expect(agent.read()).To(HaveLen(1))
	})

	It("is deleted some time after it finishes, unless it was refused or a GitOps tool tracks it", func() {
		restart(setup{MessageTTL: 100 * time.Millisecond})
		converse(v1alpha1.SessionSpec{})
		argo, flux := newMessage("argo", "argo"), newMessage("flux", "flux")
		argo.Annotations = map[string]string{"argocd.argoproj.io/tracking-id": "shop:parley.dev/Message:shop/argo"}
		flux.Labels = map[string]string{"kustomize.toolkit.fluxcd.io/name": "shop"}
		Eventually(latest(create(argo))).Should(inPhase("Answered"))
		Eventually(latest(create(flux))).Should(inPhase("Answered"))
		slow := say("slow", "slow")
		command := newMessage("command", "now")
		command.Spec.Command = "review-story"
		Eventually(latest(create(command))).Should(have("Accepted", "False TurnInProgress"))
		Eventually(latest(slow)).Should(inPhase("Delivered"))
		agent.release()
		Eventually(gone(slow)).Should(BeTrue())
		for _, kept := range []*v1alpha1.Message{command, argo, flux} {
			Consistently(gone(kept)).Should(BeFalse(), kept.Name)
		}
	})

	It("loses an erased reply, and goes when its own text is erased", func() {
		session, _ := converse(v1alpha1.SessionSpec{})
		admin := chat.User("admin")
		kept, erased := say("kept", "one"), newMessage("erased", "two")
		Eventually(latest(kept)).Should(HaveField("Status.Reply", "re: one"))
		Eventually(latest(create(erased))).Should(inPhase("Answered"))

		erase(session, conversation.Erase{Seq: logged(session, chat.AgentResponded)[0].Seq, By: admin})
		Eventually(latest(kept)).Should(And(inPhase("Answered"), HaveField("Status.Reply", BeEmpty())))
		erase(session, conversation.Erase{MessageID: "erased", By: admin})
		Eventually(gone(erased)).Should(BeTrue())
		Expect(gone(kept)()).To(BeFalse())

		By("erasing a sender, one of whose Messages the log never had")
		closeSession(session)
		unrecorded := say("unrecorded", "three")
		Eventually(latest(unrecorded)).Should(inPhase("Refused"))
		restart(setup{follower: true})
		erase(session, conversation.Erase{Sender: new(chat.User(kept.Spec.Sender)), By: admin})
		erase(session, conversation.Erase{Seq: logged(session, chat.AgentResponded)[1].Seq, By: admin})
		parley.lead()
		Eventually(func() ([]v1alpha1.Message, error) {
			var left v1alpha1.MessageList
			err := k8s.List(ctx, &left, client.InNamespace(namespace))
			return left.Items, err
		}).Should(BeEmpty())
	})
})
