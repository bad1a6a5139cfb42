package backend_test

import (
	"context"
	"encoding/pem"
	"fmt"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"go.opentelemetry.io/otel/trace"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/backend"
	"parley.dev/parley/internal/conversation"
)

var _ = Describe("Every backend", func() {
	for _, d := range []*dialect{&webhookDialect, &openAIDialect, &anthropicDialect, &a2aDialect, &a2aV0Dialect} {
		Describe(d.name, func() {
			replies(d)
			failures(d)
			repeats(d)
			trust(d)
			if d.overflowCode != 0 {
				overflows(d)
			}
		})
	}
})

// begin starts an agent and makes a turn for it.
func (d *dialect) begin(ctx context.Context, script func(reply)) (*agent, *turn) {
	GinkgoHelper()
	a := d.serve(script)
	return a, newTurn(createBackend(ctx, d.spec(a.URL, nil)), "Hi")
}

func replies(d *dialect) {
	It("streams fragments as they come, and records usage", func(ctx context.Context) {
		seen := make(chan struct{})
		a, t := d.begin(ctx, func(r reply) {
			r.open().say("Olá, ")
			select {
			case <-seen:
				r.say("\x00<world>\n").close()
			case <-r.request.Context().Done():
			}
		})
		outcome, _ := t.start(ctx)
		Eventually(t.streamed).Should(Equal("Olá, "))
		close(seen)
		Eventually(outcome).Should(Receive(And(answered("Olá, \x00<world>\n"),
			HaveField("Usage", chat.Usage{InputTokens: 7, OutputTokens: 3}))))
		Expect(t.streamed()).To(Equal("Olá, \x00<world>\n"))
		Expect(a.calls.all()).To(HaveLen(1))
		Expect(a.calls.all()[0].body).To(ContainSubstring(`"Hi"`))
	})

	It("takes an empty reply as an answer, except from a model", func(ctx context.Context) {
		_, t := d.begin(ctx, func(r reply) { r.open().close() })
		if d.isModel() {
			Expect(t.run(ctx)).To(And(failed(chat.AgentFailed), saying("its reply was empty")))
		} else {
			Expect(t.run(ctx)).To(answered(""))
		}
	})

	It("takes a reply of the largest size, and fails one byte past it", func(ctx context.Context) {
		_, t := d.begin(ctx, func(r reply) {
			r.open()
			for range 4 {
				r.say(strings.Repeat("x", conversation.MaxReplyBytes/4))
			}
			r.say(strings.Repeat("y", r.nth-1)).close()
		})
		o := t.run(ctx)
		Expect(o.Reason).To(BeEmpty())
		Expect(o.Text).To(HaveLen(conversation.MaxReplyBytes))
		o = t.run(ctx)
		Expect(o.Reason).To(Equal(chat.ReplyTooLarge))
		Expect(len(o.Text)).To(BeNumerically("<=", conversation.MaxReplyBytes))
	})

	It("passes the trace context on", func(ctx context.Context) {
		a, t := d.begin(ctx, hello)
		span := trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID{1}, SpanID: trace.SpanID{2}, TraceFlags: trace.FlagsSampled})
		Expect(t.run(trace.ContextWithSpanContext(ctx, span))).To(answered("Hello"))
		Expect(t.run(ctx)).To(answered("Hello"))
		Expect(a.calls.all()[0].Header.Values("Traceparent")).To(ConsistOf("00-01000000000000000000000000000000-0200000000000000-01"))
		Expect(a.calls.all()[1].Header).NotTo(HaveKey("Traceparent"))
	})
}

