package backend_test

import (
	"context"
	"net/http"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/prompt"
)

// refusing answers with a status and a body whenever a request holds a word.
func refusing(word string, status int, body string) func(reply) {
	return func(r reply) {
		if strings.Contains(r.request.body, word) {
			r.refuse(status, "", body)
		} else {
			hello(r)
		}
	}
}

var _ = Describe("A model's history", func() {
	d := &openAIDialect

	DescribeTable("goes first without the turns that were refused", func(ctx context.Context, status int) {
		a, t := d.begin(ctx, refusing("taboo", status, `{"error":{"code":"data_inspection_failed"}}`))
		t.withHistory(4).history[2].Text, t.history[2].Refused = "taboo", true
		Expect(t.run(ctx)).To(And(answered("Hello"), HaveField("LeftOut.Before", BeZero()), HaveField("LeftOut.RefusedBefore", t.prompt.Seq)))
		Expect(a.calls.all()).To(HaveLen(2))
		Expect(strings.Count(a.calls.all()[1].body, t.history[0].Text)).To(Equal(3))
	}, Entry("after a 400", 400), Entry("after a 500", 500))

	It("is tried five times at most, the last with none, and a failure leaves nothing out", func(ctx context.Context) {
		a, t := d.begin(ctx, refusing("Hi", http.StatusBadRequest, "no such setting"))
		t.withHistory(40).history[2].Refused = true
		Expect(t.run(ctx)).To(And(failed(chat.AgentFailed), saying("no such setting"), HaveField("Refused", true), HaveField("LeftOut", BeNil())))
		Expect(a.calls.all()).To(HaveLen(5))
		Expect(a.calls.all()[4].body).NotTo(ContainSubstring("qqq"))
	})

	It("is not cut for a 500 that outlasts the refused turns", func(ctx context.Context) {
		a, t := d.begin(ctx, refusing("Hi", http.StatusInternalServerError, ""))
		t.withHistory(4).history[2].Refused = true
		Expect(t.run(ctx)).To(failed(chat.AgentFailed))
		Expect(a.calls.all()).To(HaveLen(2))
	})

	DescribeTable("is cut for a 500 once enough turns have failed in a row", func(ctx context.Context, turns int, outcome OmegaMatcher) {
		_, t := d.begin(ctx, refusing("oldest", http.StatusInternalServerError, ""))
		t.withHistory(4).history[0].Text = "oldest"
		for range turns {
			t.history = append(t.history, &prompt.Utterance{Role: chat.RoleUser, Agent: "po", Place: t.prompt.Seq, Text: "Well?", Refused: true})
			t.prompt.Seq++
		}
		Expect(t.run(ctx)).To(outcome)
	}, Entry("but not after two", 2, failed(chat.AgentFailed)), Entry("after three", 3, answered("Hello")))

	It("costs the tokens of the calls that were refused", func(ctx context.Context) {
		_, t := d.begin(ctx, func(r reply) {
			if r.nth == 1 {
				r.open().write(sse(finish("content_filter"), usageChunk, done))
			} else {
				hello(r)
			}
		})
		Expect(t.withHistory(4).run(ctx)).To(And(answered("Hello"), HaveField("Usage", chat.Usage{InputTokens: 14, OutputTokens: 6})))
	})

	Describe("with a summary due", func() {
		begin := func(ctx context.Context, summarize func(reply)) (*agent, *turn) {
			a, t := d.begin(ctx, func(r reply) {
				if strings.Contains(r.request.body, "Summarize") {
					summarize(r)
				} else {
					hello(r)
				}
			})
			t.withHistory(20)
			t.prompt.Unsummarized, t.history = slices.Clone(t.history[:38]), []*prompt.Utterance{t.history[38], t.history[39]}
			return a, t
		}

		It("has it made out of sight, sent, recorded and counted", func(ctx context.Context) {
			a, t := begin(ctx, func(r reply) { r.open().say("<think>Hm</think>The gist").close() })
			Expect(t.run(ctx)).To(And(answered("Hello"), HaveField("Summary.Text", "The gist"), HaveField("Usage", chat.Usage{InputTokens: 14, OutputTokens: 6})))
			Expect(a.calls.all()[1].body).To(ContainSubstring("The gist"))
			Expect(t.streamed()).To(Equal("Hello"))
			Expect(t.reasoning.all()).To(BeEmpty())
		})

		It("has less summarized if that is refused", func(ctx context.Context) {
			a, t := begin(ctx, func(r reply) {
				if len(r.request.body) > 20_000 {
					r.refuse(http.StatusBadRequest, "", "")
				} else {
					r.open().say("The gist").close()
				}
			})
			Expect(t.run(ctx)).To(And(answered("Hello"), HaveField("Summary.Text", "The gist")))
			Expect(a.calls.all()).To(HaveLen(3))
		})

		DescribeTable("goes on without one", func(ctx context.Context, summarize func(reply)) {
			a, t := begin(ctx, summarize)
			Expect(t.run(ctx)).To(And(answered("Hello"), HaveField("Summary", BeNil())))
			Expect(a.calls.all()).To(HaveLen(2))
		},
			Entry("that would have to wait", func(r reply) { r.refuse(http.StatusTooManyRequests, "3600", "") }),
			Entry("that is empty", func(r reply) { r.open().close() }),
			Entry("that is cut", func(r reply) { r.open().say("The gi") }),
		)
	})
})
