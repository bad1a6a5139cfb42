package localfile

import (
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"parley.dev/parley/api/chat"
)

func TestMediaType(t *testing.T) {
	const png, zip = "\x89PNG\r\n\x1a\n", "PK\x03\x04"
	for _, c := range []struct{ name, head, want string }{
		{"shot.jpg", png, "image/png"},
		{"shot", png, "image/png"},
		{"error.png", "<html>Not found", "text/html"},
		{"note.pdf", "just text", "text/plain"},
		{"archive.pdf", zip, "application/zip"},
		{"letter.docx", zip, "application/vnd.openxmlformats-officedocument.wordprocessingml.document"},
		{"CARS.CSV", "BMW,1", "text/csv"},
		{"page.md", "<!-- a comment -->", "text/markdown"},
		{"data.json", "{}", "application/json"},
		{"code.ts", "let a = 1", "text/"},
		{"data.json", "\x00\x01", unknownType},
		{"Makefile", "all:", "text/plain"},
	} {
		NewWithT(t).Expect(mediaType(c.name, []byte(c.head))).To(HavePrefix(c.want), c.name)
	}
}

func TestNames(t *testing.T) {
	names := Names{}
	for _, c := range [][2]string{
		{"résumé.pdf", "résumé.pdf"}, {"re\u0301sume\u0301.PDF", "re\u0301sume\u0301-2.PDF"},
		{"a-2", "a-2"}, {"a", "a"}, {"a", "a-3"}, {"a-3", "a-3-2"},
		{"..", "file"}, {"", "file-2"}, {"/etc/hosts", "_etc_hosts"}, {`C:\x`, "C__x"},
		{".profile", "_.profile"}, {"-rf", "_-rf"}, {"NUL.txt", "_NUL.txt"}, {"console.txt", "console.txt"},
		{"a\x1b[2J\u202e\xff", "a_[2J__"}, {strings.Repeat("世", 80) + ".txt", strings.Repeat("世", 66) + ".txt"},
	} {
		NewWithT(t).Expect(names.Next(c[0])).To(Equal(c[1]), "%q", c[0])
	}
}

func TestADownloadThatIsCutShortLeavesNothing(t *testing.T) {
	g := NewWithT(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		_, _ = io.WriteString(w, "the start")
	}))
	defer server.Close()
	client, err := chat.ForConfig(&rest.Config{Host: server.URL})
	g.Expect(err).NotTo(HaveOccurred())
	path := t.TempDir()
	folder, err := OpenFolder(path, false)
	g.Expect(err).NotTo(HaveOccurred())
	defer folder.Close()

	g.Expect(folder.Download(t.Context(), client.Log("shop", "l"), "f", "a.txt", new(atomic.Int64))).
		To(MatchError(ContainSubstring("a.txt was not saved: the download was cut short after 9 bytes")))
	g.Expect(os.ReadDir(path)).To(BeEmpty())
}

func TestSavingNeverWritesThroughALink(t *testing.T) {
	g := NewWithT(t)
	path, outside := t.TempDir(), filepath.Join(t.TempDir(), "outside")
	g.Expect(os.Symlink(outside, filepath.Join(path, "a"))).To(Succeed())
	save := func(overwrite bool) error {
		folder, err := OpenFolder(path, overwrite)
		g.Expect(err).NotTo(HaveOccurred())
		defer folder.Close()
		return folder.save("a", func(w io.Writer) error { _, err := io.WriteString(w, "new"); return err })
	}
	g.Expect(save(false)).To(MatchError(fs.ErrExist))
	g.Expect(save(true)).To(Succeed())
	g.Expect(os.ReadFile(filepath.Join(path, "a"))).To(BeEquivalentTo("new"))
	g.Expect(os.ReadDir(path)).To(HaveLen(1))
	g.Expect(outside).NotTo(BeAnExistingFile())
}
