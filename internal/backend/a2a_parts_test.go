package backend_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/a2aproject/a2a-go/v2/a2a"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/backend/exchange"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/prompt"
)

const pngSignature = "\x89PNG\r\n\x1a\n"

// savedFiles refuses what a log's store does. A file's id is its place in contents.
type savedFiles struct {
	exchange.Files
	contents list[string]
	outages  atomic.Int32
}

func (s *savedFiles) Save(_ context.Context, name, mediaType string, size int64, content io.Reader) (chat.File, error) {
	if s.outages.Add(-1) >= 0 {
		return chat.File{}, errors.New("the database is away")
	}
	data, _ := io.ReadAll(content)
	f, r := conversation.NewFile(name, mediaType, size)
	if r == nil {
		r = conversation.CheckLooks(f, http.DetectContentType(data))
	}
	if r == nil {
		f.ID = strconv.Itoa(s.contents.add(string(data)) - 1)
	}
	return f, r.Err()
}

func (s *savedFiles) Read(_ context.Context, id string) (io.Reader, error) {
	n, err := strconv.Atoi(id)
	return strings.NewReader(s.contents.all()[n]), err
}

func rawPart(content, name, mediaType string) string {
	part, _ := json.Marshal(map[string]string{"raw": base64.StdEncoding.EncodeToString([]byte(content)), "filename": name, "mediaType": mediaType})
	return string(part)
}

// adds appends parts, given as JSON, to an artifact, or starts it.
func (s step) adds(id a2a.ArtifactID, appended bool, parts ...string) step {
	e := a2a.NewArtifactUpdateEvent(s, id)
	if err := json.Unmarshal([]byte("["+strings.Join(parts, ",")+"]"), &e.Artifact.Parts); err != nil {
		panic(err)
	}
	e.Append = appended
	s.yield(e, nil)
	return s
}

func storedPart(id, name, mediaType string) chat.Part {
	return chat.Part{Type: chat.FilePart, FileID: id, Name: name, MediaType: mediaType}
}

