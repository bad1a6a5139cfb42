package view

import (
	"html"
	"strings"
	"testing"
)

func TestMarkdown(t *testing.T) {
	link := func(to, label string) string {
		return `<a href="` + to + `" title="` + to + `" target="_blank" rel="noopener noreferrer">` + label + "</a>"
	}
	long := strings.Repeat("*<b>", maxMarkdownBytes)
	for name, c := range map[string]struct{ source, want string }{
		"emphasis":        {"**a** `b`", "<p><strong>a</strong> <code>b</code></p>"},
		"a block of HTML": {"<script>x()</script>", "<p>&lt;script&gt;x()&lt;/script&gt;</p>"},
		"inline HTML":     {`a <img onerror="x()">`, "<p>a &lt;img onerror=&quot;x()&quot;&gt;</p>"},
		"a link":          {"[a](https://example.com)", "<p>" + link("https://example.com", "a") + "</p>"},
		"a bare address":  {"see www.example.com", "<p>see " + link("http://www.example.com", "www.example.com") + "</p>"},
		"mail":            {"<a@example.com>", "<p>" + link("mailto:a@example.com", "a@example.com") + "</p>"},
		"an image":        {"![a](https://example.com/a.png)", "<p>" + link("https://example.com/a.png", "a") + "</p>"},
		"a script link":   {"[*a*](javascript:x()) <JavaScript:x()>", "<p><em>a</em> JavaScript:x()</p>"},
		"a relative link": {"[a](/#token=x) [](<\\<b\\>>)", "<p>a &lt;b&gt;</p>"},
		"a fence's name":  {"```\"><b>\n```", `<pre><code class="language-&quot;&gt;&lt;b&gt;"></code></pre>`},
		"a long text":     {long, `<pre class="plain">` + html.EscapeString(long) + "</pre>"},
	} {
		if got := strings.TrimSpace(Markdown(c.source)); got != c.want {
			t.Errorf("%s: got %.200q, want %.200q", name, got, c.want)
		}
	}
}
