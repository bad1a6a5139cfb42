package e2e_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/hack/localstack/postgres"
)

func download(ctx context.Context, log *chat.Log, id string) ([]byte, error) {
	file, err := log.Download(ctx, id)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

func upload(ctx context.Context, session *chat.Session, name, content string) *chat.File {
	GinkgoHelper()
	return must(session.Upload(ctx, name, "text/plain", strings.NewReader(content)))
}

// filesKept counts the rows that the files uploaded to a log have.
func (d database) filesKept(ctx context.Context, logID string) int64 {
	return d.number(ctx, `SELECT count(*) FROM parley.files f LEFT JOIN parley.file_chunks c ON c.file = f.id WHERE log = $1`, logID)
}

var _ = Describe("A file", Label("files"), func() {
	It("comes back whole by both ways in, and is served so that no browser runs it", func(ctx context.Context) {
		s := newScene(ctx)
		Expect(s.admin.patch(ctx, "session/demo", "{deletionPolicy: Purge}")).To(Succeed()) // or later dumps would be large
		largest := make([]byte, chat.MaxFileBytes)
		must(rand.NewChaCha8([32]byte{}).Read(largest))
		for name, way := range s.waysIn(ctx, "app", "parley-developer") {
			demo := way.client().Session(s.namespace, "demo")
			for _, content := range [][]byte{largest, largest[:1<<20], nil} {
				file := must(demo.Upload(ctx, "data.bin", "application/octet-stream", bytes.NewReader(content)))
				Expect(file.Size).To(BeEquivalentTo(len(content)), name)
				Expect(bytes.Equal(must(download(ctx, &demo.Log, file.ID)), content)).To(BeTrue(), name)
			}

			page := must(demo.Upload(ctx, `C:\Users\ana\résumé "1".html`, "Text/HTML; Charset=UTF-8", strings.NewReader("<script>alert(1)</script>")))
			Expect(page).To(And(HaveField("Name", `résumé "1".html`), HaveField("MediaType", "text/html; charset=UTF-8")))
			resp := must(way.http.Get(way.url + s.chatPath("/files/"+page.ID)))
			Expect(resp.Body.Close()).To(Succeed())
			Expect(resp).To(And(
				HaveHTTPHeaderWithValue("Content-Disposition", HavePrefix("attachment;")),
				HaveHTTPHeaderWithValue("X-Content-Type-Options", "nosniff"),
				HaveHTTPHeaderWithValue("Content-Security-Policy", ContainSubstring("sandbox")),
			))
			saved := must(demo.Download(ctx, page.ID))
			Expect(saved.Close()).To(Succeed())
			Expect(saved.File).To(Equal(*page))
		}
	})

	It("is refused with its cause, and stores nothing", func(ctx context.Context) {
		s, other := newScene(ctx), newScene(ctx)
		way, db, logID := s.waysIn(ctx, "app", "parley-developer")["direct"], databaseOf(ctx, stack), s.logID(ctx)
		post := func(mediaType string, body io.Reader) string {
			return way.ask(ctx, http.MethodPost, s.chatPath("/files?name=a"), body, "Content-Type", mediaType)
		}
		Expect(post("png", strings.NewReader("x"))).To(HavePrefix(`400 Invalid: "png" is not a media type`))
		Expect(post("multipart/form-data; boundary=x", strings.NewReader("x"))).To(ContainSubstring("send the file's own bytes"))
		Expect(post("image/png", strings.NewReader("\xff\xd8\xff a JPEG"))).To(HaveSuffix("given as image/png, but its bytes are image/jpeg"))
		Expect(post("application/zip", io.LimitReader(rand.NewChaCha8([32]byte{}), chat.MaxFileBytes+1))).To(HavePrefix("413 TooLarge"))

		By("cutting one short after some of it is stored")
		conn := must(tls.Dial("tcp", strings.TrimPrefix(way.url, "https://"), stack.Transport().TLSClientConfig))
		DeferCleanup(conn.Close)
		must(fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: parley\r\nAuthorization: Bearer %s\r\nContent-Type: text/plain\r\nContent-Length: 2000000\r\n\r\n%s",
			s.chatPath("/files"), must(stack.Token(ctx, s.namespace, "app", chat.Audience)), strings.Repeat("x", 1_500_000)))
		Eventually(db.filesKept).WithArguments(ctx, logID).Should(BeEquivalentTo(2))
		Expect(conn.CloseWrite()).To(Succeed())
		Expect(io.ReadAll(conn)).To(ContainSubstring("the file was cut short"))
		Expect(db.filesKept(ctx, logID)).To(BeZero())

		By("naming another log's, or one as what it is not")
		before, foreign, own := s.log(ctx), upload(ctx, other.ana.chat, "theirs.txt", "theirs"), upload(ctx, s.ana.chat, "own.txt", "own").Part()
		send := func(part chat.Part) error {
			return errOf(s.ana.chat.Send(ctx, chat.SendRequest{Agent: "po", Parts: []chat.Part{part}}))
		}
		own.MediaType = "image/png"
		Expect(send(own)).To(MatchError(ContainSubstring("has the media type text/plain, not image/png")))
		Expect(send(foreign.Part())).To(beRefused(chat.FileNotFound))
		Expect(send(chat.Part{Type: chat.FilePart, FileID: "no id"})).To(beRefused(chat.FileNotFound))
		Expect(errOf(download(ctx, &s.ana.chat.Log, foreign.ID))).To(beRefused(chat.FileNotFound))
		Expect(s.log(ctx)).To(Equal(before))

		By("filling the log's room for files, and closing the session")
		db.exec(ctx, `UPDATE parley.files SET size = 1 << 30 WHERE log = $1`, logID)
		Expect(post("text/plain", strings.NewReader("x"))).To(HavePrefix("413 TooLarge: a session's files"))
		Expect(s.ana.patch(ctx, "session/demo", "{state: Closed}")).To(Succeed())
		Eventually(func() string { return post("text/plain", strings.NewReader("x")) }).Should(HavePrefix("409 SessionClosed"))
	})

	It("reaches a webhook by a signed URL, from a Message object too", func(ctx context.Context) {
		s, backend := newScene(ctx), &v1alpha1.AgentBackend{}
		file, second := upload(ctx, s.ana.chat, "notes.txt", "the notes"), upload(ctx, s.ana.chat, "other.txt", "other")
		spec := `{session: demo, agent: po, metadata: {page: /cart}, parts: [{type: text, text: Read}, {type: file, fileId: %s},
  {type: data, name: order, data: {id: 7, note: null}}, {type: file, name: far, url: "https://example.com/far"}]}`
		// kubectl apply would drop the null.
		must(s.ana.KubectlWithInput(ctx, manifest("Message", "rich", fmt.Sprintf(spec, file.ID)), "create", "-f", "-", "--namespace", s.namespace))
		message := s.agent.Call(1).Messages[0]
		Expect(message.Metadata).To(MatchJSON(`{"page": "/cart"}`))
		Expect(message.Parts).To(HaveExactElements(
			chat.Text("Read"), And(HaveField("Name", "notes.txt"), HaveField("MediaType", "text/plain")),
			HaveField("Data", MatchJSON(`{"id": 7, "note": null}`)), chat.Text(`[The file "far", at https://example.com/far]`),
		))
		s.message(ctx, "rich", "Answered=True")
		Expect(errOf(s.ana.apply(ctx, manifest("Message", "rich", fmt.Sprintf(spec, second.ID))))).To(MatchError(ContainSubstring("immutable")))

		s.await(ctx, backend, "po", "Ready=True")
		trusted := x509.NewCertPool()
		Expect(trusted.AppendCertsFromPEM([]byte(backend.Status.CABundle))).To(BeTrue())
		agent := wayIn{http: &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}, DisableKeepAlives: true}}}
		get := func(url string) string { return agent.ask(ctx, http.MethodGet, url, nil) }
		signed := message.Parts[1].URL
		Expect(get(signed)).To(Equal("200 the notes"))
		Expect(get(strings.Replace(signed, file.ID, second.ID, 1))).To(HavePrefix("403 Forbidden"))
		Expect(get(strings.Replace(signed, "expires=", "expires=9", 1))).To(HavePrefix("403 Forbidden"))
		Expect(agent.ask(ctx, http.MethodDelete, signed, nil)).To(HavePrefix("40"))

		By("storing no URL, not even one that the agent gives back")
		held := s.busy(ctx)
		Expect(get(held.History[0].Parts[1].URL)).To(Equal("200 the notes"))
		held.lines <- agentLine{Text: new("Here"), Parts: held.History[0].Parts[1:2]}
		s.fate(ctx, "first", chat.Answered)
		Expect(s.log(ctx)).To(ContainElement(HaveField("Payload.Parts", HaveExactElements(file.Part(), chat.Text("Here")))))

		must(s.ana.apply(ctx, manifest("Message", "lost", `{session: demo, agent: po, parts: [{type: file, fileId: unknown}]}`)))
		s.message(ctx, "lost", "Accepted=False/FileNotFound")
	})

	It("lives while an event of its log or of a fork names it, and otherwise for a day", func(ctx context.Context) {
		s := newScene(ctx)
		db, logID := databaseOf(ctx, stack), s.logID(ctx)
		named, late, unnamed := upload(ctx, s.ana.chat, "named", "named"), upload(ctx, s.ana.chat, "late", "late"), upload(ctx, s.ana.chat, "unnamed", "unnamed")
		say := func(file *chat.File) {
			must(s.ana.chat.Send(ctx, chat.SendRequest{Agent: "po", ID: file.Name, Parts: []chat.Part{file.Part()}}))
			s.fate(ctx, file.Name, chat.Answered)
		}
		say(named)
		must(s.admin.apply(ctx, s.forkYAML(ctx, "fork")))
		s.await(ctx, &v1alpha1.Session{}, "fork", "Ready=True")
		say(late)
		fork := &s.logs().Session(s.namespace, "fork").Log
		Expect(errOf(download(ctx, fork, late.ID))).To(beRefused(chat.FileNotFound))

		db.exec(ctx, `UPDATE parley.files SET expires_at = expires_at - interval '1 day' WHERE log = $1`, logID)
		Expect(errOf(download(ctx, &s.ana.chat.Log, unnamed.ID))).To(beRefused(chat.FileNotFound))
		Eventually(db.filesKept).WithArguments(ctx, logID).Should(BeEquivalentTo(2))

		purge := func(session string) {
			Expect(s.admin.patch(ctx, "session/"+session, "{deletionPolicy: Purge}")).To(Succeed())
			must(s.admin.kubectl(ctx, "delete", "session/"+session))
		}
		purge("demo")
		Expect(db.filesKept(ctx, logID)).To(BeEquivalentTo(1))
		Expect(download(ctx, fork, named.ID)).To(BeEquivalentTo("named"))
		purge("fork")
		Expect(db.filesKept(ctx, logID)).To(BeZero())
	})

	It("leaves no trace in a dump once its message is erased, and nor do parts, metadata or summaries", func(ctx context.Context) {
		s := newScene(ctx)
		secret := func(what string) string { return "secret-" + what + "-of-" + s.namespace }
		file := upload(ctx, s.ana.chat, secret("name"), secret("bytes"))
		first := must(s.ana.send(ctx, "earlier", "earlier"))
		s.fate(ctx, "earlier", chat.Answered)
		must(s.ana.chat.Send(ctx, chat.SendRequest{
			Agent: "po", ID: "private", Metadata: []byte(`{"a": "` + secret("metadata") + `"}`),
			Parts: []chat.Part{chat.Text("hold " + secret("text")), file.Part(), {Type: chat.DataPart, Data: []byte(`"` + secret("data") + `"`)}},
		}))
		s.agent.Call(2).lines <- agentLine{Text: new("Noted"), Summary: &agentSummary{"an earlier summary", first.Seq}}
		s.fate(ctx, "private", chat.Answered)
		held := s.busy(ctx)
		held.lines <- agentLine{Text: new("Done"), Summary: &agentSummary{secret("summary"), held.History[len(held.History)-1].Seq}}
		s.fate(ctx, "first", chat.Answered)
		must(s.admin.apply(ctx, s.forkYAML(ctx, "fork")))
		s.await(ctx, &v1alpha1.Session{}, "fork", "Ready=True")

		traces := func() (found []string) {
			path := filepath.Join(GinkgoT().TempDir(), "dump.sql")
			Expect(postgres.DumpText(ctx, stack.DatabaseURL, path)).To(Succeed())
			dump := string(must(os.ReadFile(path)))
			for _, what := range []string{"name", "bytes", "metadata", "text", "data", "summary"} {
				if strings.Contains(dump, secret(what)) || strings.Contains(dump, hex.EncodeToString([]byte(secret(what)))) {
					found = append(found, what)
				}
			}
			return found
		}
		Expect(traces()).To(HaveLen(6))

		By("erasing while a turn is open that goes on to summarize it again")
		must(s.ana.send(ctx, "during", "hold"))
		during := s.agent.Call(4)
		Expect(during.History[0]).To(And(HaveField("Kind", chat.KindSummary), HaveField("Text", secret("summary"))))
		must(s.admin.chat.Erase(ctx, chat.ErasureRequest{MessageID: "private"}))
		during.lines <- agentLine{Text: new("Done"), Summary: &agentSummary{secret("summary"), during.Messages[0].Seq}}
		s.fate(ctx, "during", chat.Answered)

		Expect(traces()).To(BeEmpty())
		Expect(s.log(ctx)).To(ContainElement(HaveField("Payload.Text", "an earlier summary")))
		ask(ctx, s.ana.chat, "after")
		Expect(json.Marshal(s.agent.Call(5).Prompt)).To(And(ContainSubstring("[erased]"), Not(ContainSubstring("secret-"))))
	})
})
