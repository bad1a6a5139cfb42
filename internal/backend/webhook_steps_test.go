package backend_test

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
)

var _ = Describe("A webhook's stream", func() {
	run := func(ctx context.Context, lines ...string) (*turn, conversation.Outcome) {
		_, t := webhookDialect.begin(ctx, func(r reply) {
			r.Header().Set("Content-Type", "application/x-ndjson")
			r.write(strings.Join(lines, "\n"))
		})
		return t, t.withHistory(2).run(ctx)
	}

	It("has steps, each with the fragments before it, and reasoning apart from the reply", func(ctx context.Context) {
		t, outcome := run(ctx,
			`{"reasoning": "Hm"}`, `{"delta": "One. "}`,
			`{"step": 1, "parts": [{"type": "tool-call", "callId": "a", "name": "find"}], "usage": {"outputTokens": 3}}`,
			`{"delta": "Two."}`, `{"step": 1, "parts": []}`, `{"text": ""}`)
		Expect(t.steps.all()).To(HaveExactElements(
			And(HaveField("Number", 1), HaveField("Streamed", conversation.Fragments{Text: "One. ", Reasoning: "Hm"}), HaveField("Usage.OutputTokens", int64(3))),
			And(HaveField("Number", 1), HaveField("Streamed", BeZero())),
		))
		Expect(outcome.Streamed).To(Equal(conversation.Fragments{Text: "Two."}))
		Expect(t.streamed()).To(Equal("One. Two."))
		Expect(t.reasoning.all()).To(HaveExactElements("Hm"))
	})

	DescribeTable("may end", func(ctx context.Context, last string, outcome OmegaMatcher) {
		_, got := run(ctx, last)
		Expect(got).To(outcome)
	},
		Entry("with parts and no text", `{"parts": [{"type": "data", "data": {"a": 1}}]}`, And(failed(""), HaveField("Parts", HaveLen(1)))),
		Entry("with a summary", `{"text": "Hi", "summary": {"text": "So far", "throughSeq": 2}}`,
			HaveField("Summary", &conversation.NewSummary{Text: "So far", ThroughSeq: 2, FirstSeq: 3})),
		Entry("with a summary or a reasoning that means something else", `{"text": "Hi", "summary": "mine", "reasoning": "mine"}`,
			And(answered("Hi"), HaveField("Summary", BeNil()))),
		Entry("but not with too many parts", `{"parts": [`+strings.Repeat("{},", 1<<20), And(failed(chat.AgentFailed), saying("more than 64 parts"))),
		Entry("but not with a step", `{"step": 1}`, And(failed(chat.AgentFailed), saying("the last line must be the answer"))),
		Entry("and fails on a step that is not counted from 1", `{"step": 0}`, And(failed(chat.AgentFailed), saying("nextStep"))),
	)
})
