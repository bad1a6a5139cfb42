package prompt

import (
	"encoding/json"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"parley.dev/parley/api/chat"
)

func TestClippingAgainKeepsAResultReadable(t *testing.T) {
	g := NewWithT(t)
	c := Content{Parts: []chat.Part{{Type: chat.ToolResultPart, Output: []byte(`{"rows":[` + strings.Repeat(`"a",`, 10_000) + `"z"]}`)}}}
	for bytes := 20_000; bytes > 2000; bytes -= 1000 {
		c = c.clipped(bytes)
		g.Expect(c.Bytes()).To(BeNumerically("~", bytes, bytes/20))
	}
	var text string
	g.Expect(json.Unmarshal(c.Parts[0].Output, &text)).To(Succeed())
	g.Expect(text).To(And(HavePrefix(`{"rows":["a",`), HaveSuffix(`"z"]}`)))
}