func failures(d *dialect) {
	It("hangs up when stopped, and keeps the partial text", func(ctx context.Context) {
		a, t := d.begin(ctx, func(r reply) { r.open().say("So far").hold() })
		outcome, end := t.start(ctx)
		Eventually(t.streamed).Should(Equal("So far"))
		end(backend.ErrStopped)
		Eventually(outcome).Should(Receive(And(failed(chat.TurnStopped), HaveField("Text", "So far"))))
		Eventually(a.calls.all()[0].Context().Done()).Should(BeClosed())
	})

	It("gives up at turnTimeout", func(ctx context.Context) {
		spec := d.spec(d.serve(func(r reply) { r.open().hold() }).URL, nil)
		spec.TurnTimeout = "100ms"
		Expect(newTurn(createBackend(ctx, spec), "Hi").run(ctx)).To(And(failed(chat.TurnTimeout), saying("100ms")))
	})

	DescribeTable("fails a stream that ends early, with no second call", func(ctx context.Context, end func(reply)) {
		a, t := d.begin(ctx, func(r reply) { end(r.open().say("So far")) })
		// A task can outlive its stream, so there the failure is that it cannot be found again.
		reason := chat.AgentFailed
		if d.aside != nil {
			reason = chat.TurnInterrupted
		}
		Expect(t.run(ctx)).To(And(failed(reason), HaveField("Text", "So far")))
		Expect(a.calls.all()).To(HaveLen(1))
	},
		Entry("tidily", func(reply) {}),
		Entry("with the connection", reply.hangUp),
		Entry("inside an event", func(r reply) { r.write(d.fragment[:12]) }),
	)

	final := []TableEntry{Entry(nil, 401), Entry(nil, 408), Entry(nil, 500), Entry(nil, 504)}
	if !d.isModel() {
		final = append(final, Entry(nil, 400), Entry(nil, 502), Entry(nil, 503))
	}
	DescribeTable("makes no second call after", func(ctx context.Context, code int) {
		a, t := d.begin(ctx, func(r reply) { r.refuse(code, "", strings.Repeat("it broke\n", 100_000)) })
		o := t.run(ctx)
		Expect(o).To(And(failed(chat.AgentFailed), saying(fmt.Sprint(code)), saying("it broke")))
		Expect(len(o.Message)).To(BeNumerically("<=", 1024))
		Expect(a.calls.all()).To(HaveLen(1))
	}, EntryDescription("%d"), final)

	It("makes no second call when the agent reads a request on a kept connection and dies", func(ctx context.Context) {
		a, t := d.begin(ctx, func(r reply) {
			if r.nth > 1 {
				r.hangUp()
			}
			r.Header().Set("Content-Length", "0") // a first attempt that leaves its connection open
			r.refuse(http.StatusTooManyRequests, "", "")
		})
		Expect(t.run(ctx)).To(failed(chat.AgentFailed))
		Expect(a.calls.all()).To(HaveLen(2))
	})

	It("fails an answer in another protocol", func(ctx context.Context) {
		_, t := d.begin(ctx, func(r reply) { r.write("<html>Welcome</html>") })
		Expect(t.run(ctx)).To(failed(chat.AgentFailed))
	})

	It("sends nothing when there is nothing to recover", func(ctx context.Context) {
		a, t := d.begin(ctx, hello)
		t.recover, t.prompt.Remote.Task = true, "forgotten"
		Expect(t.run(ctx)).To(failed(chat.TurnInterrupted))
		Expect(a.calls.all()).To(BeEmpty())
	})
}

func repeats(d *dialect) {
	It("waits as long as a 429 asks, and says why", func(ctx context.Context) {
		var times list[time.Time]
		_, t := d.begin(ctx, func(r reply) {
			if times.add(time.Now()) == 1 {
				r.refuse(http.StatusTooManyRequests, "1", "")
			} else {
				hello(r)
			}
		})
		Expect(t.run(ctx)).To(answered("Hello"))
		Expect(times.all()).To(HaveLen(2))
		Expect(times.all()[1].Sub(times.all()[0])).To(BeNumerically(">=", time.Second))
		Expect(t.waits.all()[0]).To(Equal(chat.RateLimited))
	})

	It("repeats a call after 503 with Retry-After", func(ctx context.Context) {
		_, t := d.begin(ctx, func(r reply) {
			if r.nth == 1 {
				r.refuse(http.StatusServiceUnavailable, "0", "")
			} else {
				hello(r)
			}
		})
		Expect(t.run(ctx)).To(answered("Hello"))
		Expect(t.waits.all()[0]).To(Equal(chat.BackendUnavailable))
	})
}

