//go:build interop

package e2e_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	. "github.com/onsi/gomega"

	"parley.dev/parley/api/chat"
)

func (s *studio) showsAttachments() {
	agent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/x-ndjson")
		for step := 1; step <= 400; step++ {
			fmt.Fprintf(w, `{"step": %d, "parts": [{"type": "tool-call", "callId": "c", "name": "probe"}]}`+"\n", step)
		}
		fmt.Fprintln(w, `{"step": 401, "parts": [{"type": "text", "text": "Drawn."}, {"type": "data", "name": "chart", "data": 1}]}`)
		fmt.Fprintln(w, `{"parts": [{"type": "file", "name": "report.pdf", "url": "s3://bucket/report.pdf"}]}`)
	}))
	defer agent.Close()
	s.apply(manifest("AgentBackend", "stepper", fmt.Sprintf("{webhook: {url: %q}}", agent.URL)))
	s.start("parts", "{}", "backend: stepper, hold: true")
	ctx, session, ana := s.t.Context(), s.chatAs(s.ana.User, "parts"), s.open(s.ana, "parts")
	file, err := session.Upload(ctx, "<b>notes.txt", "text/plain", strings.NewReader("notes"))
	s.Expect(err).NotTo(HaveOccurred())
	s.Expect(session.Send(ctx, chat.SendRequest{Agent: "planner", ID: "a", Parts: []chat.Part{file.Part()}})).Error().NotTo(HaveOccurred())
	ana.sees(".pending", "<b>notes.txt")
	ana.press(".message", "Edit")
	ana.fill("dialog [name=text]", "A mistake")
	ana.press("dialog", "Save")
	ana.sees(".message", "A mistake", "<b>notes.txt")

	ana.press(".queue", "Lift hold")
	ana.seesOnly(".thread .attachments li", "<b>notes.txt", "chart", "report.pdf")
	ana.seesOnly(".reply .markdown", "Drawn.")
	ana.reload()
	ana.sees(".message", "A mistake")
	ana.review("attachments")

	s.Expect(session.Send(ctx, chat.SendRequest{Agent: "planner", Text: "Mended", Replaces: "a"})).Error().NotTo(HaveOccurred())
	ana.seesOnly(".message .text", "Mended")
	ana.seesOnly(".thread .attachments li", "chart", "report.pdf")

	s.apply(queueYAML("parts", "architect", ""))
	ana.sees(".queue", "architect")
	offer, err := session.Offer(ctx, chat.HandoffRequest{From: "planner", To: "architect", Summary: "Yours"})
	s.Expect(err).NotTo(HaveOccurred())
	ana.sees(".card.handoff", "Yours")
	s.Expect(session.Decline(ctx, offer.ID, "")).Error().NotTo(HaveOccurred())
	ana.sees(".marker", "declined the handoff to architect")
	ana.seesOnly(".card.handoff")
}
