package e2e_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"parley.dev/parley/api/chat"
)

// A scriptedModel speaks Chat Completions. Each reply costs ten tokens.
type scriptedModel struct {
	url      string
	mu       sync.Mutex
	requests []string
	// answer gives a status, and with 200 the reply, or else the body.
	answer func(request string) (status int, text string)
}

func (m *scriptedModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, string(body))
	status, text := m.answer(string(body))
	if status != http.StatusOK {
		http.Error(w, text, status)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, `data: {"choices":[{"delta":{"content":%q},"finish_reason":"stop"}],"usage":{"prompt_tokens":7,"completion_tokens":3}}`+"\n\n", text)
}

func (m *scriptedModel) all() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

func (m *scriptedModel) last() string {
	all := m.all()
	return all[len(all)-1]
}

// modelScene has a model for its agent, with any further fields in the AgentBackend's spec.
func modelScene(ctx context.Context, fields string, answer func(request string) (int, string)) (*scene, *scriptedModel) {
	GinkgoHelper()
	s, m := emptyScene(ctx, stack), &scriptedModel{answer: answer}
	server := httptest.NewServer(m)
	DeferCleanup(server.Close)
	m.url = server.URL
	backend := manifest("AgentBackend", "po", fmt.Sprintf("{openAI: {baseURL: %q, model: m}, %s}", server.URL, fields))
	must(s.admin.apply(ctx, backend, sessionYAML("demo", "{}"), queueYAML("demo", "po", "")))
	s.queue(ctx, "Ready=True")
	return s, m
}

// refusingWord answers "Yes", unless a word is anywhere in the request.
func refusingWord(word string, status int, body string) func(string) (int, string) {
	return func(request string) (int, string) {
		if strings.Contains(request, word) {
			return status, body
		}
		return http.StatusOK, "Yes"
	}
}

// turnEnd sends parts to po, and returns the event that ends their turn.
func turnEnd(ctx context.Context, session *chat.Session, parts ...chat.Part) *chat.Event {
	GinkgoHelper()
	return must(session.Reply(ctx, must(session.Send(ctx, chat.SendRequest{Agent: "po", Parts: parts})), nil))
}

