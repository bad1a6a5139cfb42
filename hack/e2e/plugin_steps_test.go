package e2e_test

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
)

// sceneWithLines is newScene with an agent that streams the lines which it is given. An empty one ends the call.
func sceneWithLines(ctx context.Context) (_ *scene, stream func(lines ...string)) {
	GinkgoHelper()
	queued := make(chan string, 4096)
	agent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/x-ndjson")
		for http.NewResponseController(w).Flush() == nil {
			select {
			case line := <-queued:
				if line == "" {
					return
				}
				fmt.Fprintln(w, line)
			case <-r.Context().Done():
				return
			}
		}
	}))
	DeferCleanup(func() {
		close(queued)
		agent.Close()
	})
	s := emptyScene(ctx, stack)
	must(s.admin.apply(ctx, manifest("AgentBackend", "po", fmt.Sprintf("{webhook: {url: %q}}", agent.URL)), sessionYAML("demo", "{}"), queueYAML("demo", "po", "")))
	s.await(ctx, &v1alpha1.AgentQueue{}, "demo-po", "Ready=True")
	return s, func(lines ...string) {
		for _, line := range lines {
			queued <- line
		}
	}
}

var _ = Describe("The plugin, with steps", Label("plugin"), func() {
	It("keeps steps apart from the reply, and shows no text twice", func(ctx context.Context) {
		s, stream := sceneWithLines(ctx)
		waiting := s.ana.startPlugin(ctx, "send", "demo", "refund", "--wait")
		stream(`{"reasoning": "Hm\u001b[2J"}`)
		Eventually(waiting.Err).Should(gbytes.Say(`  ~ Hm\\x1b\[2J`))
		stream(`{"delta": "Let me look. "}`)
		Eventually(waiting).Should(gbytes.Say("Let me look"))
		long := strings.Repeat("x", 5000)
		stream(`{"step": 1, "parts": [{"type": "tool-call", "callId": "c", "name": "orders", "input": {"id": 7}}]}`,
			`{"step": 2, "parts": [{"type": "tool-result", "callId": "c", "output": "`+long+`"}, {"type": "text", "text": "Found it. "}]}`)
		Eventually(waiting.Err).Should(gbytes.Say(`(?s)  > orders {"id":7}\n.*  < orders "x+… \[cut, 4.9 KiB in all\]\n`))
		stream(`{"delta": "Refunded."}`, `{"parts": [{"type": "data", "name": "refund", "data": 12}]}`, "")
		Eventually(waiting).Should(gexec.Exit(0))
		Expect(string(waiting.Out.Contents())).To(Equal("Let me look. Found it. Refunded.\n"))
		Expect(waiting.Err).To(gbytes.Say(`  \+ data refund 12\n$`))
		Expect(bytes.Count(waiting.Err.Contents(), []byte("Hm"))).To(Equal(1))

		Expect(s.bob.plugin(ctx, "transcript", "demo")).To(MatchRegexp(`\[turn 1, step 1\]\n  ~ Hm\\x1b\[2J\n    Let me look. \n  > orders {"id":7}\n` +
			`\n.*step 2\]\n  < orders .*cut.*\n    Found it. \n\n.*\[turn 1\]\n    Refunded.\n  \+ data refund 12\n$`))
		Expect(s.bob.plugin(ctx, "transcript", "demo", "--no-steps")).To(And(ContainSubstring("look. Found it. Refunded."), Not(ContainSubstring("orders"))))
		Expect(s.bob.plugin(ctx, "transcript", "demo", "-o", "json")).To(ContainSubstring(long))
		Expect(s.bob.plugin(ctx, "log", "demo")).To(MatchRegexp(`turn.step .* turn 1, step 1, "Let me look.", reasoning "Hm\\x1b\[2J", calls orders {"id":7}\n`))

		By("erasing a step")
		s.admin.plugin(ctx, "erase", "demo", "--yes", "--seq", fmt.Sprint(s.event(ctx, chat.AgentResponded).Payload.Steps.FirstSeq))
		Expect(s.bob.plugin(ctx, "transcript", "demo")).To(MatchRegexp(`(?s)step 1\]\n    \[erased\]\n.*Found it.*\[turn 1\]\n    Refunded.\n`))
	})

	It("prints a turn of 2,000 steps", func(ctx context.Context) {
		s, stream := sceneWithLines(ctx)
		for step := 1; step <= 2000; step++ {
			stream(fmt.Sprintf(`{"step": %d, "parts": [{"type": "text", "text": "At %[1]d. "}, {"type": "tool-call", "callId": "%[1]d", "name": "probe"}]}`, step))
		}
		stream(`{"delta": "Done."}`, `{"text": ""}`, "")
		watching := s.bob.startChat(ctx)
		watching.see("idle")
		By("waiting")
		waiting := s.ana.startPlugin(ctx, "send", "demo", "go", "--wait")
		Eventually(waiting, "5m").Should(gexec.Exit(0))
		Expect(string(waiting.Out.Contents())).To(MatchRegexp(`^(At \d+\. )+Done.\n$`))
		Expect(bytes.Count(waiting.Err.Contents(), []byte("> probe"))).To(Equal(2000))

		By("catching up in the terminal chat")
		watching.see(`(?s)At 2000\..*Done\..*idle`)
		watching.press(ctrlC)
		Expect(watching.Wait()).To(Succeed())

		By("reading it all")
		Expect(strings.Count(s.bob.plugin(ctx, "transcript", "demo", "--tail", "3000"), "At ")).To(Equal(2000))
		By("reading its end")
		Expect(s.bob.plugin(ctx, "transcript", "demo", "--tail", "2")).To(MatchRegexp(`^#.*\n    At 2000. \n  > probe\n\n#.*\n    Done.\n$`))
		Expect(s.bob.plugin(ctx, "transcript", "demo", "--tail", "3", "--no-steps")).To(ContainSubstring("    go\n"))
	})

	It("declines an offer, and names the one that superseded another", func(ctx context.Context) {
		s := newScene(ctx)
		must(s.admin.apply(ctx, s.backendYAML("dev"), queueYAML("demo", "dev", "")))
		s.await(ctx, &v1alpha1.AgentQueue{}, "demo-dev", "Ready=True")
		older := must(s.ana.chat.Offer(ctx, chat.HandoffRequest{From: "po", To: "dev", Summary: "a draft"})).ID
		newer := must(s.ana.chat.Offer(ctx, chat.HandoffRequest{From: "po", To: "dev", Summary: "the stories"})).ID
		Expect(s.bob.plugin(ctx, "queue", "demo")).To(MatchRegexp(`SUPERSEDED BY\n%s +po +dev +%s\n`, older, newer))
		Expect(s.bob.pluginFails(ctx, 3, "accept", "demo", older)).To(ContainSubstring(newer))
		Expect(s.bob.plugin(ctx, "decline", "demo")).To(HavePrefix(newer + " declined"))
		Expect(s.bob.pluginFails(ctx, 3, "accept", "demo", newer)).To(ContainSubstring("HandoffNotOffered"))
		Expect(s.bob.plugin(ctx, "transcript", "demo")).To(And(ContainSubstring("%s was superseded by %s", older, newer), ContainSubstring("bob declined "+newer)))
	})
})