func overflows(d *dialect) {
	narrow := func(window int) func(reply) {
		return func(r reply) {
			if len(r.request.body) > window {
				r.refuse(d.overflowCode, "", d.overflowBody)
			} else {
				hello(r)
			}
		}
	}

	It("halves the history until the turn fits", func(ctx context.Context) {
		a, t := d.begin(ctx, narrow(6000))
		Expect(t.withHistory(8).run(ctx)).To(answered("Hello"))
		Expect(a.calls.all()).To(HaveLen(3))
		Expect(a.calls.all()[2].body).To(ContainSubstring("left out: 12"))
	})

	It("fails once, by name, when no history is left to drop", func(ctx context.Context) {
		a, t := d.begin(ctx, narrow(0))
		Expect(t.withHistory(2).run(ctx)).To(failed(chat.ContextOverflow))
		Expect(a.calls.all()).To(HaveLen(4))
	})
}

func trust(d *dialect) {
	It("uses a rotated Secret", func(ctx context.Context) {
		a := d.serve(hello)
		secret, ref := createSecret(ctx, credential("old")+"\n")
		t := newTurn(createBackend(ctx, d.spec(a.URL, ref)), "Hi")
		callsWith := func(word string) bool {
			Expect(t.run(ctx)).To(answered("Hello"))
			calls := a.calls.all()
			return d.authenticated(calls[len(calls)-1], credential(word))
		}
		Expect(callsWith("old")).To(BeTrue())
		Expect(callsWith("new")).To(BeFalse())

		secret.StringData = map[string]string{"key": credential("new")}
		Expect(cluster.Update(ctx, secret)).To(Succeed())
		Eventually(callsWith).WithArguments("new").Should(BeTrue())
	})

	It("keeps the credential and the URL out of a failure", func(ctx context.Context) {
		a := d.serve(func(r reply) { r.refuse(http.StatusUnauthorized, "", "bad key "+credential("mine")) })
		_, ref := createSecret(ctx, credential("mine"))
		o := newTurn(createBackend(ctx, d.spec(a.URL, ref)), "Hi").run(ctx)
		Expect(o.Message).To(Equal("the agent answered 401 Unauthorized: bad key [redacted]"))
	})

	It("takes nothing from the environment", func(ctx context.Context) {
		for _, name := range []string{
			"OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN",
		} {
			GinkgoT().Setenv(name, "leaked")
		}
		decoy := d.serve(hello)
		for _, vendor := range []string{"OPENAI", "ANTHROPIC"} {
			GinkgoT().Setenv(vendor+"_CUSTOM_HEADERS", "X-Extra: leaked")
			GinkgoT().Setenv(vendor+"_BASE_URL", decoy.URL)
		}
		a, t := d.begin(ctx, hello)
		Expect(t.run(ctx)).To(answered("Hello"))
		header := a.calls.all()[0].Header
		Expect(fmt.Sprint(header)).NotTo(ContainSubstring("leaked"))
		Expect(header).NotTo(Or(HaveKey("Authorization"), HaveKey("X-Api-Key")))
		Expect(decoy.calls.all()).To(BeEmpty())
	})

	It("follows no redirect", func(ctx context.Context) {
		elsewhere := d.serve(hello)
		_, t := d.begin(ctx, func(r reply) { http.Redirect(r, r.request.Request, elsewhere.URL, http.StatusFound) })
		Expect(t.run(ctx)).To(And(failed(chat.AgentFailed), saying("redirects are not followed")))
		Expect(elsewhere.calls.all()).To(BeEmpty())
	})

	It("waits for a private CA to be trusted, and then goes on", func(ctx context.Context) {
		a := d.unstarted(hello)
		a.StartTLS()
		b := createBackend(ctx, d.spec(a.URL, nil))
		t := newTurn(b, "Hi")
		outcome, _ := t.start(ctx)
		Eventually(t.waits.all).Should(ConsistOf(chat.BackendUnavailable))
		Expect(a.calls.all()).To(BeEmpty())

		b.Spec.CABundle = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.Certificate().Raw}))
		Expect(cluster.Update(ctx, b)).To(Succeed())
		Eventually(outcome).Should(Receive(answered("Hello")))
	})
}
