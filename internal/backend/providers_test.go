package backend_test

import (
	"context"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
)

// A providerAnswer is what a provider says to a turn's first call. Any later call is answered "Hello".
type providerAnswer struct {
	name    string
	dialect *dialect
	status  int
	body    string
	expect  expectation
}

// An expectation checks a turn that had history, its outcome, and the calls that it made.
type expectation func(t *turn, o conversation.Outcome, calls []request)

func repliesWith(text, reasoning string, input, output int64) expectation {
	return func(t *turn, o conversation.Outcome, calls []request) {
		Expect(o).To(And(answered(text), HaveField("Usage", chat.Usage{InputTokens: input, OutputTokens: output})))
		Expect(t.streamed()).To(Equal(text))
		Expect(strings.Join(t.reasoning.all(), "")).To(Equal(reasoning))
		Expect(calls).To(HaveLen(1))
	}
}

func failsAtOnce(cause string) expectation {
	return func(_ *turn, o conversation.Outcome, calls []request) {
		Expect(o).To(And(failed(chat.AgentFailed), saying(cause)))
		Expect(calls).To(HaveLen(1))
	}
}

// failsAsRefused is a failure whose turn a later call may leave out.
func failsAsRefused(cause string) expectation {
	return func(t *turn, o conversation.Outcome, calls []request) {
		failsAtOnce(cause)(t, o, calls)
		Expect(o.Refused).To(BeTrue())
	}
}

func waitsAs(reason chat.Reason) expectation {
	return func(t *turn, o conversation.Outcome, calls []request) {
		Expect(o).To(answered("Hello"))
		Expect(t.waits.all()).To(ContainElement(reason))
		Expect(calls).To(HaveExactElements(Not(BeZero()), WithTransform(bodyOf, Equal(calls[0].body))))
	}
}

func dropsHistory(t *turn, o conversation.Outcome, calls []request) {
	Expect(o).To(And(answered("Hello"), HaveField("LeftOut", Not(BeNil()))))
	Expect(t.waits.all()).To(BeEmpty())
	Expect(calls).To(HaveLen(2))
	Expect(len(calls[1].body)).To(BeNumerically("<", len(calls[0].body)-1000))
}

func dropsParameter(name string) expectation {
	return func(_ *turn, o conversation.Outcome, calls []request) {
		Expect(o).To(And(answered("Hello"), HaveField("LeftOut", BeNil())))
		Expect(calls).To(HaveLen(2))
		Expect(calls[0].body).To(ContainSubstring(name))
		Expect(calls[1].body).NotTo(ContainSubstring(name))
	}
}

func bodyOf(r request) string { return r.body }

func delta(fields string) string {
	return `{"object":"chat.completion.chunk","choices":[{"index":0,"delta":{` + fields + `},"finish_reason":null}]}`
}

func finish(reason string) string {
	return `{"object":"chat.completion.chunk","choices":[{"index":0,"delta":{},"finish_reason":"` + reason + `"}]}`
}

const (
	usageChunk = `{"choices":[],"usage":{"prompt_tokens":7,"completion_tokens":3,"total_tokens":10}}`
	done       = "[DONE]"

	maxTokensRefusal = `{"error":{"message":"Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",` +
		`"type":"invalid_request_error","param":"max_tokens","code":"unsupported_parameter"}}`
	streamOptionsRefusal = `{"object":"error","message":{"detail":[{"type":"extra_forbidden","loc":["body","stream_options"],` +
		`"msg":"Extra inputs are not permitted"}]},"type":"invalid_request_error","param":null,"code":null}`
)

func blockDelta(fields string) string {
	return typedEvent("content_block_delta", `,"index":0,"delta":{`+fields+`}`)
}

func anthropicStream(stopReason string, events ...string) string {
	return anthropicDialect.opening + strings.Join(events, "") + strings.Replace(anthropicDialect.closing, "end_turn", stopReason, 1)
}

