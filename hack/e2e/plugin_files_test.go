package e2e_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
)

const pngBytes = "\x89PNG\r\n\x1a\n and so on"

// fileWith writes a file in a folder of its own, and returns its path.
func fileWith(name, content string) string {
	GinkgoHelper()
	path := filepath.Join(GinkgoT().TempDir(), name)
	Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
	return path
}

// folderContents returns a folder's files by name.
func folderContents(folder string) map[string]string {
	GinkgoHelper()
	files := map[string]string{}
	for _, entry := range must(os.ReadDir(folder)) {
		files[entry.Name()] = string(must(os.ReadFile(filepath.Join(folder, entry.Name()))))
	}
	return files
}

// sceneWithDemoAgent is newScene with hack/demo-agent as po.
func sceneWithDemoAgent(ctx context.Context) *scene {
	GinkgoHelper()
	s := emptyScene(ctx, stack)
	clusterAdmin := &person{User: stack.Admin, namespace: s.namespace} // a backend's author must be able to read its Secret
	must(clusterAdmin.kubectl(ctx, "create", "secret", "generic", "po", "--from-literal=key="+stack.DemoAgent.Secret))
	backend := fmt.Sprintf("{webhook: {url: %q, signingSecretRef: {name: po, key: key}}}", stack.DemoAgent.URL+"/turn")
	must(clusterAdmin.apply(ctx, manifest("AgentBackend", "po", backend), sessionYAML("demo", "{}"), queueYAML("demo", "po", "")))
	s.await(ctx, &v1alpha1.AgentQueue{}, "demo-po", "Ready=True")
	return s
}

