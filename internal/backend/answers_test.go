package backend_test

import (
	"compress/gzip"
	"context"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"parley.dev/parley/api/chat"
)

// A gzipWriter compresses an answer, and holds nothing back.
type gzipWriter struct {
	http.ResponseWriter
	compressor *gzip.Writer
}

func (w gzipWriter) Write(p []byte) (int, error) { return w.compressor.Write(p) }

func (w gzipWriter) Flush() {
	_ = w.compressor.Flush()
	_ = http.NewResponseController(w.ResponseWriter).Flush()
}

func compressed(script func(reply)) func(reply) {
	return func(r reply) {
		r.Header().Set("Content-Encoding", "gzip")
		compressor, _ := gzip.NewWriterLevel(r.ResponseWriter, gzip.BestSpeed)
		defer compressor.Close()
		r.ResponseWriter = gzipWriter{r.ResponseWriter, compressor}
		script(r)
	}
}

var _ = Describe("An answer", func() {
	// A line of spaces means nothing in either kind of stream.
	mebibyteOfNothing := strings.Repeat(strings.Repeat(" ", 4095)+"\n", 256)

	for _, d := range []*dialect{&webhookDialect, &openAIDialect, &anthropicDialect} {
		Describe("from "+d.name, func() {
			It("may be compressed, and still streams", func(ctx context.Context) {
				seen := make(chan struct{})
				_, t := d.begin(ctx, compressed(func(r reply) {
					r.open().say("Hel")
					select {
					case <-seen:
						r.say("lo").close()
					case <-r.request.Context().Done():
					}
				}))
				outcome, _ := t.start(ctx)
				Eventually(t.streamed).Should(Equal("Hel"))
				close(seen)
				Eventually(outcome).Should(Receive(answered("Hello")))
			})

			It("may be a compressed error", func(ctx context.Context) {
				_, t := d.begin(ctx, compressed(func(r reply) { r.refuse(http.StatusUnauthorized, "", `{"error":{"message":"Who are you?"}}`) }))
				Expect(t.run(ctx)).To(saying("401 Unauthorized: Who are you?"))
			})

			It("is bounded after decompression", func(ctx context.Context) {
				_, t := d.begin(ctx, compressed(func(r reply) {
					r.open().say("Hel")
					for range 34 {
						r.write(mebibyteOfNothing)
					}
					r.close()
				}))
				Expect(t.run(ctx)).To(And(failed(chat.ReplyTooLarge), saying("32 MiB with no fragment")))
			})
		})
	}

	It("has no bound in total while fragments come", func(ctx context.Context) {
		_, t := openAIDialect.begin(ctx, func(r reply) {
			r.open()
			for range 300 {
				r.say("x").write(mebibyteOfNothing)
			}
			r.close()
		})
		Expect(t.run(ctx)).To(answered(strings.Repeat("x", 300)))
	})
})
