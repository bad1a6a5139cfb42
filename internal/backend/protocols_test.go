package backend_test

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/internal/backend/anthropic"
	"parley.dev/parley/internal/backend/egress"
	"parley.dev/parley/internal/backend/exchange"
	"parley.dev/parley/internal/backend/openai"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/prompt"
)

var _ = Describe("A webhook", func() {
	d := &webhookDialect

	It("is sent the whole turn, under an id that changes when it resumes", func(ctx context.Context) {
		a := d.serve(hello)
		_, ref := createSecret(ctx, credential("key"))
		t := newTurn(createBackend(ctx, d.spec(a.URL, ref)), "Ship it")
		Expect(t.run(ctx)).To(answered("Hello"))
		Expect(a.calls.all()[0].body).To(ContainSubstring(`"history":[]`))

		t.history = []*prompt.Utterance{{Role: chat.RoleUser, Agent: "ux", Sender: "bob", Seq: 4, Text: "Earlier"}}
		t.prompt.Omitted, t.prompt.Language, t.prompt.Note = 3, "pt-BR", "This message was sent 3 days ago."
		t.prompt.Messages = []prompt.Message{{ID: "m1", Seq: 7, Sender: "ana", SentAt: time.Unix(0, 0), Text: "Ship it"}}
		t.prompt.Decisions = []chat.Decision{{Approval: "approval-9", Summary: "Deploy?", Said: "Two steps.", By: "bob", Comment: "Not today"}}
		Expect(t.run(ctx)).To(answered("Hello"))
		calls := a.calls.all()
		Expect(calls[1].body).To(MatchJSON(`{
			"namespace": "default", "session": "demo", "logID": "log-1", "agent": "po", "turn": 1, "nextStep": 1,
			"text": "Ship it", "language": "pt-BR", "command": "",
			"note": "[Earlier messages and replies left out: 2]\nThis message was sent 3 days ago.",
			"messages": [{"id": "m1", "seq": 7, "sender": "ana", "sentAt": "1970-01-01T00:00:00Z", "text": "Ship it"}],
			"history": [{"role": "user", "agent": "ux", "sender": "bob", "seq": 4, "text": "Earlier"}],
			"decision": {"approval": "approval-9", "summary": "Deploy?", "said": "Two steps.", "approved": false, "by": "bob", "comment": "Not today"},
			"decisions": [{"approval": "approval-9", "summary": "Deploy?", "said": "Two steps.", "approved": false, "by": "bob", "comment": "Not today"}],
			"callback": {"url": "https://parley/run", "path": "/run", "token": "run-token"}
		}`))
		Expect(calls[0].Header.Get("Webhook-Id")).To(Equal("log-1_po_1"))
		Expect(calls[1].Header.Get("Webhook-Id")).To(Equal("log-1_po_1_approval-9"))

		By("using no id again after a rewind")
		t.epoch = 3
		Expect(t.run(ctx)).To(answered("Hello"))
		Expect(a.calls.all()[2].Header.Get("Webhook-Id")).To(Equal("log-1_po_1_approval-9_e3"))
	})

	DescribeTable("may answer", func(ctx context.Context, contentType, body string, outcome OmegaMatcher) {
		_, t := d.begin(ctx, func(r reply) {
			r.Header().Set("Content-Type", contentType)
			r.write(body)
		})
		Expect(t.run(ctx)).To(outcome)
	},
		Entry("with one object, whatever its type", "text/plain", "{\n  \"text\": \"Hello\"\n}", answered("Hello")),
		Entry("with fields of its own, and in any case", "application/json", `{"Text": "Hello", "_text": "debug", "_usage": "n/a"}`, answered("Hello")),
		Entry("with Parley's names for values of its own", "application/x-ndjson", `{"text": "Hello", "reasoning": {}, "step": "done", "metadata": []}`, answered("Hello")),
		Entry("but not with its token in an error", "application/json", `{"error": "bad run-token"}`, saying(`"bad [redacted]"`)),
		Entry("with a request for approval", "application/json", `{"approval": {"summary": "Deploy?"}}`,
			And(answered(""), HaveField("Approvals", ConsistOf(HaveField("Summary", "Deploy?"))))),
		Entry("with several", "application/json", `{"approvals": [{"callId": "c1"}, {"responseSchema": {"type": "string"}}]}`, HaveField("Approvals", HaveLen(2))),
		Entry("with a text that replaces its fragments", "application/x-ndjson; charset=utf-8",
			"{\"delta\": \"Hel\"}\r\n\r\n{\"text\": \"Hello\"}", answered("Hello")),
		Entry("after a byte order mark", "application/json", "\uFEFF"+`{"text": "Hello"}`, answered("Hello")),
		Entry("with tokens counted in floats", "application/json", `{"text": "Hello", "usage": {"inputTokens": 12.0, "outputTokens": 1e2}}`,
			And(answered("Hello"), HaveField("Usage", chat.Usage{InputTokens: 12, OutputTokens: 100}))),
		Entry("but not with a field of the wrong type", "application/json", `{"text": "Hello", "approval": true}`, saying("/approval has the wrong type")),
		Entry("but not under another name", "application/json", `{"reply": "Hello"}`, saying(`no "text"`)),
		Entry("but not with an error for its last line", "application/x-ndjson",
			"{\"delta\": \"Hel\"}\n{\"error\": \"oops\"}\n", And(failed(chat.AgentFailed), saying("oops"), HaveField("Text", "Hel"))),
		Entry("but not with a stream of the wrong type", "application/json",
			"{\"delta\": \"Hel\"}\n{\"text\": \"Hello\"}\n", saying("application/x-ndjson")),
		Entry("but not with one text past the limit", "application/json",
			`{"text": "`+strings.Repeat("x", conversation.MaxReplyBytes+1)+`"}`, failed(chat.ReplyTooLarge)),
	)

	It("has answered even if it leaves its stream open", func(ctx context.Context) {
		_, t := d.begin(ctx, func(r reply) {
			hello(r)
			r.hold()
		})
		outcome, _ := t.start(ctx)
		Eventually(outcome).Should(Receive(answered("Hello")))
	})

	It("loses no turn to connections that it closed", func(ctx context.Context) {
		a, t := d.begin(ctx, func(r reply) { _, _ = r.Write([]byte(`{"text": "Hello"}`)) })
		for range 20 {
			Expect(t.run(ctx)).To(answered("Hello"))
			a.CloseClientConnections()
		}
		Expect(a.calls.all()).To(HaveLen(20))
		Expect(t.waits.all()).To(BeEmpty())
	})
})

