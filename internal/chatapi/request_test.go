package chatapi

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"parley.dev/parley/api/chat"
)

// These cover what is decided before a caller is known. The rest is tested in internal/e2e.

func ask(s *Server, r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	s.handler().ServeHTTP(w, r)
	return w
}

func aSend(body string) *http.Request {
	return httptest.NewRequest(http.MethodPost, chat.Prefix+"/namespaces/ns/sessions/demo/messages", strings.NewReader(body))
}

func TestFullServerRefusesRequestsAndStillAnswersDiscovery(t *testing.T) {
	g, full := NewWithT(t), &Server{}

	refused := ask(full, aSend("{}"))
	g.Expect(refused).To(And(HaveHTTPStatus(http.StatusTooManyRequests), HaveHTTPHeaderWithValue("Retry-After", "1")))
	g.Expect(refused.Body.String()).To(ContainSubstring(`"reason":"Overloaded"`))
	g.Expect(full.requests.used.Load()).To(BeZero())
	g.Expect(ask(full, httptest.NewRequest(http.MethodGet, chat.Prefix, nil)).Body.String()).To(ContainSubstring("sessions/messages"))
}

func TestBodiesShareOneLimit(t *testing.T) {
	const body = `{"text": "hello"}`
	g, s := NewWithT(t), &Server{bodies: quota{limit: 2 * int64(len(body))}}
	read := func() error {
		return (&request{Server: s, r: aSend(body)}).readBody(maxTextBody, new(chat.SendRequest))
	}
	g.Expect(read()).To(Succeed())
	g.Expect(read()).To(Succeed())
	g.Expect(read()).To(MatchError(errTooManyBodies))
}

func TestOnlyLargeAnswersShareALimit(t *testing.T) {
	g, s := NewWithT(t), &Server{answers: quota{limit: smallAnswer + 1}}
	large, small := bytes.NewBuffer(make([]byte, smallAnswer+1)), bytes.NewBuffer(make([]byte, smallAnswer))

	release, err := s.holdAnswer(large)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(s.holdAnswer(large)).Error().To(MatchError(errTooManyAnswers))
	g.Expect(s.holdAnswer(small)).Error().NotTo(HaveOccurred())
	release()
	g.Expect(s.holdAnswer(large)).Error().NotTo(HaveOccurred())
}

func TestSpanContinuesTheCallersTrace(t *testing.T) {
	const traceID = "0123456789abcdef0123456789abcdef"
	g, spans := NewWithT(t), tracetest.NewSpanRecorder()
	r := aSend("{}")
	r.Header.Set("Traceparent", "00-"+traceID+"-0123456789abcdef-01")

	ask(&Server{Options: Options{Tracing: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans))}}, r)
	g.Expect(spans.Ended()).To(HaveExactElements(HaveField("Name()", "chat.send")))
	g.Expect(spans.Ended()[0].SpanContext().TraceID().String()).To(Equal(traceID))
}
