package e2e_test

import (
	"context"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/creack/pty"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"parley.dev/parley/api/chat"
)

const (
	enter, esc, up                           = "\r", "\x1b", "\x1b[A"
	ctrlC, ctrlG, ctrlO, ctrlT, ctrlU, ctrlY = "\x03", "\x07", "\x0f", "\x14", "\x15", "\x19"
)

// A terminalChat is "kubectl parley chat demo" on a terminal.
type terminalChat struct {
	*exec.Cmd
	terminal *os.File
	size     *pty.Winsize
	drawn    *gbytes.Buffer
}

func (p *person) startChat(ctx context.Context) *terminalChat {
	GinkgoHelper()
	c := &terminalChat{Cmd: p.pluginCommand(ctx, "chat", "demo"), size: &pty.Winsize{Rows: 30, Cols: 100}}
	c.Env = append(c.Env, "TERM=xterm", "NO_COLOR=1")
	c.terminal = must(pty.StartWithSize(c.Cmd, c.size))
	DeferCleanup(c.terminal.Close)
	c.drawn = gbytes.BufferReader(c.terminal)
	return c
}

func (c *terminalChat) press(keys string) { must(io.WriteString(c.terminal, keys)) }

// see resizes the terminal to have whole words drawn again, because only the cells that change are drawn.
func (c *terminalChat) see(words string) {
	GinkgoHelper()
	Eventually(func() (*gbytes.Buffer, error) {
		c.size.Cols ^= 1
		return c.drawn, pty.Setsize(c.terminal, c.size)
	}).WithPolling(100 * time.Millisecond).Should(gbytes.Say(words))
}

var _ = Describe("The terminal chat", Label("plugin"), func() {
	It("attaches a file, shows the steps and regenerates", func(ctx context.Context) {
		s := sceneWithDemoAgent(ctx)
		c := s.ana.startChat(ctx)
		c.see("idle")
		c.press("research tides" + ctrlT + "/no/such/file" + enter)
		c.see("cannot attach")
		c.press(ctrlU + fileWith("shot.png", pngBytes) + enter)
		c.see(`Attached: \[shot.png`)
		c.press(enter)
		c.see(`(?s)\+ file shot.png.*~ I do not know.*> search.*< read_file.*I read shot.png.*regenerate`)
		c.press(ctrlG)
		c.see(`(?s)answered in turn 2.*\+ file shot.png.*I read shot.png`)
		c.press(ctrlC)
		Expect(c.Wait()).To(Succeed())
		Expect(s.event(ctx, chat.MessageReplaced).Actor).To(Equal(chat.User("ana")))
	})

	It("takes keys while the agent streams, and gives a refused draft back", func(ctx context.Context) {
		s := emptyScene(ctx, stack)
		s.open(ctx, "{}", "maxPending: 1")
		c := s.ana.startChat(ctx)
		press, see := c.press, c.see

		see("idle")
		press("hold" + enter)
		s.agent.Call(1).Say("streaming")
		see("streaming")
		press("tpyo" + enter + "one too many" + enter)
		see(`(?s)queue 1 of 1.*QueueFull.*one too many`)
		press(ctrlU + up)
		see("editing")
		press(ctrlU + "hold again" + enter)
		see(`ana\S*\s+hold again`)

		press(esc)
		Expect(s.agent.Call(2).Text).To(Equal("hold again"))
		s.agent.Call(2).AskApproval("ship it")
		see("deny")
		press(ctrlY)
		Expect(s.agent.Call(3).Decision).To(HaveField("Approved", true))
		press("listen" + ctrlO)
		see("re: listen")

		press("unsent" + ctrlC)
		Eventually(c.drawn).Should(gbytes.Say(`not confirmed:\s+unsent`))
		Expect(c.Wait()).To(Succeed())
	})
})
