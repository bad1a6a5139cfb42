package a2a

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"parley.dev/parley/api/chat"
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
	// approvals are what a person is asked, and decide puts their decisions in a message.
	approvals []chat.ApprovalRequest
	decide    func(m *sdk.Message, decisions []chat.Decision)
	// answer is set for questions whose answer has a form of its own.
	answer func(m *sdk.Message, text string)
}

type tool struct {
	ID   string          `json:"id"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
	// CallID is that of the tool call, where ID names the request to approve it.
	CallID string `json:"call_id"`
	hint   string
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
		return request{approvals: approvals(asked.Hint, tools, true), decide: func(m *sdk.Message, decisions []chat.Decision) {
			verdicts := make([]map[string]any, len(tools))
			for i, d := range forEach(tools, decisions) {
				verdicts[i] = withRejection(map[string]any{"id": tools[i].ID, "approved": d.Approved}, d)
			}
			respond(m, map[string]any{"type": "tool_approval_response", "approvals": verdicts})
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
		tools []tool
		// kagent approves any tool that a batch of decisions leaves out, as it would a subagent's, which are in a payload.
		allKnown = true
	)
	for _, part := range m.Parts {
		var call struct {
			Name string
			Args struct {
				OriginalFunctionCall tool
				ToolConfirmation     struct {
					Hint    string
					Payload map[string]json.RawMessage
				}
			}
		}
		if part != nil && convert(part.Data(), &call) && call.Name == confirmationCall {
			call.Args.OriginalFunctionCall.hint = call.Args.ToolConfirmation.Hint
			tools = append(tools, call.Args.OriginalFunctionCall)
			allKnown = allKnown && len(call.Args.ToolConfirmation.Payload) == 0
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
	return request{approvals: approvals("", tools, allKnown), decide: func(m *sdk.Message, decisions []chat.Decision) {
		if len(decisions) == 1 {
			respond(m, withRejection(map[string]any{decisionKey: verb(decisions[0])}, decisions[0]))
			return
		}
		verbs, reasons := map[string]string{}, map[string]string{}
		for i, d := range forEach(tools, decisions) {
			if verbs[tools[i].ID] = verb(d); !d.Approved && d.Comment != "" {
				reasons[tools[i].ID] = d.Comment
			}
		}
		respond(m, map[string]any{decisionKey: "batch", "decisions": verbs, "rejection_reasons": reasons})
	}}, len(tools) > 0
}

// approvals asks about each tool by itself if they can be told apart, and otherwise about all at once.
func approvals(hint string, tools []tool, allKnown bool) []chat.ApprovalRequest {
	each, seen := make([]chat.ApprovalRequest, len(tools)), map[string]bool{"": true}
	for i, t := range tools {
		id := cmp.Or(t.CallID, t.ID)
		allKnown, seen[id] = allKnown && !seen[id], true
		each[i] = chat.ApprovalRequest{Summary: summary(hint, tools[i:i+1]), CallID: id}
	}
	if !allKnown || len(tools) == 0 || len(tools) > chat.MaxApprovals {
		return []chat.ApprovalRequest{{Summary: summary(hint, tools)}}
	}
	return each
}

// forEach gives each tool its decision. One decision covers them all, and a tool that has none is denied.
func forEach(tools []tool, decisions []chat.Decision) []chat.Decision {
	if len(decisions) == 1 {
		return slices.Repeat(decisions, len(tools))
	}
	each := make([]chat.Decision, len(tools))
	for i, t := range tools {
		if at := slices.IndexFunc(decisions, func(d chat.Decision) bool { return d.CallID == cmp.Or(t.CallID, t.ID) }); at >= 0 {
			each[i] = decisions[at]
		}
	}
	return each
}

func verb(d chat.Decision) string {
	if d.Approved {
		return "approve"
	}
	return "reject"
}

func withRejection(response map[string]any, d chat.Decision) map[string]any {
	if !d.Approved && d.Comment != "" {
		response["rejection_reason"] = d.Comment
	}
	return response
}

// summary names every tool first, so that long arguments cannot push one out of a clipped summary.
func summary(hint string, tools []tool) string {
	names, calls := make([]string, len(tools)), make([]string, len(tools))
	for i, t := range tools {
		names[i], calls[i], hint = t.Name, t.Name+" "+string(t.Args), cmp.Or(hint, t.hint)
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