var _ = Describe("A model", func() {
	DescribeTable("is sent the dialogue", func(ctx context.Context, d *dialect, path, body string) {
		a, t := d.begin(ctx, hello)
		t.history = []*prompt.Utterance{
			{Role: chat.RoleUser, Agent: "po", Text: "One"},
			{Role: chat.RoleAssistant, Agent: "po", Text: "Two"},
		}
		Expect(t.run(ctx)).To(answered("Hello"))
		Expect(a.calls.all()[0].URL.Path).To(Equal(path))
		Expect(a.calls.all()[0].body).To(MatchJSON(body))
	},
		Entry("as OpenAI has it", &openAIDialect, "/v1/chat/completions", `{
			"model": "m", "max_tokens": 9, "stream": true, "stream_options": {"include_usage": true},
			"messages": [
				{"role": "system", "content": "Be brief."}, {"role": "user", "content": "One"},
				{"role": "assistant", "content": "Two"}, {"role": "user", "content": "Hi"}]}`),
		Entry("as Anthropic has it", &anthropicDialect, "/v1/messages", `{
			"model": "m", "max_tokens": 9, "stream": true, "system": [{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}],
			"messages": [
				{"role": "user", "content": [{"type": "text", "text": "One"}]},
				{"role": "assistant", "content": [{"type": "text", "text": "Two", "cache_control": {"type": "ephemeral"}}]},
				{"role": "user", "content": [{"type": "text", "text": "Hi", "cache_control": {"type": "ephemeral"}}]}]}`),
	)

	It("is asked for the version of Anthropic's API that compatible servers know", func(ctx context.Context) {
		a, t := anthropicDialect.begin(ctx, hello)
		Expect(t.run(ctx)).To(answered("Hello"))
		Expect(a.calls.all()[0].Header.Values("Anthropic-Version")).To(ConsistOf("2023-06-01"))
	})

	DescribeTable("is sent its key over plain HTTP, if the address is allowed", func(ctx context.Context, d *dialect, connect func(http.RoundTripper, *url.URL) sender) {
		a := d.serve(hello)
		base, err := url.Parse(a.URL)
		Expect(err).NotTo(HaveOccurred())
		send := func(policy egress.Policy) error {
			transport, err := egress.NewTransport(policy, "")
			Expect(err).NotTo(HaveOccurred())
			return connect(transport, base).Send(ctx, &exchange.Exchange{Prompt: prompt.Prompt{Text: "Hi"}})
		}
		Expect(send(egress.Policy{})).To(MatchError(egress.ErrForbidden))
		Expect(a.calls.all()).To(BeEmpty())

		Expect(send(egress.Policy{AllowLoopback: true})).To(Succeed())
		Expect(d.authenticated(a.calls.all()[0], "key")).To(BeTrue())
	},
		Entry("as OpenAI has it", &openAIDialect, func(t http.RoundTripper, base *url.URL) sender {
			return openai.New(t, base, "key", &v1alpha1.ModelBackend{Model: "m"})
		}),
		Entry("as Anthropic has it", &anthropicDialect, func(t http.RoundTripper, base *url.URL) sender {
			return anthropic.New(t, base, "key", &v1alpha1.ModelBackend{Model: "m"})
		}),
	)

	DescribeTable("that stops for Anthropic's reason", func(ctx context.Context, reason string, outcome OmegaMatcher) {
		_, t := anthropicDialect.begin(ctx, func(r reply) {
			r.open().say("Hel").write(strings.Replace(r.dialect.closing, "end_turn", reason, 1))
		})
		Expect(t.run(ctx)).To(outcome)
	},
		Entry("max_tokens has answered", "max_tokens", answered("Hel")),
		Entry("refusal has failed", "refusal", And(failed(chat.AgentFailed), saying("refusal"))),
		Entry("schema_enforcement_failed has failed", "schema_enforcement_failed",
			And(failed(chat.AgentFailed), saying("schema_enforcement_failed"))),
	)

	It("may send its content in parts, beside a null error", func(ctx context.Context) {
		_, t := openAIDialect.begin(ctx, func(r reply) {
			r.open().write(sse(
				`{"error":null,"choices":[{"delta":{"content":[{"type":"thinking","thinking":[{"text":"Hm"}]},{"type":"text","text":"Hel"}]}}]}`,
				`{"choices":[{"delta":{"content":"[]"},"finish_reason":"stop"}]}`, "[DONE]"))
		})
		Expect(t.run(ctx)).To(answered("Hel[]"))
	})

	DescribeTable("that fails the first call", func(ctx context.Context, d *dialect, first func(reply), outcome OmegaMatcher) {
		_, t := d.begin(ctx, func(r reply) {
			if r.nth == 1 {
				first(r)
			} else {
				hello(r)
			}
		})
		Expect(t.run(ctx)).To(outcome)
	},
		Entry("as overloaded is called again", &anthropicDialect, func(r reply) { r.refuse(529, "", "") }, answered("Hello")),
		Entry("for lack of credit is not", &openAIDialect, func(r reply) {
			r.refuse(http.StatusTooManyRequests, "", `{"error":{"message":"No credit.","code":"insufficient_quota"}}`)
		}, saying("No credit.")),
		Entry("with an OpenAI error event is not", &openAIDialect, func(r reply) {
			r.open().say("Hel").write(sse(`{"error":{"message":"It broke."}}`))
		}, saying("It broke.")),
		Entry("with an Anthropic error event is not", &anthropicDialect, func(r reply) {
			r.open().say("Hel").write(typedEvent("error", `,"error":{"type":"overloaded_error","message":"Overloaded"}`))
		}, saying("Overloaded")),
		Entry("with an OpenAI error in place of a stream is not", &openAIDialect, func(r reply) { r.write(`{"error":"Not loaded."}`) },
			saying("Not loaded.")),
		Entry("with a page in place of an Anthropic stream is not", &anthropicDialect, func(r reply) { r.write("<html>Sign in") },
			saying("did not stream its answer, which was: <html>Sign in")),
		Entry("for lack of resources is not", &openAIDialect, func(r reply) {
			r.open().say("Hel").write(sse(`{"choices":[{"delta":{},"finish_reason":"insufficient_system_resource"}]}`, "[DONE]"))
		}, failed(chat.AgentFailed)),
		Entry("at a content filter is not", &openAIDialect, func(r reply) {
			r.open().say("Hel").write(sse(`{"choices":[{"delta":{},"finish_reason":"content_filter"}]}`, "[DONE]"))
		}, saying("content_filter")),
	)
})
