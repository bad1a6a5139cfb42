package cli

import (
	"testing"

	"github.com/creack/pty"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
)

func TestATransferShowsItsProgressOnATerminal(t *testing.T) {
	g := NewWithT(t)
	screen, terminal, err := pty.Open()
	g.Expect(err).NotTo(HaveOccurred())
	defer screen.Close()
	defer terminal.Close()

	uploading := (&plugin{ErrOut: terminal}).startTransfer("Uploading", "a\x1b[2J.bin", 32<<20)
	defer uploading.stop()
	uploading.done.Store(8 << 20)
	g.Eventually(gbytes.BufferReader(screen), "1m").Should(gbytes.Say(`Uploading a\\x1b\[2J.bin: 8.0 MiB of 32.0 MiB \(25%\)`))
}
