package e2e_test

import (
	"context"
	"io"

	"github.com/creack/pty"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"parley.dev/parley/api/chat"
)

var _ = Describe("The terminal chat", Label("plugin"), func() {
	It("takes keys while the agent streams, and gives a refused draft back", func(ctx context.Context) {
		s := emptyScene(ctx, stack)
		s.open(ctx, "{}", "maxPending: 1")
		cmd := s.ana.pluginCommand(ctx, "chat", "demo")
		cmd.Env = append(cmd.Env, "TERM=xterm", "NO_COLOR=1")
		terminal := must(pty.StartWithSize(cmd, &pty.Winsize{Rows: 30, Cols: 100}))
		defer terminal.Close()
		// Only the cells that change are drawn, so each word looked for shares none with what it replaces.
		drawn := gbytes.BufferReader(terminal)
		press := func(keys, shows string) {
			GinkgoHelper()
			must(io.WriteString(terminal, keys))
			Eventually(drawn).Should(gbytes.Say(shows))
		}
		press("", "idle")

		press("hold\r", "▍")
		s.agent.Call(1).Say("STREAMING")
		press("", "STREAMING")
		press("TYPO\r", "cancel")
		press("ONE MORE\r", "QueueFull")
		press("\x15\x1b[A", "save") // Ctrl-U clears the draft that came back, and Up edits
		must(io.WriteString(terminal, "\x15hold again\r"))
		Eventually(func() []chat.Event { return s.log(ctx) }).Should(ContainElement(HaveField("Type", chat.MessageEdited)))

		must(io.WriteString(terminal, "\x1b"))
		Expect(s.agent.Call(2).Text).To(Equal("hold again"))
		s.agent.Call(2).AskApproval("SHIP")
		press("", "deny")
		must(io.WriteString(terminal, "\x19"))
		Expect(s.agent.Call(3).Decision).To(HaveField("Approved", true))

		press("UNSENT\x03", `not confirmed:\s+UNSENT`)
		Expect(cmd.Wait()).To(Succeed())
	})
})
