package backend_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"parley.dev/parley/api/v1alpha1"
)

// A dialect is the agent's side of a protocol, as its published wire format has it.
type dialect struct {
	name string
	spec func(url string, secret *v1alpha1.SecretKeyRef) v1alpha1.AgentBackendSpec
	// authenticated reports whether a request was made with the credential.
	authenticated func(r request, credential string) bool

	// A reply is opening, any number of fragments, and closing, which reports 7 tokens in and 3 out.
	contentType, opening, fragment, closing string

	// How a prompt that is too long is refused, if the protocol is sent history.
	overflowCode int
	overflowBody string

	// aside answers the requests that do not carry a turn.
	aside func(w http.ResponseWriter, r request) bool
}

func (d *dialect) isModel() bool { return d == &openAIDialect || d == &anthropicDialect }

type request struct {
	*http.Request
	body string
}

func bearer(r request, credential string) bool {
	return r.Header.Get("Authorization") == "Bearer "+credential
}

func model(url string, secret *v1alpha1.SecretKeyRef) *v1alpha1.ModelBackend {
	return &v1alpha1.ModelBackend{BaseURL: url + "/v1", Model: "m", SystemPrompt: "Be brief.", MaxTokens: 9, APIKeySecretRef: secret}
}

func sse(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

func typedEvent(kind, fields string) string {
	return "event: " + kind + "\n" + sse(`{"type":"`+kind+`"`+fields+`}`)
}

func rpcEvent(result string) string { return sse(`{"jsonrpc":"2.0","id":"1","result":` + result + `}`) }

var webhookDialect = dialect{
	name: "webhook",
	spec: func(url string, secret *v1alpha1.SecretKeyRef) v1alpha1.AgentBackendSpec {
		return v1alpha1.AgentBackendSpec{Webhook: &v1alpha1.WebhookBackend{URL: url + "/turn", SigningSecretRef: secret}}
	},
	authenticated: func(r request, credential string) bool {
		verifier, err := standardwebhooks.NewWebhook(credential)
		return err == nil && verifier.Verify([]byte(r.body), r.Header) == nil
	},
	contentType:  "application/x-ndjson",
	fragment:     `{"delta":%s}` + "\n",
	closing:      `{"text":"","usage":{"inputTokens":7,"outputTokens":3}}` + "\n",
	overflowCode: http.StatusRequestEntityTooLarge,
}

var openAIDialect = dialect{
	name: "openAI",
	spec: func(url string, secret *v1alpha1.SecretKeyRef) v1alpha1.AgentBackendSpec {
		return v1alpha1.AgentBackendSpec{OpenAI: model(url, secret)}
	},
	authenticated: bearer,
	contentType:   "text/event-stream",
	opening:       sse(`{"choices":[{"delta":{"role":"assistant"}}],"usage":null}`),
	fragment:      sse(`{"choices":[{"delta":{"content":%s}}]}`),
	closing: sse(`{"choices":[{"delta":{},"finish_reason":"stop"}]}`,
		`{"choices":[],"usage":{"prompt_tokens":7,"completion_tokens":3}}`, `[DONE]`),
	overflowCode: http.StatusBadRequest,
	overflowBody: `{"error":{"message":"Too long.","code":"context_length_exceeded"}}`,
}

var anthropicDialect = dialect{
	name: "anthropic",
	spec: func(url string, secret *v1alpha1.SecretKeyRef) v1alpha1.AgentBackendSpec {
		return v1alpha1.AgentBackendSpec{Anthropic: model(url, secret)}
	},
	authenticated: func(r request, credential string) bool { return r.Header.Get("X-Api-Key") == credential },
	contentType:   "text/event-stream",
	opening:       typedEvent("message_start", `,"message":{"usage":{"input_tokens":2,"cache_read_input_tokens":5,"output_tokens":1}}`),
	fragment:      typedEvent("content_block_delta", `,"index":0,"delta":{"type":"text_delta","text":%s}`),
	closing: typedEvent("message_delta", `,"delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":3}`) +
		typedEvent("message_stop", ""),
	overflowCode: http.StatusBadRequest,
	overflowBody: `{"type":"error","error":{"type":"invalid_request_error","message":"prompt is too long: 9 tokens > 8 maximum"}}`,
}

const kagentUsage = `"metadata":{"https://kagent.dev/extensions/usage/v1":{"inputTokens":7,"outputTokens":2,"reasoningTokens":1}}`

func a2aSpec(url string, secret *v1alpha1.SecretKeyRef) v1alpha1.AgentBackendSpec {
	return v1alpha1.AgentBackendSpec{A2A: &v1alpha1.A2ABackend{URL: url + "/agents/po", TokenSecretRef: secret}}
}

var a2aDialect = dialect{
	name: "a2a 1.0", spec: a2aSpec, authenticated: bearer, contentType: "text/event-stream",
	opening:  rpcEvent(`{"task":{"id":"t","contextId":"c","status":{"state":"TASK_STATE_WORKING"}}}`),
	fragment: rpcEvent(`{"artifactUpdate":{"taskId":"t","contextId":"c","append":true,"artifact":{"artifactId":"a","parts":[{"text":%s}]}}}`),
	closing:  rpcEvent(`{"statusUpdate":{"taskId":"t","contextId":"c","status":{"state":"TASK_STATE_COMPLETED"},` + kagentUsage + `}}`),
	aside:    forgetful(cardV1, `"SendStreamingMessage"`),
}

var a2aV0Dialect = dialect{
	name: "a2a 0.3", spec: a2aSpec, authenticated: bearer, contentType: "text/event-stream",
	opening:  rpcEvent(`{"kind":"task","id":"t","contextId":"c","status":{"state":"working"}}`),
	fragment: rpcEvent(`{"kind":"artifact-update","taskId":"t","contextId":"c","append":true,"artifact":{"artifactId":"a","parts":[{"kind":"text","text":%s}]}}`),
	closing:  rpcEvent(`{"kind":"status-update","taskId":"t","contextId":"c","final":true,"status":{"state":"completed"},` + kagentUsage + `}`),
	aside:    forgetful(cardV0, `"message/stream"`),
}

// Agent cards, given an address and whether the agent streams.
const (
	cardPath = "/agents/po/.well-known/agent-card.json"
	cardV1   = `{"supportedInterfaces":[{"url":%q,"protocolBinding":"JSONRPC","protocolVersion":"1.0"}],"capabilities":{"streaming":%t}}`
	cardV0   = `{"url":%q,"protocolVersion":"0.3.0","capabilities":{"streaming":%t}}`
)

func (r request) origin() string {
	if r.TLS != nil {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

// forgetful is an A2A server that keeps no task.
func forgetful(card, sendMethod string) func(http.ResponseWriter, request) bool {
	return func(w http.ResponseWriter, r request) bool {
		switch {
		case r.URL.Path == cardPath:
			fmt.Fprintf(w, card, r.origin()+"/rpc", true)
		case strings.Contains(r.body, sendMethod):
			return false
		default:
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"jsonrpc":"2.0","id":"1","error":{"code":-32001,"message":"no such task"}}`)
		}
		return true
	}
}

// An agent is a server that speaks a dialect and follows a script.
type agent struct {
	*httptest.Server
	calls list[request]
}

// A reply is the agent's answer to its nth call.
type reply struct {
	http.ResponseWriter
	dialect *dialect
	request request
	nth     int
}

func (d *dialect) unstarted(script func(reply)) *agent {
	a := &agent{}
	a.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, in *http.Request) {
		body, _ := io.ReadAll(in.Body)
		if r := (request{in, string(body)}); d.aside == nil || !d.aside(w, r) {
			script(reply{w, d, r, a.calls.add(r)})
		}
	}))
	a.Config.ErrorLog = quiet
	DeferCleanup(a.Close)
	return a
}

func (d *dialect) serve(script func(reply)) *agent {
	a := d.unstarted(script)
	a.Start()
	return a
}

func (r reply) write(text string) reply {
	_, _ = io.WriteString(r, text)
	_ = http.NewResponseController(r.ResponseWriter).Flush()
	return r
}

func (r reply) open() reply {
	r.Header().Set("Content-Type", r.dialect.contentType)
	return r.write(r.dialect.opening)
}

func (r reply) say(text string) reply {
	quoted, _ := json.Marshal(text)
	return r.write(fmt.Sprintf(r.dialect.fragment, quoted))
}

func (r reply) close() { r.write(r.dialect.closing) }

// hold keeps the reply open until the caller goes away.
func (r reply) hold() { <-r.request.Context().Done() }

// hangUp closes the connection as it stands.
func (r reply) hangUp() { panic(http.ErrAbortHandler) }

func (r reply) refuse(code int, retryAfter, body string) {
	if retryAfter != "" {
		r.Header().Set("Retry-After", retryAfter)
	}
	r.WriteHeader(code)
	r.write(body)
}

func hello(r reply) { r.open().say("Hello").close() }
