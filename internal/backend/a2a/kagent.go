package a2a

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
)

// A2A has no words for approvals, fragments or usage. These are kagent's and ADK's.
const (
	hitlExtension  = "https://kagent.dev/extensions/hitl/v1"
	usageExtension = "https://kagent.dev/extensions/usage/v1"

	confirmationCall = "adk_request_confirmation"
	askUserTool      = "ask_user"
	decisionKey      = "decision_type"
)

// A request is what a task in input-required wants. With neither function it takes plain text.
type request struct {
	text string
	// decide is set for an approval, and puts the verdict in a message.
	decide func(m *sdk.Message, v *conversation.Verdict)
	// answer is set for questions whose answer has a form of its own.
	answer func(m *sdk.Message, text string)
}

type tool struct {
	ID   string          `json:"id"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
}

type question struct {
	Question string   `json:"question"`
	Choices  []string `json:"choices"`
}

func readRequest(m *sdk.Message) request {
	if m == nil {
		return request{}
	}
	if r, ok := extensionRequest(m); ok {
		return r
	}
	if r, ok := confirmationRequest(m); ok {
		return r
	}
	return request{text: messageText(m)}
}

// extensionRequest reads the encoding that puts the request in the message's metadata.
func extensionRequest(m *sdk.Message) (request, bool) {
	var asked struct {
		Type, ID, Hint string
		Tools          []tool
		Nested         struct{ Tools []tool }
		Questions      []question
	}
	if !convert(m.Metadata[hitlExtension], &asked) {
		return request{}, false
	}
	respond := func(m *sdk.Message, response map[string]any) {
		m.Extensions = []string{hitlExtension}
		m.SetMeta(hitlExtension, response)
	}
	switch asked.Type {
	case "tool_approval_request":
		tools := asked.Tools
		if len(asked.Nested.Tools) > 0 { // a subagent's, which are the ones to decide
			tools = asked.Nested.Tools
		}
		return request{text: summary(asked.Hint, tools), decide: func(m *sdk.Message, v *conversation.Verdict) {
			approvals := make([]map[string]any, len(tools))
			for i, t := range tools {
				approvals[i] = withRejection(map[string]any{"id": t.ID, "approved": v.Approved}, v)
			}
			respond(m, map[string]any{"type": "tool_approval_response", "approvals": approvals})
		}}, true
	case "ask_user_request":
		return request{text: questionsText(asked.Questions), answer: func(m *sdk.Message, text string) {
			respond(m, map[string]any{"type": "ask_user_response", "id": asked.ID, "answers": answers(asked.Questions, text)})
		}}, true
	}
	return request{}, false
}

// confirmationRequest reads the encoding that has a data part for each call to confirm.
func confirmationRequest(m *sdk.Message) (request, bool) {
	var (
		hint  string
		tools []tool
	)
	for _, part := range m.Parts {
		var call struct {
			Name string
			Args struct {
				OriginalFunctionCall tool
				ToolConfirmation     struct{ Hint string }
			}
		}
		if part != nil && convert(part.Data(), &call) && call.Name == confirmationCall {
			hint, tools = cmp.Or(hint, call.Args.ToolConfirmation.Hint), append(tools, call.Args.OriginalFunctionCall)
		}
	}
	respond := func(m *sdk.Message, response map[string]any) {
		m.Parts = slices.Insert(m.Parts, 0, sdk.NewDataPart(response))
	}
	// An answer is sent as an approval of all that is pending, so only a lone question may be answered.
	var asked struct{ Questions []question }
	if len(tools) == 1 && tools[0].Name == askUserTool && json.Unmarshal(tools[0].Args, &asked) == nil {
		return request{text: questionsText(asked.Questions), answer: func(m *sdk.Message, text string) {
			respond(m, map[string]any{decisionKey: "approve", "ask_user_answers": answers(asked.Questions, text)})
		}}, true
	}
	return request{text: summary(hint, tools), decide: func(m *sdk.Message, v *conversation.Verdict) {
		// Never a batch decision: kagent approves any tool that one leaves out.
		decision := "reject"
		if v.Approved {
			decision = "approve"
		}
		respond(m, withRejection(map[string]any{decisionKey: decision}, v))
	}}, len(tools) > 0
}

func withRejection(response map[string]any, v *conversation.Verdict) map[string]any {
	if !v.Approved && v.Comment.Body != "" {
		response["rejection_reason"] = v.Comment.Body
	}
	return response
}

// summary names every tool first, so that long arguments cannot push one out of a clipped summary.
func summary(hint string, tools []tool) string {
	names, calls := make([]string, len(tools)), make([]string, len(tools))
	for i, t := range tools {
		names[i], calls[i] = t.Name, t.Name+" "+string(t.Args)
	}
	return strings.TrimSpace("Run " + strings.Join(names, ", ") + "? " + hint + "\n" + strings.Join(calls, "\n"))
}

func questionsText(questions []question) string {
	lines := make([]string, len(questions))
	for i, q := range questions {
		if lines[i] = q.Question; len(q.Choices) > 0 {
			lines[i] += " (" + strings.Join(q.Choices, ", ") + ")"
		}
	}
	return strings.Join(lines, "\n")
}

// answers gives every question the whole text, and leaves it to the model to find each answer in it.
func answers(questions []question, text string) []map[string]any {
	return slices.Repeat([]map[string]any{{"answer": []string{text}}}, max(len(questions), 1))
}

// readUsage reads the tokens that a task has used in its whole life.
func readUsage(metadata map[string]any) (chat.Usage, bool) {
	var u struct{ InputTokens, OutputTokens, ReasoningTokens int64 }
	ok := convert(metadata[usageExtension], &u)
	return chat.Usage{InputTokens: u.InputTokens, OutputTokens: u.OutputTokens + u.ReasoningTokens}, ok
}

// notAccepted recognises kagent's promise that a message had no effect, and may be sent again.
func notAccepted(err error) bool {
	answer, ok := errors.AsType[*sdk.Error](err)
	var info struct{ Metadata struct{ Reason string } }
	return ok && convert(answer.ErrorInfo().Value, &info) && info.Metadata.Reason == "KAGENT_SEND_NOT_ACCEPTED"
}

// contextExpired recognises kagent's answer for a context that it no longer has, which is the same
// as for one that is someone else's. If the credential is at fault, a new context is refused too.
func contextExpired(err error) bool { return errors.Is(err, sdk.ErrUnauthorized) }

// convert reads free-form JSON into a struct, and reports whether it was there and fitted.
func convert(value, into any) bool {
	if value == nil {
		return false
	}
	data, err := json.Marshal(value)
	return err == nil && json.Unmarshal(data, into) == nil
}
