package backend_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/internal/backend/exchange"
	"parley.dev/parley/internal/prompt"
)

// uploads are a log's files, by id.
type uploads struct {
	exchange.Files
	content map[string][]byte
}

func (u uploads) Read(_ context.Context, id string) (io.Reader, error) {
	return bytes.NewReader(u.content[id]), nil
}

// beginWith is begin for a model with settings of its own.
func (d *dialect) beginWith(ctx context.Context, script func(reply), configure func(*v1alpha1.ModelBackend)) (*agent, *turn) {
	GinkgoHelper()
	a := d.serve(script)
	spec := d.spec(a.URL, nil)
	configure(spec.Model())
	return a, newTurn(createBackend(ctx, spec), "Hi")
}

func withExtraBody(raw string) func(*v1alpha1.ModelBackend) {
	return func(m *v1alpha1.ModelBackend) { m.ExtraBody = &apiextensionsv1.JSON{Raw: []byte(raw)} }
}

func withHeaders(headers ...v1alpha1.Header) func(*v1alpha1.ModelBackend) {
	return func(m *v1alpha1.ModelBackend) { m.Headers = headers }
}

var _ = Describe("A model's request", func() {
	DescribeTable("carries images and PDFs", func(ctx context.Context, d *dialect, image, pdf string) {
		a, t := d.beginWith(ctx, hello, withExtraBody(`{"temperature":0}`))
		content := map[string][]byte{"png": bytes.Repeat([]byte("\x89PNG\xff"), 100_000), "pdf": []byte("%PDF-1.7")}
		t.files, t.prompt.Files = uploads{content: content}, map[string]prompt.File{}
		for id, mediaType := range map[string]string{"png": "image/png", "pdf": "application/pdf; x=y"} {
			f := chat.File{ID: id, Name: "a." + id, MediaType: mediaType, Size: int64(len(content[id]))}
			t.prompt.Parts, t.prompt.Files[id] = append(t.prompt.Parts, f.Part()), prompt.File{File: f, Bytes: 4096}
		}
		Expect(t.run(ctx)).To(answered("Hello"))

		var sent struct {
			Messages []struct{ Content json.RawMessage }
		}
		var parts []json.RawMessage
		Expect(json.Unmarshal([]byte(a.calls.all()[0].body), &sent)).To(Succeed())
		Expect(json.Unmarshal(sent.Messages[len(sent.Messages)-1].Content, &parts)).To(Succeed())
		Expect(parts).To(ContainElements(
			MatchJSON(fmt.Sprintf(image, base64.StdEncoding.EncodeToString(content["png"]))),
			MatchJSON(fmt.Sprintf(pdf, base64.StdEncoding.EncodeToString(content["pdf"])))))
	},
		Entry("as OpenAI has it", &openAIDialect, `{"type": "image_url", "image_url": {"url": "data:image/png;base64,%s"}}`,
			`{"type": "file", "file": {"filename": "a.pdf", "file_data": "data:application/pdf;base64,%s"}}`),
		Entry("as Anthropic has it", &anthropicDialect, `{"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": %q}}`,
			`{"type": "document", "source": {"type": "base64", "media_type": "application/pdf", "data": %q}}`),
	)

	DescribeTable("keeps the base URL's query", func(ctx context.Context, d *dialect, uri string) {
		a, t := d.beginWith(ctx, hello, func(m *v1alpha1.ModelBackend) { m.BaseURL += "?api-version=2025-04-01&a=%2F/v1" })
		Expect(t.run(ctx)).To(answered("Hello"))
		Expect(a.calls.all()[0].RequestURI).To(Equal(uri + "?api-version=2025-04-01&a=%2F/v1"))
	}, Entry("for OpenAI", &openAIDialect, "/v1/chat/completions"), Entry("for Anthropic", &anthropicDialect, "/v1/messages"))

	It("has extraBody merged into it", func(ctx context.Context) {
		a, t := openAIDialect.beginWith(ctx, hello, withExtraBody(`{"seed": 9007199254740993, "max_tokens": null, "stream_options": {"more": [1]}}`))
		Expect(t.run(ctx)).To(answered("Hello"))
		Expect(a.calls.all()[0].body).To(And(ContainSubstring("9007199254740993"), MatchJSON(`{
			"model": "m", "seed": 9007199254740993, "stream": true, "stream_options": {"include_usage": true, "more": [1]},
			"messages": [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}]}`)))
	})

	DescribeTable("has headers, whose Secrets rotate and stay out of failures", func(ctx context.Context, d *dialect) {
		_, key := createSecret(ctx, "key")
		secret, token := createSecret(ctx, "Bearer key-of-old")
		a, t := d.beginWith(ctx, func(r reply) {
			r.refuse(http.StatusUnauthorized, "", "not key nor "+strings.TrimPrefix(r.request.Header.Get("Authorization"), "Bearer "))
		}, func(m *v1alpha1.ModelBackend) {
			m.APIKeySecretRef, m.Headers = key, []v1alpha1.Header{{Name: "user-agent", Value: "shop"}, {Name: "authorization", SecretRef: token}}
		})
		sent := func() http.Header {
			Expect(t.run(ctx)).To(HaveField("Message", HaveSuffix("not [redacted] nor [redacted]")))
			calls := a.calls.all()
			return calls[len(calls)-1].Header
		}
		Expect(sent()).To(And(HaveKeyWithValue("User-Agent", []string{"shop"}), HaveKeyWithValue("Authorization", []string{"Bearer key-of-old"})))
		secret.StringData = map[string]string{"key": "Bearer key-of-new"}
		Expect(cluster.Update(ctx, secret)).To(Succeed())
		Eventually(sent).Should(HaveKeyWithValue("Authorization", []string{"Bearer key-of-new"}))
	}, Entry("for OpenAI", &openAIDialect), Entry("for Anthropic", &anthropicDialect))

	DescribeTable("cannot be made with", func(ctx context.Context, spoil func(*v1alpha1.ModelBackend), cause string) {
		spec := openAIDialect.spec(openAIDialect.serve(hello).URL, nil)
		spoil(spec.OpenAI)
		err := pool.Check(ctx, createBackend(ctx, spec))
		Expect(chat.ReasonOf(err)).To(Equal(chat.BackendInvalid))
		Expect(err).To(MatchError(ContainSubstring(cause)))
	},
		Entry("a bad header name", withHeaders(v1alpha1.Header{Name: "X Key:", Value: "v"}), `"X Key:" is not a header's name`),
		Entry("a header of the connection", withHeaders(v1alpha1.Header{Name: "transfer-encoding", Value: "v"}), "Transfer-Encoding belongs to the connection"),
		Entry("a header twice", withHeaders(v1alpha1.Header{Name: "a", Value: "v"}, v1alpha1.Header{Name: "A", Value: "v"}), "twice"),
		Entry("a header of two lines", withHeaders(v1alpha1.Header{Name: "a", Value: "v\r\nHost: b"}), "one line"),
		Entry("a header whose Secret is missing", withHeaders(v1alpha1.Header{Name: "a", SecretRef: &v1alpha1.SecretKeyRef{Name: "none", Key: "k"}}), `Secret "none"`),
		Entry("messages in extraBody", withExtraBody(`{"Messages": []}`), `cannot set "Messages"`),
		Entry("stream in extraBody", withExtraBody(`{"stream": false}`), `cannot set "stream"`),
		Entry("a large extraBody", withExtraBody(`{"a": "`+strings.Repeat("x", 64<<10)+`"}`), "64 KiB"),
	)

	It("goes without the parameters that a server refuses, from then on", func(ctx context.Context) {
		a, t := openAIDialect.begin(ctx, func(r reply) {
			switch {
			case strings.Contains(r.request.body, `"max_tokens"`):
				r.refuse(http.StatusBadRequest, "", maxTokensRefusal)
			case strings.Contains(r.request.body, "stream_options"):
				r.refuse(http.StatusUnprocessableEntity, "", streamOptionsRefusal)
			default:
				hello(r)
			}
		})
		Expect(t.run(ctx)).To(answered("Hello"))
		Expect(t.run(ctx)).To(answered("Hello"))
		Expect(a.calls.all()).To(HaveLen(4))
		Expect(a.calls.all()[3].body).To(ContainSubstring(`"max_completion_tokens":9`))
	})

	It("keeps a parameter if the repeat without it failed too", func(ctx context.Context) {
		a, t := openAIDialect.begin(ctx, func(r reply) { r.refuse(http.StatusUnprocessableEntity, "", streamOptionsRefusal) })
		Expect(t.run(ctx)).To(And(failed(chat.AgentFailed), saying("Extra inputs")))
		t.run(ctx)
		Expect(a.calls.all()).To(HaveLen(4))
		Expect(a.calls.all()[2].body).To(ContainSubstring("stream_options"))
	})

	It("finds Anthropic's cache in most of fifty turns", func(ctx context.Context) {
		a := anthropicDialect.serve(hello)
		spec := anthropicDialect.spec(a.URL, nil)
		spec.HistoryBytes = new(int32(40_000))
		b, cache, hits := createBackend(ctx, spec), map[string]bool{}, 0
		for n := range 50 {
			Expect(newTurn(b, fmt.Sprint("Question ", n)).withHistory(n).run(ctx)).To(answered("Hello"))
			var sent struct {
				Messages []struct {
					Content []struct {
						Text string
						Mark json.RawMessage `json:"cache_control"`
					}
				}
			}
			Expect(json.Unmarshal([]byte(a.calls.all()[n].body), &sent)).To(Succeed())
			start, hit := "", false
			for i, m := range sent.Messages {
				start += m.Content[0].Text
				hit = hit || cache[start] && i >= len(sent.Messages)-4
				cache[start] = cache[start] || m.Content[0].Mark != nil
			}
			if hit {
				hits++
			}
		}
		Expect(a.calls.all()[49].body).To(ContainSubstring("left out"), "the history should have been trimmed")
		Expect(hits).To(BeNumerically(">=", 43))
	})
})