var _ = DescribeTableSubtree("The parts of an A2A agent", func(f flavour) {
	var saved *savedFiles
	BeforeEach(func() { saved = &savedFiles{} })
	withFiles := func(t *turn) *turn {
		t.files = saved
		return t
	}
	replyOf := func(ctx context.Context, script func(step)) conversation.Outcome {
		return withFiles(newTurn(f.serve(ctx, script).backend, "Hi")).run(ctx)
	}
	replyWith := func(ctx context.Context, parts ...string) conversation.Outcome {
		return replyOf(ctx, func(s step) { s.adds("a", false, parts...).done() })
	}

	It("include the turn's text, data and files", func(ctx context.Context) {
		a := f.serve(ctx, says("Seen"))
		upload, _ := saved.Save(ctx, "a.png", "image/png", 9, strings.NewReader(pngSignature+"!"))
		t := withFiles(newTurn(a.backend, "Look"))
		t.prompt.Note, t.prompt.Files = "Old.", map[string]prompt.File{upload.ID: {File: upload}}
		t.prompt.Parts = []chat.Part{
			upload.Part(), chat.Text("Look"), {Type: chat.DataPart, Name: "order", Data: json.RawMessage(`{"n":1}`)},
			{Type: chat.DataPart, Data: json.RawMessage(`[1]`)}, {Type: chat.DataPart, Data: json.RawMessage(`{"decision_type":"approve"}`)},
		}
		Expect(t.run(ctx)).To(answered("Seen"))
		Expect(json.Marshal(a.messages.all()[0].Parts)).To(MatchJSON(`[{"text": "[Old.]\n\n"}, ` + rawPart(pngSignature+"!", "a.png", "image/png") + `,
			{"text": "Look"}, {"data": {"n": 1}, "metadata": {"name": "order"}}, {"data": [1]}, {"text": "{\"decision_type\":\"approve\"}"}]`))
	})

	It("become a reply whose text shows them all", func(ctx context.Context) {
		const text = `See {"n":1}[file: https://files.invalid/a][file: file:///b][file: c.txt]`
		saved.outages.Store(1)
		o := replyWith(ctx, `{"text":"See "},{"data":{"n":1}},{"url":"https://files.invalid/a","mediaType":"pdf"},{"url":"file:///b"}`,
			rawPart("hello", "c.txt", "text/plain"))
		Expect(o).To(answered(text))
		Expect(o.Parts).To(Equal([]chat.Part{
			chat.Text(text), {Type: chat.DataPart, Data: json.RawMessage(`{"n":1}`)}, {Type: chat.FilePart, URL: "https://files.invalid/a"},
			storedPart("0", "c.txt", "text/plain"),
		}))
		Expect(saved.contents.all()).To(Equal([]string{"hello"}))
	})

	It("make one file of its chunks, and store a file once that was progress too", func(ctx context.Context) {
		o := replyOf(ctx, func(s step) {
			s.reports(rawPart("one two", "a.txt", "text/plain")).
				adds("a", false, rawPart("one", "a.txt", "text/plain")).adds("a", true, rawPart(" ", "", "")).adds("a", true, rawPart("two", "a.txt", "")).
				adds("b", false, rawPart(pngSignature+"1", "", "image/png"), rawPart(pngSignature+"2", "", "image/png")).done()
		})
		Expect(o).To(And(failed(""), HaveField("Parts", HaveLen(4))))
		Expect(saved.contents.all()).To(Equal([]string{"one two", pngSignature + "1", pngSignature + "2"}))
	})

	DescribeTable("keep a file", func(ctx context.Context, part string, kept chat.Part) {
		Expect(replyWith(ctx, part)).To(And(failed(""), HaveField("Parts", ContainElement(kept))))
	},
		Entry("with no name or type", rawPart(pngSignature, "", ""), storedPart("0", "file", "image/png")),
		Entry("with the type of another", rawPart(pngSignature, "a", "image/jpeg"), storedPart("0", "a", "image/png")),
		Entry("with an odd name and type", rawPart("\x00", "../a\n"+strings.Repeat("b", 300), "*/*"),
			storedPart("0", "a "+strings.Repeat("b", 250), "application/octet-stream")),
	)

	It("stay within the limit on parts, and say what was lost", func(ctx context.Context) {
		parts := []string{`{"data":{"n":1}}`}
		for i := range chat.MaxParts {
			parts = append(parts, rawPart("x", fmt.Sprint("f", i), "text/plain"))
		}
		o := replyWith(ctx, parts...)
		Expect(o).To(And(failed(""), HaveField("Parts", HaveLen(chat.MaxParts))))
		Expect(o.Text).To(And(HavePrefix(`{"n":1}`), HaveSuffix("[file: f63, not kept: the reply has no room for more parts]")))
		Expect(saved.contents.all()).To(HaveLen(chat.MaxParts - 1))
	})

	It("stay within the limit on size", func(ctx context.Context) {
		data := func(size int) string { return `{"a":"` + strings.Repeat("x", size) + `"}` }
		o := replyWith(ctx, `{"data":`+data(3<<20)+`}`)
		Expect([]any{o.Reason, len(o.Text), len(o.Parts)}).To(HaveExactElements(chat.Reason(""), len(data(3<<20)), 0))
		o = replyWith(ctx, `{"data":`+data(4<<20)+`}`)
		Expect(o).To(And(answered("[file: data.json]"), HaveField("Parts", ContainElement(storedPart("0", "data.json", "application/json")))))
	})

	It("come with a question, and not again after its answer", func(ctx context.Context) {
		a := f.serve(ctx, func(s step) {
			s.adds("a", false, rawPart("draft", "a", "text/plain")).status(a2a.TaskStateInputRequired, `"parts": [{"data": {"ok": "?"}}]`)
		}, func(s step) { s.adds("b", false, rawPart("final", "b", "text/plain")).done() })
		asked := withFiles(newTurn(a.backend, "Hi")).run(ctx)
		Expect(asked).To(And(answered("[file: a]\n\n"+`{"ok":"?"}`), HaveField("Parts", HaveLen(3))))
		Expect(withFiles(a.next(asked, "yes")).run(ctx).Parts).To(Equal([]chat.Part{chat.Text("[file: b]"), storedPart("1", "b", "text/plain")}))
	})
}, flavours)
