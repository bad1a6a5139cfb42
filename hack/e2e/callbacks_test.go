package e2e_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"parley.dev/parley/api/chat"
)

// reporter makes an agent's own requests about its run, to one replica and with no credential but the token.
type reporter struct {
	wayIn
	chat.Callback
}

func reporterOf(p chat.Prompt, replica int) reporter {
	base := stack.Transport()
	DeferCleanup(base.CloseIdleConnections)
	return reporter{wayIn{stack.Replicas[replica].URL, &http.Client{Transport: base}}, p.Callback}
}

func (r reporter) post(ctx context.Context, path, body string) string {
	GinkgoHelper()
	return strings.TrimSpace(r.ask(ctx, http.MethodPost, r.Path+path, strings.NewReader(body), chat.HeaderRunToken, r.Token))
}

// streamed follows a session from a seq until the fragments of a reply end in a text, and returns them.
func streamed(ctx context.Context, session *chat.Session, after int64, until string) (reply string) {
	GinkgoHelper()
	for u, err := range session.Follow(ctx, chat.FollowOptions{After: after}) {
		if must(u, err).Delta != nil {
			reply += u.Delta.Text
		}
		if strings.HasSuffix(reply, until) {
			break
		}
	}
	return reply
}

var _ = Describe("A webhook's callbacks", Label("runs"), func() {
	const ok = `200 {"steer":false}`

	It("can be repeated at any replica, even before the 202 has been read", func(ctx context.Context) {
		s := newScene(ctx)
		receipt := must(s.direct(ctx, 0).Send(ctx, chat.SendRequest{Agent: "po", ID: "first", Text: "hold"}))
		call := s.agent.Call(1)
		one, other := reporterOf(call.Prompt, 0), reporterOf(call.Prompt, 1)
		Expect(call.Callback.URL).To(And(HavePrefix("https://localhost:"), HaveSuffix(call.Callback.Path)))

		Expect(other.post(ctx, "/steps", `{"delta": "Olá. ", "offset": 0}`)).To(Equal(ok))
		Expect(s.queue(ctx, "Busy=True/TurnInProgress: turn 1 is open, and its agent reports by callback")).NotTo(BeNil())
		call.Accept()
		for _, r := range []reporter{one, other} {
			Expect(r.post(ctx, "/steps", `{"delta": "Olá. ", "offset": 0}`)).To(Equal(ok))
			Expect(r.post(ctx, "/steps", `{"reasoning": "Hm", "offset": 0}`)).To(Equal(ok))
			Expect(r.post(ctx, "/steps", `{"step": 1, "parts": [{"type": "tool-call", "callId": "a", "name": "build"}]}`)).To(Equal(ok))
			Expect(r.post(ctx, "/steps", `{"delta": ". Built", "offset": 4}`)).To(Equal(ok))
		}
		Expect(one.post(ctx, "/steps", `{"delta": "Built", "offset": 5}`)).To(HavePrefix("409 OffsetConflict"))
		Expect(one.post(ctx, "/steps", `{"delta": "gap", "offset": 12}`)).To(ContainSubstring("the 11 bytes so far"))
		Expect(one.post(ctx, "/steps", `{"delta": "x"}`)).To(HavePrefix("400 Invalid: a fragment needs its offset"))
		Expect(one.post(ctx, "/steps", `{"step": 1, "parts": []}`)).To(HavePrefix("409 StepConflict"))
		Expect(one.post(ctx, "/finish", `{"parts": [{"type": "video"}]}`)).To(HavePrefix("400 Invalid"))
		for replica := range stack.Replicas {
			Expect(streamed(ctx, s.direct(ctx, replica), receipt.Seq, "Built")).To(Equal("Olá. Built"))
		}

		run := chat.New(one.http, one.url).Run(call.Prompt)
		file := must(run.Upload(ctx, "build.log", "text/plain", strings.NewReader("all green")))
		saved := must(run.Download(ctx, file.ID))
		Expect(io.ReadAll(saved)).To(BeEquivalentTo("all green"))
		Expect(saved.Close()).To(Succeed())
		finish := fmt.Sprintf(`{"parts": [{"type": "file", "fileId": %q}], "usage": {"outputTokens": 5}}`, file.ID)
		for _, r := range []reporter{other, one} {
			Expect(r.post(ctx, "/finish", finish)).To(HavePrefix(`200 {"agent":"po","turn":1,`))
		}
		Expect(s.event(ctx, chat.AgentResponded).Payload.Parts).To(Equal([]chat.Part{chat.Text("Olá. Built"), file.Part()}))
		Expect(s.event(ctx, chat.TurnStepped).Payload.Parts[:2]).To(Equal([]chat.Part{{Type: chat.ReasoningPart, Text: "Hm"}, chat.Text("Olá. ")}))

		By("taking nothing new once the run is over, and keeping nothing of it")
		Expect(one.post(ctx, "/finish", `{"text": "Other"}`)).To(HavePrefix("409 TurnNotOpen"))
		Expect(one.post(ctx, "/steps", `{}`)).To(HavePrefix("409 TurnNotOpen"))
		Expect(databaseOf(ctx, stack).number(ctx, `SELECT count(*) FROM parley.runs WHERE log = $1`, call.LogID)).To(BeZero())
	})

	It("take only their own run's token, which is shown nowhere", func(ctx context.Context) {
		s, other := newScene(ctx), newScene(ctx)
		call, foreign := s.busy(ctx), other.busy(ctx)
		before, r := s.log(ctx), reporterOf(call.Prompt, 0)
		_, signature, _ := strings.Cut(call.Callback.Token, ".")
		for _, r.Token = range []string{"", "wrong", foreign.Callback.Token, "99999999999999." + signature} {
			Expect(r.post(ctx, "/finish", `{"text": "Mine"}`)).To(HavePrefix("401 Unauthorized"))
		}
		Expect(s.log(ctx)).To(Equal(before))

		By("stopping it, which keeps the text so far")
		r.Token = call.Callback.Token
		call.Accept()
		Expect(r.post(ctx, "/steps", `{"delta": "Half", "offset": 0}`)).To(Equal(ok))
		Expect(s.ana.chat.Stop(ctx, chat.TurnRequest{Agent: "po"})).To(HaveField("Open", false))
		Expect(s.event(ctx, chat.AgentError).Payload).To(And(HaveField("Reason", chat.TurnStopped), HaveField("Text", "Half")))
		Expect(r.post(ctx, "/finish", `{"text": "Late"}`)).To(HavePrefix("409 TurnNotOpen"))

		objects := must(s.admin.kubectl(ctx, "get", "parley", "-o", "yaml"))
		Expect(objects + stack.Logs() + string(must(json.Marshal(s.log(ctx))))).NotTo(ContainSubstring(signature))
	})

	It("take the messages that steer the turn, while its call stays open", func(ctx context.Context) {
		s := newScene(ctx)
		call := s.busy(ctx)
		r := reporterOf(call.Prompt, 1)
		Expect(r.post(ctx, "/take", `{"step": 1}`)).To(Equal(`200 {"text":"","messages":[]}`))
		must(s.ana.apply(ctx, manifest("Message", "branch", `{session: demo, agent: po, text: Use the other branch, steer: true}`)))
		s.message(ctx, "branch", "Accepted=True")
		must(s.ana.send(ctx, "later", "later"))
		Expect(r.post(ctx, "/steps", `{}`)).To(Equal(`200 {"steer":true}`))
		for range 2 {
			Expect(r.post(ctx, "/take", `{"step": 1}`)).To(HavePrefix(`200 {"text":"Use the other branch","messages":[{"id":"branch"`))
		}
		Expect(s.message(ctx, "branch", "Delivered=True").Status.Turn).To(BeEquivalentTo(1))

		call.Reply("Switched")
		Expect(s.message(ctx, "branch", "Answered=True").Status.Reply).To(Equal("Switched"))
		Expect(s.agent.Call(2).IDs()).To(Equal([]string{"later"}))
	})

	It("ask for several approvals, which whoever decides can read whole", func(ctx context.Context) {
		s, long := newScene(ctx), "private "+strings.Repeat("x", 3000)
		call := s.busy(ctx)
		call.Step(1, toolCall("a"))
		call.lines <- agentLine{Text: new("May I?"), Approvals: []chat.ApprovalRequest{
			{Summary: long, CallID: "a"}, {Summary: "private method", ResponseSchema: []byte(`{"enum":["card","private"]}`)},
		}}
		shown := s.queue(ctx, "AwaitingApproval=True").Status
		Expect(shown.Approvals).To(HaveExactElements(*shown.Approval, HaveField("Question", true)))
		asked := must(s.bob.chat.State(ctx, 0)).Turn("po").Approvals
		Expect(asked).To(HaveExactElements(
			And(HaveField("Summary", long), HaveField("Tool", new(toolCall("a")))), HaveField("ResponseSchema", MatchJSON(`{"enum":["card","private"]}`)),
		))

		answer := func(response string) error {
			return errOf(s.bob.chat.Decide(ctx, chat.DecisionRequest{Agent: "po", Approval: asked[1].ID, Response: []byte(response)}))
		}
		Expect(answer(`"cash"`)).To(beRefused(chat.Invalid))
		Expect(answer(`"card"`)).To(Succeed())
		Expect(s.agent.Calls()).To(HaveLen(1))

		By("erasing the request, which denies the one that is left")
		must(s.admin.chat.Erase(ctx, chat.ErasureRequest{Seq: s.event(ctx, chat.TurnSuspended).Seq}))
		Expect(s.agent.Call(2).Decisions).To(HaveExactElements(
			And(HaveField("CallID", "a"), HaveField("Approved", false)), And(HaveField("By", "bob"), HaveField("Response", MatchJSON(`"card"`))),
		))
		Expect(json.Marshal([]any{s.log(ctx), must(s.ana.chat.State(ctx, 0)), s.agent.Call(2).Prompt})).NotTo(ContainSubstring("private"))
	})
})