var _ = Describe("A model", Label("models"), func() {
	padding := strings.Repeat(" and so on", 50)

	It("whose window is full goes on with less history, however it says so", func(ctx context.Context) {
		const window, turns = 4000, 30
		s, m := modelScene(ctx, "", func(request string) (int, string) {
			if len(request) > window {
				return http.StatusBadRequest, `[{"error":{"code":400,"message":"The input token count exceeds the maximum.","status":"INVALID_ARGUMENT"}}]`
			}
			return http.StatusOK, "Yes"
		})
		for i := range turns {
			Expect(ask(ctx, s.ana.chat, fmt.Sprint("Question ", i, padding))).To(Equal("Yes"))
		}
		Expect(m.last()).To(And(ContainSubstring(fmt.Sprint("Question ", turns-2)), Not(ContainSubstring("Question 0"))))
		Expect(len(m.all())).To(And(BeNumerically(">", turns), BeNumerically("<", turns*3/2)), "what was left out is remembered")
	})

	It("that filters a word fails only the message that has it", func(ctx context.Context) {
		s, m := modelScene(ctx, "", refusingWord("taboo", http.StatusBadRequest, `{"error":{"code":"data_inspection_failed","message":"Not that."}}`))
		ask(ctx, s.ana.chat, "Before")
		Expect(turnEnd(ctx, s.ana.chat, chat.Text("A taboo")).Payload.Message).To(ContainSubstring("Not that."))
		ask(ctx, s.ana.chat, "After")
		calls := len(m.all())
		ask(ctx, s.ana.chat, "Later")
		Expect(m.all()).To(HaveLen(calls + 1))
		Expect(m.last()).To(And(ContainSubstring("Before"), ContainSubstring("After")))
	})

	DescribeTable("that refuses an image fails that turn only", func(ctx context.Context, status int) {
		// The word is the image's own base64.
		s, m := modelScene(ctx, "", refusingWord("data:image/png;base64,iVBORw0KGgo", status, "no images"))
		ask(ctx, s.ana.chat, "Before")
		image := must(s.ana.chat.Upload(ctx, "a.png", "image/png", strings.NewReader("\x89PNG\r\n\x1a\n\x00")))
		Expect(turnEnd(ctx, s.ana.chat, chat.Text("Look"), image.Part()).Payload.Message).To(ContainSubstring("no images"))
		ask(ctx, s.ana.chat, "After")
		Expect(m.last()).To(ContainSubstring("Before"))
	}, Entry("with 400", 400), Entry("with 500", 500))

	It("reads a UTF-16 file as text", func(ctx context.Context) {
		s, m := modelScene(ctx, "", func(string) (int, string) { return http.StatusOK, "Yes" })
		file := must(s.ana.chat.Upload(ctx, "a.txt", "text/plain", strings.NewReader("\xff\xfeO\x00l\x00\xe1\x00")))
		Expect(turnEnd(ctx, s.ana.chat, file.Part()).Type).To(Equal(chat.AgentResponded))
		Expect(m.last()).To(And(ContainSubstring("a.txt"), ContainSubstring("Olá")))
	})

	It("has its reasoning stored as a step, and never sent back", func(ctx context.Context) {
		s, m := modelScene(ctx, "", func(string) (int, string) { return http.StatusOK, "<think>Pondering</think>Yes" })
		Expect(ask(ctx, s.ana.chat, "Well?")).To(Equal("Yes"))
		Expect(s.event(ctx, chat.TurnStepped).Payload.Parts).To(ConsistOf(chat.Part{Type: chat.ReasoningPart, Text: "Pondering"}))
		ask(ctx, s.ana.chat, "And?")
		Expect(m.last()).NotTo(ContainSubstring("Pondering"))
	})

	It("is sent the extraBody that was applied, nulls included", func(ctx context.Context) {
		s, m := modelScene(ctx, "", func(string) (int, string) { return http.StatusOK, "Yes" })
		spec := fmt.Sprintf("{openAI: {baseURL: %q, model: m, extraBody: {seed: 7, stream_options: null}}}", m.url)
		must(s.admin.KubectlWithInput(ctx, manifest("AgentBackend", "po", spec), "apply", "--server-side", "-f", "-", "--namespace", s.namespace))
		Eventually(func() string {
			ask(ctx, s.ana.chat, "Well?")
			return m.last()
		}).Should(ContainSubstring(`"seed":7`))
		Expect(m.last()).NotTo(ContainSubstring("stream_options"))
	})

	Describe("with historySummary", func() {
		const fields = "historyBytes: 4096, historySummary: true"
		isSummary := func(request string) bool { return strings.Contains(request, "Summarize the conversation") }
		// gist summarizes a conversation by whether it speaks of a street.
		gist := func(street string) func(string) (int, string) {
			return func(request string) (int, string) {
				switch {
				case !isSummary(request):
					return http.StatusOK, "Yes"
				case strings.Contains(request, street):
					return http.StatusOK, "The gist: " + street
				}
				return http.StatusOK, "The gist: nothing"
			}
		}
		converse := func(ctx context.Context, s *scene, turns int) {
			GinkgoHelper()
			for i := range turns {
				ask(ctx, s.bob.chat, fmt.Sprint("Question ", i, padding))
			}
		}

		It("is sent its summary in later turns, until an erasure takes every trace of it", func(ctx context.Context) {
			street := "Street-" + chat.NewID()
			s, m := modelScene(ctx, fields, gist(street))
			must(s.ana.send(ctx, "mine", "I live in "+street))
			s.fate(ctx, "mine", chat.Answered)
			converse(ctx, s, 20)
			Expect(m.last()).To(And(ContainSubstring("The gist: "+street), Not(ContainSubstring("I live in"))))
			Expect(len(slices.DeleteFunc(m.all(), isSummary))).To(BeNumerically(">", 2*len(m.all())/3), "most turns need no new summary")
			Expect(dump(ctx)).To(holdText("The gist: " + street))

			must(s.admin.chat.Erase(ctx, chat.ErasureRequest{MessageID: "mine"}))
			before := len(m.all())
			converse(ctx, s, 2)
			Expect(m.all()[before:]).NotTo(ContainElement(ContainSubstring(street)))
			Expect(dump(ctx)).NotTo(holdText(street))
		})

		It("spends the session's budget on summaries too", func(ctx context.Context) {
			const turns = 12
			s, m := modelScene(ctx, fields, gist("none"))
			converse(ctx, s, turns)
			Expect(len(m.all())).To(BeNumerically(">", turns))
			Expect(must(s.admin.chat.State(ctx, 0)).Usage.Total()).To(BeEquivalentTo(10 * len(m.all())))

			Expect(s.admin.patch(ctx, "session/demo", fmt.Sprintf("{tokenBudget: %d}", 10*turns+1))).To(Succeed())
			Eventually(s.admin.chat.State).WithArguments(ctx, int64(0)).Should(HaveField("Derived.BudgetSpent", true))
		})

		It("fails no turn for a summary that fails", func(ctx context.Context) {
			s, m := modelScene(ctx, fields, refusingWord("Summarize the conversation", http.StatusInternalServerError, "It broke."))
			converse(ctx, s, 12)
			Expect(m.all()).To(ContainElement(Satisfy(isSummary)))
			Expect(s.log(ctx)).NotTo(ContainElement(HaveField("Type", BeElementOf(chat.HistorySummarized, chat.AgentError))))
		})
	})
})
