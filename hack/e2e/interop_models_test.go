//go:build interop

package e2e_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/hack/localstack"
)

func TestSmallWindowInterop(t *testing.T) {
	g := NewWithT(t)
	stack, err := localstack.Start(t.Context(), localstack.Options{})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(stack.Logs())
		}
		g.Expect(stack.Close()).To(Succeed())
	})

	llama := startLlama(t)
	for _, protocol := range []string{"openAI", "anthropic"} {
		t.Run(protocol, func(t *testing.T) {
			spec := `{%s: {baseURL: "%s/v1", model: tiny, systemPrompt: Be brief., maxTokens: 4}}`
			converseAtLength(openDialogue(t, stack, fmt.Sprintf(spec, protocol, llama)))
		})
	}
}

// converseAtLength sends 200 messages, among them runs of oversized ones and images, which the model does not take.
func converseAtLength(d *dialogue) {
	random := rand.New(rand.NewPCG(1, 2))
	alone := d.say("Hello").Payload.Usage.InputTokens - int64(len("Hello"))
	oversized, images, ordinary, withHistory := 0, 0, 1, 0
	for turn := 2; turn <= 200; turn++ {
		switch {
		case turn%50 == 25:
			images++
			image, err := d.session.Upload(d.ctx, "a.png", "image/png", strings.NewReader("\x89PNG\r\n\x1a\n\x00"))
			d.Expect(err).NotTo(HaveOccurred())
			sent, err := d.session.Send(d.ctx, chat.SendRequest{Agent: d.name, Parts: []chat.Part{image.Part()}})
			d.Expect(err).NotTo(HaveOccurred())
			d.Expect(d.reply(sent).Payload.Message).To(ContainSubstring("image input is not supported"), "turn %d", turn)
		case random.IntN(8) == 0, turn%50 >= 47:
			oversized++
			e := d.say(strings.Repeat("x", modelWindow<<random.IntN(8)))
			d.Expect(e.Payload.Reason).To(Equal(chat.ContextOverflow), "turn %d: %s", turn, e.Payload.Message)
		default:
			ordinary++
			text := strings.Repeat("x", 1+random.IntN(modelWindow/4))
			e := d.say(text)
			d.Expect(e.Type).To(Equal(chat.AgentResponded), "turn %d: %s", turn, e.Payload.Message)
			const omittedNote = 60
			if e.Payload.Usage.InputTokens > alone+int64(len(text))+omittedNote {
				withHistory++
			}
		}
	}
	d.t.Logf("%d oversized messages and %d images failed; %d ordinary ones were answered, %d of them with history", oversized, images, ordinary, withHistory)
	d.Expect(withHistory).To(BeNumerically(">", ordinary*3/4))
}
