//go:build interop

package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/hack/localstack"
)

func TestA2APartsInterop(t *testing.T) {
	g := NewWithT(t)
	stack, err := localstack.Start(t.Context(), localstack.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(stack.Logs())
		}
		g.Expect(stack.Close()).To(Succeed())
	})

	for _, version := range []string{"1.0", "0.3"} {
		t.Run(version, func(t *testing.T) {
			agent := startOutside(t, "node", func(port string) (args, env []string) {
				return []string{checkoutFile(t, "hack/a2a-agent/agent.js"), port, version}, nil
			})
			d := openDialogue(t, stack, fmt.Sprintf(`{a2a: {url: %q}}`, agent))
			exchangeFiles(d, agent, func() {})
			exchangeFiles(d, agent, func() {
				stack.Replicas[0].Kill()
				d.Expect(stack.Replicas[0].Start(d.ctx)).To(Succeed())
			})
			seen, err := http.Get(agent + "/seen")
			d.Expect(err).NotTo(HaveOccurred())
			defer seen.Body.Close()
			d.Expect(seen).To(HaveHTTPBody(ContainSubstring(`"session":%q`, d.name)))
		})
	}
}

// exchangeFiles has the agent work on a file, and calls midway when it has taken two of its three steps.
func exchangeFiles(d *dialogue, agent string, midway func()) {
	upload, err := d.session.Upload(d.ctx, "note.txt", "text/plain", strings.NewReader("olá, mundo"))
	d.Expect(err).NotTo(HaveOccurred())
	sent, err := d.session.Send(d.ctx, chat.SendRequest{Agent: d.name, Parts: []chat.Part{chat.Text("shout"), upload.Part()}})
	d.Expect(err).NotTo(HaveOccurred())
	steps := func() (parts []chat.Part, _ error) {
		for e, err := range d.session.Events(d.ctx, sent.Seq) {
			if err != nil {
				return nil, err
			}
			if e.Type == chat.TurnStepped {
				parts = append(parts, e.Payload.Parts...)
			}
		}
		return parts, nil
	}
	d.Eventually(steps).Should(HaveLen(2))
	midway()
	released, err := http.Post(agent+"/release", "", nil)
	d.Expect(err).NotTo(HaveOccurred())
	d.Expect(released.Body.Close()).To(Succeed())

	reply := d.reply(sent).Payload
	d.Expect(reply.Text).To(Equal("[file: loud-note.txt]"), reply.Message)
	d.Expect(steps()).To(Equal([]chat.Part{
		{Type: chat.ReasoningPart, Text: "Reading note.txt"},
		{Type: chat.ToolCallPart, CallID: "call-1", Name: "upper", Input: []byte(`{"filename":"note.txt"}`)},
		{Type: chat.ToolResultPart, CallID: "call-1", Name: "upper", Output: []byte(`{"bytes":11}`)},
	}))

	var file chat.Part
	d.Expect(reply.Parts).To(ContainElement(HaveField("Type", chat.FilePart), &file))
	download, err := d.session.Download(d.ctx, file.FileID)
	d.Expect(err).NotTo(HaveOccurred())
	defer download.Close()
	d.Expect(download.MediaType).To(HavePrefix("text/plain"))
	d.Expect(io.ReadAll(download)).To(BeEquivalentTo("OLÁ, MUNDO"))
}