var _ = Describe("The plugin, with files", Label("plugin"), func() {
	It("attaches files, and keeps them through a repeat, an edit and a regeneration", func(ctx context.Context) {
		s := newScene(ctx)
		shot, notes, empty := fileWith("shot.jpg", pngBytes), fileWith("notes, new.md", "# Notes"), fileWith("empty", "")
		huge := fileWith("huge.bin", "")
		Expect(os.Truncate(huge, chat.MaxFileBytes+1)).To(Succeed())
		for path, why := range map[string]string{huge: "at most 32 MiB", huge + "x": "no such file", filepath.Dir(huge): "is a directory"} {
			Expect(s.ana.pluginFails(ctx, 2, "send", "demo", "--attach", shot, "--attach", path)).To(And(ContainSubstring(path), ContainSubstring(why)))
		}

		first := s.busy(ctx)
		send := []string{"send", "demo", "Lok", "--id", "a", "--metadata", `{"page": "/cart"}`, "--attach", shot, "--attach", notes, "--attach", empty}
		Expect(s.ana.plugin(ctx, send...)).To(Equal("message a queued at position 1\n"))
		s.ana.plugin(ctx, "edit", "demo", "a", "Look")
		Expect(s.ana.plugin(ctx, send...)).To(Equal("message a queued at position 1\n"))
		Expect(os.WriteFile(notes, []byte("# Other"), 0o600)).To(Succeed())
		Expect(s.ana.pluginFails(ctx, 3, send...)).To(ContainSubstring("MessageIDConflict"))
		first.Reply("done")
		s.fate(ctx, "a", chat.Answered)

		Expect(s.bob.pluginFails(ctx, 4, "regenerate", "demo")).To(ContainSubstring("a message of yours"))
		Expect(s.bob.pluginFails(ctx, 5, "regenerate", "demo", "a")).To(ContainSubstring("NotSender"))
		for range 2 {
			Expect(s.ana.plugin(ctx, "regenerate", "demo", "--id", "b", "--wait")).To(HavePrefix("re: Look"))
		}
		Expect(s.agent.Read()).To(Equal([][]string{{"first"}, {"a"}, {"b"}}))
		for _, call := range s.agent.Calls()[1:] {
			Expect(call.Messages[0].Metadata).To(BeEquivalentTo(`{"page":"/cart"}`))
			Expect(call.Messages[0].Parts).To(HaveExactElements(chat.Text("Look"),
				And(HaveField("Name", "shot.jpg"), HaveField("MediaType", "image/png")),
				And(HaveField("Name", "notes, new.md"), HaveField("MediaType", "text/markdown")), HaveField("Name", "empty")))
		}
		Expect(s.bob.plugin(ctx, "transcript", "demo")).To(MatchRegexp(
			`\[replaces a, answered in turn 3\]\n    Look\n  \+ file shot.jpg \(image/png, id \S+\)\n(.*\n){2}  \+ metadata {"page":"/cart"}\n`))

		s.ana.plugin(ctx, "send", "demo", "--replaces", "b", "--attach", shot, "--wait")
		Expect(s.agent.Call(4).Messages[0].Parts).To(HaveExactElements(HaveField("Name", "shot.jpg")))
		Expect(s.bob.plugin(ctx, "transcript", "demo")).To(And(ContainSubstring("replaces b"), Not(ContainSubstring("Look"))))
		Expect(s.bob.plugin(ctx, "log", "demo")).To(MatchRegexp(`chat.message_replaced .* b, takes back the conversation from seq \d+\n.* file shot.jpg \(`))
		Expect(s.ana.plugin(ctx, "files", "demo", "empty", "--save", "-")).To(BeEmpty())
	})

	It("lists, saves and exports files whatever they are called, also from a retained log", func(ctx context.Context) {
		s := newScene(ctx)
		parts := []chat.Part{{Type: chat.FilePart, Name: "linked", URL: "s3://bucket/key"}}
		for i, name := range []string{"../../up.txt", ".profile", "a.txt", "A.txt", "evil\u202etxt.exe"} {
			part := must(s.ana.chat.Upload(ctx, "plain", "text/plain", strings.NewReader(fmt.Sprint(i)))).Part()
			part.Name = name
			parts = append(parts, part)
		}
		must(s.ana.chat.Send(ctx, chat.SendRequest{Agent: "po", ID: "a", Parts: parts}))
		s.fate(ctx, "a", chat.Answered)
		viewer := s.person(ctx, "viewer", "parley-viewer")
		Expect(viewer.plugin(ctx, "files", "demo")).To(MatchRegexp(`(?s)linked +- +s3://bucket/key\n.*ana +evil\\u202etxt.exe +text/plain +` + parts[5].FileID))
		Expect(viewer.plugin(ctx, "files", "demo", parts[3].FileID, "--save", "-")).To(Equal("2"))
		Expect(viewer.pluginFails(ctx, 4, "files", "demo", "b.txt")).To(ContainSubstring("FileNotFound"))
		Expect(viewer.pluginFails(ctx, 5, "send", "demo", "--attach", fileWith("a", "a"))).To(ContainSubstring("was not sent"))

		folder := filepath.Dir(fileWith("a.txt", "mine"))
		Expect(viewer.pluginFails(ctx, 2, "files", "demo", "--save", folder)).To(ContainSubstring("--overwrite"))
		Expect(folderContents(folder)).To(Equal(map[string]string{"a.txt": "mine"}))
		viewer.plugin(ctx, "files", "demo", "--save", folder, "--overwrite")
		Expect(folderContents(folder)).To(Equal(map[string]string{"_.._.._up.txt": "0", "_.profile": "1", "a.txt": "2", "A-2.txt": "3", "evil_txt.exe": "4"}))

		log := "log/" + s.logID(ctx)
		must(s.admin.kubectl(ctx, "delete", "session", "demo"))
		folder = filepath.Join(GinkgoT().TempDir(), "new")
		Expect(s.admin.plugin(ctx, "files", log, "a.txt", "--save", folder)).To(Equal(filepath.Join(folder, "a.txt") + "\n"))
		Expect(string(s.admin.startPlugin(ctx, "export", log).Wait().Err.Contents())).To(ContainSubstring("--files"))
		for range 2 {
			Expect(s.admin.plugin(ctx, "export", log, "--files", folder)).To(ContainSubstring(parts[4].FileID))
			Expect(folderContents(folder)).To(And(HaveLen(6), HaveKeyWithValue(parts[4].FileID+"-A.txt", "3")))
		}
	})

	It("takes the largest file to the demo agent and back", func(ctx context.Context) {
		s := sceneWithDemoAgent(ctx)
		large := must(io.ReadAll(io.LimitReader(rand.Reader, chat.MaxFileBytes)))
		path, folder := fileWith("large.bin", string(large)), GinkgoT().TempDir()

		By("sending")
		run := s.ana.startPlugin(ctx, "send", "demo", "research tides", "--attach", path, "--wait")
		Expect(run.Wait()).To(gexec.Exit(0))
		Expect(string(run.Out.Contents())).To(HaveSuffix("I read large.bin, which has 33554432 bytes.\n"))
		Expect(string(run.Err.Contents())).To(And(ContainSubstring("  ~ I do not know"), ContainSubstring(`  > search {"query":"tides"}`),
			ContainSubstring("%x", sha256.Sum256(large)), Not(ContainSubstring("Uploading"))))

		By("saving")
		var saved struct{ Items []struct{ Path string } }
		Expect(json.Unmarshal([]byte(s.bob.plugin(ctx, "files", "demo", "--save", folder, "-o", "json")), &saved)).To(Succeed())
		By("comparing")
		Expect(bytes.Equal(must(os.ReadFile(saved.Items[0].Path)), large)).To(BeTrue())
	})
})
