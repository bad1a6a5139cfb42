package e2e_test

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
)

var _ = Describe("The chat API", Label("chat"), func() {
	It("does what each route is for, and answers as its OpenAPI document says", func(ctx context.Context) {
		s := newScene(ctx)
		must(s.admin.apply(ctx, queueYAML("demo", "ux", "backend: po")))
		s.await(ctx, &v1alpha1.AgentQueue{}, "demo-ux", "Ready=True")
		way := s.waysIn(ctx, "app", "parley-admin")["direct"]
		checker := documentChecker{way.http.Transport, map[string]bool{}}
		c := chat.New(&http.Client{Transport: checker}, way.url)
		demo := c.Session(s.namespace, "demo")
		send := func(id, text string) (*chat.Receipt, error) {
			return demo.Send(ctx, chat.SendRequest{Agent: "po", ID: id, Text: text})
		}
		po := func() chat.QueueView { return must(demo.State(ctx, 0)).Derived.Queues["po"] }

		By("sending, editing and cancelling")
		Expect(po()).To(Equal(chat.QueueView{Active: true}))
		first := must(send("first", "hold"))
		Expect(first.Delivery).To(Equal(chat.DeliveryDelivered))
		queued := must(send("second", "a secret"))
		Expect(queued).To(And(HaveField("Delivery", chat.DeliveryQueued), HaveField("Position", 1)))
		Expect(send("second", "a secret")).To(Equal(queued))
		Expect(errOf(send("second", "other"))).To(beRefused(chat.MessageIDConflict))
		edited := must(demo.Edit(ctx, "second", chat.EditRequest{Text: "edited"}))
		Expect(must(demo.State(ctx, 0)).Derived.Previews).To(Equal(map[int64]string{edited.Fate.EditSeq: "edited"}))
		Expect(po()).To(Equal(chat.QueueView{Active: true, Busy: true, WouldQueue: true}))
		Expect(must(demo.State(ctx, 0)).Action(chat.ActionCancel, "second").Allowed).To(BeTrue())
		Expect(must(demo.StateFor(ctx, "eve")).Action(chat.ActionCancel, "second").Reason).To(Equal(chat.NotSender))
		Expect(must(s.ana.chat.State(ctx, 0)).Action(chat.ActionErase, "").Reason).To(Equal(chat.Forbidden))
		Expect(demo.Cancel(ctx, "second", "")).To(HaveField("Fate.Phase", chat.Cancelled))
		Expect(send("second", "a secret")).To(HaveField("Delivery", chat.DeliveryDropped))
		Expect(demo.State(ctx, queued.Seq+1)).To(And(HaveField("Derived.Pending", 1), HaveField("Actions", BeEmpty())))

		By("stopping, continuing and deciding")
		s.agent.Call(1)
		Expect(errOf(demo.Stop(ctx, chat.TurnRequest{Agent: "po", Turn: 2}))).To(beRefused(chat.TurnNotOpen))
		Expect(demo.Stop(ctx, chat.TurnRequest{Agent: "po", Turn: 1})).To(HaveField("Turn", 1))
		Eventually(po).Should(HaveField("Continuable", true))
		Expect(demo.Message(ctx, "first")).To(HaveField("Fate.Reason", chat.TurnStopped))
		Expect(demo.Continue(ctx, chat.TurnRequest{Agent: "po", Turn: 1})).To(And(HaveField("Turn", 2), HaveField("Open", true)))
		s.agent.Call(2).AskApproval("deploy")
		Eventually(po).Should(HaveField("Suspended", true))
		Expect(po().CannotSend.Reason).To(Equal(chat.AwaitingApproval))
		approval := must(demo.State(ctx, 0)).Turn("po").Approval.ID
		must(demo.Decide(ctx, chat.DecisionRequest{Agent: "po", Approval: approval, Approved: new(false)}))
		s.agent.Call(3).Reply("left undone")
		Eventually(po).Should(HaveField("Busy", false))

		By("sending a file, with data")
		file := must(demo.Upload(ctx, "a.txt", "text/plain", strings.NewReader("a file")))
		must(demo.Send(ctx, chat.SendRequest{
			Agent: "po", ID: "third", Parts: []chat.Part{file.Part(), {Type: chat.DataPart, Data: []byte(`[1]`)}}, Metadata: []byte(`{"a": 1}`),
		}))
		s.fate(ctx, "third", chat.Answered)
		Expect(download(ctx, &demo.Log, file.ID)).To(BeEquivalentTo("a file"))

		By("working as an agent")
		must(s.admin.apply(ctx, manifest("AgentBackend", "coder", "{worker: {}}"), sessionYAML("job", "{}"), queueYAML("job", "coder", "")))
		Expect(stack.Grant(ctx, "system:serviceaccount:"+s.namespace+":app", s.namespace, "parley-agent")).To(Succeed())
		job := c.Session(s.namespace, "job")
		Eventually(job.Post).WithArguments(ctx, chat.PostRequest{Agent: "coder", Text: "Ready"}).ShouldNot(BeNil())
		must(job.Send(ctx, chat.SendRequest{Agent: "coder", Text: "Build"}))
		run := must(c.Claim(ctx, s.namespace, "coder", chat.ClaimRequest{ID: "a"}))
		Expect(must(run.Download(ctx, must(run.Upload(ctx, "a", "", strings.NewReader("a"))).ID)).Close()).To(Succeed())
		Expect(run.Step(ctx, chat.Usage{}, toolCall("a"))).To(Succeed())
		Expect(must(run.Take(ctx)).Messages).To(BeEmpty())
		Expect(run.Finish(ctx, chat.Answer{Approval: &chat.ApprovalRequest{CallID: "a"}})).To(Succeed())
		Expect(must(job.State(ctx, 0)).Turn("coder").Approval.Tool).NotTo(BeNil())
		Expect(s.admin.patch(ctx, "session/job", "{deletionPolicy: Purge}")).To(Succeed())
		must(s.admin.kubectl(ctx, "delete", "session/job"))

		By("handing off")
		declined := must(demo.Offer(ctx, chat.HandoffRequest{From: "po", To: "ux", Summary: "a draft"}))
		Expect(demo.Decline(ctx, declined.ID, "")).To(HaveField("Phase", chat.Declined))
		offer := must(demo.Offer(ctx, chat.HandoffRequest{From: "po", To: "ux", Summary: "the story"}))
		Expect(must(demo.State(ctx, 0)).Derived.Handoffs).To(HaveKeyWithValue(offer.ID, chat.Offered))
		Expect(demo.Accept(ctx, offer.ID, "")).To(HaveField("Phase", chat.Accepted))
		s.fate(ctx, offer.ID, chat.Answered)
		Expect(demo.Heartbeat(ctx)).To(Succeed())
		Expect(must(demo.Permissions(ctx)).Can.Erase).To(BeTrue())

		By("erasing, and reading in pages")
		head := must(demo.Erase(ctx, chat.ErasureRequest{MessageID: "second"}))
		Expect(demo.Message(ctx, "second")).To(And(HaveField("Payload.Text", ""), HaveField("Payload.Erased", true)))
		Expect(must(demo.Tail(ctx, 1)).Events).To(HaveExactElements(HaveField("Seq", head.Seq)))
		Expect(demo.Page(ctx, 1, 2)).To(And(HaveField("Events", HaveExactElements(HaveField("Seq", int64(2)), HaveField("Seq", int64(3)))), HaveField("More", true)))
		Expect(demo.Page(ctx, head.Seq, 0)).To(And(HaveField("Events", BeEmpty()), HaveField("More", false)))
		var paged []chat.Entry
		for page := (&chat.Transcript{More: true}); page.More; paged = slices.Concat(page.Entries, paged) {
			page = must(demo.Transcript(ctx, page.Before, 4))
		}
		Expect(paged).To(And(Equal(must(demo.Transcript(ctx, 0, 0)).Entries), ContainElement(HaveField("Payload.Text", "left undone"))))

		Expect(demo.Verify(ctx, 0)).To(And(HaveField("Seq", head.Seq), HaveField("Differences", BeEmpty())))
		Expect(must(demo.Timeline(ctx, 0)).Lanes).To(HaveExactElements(HaveField("Agent", "po"), HaveField("Agent", "ux")))

		By("reading and purging the log after its Session has gone")
		logID := s.session(ctx, "Ready").Spec.LogID
		Expect(must(c.Logs(ctx, s.namespace, "", 0)).Items).To(HaveExactElements(HaveField("Retained", false)))
		must(s.admin.kubectl(ctx, "delete", "session/demo"))
		Eventually(func() ([]chat.LogInfo, error) {
			list, err := c.Logs(ctx, s.namespace, "", 0)
			return must(list, err).Items, err
		}).Should(HaveExactElements(HaveField("Retained", true)))
		retained := c.Log(s.namespace, logID)
		Expect(must(retained.State(ctx, 0)).TerminationReason).To(Equal(chat.Deleted))
		Expect(retained.Verify(ctx, first.Seq)).To(And(HaveField("Seq", first.Seq), HaveField("Differences", BeEmpty())))
		Expect(download(ctx, retained, file.ID)).To(BeEquivalentTo("a file"))
		Expect(must(retained.Timeline(ctx, 0)).Closed).To(HaveLen(1))
		must(retained.Erase(ctx, chat.ErasureRequest{Seq: first.Seq}))
		Expect(must(retained.Page(ctx, first.Seq-1, 1)).Events[0].Payload.Erased).To(BeTrue())
		Expect(must(retained.Transcript(ctx, 0, 0)).Entries).To(HaveLen(len(paged) + 1))
		Expect(c.Purge(ctx, s.namespace, logID)).To(Succeed())
		Expect(errOf(retained.Page(ctx, 0, 0))).To(beRefused(chat.LogPurged))

		By("adopting logs, which not even every right within the namespace allows")
		Expect(stack.Grant(ctx, "system:serviceaccount:"+s.namespace+":app", s.namespace, "cluster-admin")).To(Succeed())
		Eventually(func() error { return errOf(c.AdoptLogs(ctx, s.namespace)) }).Should(MatchError(ContainSubstring("ClusterRoleBinding")))
		root := documentChecker{must(rest.TransportFor(stack.Admin.Config)), checker.succeeded}
		Expect(chat.New(&http.Client{Transport: root}, strings.TrimSuffix(stack.Admin.Config.Host, "/")).AdoptLogs(ctx, s.namespace)).
			To(HaveField("Logs", BeZero()))

		Expect(checker.succeeded).To(HaveLen(len(apiOperations())))
	})

	It("takes a message straight after its objects are created or reopened, with no retry", func(ctx context.Context) {
		s := newScene(ctx)
		c := s.waysIn(ctx, "app", "parley-developer")["direct"].client()
		c.RetryFor = 0
		for i := range 5 {
			object := metav1.ObjectMeta{Namespace: s.namespace, Name: fmt.Sprint("new-", i)}
			session, hello := &v1alpha1.Session{ObjectMeta: object}, chat.SendRequest{Agent: "po", Text: "hello"}
			Expect(s.kube.Create(ctx, session)).To(Succeed())
			Expect(s.kube.Create(ctx, &v1alpha1.AgentQueue{ObjectMeta: object, Spec: v1alpha1.AgentQueueSpec{Session: object.Name, Agent: "po"}})).To(Succeed())
			handle := c.Session(s.namespace, object.Name)
			must(handle.Reply(ctx, must(handle.Send(ctx, hello)), nil))

			patch := func(spec string) {
				Expect(s.kube.Patch(ctx, session, client.RawPatch(types.MergePatchType, []byte(`{"spec": `+spec+`}`)))).To(Succeed())
			}
			patch(`{"state": "Closed"}`)
			Eventually(func() error { return handle.Heartbeat(ctx) }).Should(beRefused(chat.SessionClosed))
			patch(`{"state": "Active", "reopenCount": 1}`)
			must(handle.Send(ctx, hello))
		}
	})

	It("works with plain kubectl, and shadows no resource there", func(ctx context.Context) {
		s := newScene(ctx)
		post := func(body string) (string, error) {
			return s.ana.KubectlWithInput(ctx, body, "create", "--raw", s.chatPath("/messages"), "-f", "-")
		}
		Expect(post(`{"agent": "po", "text": "Hello"}`)).To(ContainSubstring(`"delivery":"delivered"`))
		Expect(errOf(post(`{"agent": "ux", "text": "Hello"}`))).To(MatchError(ContainSubstring("Error from server (AgentNotActive): ux")))
		Expect(s.ana.Kubectl(ctx, "get", "--raw", s.chatPath("/transcript"))).To(ContainSubstring("Hello"))

		resources := must(s.ana.Command(ctx, "api-resources", "--api-group", chat.Group, "-o", "name"))
		Expect(resources.CombinedOutput()).To(BeEmpty())
		Expect(s.ana.kubectl(ctx, "get", "sessions", "-o", "name")).To(ContainSubstring("session.parley.dev/demo"))
		Eventually(func() (string, error) { return s.ana.Kubectl(ctx, "get", "--raw", "/openapi/v3"+chat.Prefix) }).Should(MatchJSON(chat.OpenAPI))
	})
})