func anthropicError(kind, message string) string {
	return `{"type":"error","error":{"type":"` + kind + `","message":"` + message + `"},"request_id":"req_1"}`
}

// providerAnswers are not recordings. docs/models.md says what each provider's shapes were checked against.
var providerAnswers = []providerAnswer{
	{"OpenAI streams a reply", &openAIDialect, 200,
		sse(delta(`"role":"assistant","content":"","refusal":null`), delta(`"content":"Yes"`), finish("stop"), usageChunk, done), repliesWith("Yes", "", 7, 3)},
	{"OpenAI spends the limit on hidden reasoning", &openAIDialect, 200, sse(delta(`"content":""`), finish("length"), usageChunk, done), failsAtOnce("raise maxTokens")},
	{"OpenAI only calls a tool", &openAIDialect, 200,
		sse(delta(`"content":null,"tool_calls":[{"index":0,"id":"c","type":"function","function":{"name":"f","arguments":"{}"}}]`), finish("tool_calls"), done),
		failsAtOnce("only with tool calls")},
	{"OpenAI has a full window", &openAIDialect, 400,
		`{"error":{"message":"Too many tokens.","type":"invalid_request_error","param":"messages","code":"context_length_exceeded"}}`, dropsHistory},
	{"OpenAI refuses max_tokens", &openAIDialect, 400, maxTokensRefusal, dropsParameter(`"max_tokens"`)},
	{"OpenAI has a spending limit", &openAIDialect, 429,
		`{"error":{"message":"The project has spent its limit.","type":"insufficient_quota","code":"project_spend_limit_exceeded"}}`, failsAtOnce("spent its limit")},
	{"OpenAI limits the rate", &openAIDialect, 429,
		`{"error":{"message":"Rate limit reached on tokens per min (TPM): Limit 10000, Used 9000, Requested 3000.","type":"tokens","code":"rate_limit_exceeded"}}`,
		waitsAs(chat.RateLimited)},
	{"OpenAI gets more than a minute's tokens at once", &openAIDialect, 429,
		`{"error":{"message":"Request too large on tokens per min (TPM): Limit 30000, Requested 30500.","type":"tokens","code":"rate_limit_exceeded"}}`, dropsHistory},
	{"OpenAI is overloaded in the stream", &openAIDialect, 200,
		sse(`{"error":{"type":"service_unavailable_error","code":"server_is_overloaded","message":"Busy."}}`), waitsAs(chat.BackendUnavailable)},

	{"Azure starts with a chunk that has no choice", &openAIDialect, 200,
		sse(`{"choices":[],"object":"","prompt_filter_results":[{"prompt_index":0}]}`, delta(`"content":"Yes"`), finish("stop"), usageChunk, done), repliesWith("Yes", "", 7, 3)},
	{"Azure filters the prompt", &openAIDialect, 400,
		`{"error":{"message":"Filtered.","type":null,"param":"prompt","code":"content_filter","status":400,"innererror":{"code":"ResponsibleAIPolicyViolation"}}}`, dropsHistory},
	{"Azure filters the reply midway", &openAIDialect, 200, sse(delta(`"content":"Ye"`), finish("content_filter"), done), failsAsRefused("content_filter")},
	{"Azure limits the rate", &openAIDialect, 429, `{"error":{"code":"429","message":"Retry after 1 second."}}`, waitsAs(chat.RateLimited)},

	{"Anthropic thinks first", &anthropicDialect, 200, anthropicStream("end_turn", typedEvent("ping", ""), blockDelta(`"type":"thinking_delta","thinking":"Hm"`),
		blockDelta(`"type":"signature_delta","signature":"c2ln"`), blockDelta(`"type":"text_delta","text":"Yes"`)), repliesWith("Yes", "Hm", 7, 3)},
	{"Anthropic only thinks", &anthropicDialect, 200, anthropicStream("max_tokens", blockDelta(`"type":"thinking_delta","thinking":"Hm"`)), failsAtOnce("raise maxTokens")},
	{"Anthropic only calls a tool", &anthropicDialect, 200,
		anthropicStream("tool_use", blockDelta(`"type":"input_json_delta","partial_json":"{}"`)), failsAtOnce("only with tool calls")},
	{"Anthropic refuses before any text", &anthropicDialect, 200, anthropicStream("refusal"), dropsHistory},
	{"Anthropic has no room left to reply", &anthropicDialect, 200, anthropicStream("model_context_window_exceeded"), dropsHistory},
	{"Anthropic has a full window", &anthropicDialect, 400, anthropicError("invalid_request_error", "prompt is too long: 9 tokens > 8 maximum"), dropsHistory},
	{"Anthropic gets too many bytes", &anthropicDialect, 413, anthropicError("request_too_large", "Too large."), dropsHistory},
	{"Anthropic is overloaded", &anthropicDialect, 529, anthropicError("overloaded_error", "Overloaded"), waitsAs(chat.BackendUnavailable)},
	{"Anthropic is overloaded in the stream", &anthropicDialect, 200, "event: error\n" + sse(anthropicError("overloaded_error", "Overloaded")), waitsAs(chat.BackendUnavailable)},
	{"Anthropic limits the rate", &anthropicDialect, 429, anthropicError("rate_limit_error", "Slow down."), waitsAs(chat.RateLimited)},
	{"Anthropic has a spending cap", &anthropicDialect, 429,
		`{"type":"error","error":{"type":"rate_limit_error","message":"The monthly cap is reached.","details":{"error_code":"enforced_spend_limit_reached"}}}`,
		failsAtOnce("The monthly cap is reached.")},
	{"Anthropic is not paid", &anthropicDialect, 402, anthropicError("billing_error", "Add credit."), failsAtOnce("Add credit.")},

	{"Gemini counts thinking in the total alone", &openAIDialect, 200,
		sse(`{"choices":[{"index":0,"delta":{"content":"Yes"},"finish_reason":"stop"}],"usage":{"prompt_tokens":7,"completion_tokens":3,"total_tokens":110}}`, done),
		repliesWith("Yes", "", 7, 103)},
	{"Gemini has a full window", &openAIDialect, 400,
		`[{"error":{"code":400,"message":"The input token count (9) exceeds the maximum number of tokens allowed (8).","status":"INVALID_ARGUMENT"}}]`, dropsHistory},
	{"Gemini filters with no delta", &openAIDialect, 200, sse(`{"choices":[{"index":0,"finish_reason":"content_filter: PROHIBITED_CONTENT"}]}`, done), dropsHistory},
	{"Gemini is overloaded", &openAIDialect, 503, `[{"error":{"code":503,"message":"Overloaded.","status":"UNAVAILABLE"}}]`, waitsAs(chat.BackendUnavailable)},

	{"Mistral thinks in parts", &openAIDialect, 200,
		sse(delta(`"content":[{"type":"thinking","thinking":[{"type":"text","text":"Hm"}]}]`), delta(`"content":"Yes"`), finish("stop"), usageChunk, done),
		repliesWith("Yes", "Hm", 7, 3)},
	{"Mistral refuses stream_options", &openAIDialect, 422, streamOptionsRefusal, dropsParameter("stream_options")},
	{"Mistral has no room left to reply", &openAIDialect, 200, sse(finish("model_length"), done), dropsHistory},

	{"vLLM reasons under two names", &openAIDialect, 200,
		sse(delta(`"reasoning":"Hm","reasoning_content":"Hm"`), delta(`"content":"Yes"`), finish("stop"), usageChunk, done), repliesWith("Yes", "Hm", 7, 3)},
	{"vLLM explains a full window with max_tokens", &openAIDialect, 400,
		`{"error":{"message":"'max_tokens' is too large: 9. This model's maximum context length is 8 tokens.","type":"BadRequestError","param":"max_tokens","code":400}}`,
		dropsHistory},
	{"vLLM refuses in the stream", &openAIDialect, 200, sse(`{"error":{"message":"No.","type":"BadRequestError","param":null,"code":400}}`, done), dropsHistory},

	{"SGLang has a full window", &openAIDialect, 400,
		`{"object":"error","message":"The input (9 tokens) is longer than the model's context length (8 tokens).","type":"BadRequestError","param":null,"code":400}`, dropsHistory},
	{"SGLang refuses in the stream", &openAIDialect, 200, sse(`{"error":{"object":"error","message":"No.","type":"BadRequestError","code":400}}`, done), dropsHistory},
	{"SGLang aborts", &openAIDialect, 200, sse(delta(`"content":"Ye"`), finish("abort"), done), failsAtOnce("abort")},

	{"Ollama reasons", &openAIDialect, 200,
		sse(delta(`"role":"assistant","content":"","reasoning":"Hm"`), delta(`"content":"Yes"`), finish("stop"), usageChunk, done), repliesWith("Yes", "Hm", 7, 3)},
	{"Ollama lacks the model", &openAIDialect, 404,
		`{"error":{"message":"model 'm' not found","type":"not_found_error","param":null,"code":null}}`, failsAtOnce("model 'm' not found")},

	{"llama.cpp is loading", &openAIDialect, 503, `{"error":{"code":503,"message":"Loading model","type":"unavailable_error"}}`, waitsAs(chat.BackendUnavailable)},
	{"llama.cpp has a full window", &openAIDialect, 400, `{"error":{"code":400,"message":"Too long.","type":"exceed_context_size_error"}}`, dropsHistory},
	{"llama.cpp takes no image", &openAIDialect, 500,
		`{"error":{"code":500,"message":"image input is not supported","type":"server_error"}}`, failsAsRefused("image input is not supported")},
	{"llama.cpp only reasons", &openAIDialect, 200, sse(delta(`"reasoning_content":"Hm"`), finish("length"), done), failsAtOnce("raise maxTokens")},
	{"llama.cpp leaves the tags in", &openAIDialect, 200,
		sse(delta(`"content":"<th"`), delta(`"content":"ink>Hm</thi"`), delta(`"content":"nk>\n\nYes"`), finish("stop"), usageChunk, done), repliesWith("Yes", "Hm", 7, 3)},

	{"a gateway has no healthy upstream", &openAIDialect, 503, "no healthy upstream", waitsAs(chat.BackendUnavailable)},
	{"a gateway is bad", &anthropicDialect, 502, "<html>Bad Gateway</html>", waitsAs(chat.BackendUnavailable)},
	{"a gateway's firewall objects", &openAIDialect, 403, "<html>Blocked</html>", failsAsRefused("Blocked")},
	{"a gateway refuses with the status 200", &openAIDialect, 200, `{"error":{"code":400,"message":"No."}}`, dropsHistory},
	{"a gateway refuses in an event with no wrapper", &openAIDialect, 200, sse(`{"object":"error","message":"No.","code":400}`), dropsHistory},
	{"a gateway is busy after some reasoning", &openAIDialect, 200,
		sse(delta(`"reasoning":"Hm"`), `{"error":{"code":503,"message":"Busy."}}`), failsAtOnce("Busy.")},
	{"a gateway knows no cache marks", &anthropicDialect, 400,
		anthropicError("invalid_request_error", "system.0.cache_control: Extra inputs are not permitted"), dropsParameter("cache_control")},
}

var _ = Describe("A provider's answer", func() {
	for _, answer := range providerAnswers {
		It(answer.name, func(ctx context.Context) {
			a, t := answer.dialect.begin(ctx, func(r reply) {
				if r.nth > 1 {
					hello(r)
					return
				}
				if answer.status == http.StatusOK {
					r.Header().Set("Content-Type", r.dialect.contentType)
				}
				r.refuse(answer.status, "", answer.body)
			})
			o := t.withHistory(4).run(ctx)
			answer.expect(t, o, a.calls.all())
		})
	}
})
