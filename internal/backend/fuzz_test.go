package backend_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"parley.dev/parley/internal/backend/a2a"
	"parley.dev/parley/internal/backend/anthropic"
	"parley.dev/parley/internal/backend/egress"
	"parley.dev/parley/internal/backend/exchange"
	"parley.dev/parley/internal/backend/openai"
	"parley.dev/parley/internal/backend/webhook"
	"parley.dev/parley/internal/prompt"
)

type sender interface {
	Send(context.Context, *exchange.Exchange) error
}

var nowhere = &url.URL{Scheme: "http", Host: "agent.invalid", Path: "/agents/po"}

func FuzzWebhookStream(f *testing.F) {
	f.Add(`{"text":"Hi","approval":{"summary":"Deploy?"}}`)
	f.Add(`{"reasoning":"Hm"}` + "\n" + `{"step":1,"parts":[{"type":"tool-call","callId":"a","name":"n","input":{}}]}` + "\n" +
		`{"parts":[{"type":"text","text":"Hi"}],"metadata":{},"summary":{"text":"s","throughSeq":1}}`)
	fuzzStream(f, &webhookDialect, func(t http.RoundTripper) sender {
		a, _ := webhook.New(t, nowhere, "")
		return a
	})
}

func FuzzOpenAIStream(f *testing.F) {
	f.Add(sse(`{"error":{"message":"It broke."}}`))
	addProviders(f, &openAIDialect)
	fuzzStream(f, &openAIDialect, func(t http.RoundTripper) sender { return openai.New(t, nowhere, "", model("", nil)) })
}

func FuzzAnthropicStream(f *testing.F) {
	f.Add(typedEvent("error", `,"error":{"type":"overloaded_error"}`))
	addProviders(f, &anthropicDialect)
	fuzzStream(f, &anthropicDialect, func(t http.RoundTripper) sender { return anthropic.New(t, nowhere, "", model("", nil)) })
}

// addProviders seeds a model's target with the providers' answers, and with tags that are cut in two.
func addProviders(f *testing.F, d *dialect) {
	for _, answer := range providerAnswers {
		if answer.dialect == d {
			f.Add(answer.body)
			f.Add(d.opening + "event: error\n" + sse(answer.body))
		}
	}
	f.Add(d.opening + fmt.Sprintf(strings.Repeat(d.fragment, 3), `" <th"`, `"ink>Hm</"`, `"think>\nOlá"`) + d.closing)
}

func FuzzA2AStream(f *testing.F) {
	for _, request := range []string{approvalAsPart, approvalOfSubagent, `"parts":[null]`} {
		request = strings.Join(strings.Fields(request), " ")
		f.Add(rpcEvent(`{"statusUpdate":{"taskId":"t","status":{"state":"TASK_STATE_INPUT_REQUIRED","message":{` + request + `}}}}`))
	}
	f.Add(rpcEvent(`{"task":{"id":"t","artifacts":[null],"history":[null]}}`) + rpcEvent(`{"artifactUpdate":{}}`))
	for _, parts := range []string{thought + "," + toolCall + "," + toolResult, `{"raw":"AAE=","filename":"a"},{"raw":"Ag=="},{"url":"s3://b/k"},{"data":[1]}`} {
		f.Add(rpcEvent(`{"statusUpdate":{"taskId":"t","status":{"state":"TASK_STATE_WORKING","message":{"parts":[`+parts+`]}}}}`) +
			rpcEvent(`{"artifactUpdate":{"taskId":"t","append":true,"artifact":{"artifactId":"a","parts":[`+parts+`]}}}`) +
			rpcEvent(`{"task":{"id":"t","status":{"state":"TASK_STATE_COMPLETED"},"history":[{"parts":[`+parts+`]}],"artifacts":[{"parts":[`+parts+`]}]}}`))
	}
	fuzzStream(f, &a2aDialect, newA2A)
}

func FuzzA2AV0Stream(f *testing.F) {
	f.Add(rpcEvent(`{"kind":"task","id":"t","artifacts":[null],"history":[null]}`) + rpcEvent(`{"kind":"artifact-update"}`))
	f.Add(rpcEvent(`{"kind":"message","role":"agent","parts":[{"kind":"file","file":{"uri":"u"}},{"kind":"data","data":{}}]}`))
	const parts = `[{"kind":"file","file":{"bytes":"AAE=","mimeType":"image/png"}},{"kind":"text","text":"Hmm","metadata":{"adk_thought":true}},` +
		`{"kind":"data","data":{"id":"c","name":"ls","args":{}},"metadata":{"kagent_type":"function_call"}}]`
	f.Add(rpcEvent(`{"kind":"status-update","taskId":"t","status":{"state":"working","message":{"role":"agent","parts":`+parts+`}}}`) +
		rpcEvent(`{"kind":"artifact-update","taskId":"t","artifact":{"artifactId":"a","parts":`+parts+`}}`) + a2aV0Dialect.closing)
	fuzzStream(f, &a2aV0Dialect, newA2A)
}

func newA2A(t http.RoundTripper) sender { return filingA2A{a2a.New(t, nowhere, "", egress.Policy{})} }

// filingA2A has somewhere to store the agent's files.
type filingA2A struct{ *a2a.Agent }

func (a filingA2A) Send(ctx context.Context, x *exchange.Exchange) error {
	x.Files = &savedFiles{}
	return a.Agent.Send(ctx, x)
}

// fuzzStream checks that no stream causes a panic or a second call, and that
// losing the end of one never turns its reply into a shorter answer.
func fuzzStream(f *testing.F, d *dialect, connect func(http.RoundTripper) sender) {
	fragment := fmt.Sprintf(d.fragment, `"Olá"`)
	f.Add(d.opening + fragment + fragment + d.closing)
	f.Add(d.opening + fragment)
	f.Add(d.closing + fragment)

	f.Fuzz(func(t *testing.T, stream string) {
		read := func(stream string) (reply string, ok bool) {
			agent := &recording{dialect: d, stream: stream}
			x := &exchange.Exchange{Prompt: prompt.Prompt{Text: "Hi", NextStep: 1}, Run: &turn{}}
			err := connect(agent).Send(t.Context(), x)
			if agent.calls != 1 {
				t.Fatalf("the turn was sent %d times", agent.calls)
			}
			return x.Text(), err == nil
		}
		whole, wholeOK := read(stream)
		if half, ok := read(stream[:len(stream)/2]); ok && wholeOK && half != whole {
			t.Errorf("half the stream answers %q, and all of it %q", half, whole)
		}
	})
}

// A recording answers a turn with a fixed stream, without a network.
type recording struct {
	dialect *dialect
	stream  string
	calls   int
}

func (r *recording) RoundTrip(in *http.Request) (*http.Response, error) {
	var body []byte
	if in.Body != nil {
		body, _ = io.ReadAll(in.Body)
	}
	w := httptest.NewRecorder()
	if r.dialect.aside == nil || !r.dialect.aside(w, request{in, string(body)}) {
		r.calls++
		w.Header().Set("Content-Type", r.dialect.contentType)
		_, _ = w.WriteString(r.stream)
	}
	return w.Result(), nil
}
