package backend_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/internal/backend"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/prompt"
)

const hitl = "https://kagent.dev/extensions/hitl/v1"

// A taskAgent is a server on the A2A Go SDK. It follows one script for each message in turn.
type taskAgent struct {
	*httptest.Server
	backend   *v1alpha1.AgentBackend
	scripts   []func(step)
	messages  list[*a2a.Message]
	cancelled list[a2a.TaskID]
	release   chan struct{}
	gate      gate
}

// A step is the agent's work on one message.
type step struct {
	*a2asrv.ExecutorContext
	ctx   context.Context
	agent *taskAgent
	yield func(a2a.Event, error) bool
}

func (a *taskAgent) Execute(ctx context.Context, task *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		n := a.messages.add(task.Message)
		if task.StoredTask == nil {
			yield(a2a.NewSubmittedTask(task, task.Message), nil)
		}
		a.scripts[n-1](step{task, ctx, a, yield}.status(a2a.TaskStateWorking, ""))
	}
}

func (a *taskAgent) Cancel(_ context.Context, task *a2asrv.ExecutorContext) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		a.cancelled.add(task.TaskID)
		yield(a2a.NewStatusUpdateEvent(task, a2a.TaskStateCanceled, nil), nil)
	}
}

// status takes the fields of its message as JSON.
func (s step) status(state a2a.TaskState, fields string) step {
	var m *a2a.Message
	if fields != "" {
		m = a2a.NewMessageForTask(a2a.MessageRoleAgent, s)
		if err := json.Unmarshal([]byte("{"+fields+"}"), m); err != nil {
			panic(err)
		}
	}
	s.yield(a2a.NewStatusUpdateEvent(s, state, m), nil)
	return s
}

func (s step) artifact(text string) step {
	s.yield(a2a.NewArtifactEvent(s, a2a.NewTextPart(text)), nil)
	return s
}

func (s step) done() { s.status(a2a.TaskStateCompleted, "") }

func says(text string) func(step) { return func(s step) { s.artifact(text).done() } }

func asks(fields string) func(step) {
	return func(s step) { s.artifact("Looked into it.").status(a2a.TaskStateInputRequired, fields) }
}

// slowly says one thing, and another once released.
func slowly(s step) {
	s.artifact("First")
	select {
	case <-s.agent.release:
		s.artifact("Second").done()
	case <-s.ctx.Done():
	}
}

// next makes the turn that follows an outcome.
func (a *taskAgent) next(after conversation.Outcome, text string) *turn {
	t := newTurn(a.backend, text)
	t.prompt.Remote = *after.Remote
	return t
}

func (a *taskAgent) message(n int) string {
	data, _ := json.Marshal(a.messages.all()[n])
	return string(data)
}

const (
	confirmation = `"parts": [{"data": {"name": "adk_request_confirmation", "id": "c1", "args": {
		"originalFunctionCall": {"name": %q, "id": "call-1", "args": %s}, "toolConfirmation": {"hint": "Sure?"}}}}]`
	extension = `"parts": [{"text": "Sure?"}], "extensions": ["` + hitl + `"], "metadata": {"` + hitl + `": %s}`
	tools     = `[{"id": "t1", "name": "deploy", "args": {"to": "prod"}}]`
	questions = `[{"question": "Colour?", "choices": ["red", "blue"]}]`
)

var (
	approvalAsPart      = fmt.Sprintf(confirmation, "deploy", `{"to": "prod"}`)
	approvalAsExtension = fmt.Sprintf(extension, `{"type": "tool_approval_request", "hint": "Sure?", "tools": `+tools+`}`)
	approvalOfSubagent  = fmt.Sprintf(extension,
		`{"type": "tool_approval_request", "hint": "Sure?", "tools": [{"id": "outer"}], "nested": {"tools": `+tools+`}}`)
)

// A flavour is a version of the protocol, with or without streaming.
type flavour struct {
	card       string
	streams    bool
	newHandler func(a2asrv.RequestHandler, ...a2asrv.TransportOption) http.Handler
}

var flavours = []TableEntry{
	Entry("of version 1.0", flavour{cardV1, true, a2asrv.NewJSONRPCHandler}),
	Entry("of version 0.3", flavour{cardV0, true, a2av0.NewJSONRPCHandler}),
	Entry("that does not stream", flavour{cardV1, false, a2asrv.NewJSONRPCHandler}),
}

func (f flavour) serve(ctx context.Context, scripts ...func(step)) *taskAgent {
	a := &taskAgent{scripts: scripts, release: make(chan struct{})}
	mux := http.NewServeMux()
	mux.Handle("/rpc", f.newHandler(a2asrv.NewHandler(a, a2asrv.WithCallInterceptors(&a.gate))))
	mux.HandleFunc(cardPath, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, f.card, "http://"+r.Host+"/rpc", f.streams)
	})
	a.Server = httptest.NewServer(mux)
	DeferCleanup(a.Close)
	a.backend = createBackend(ctx, a2aSpec(a.URL, nil))
	return a
}

// A gate stands before an agent, as kagent's gateway does, and may turn a request away.
type gate struct {
	a2asrv.PassthroughCallInterceptor
	refuse  atomic.Pointer[func(*a2a.Message) error]
	offered list[*a2a.Message]
}

// Before gives refuse an empty message for a read of a task.
func (g *gate) Before(ctx context.Context, _ *a2asrv.CallContext, r *a2asrv.Request) (context.Context, any, error) {
	m := &a2a.Message{}
	if send, ok := r.Payload.(*a2a.SendMessageRequest); ok {
		m = send.Message
		g.offered.add(m)
	}
	if refuse := g.refuse.Load(); refuse != nil {
		return ctx, nil, (*refuse)(m)
	}
	return ctx, nil, nil
}

var _ = DescribeTableSubtree("An A2A agent", func(f flavour) {
	serve := f.serve

	It("is told who speaks, in which session, and what the message replaces", func(ctx context.Context) {
		a := serve(ctx, says("One"), says("Two"))
		t := newTurn(a.backend, "Hi")
		t.prompt.Language, t.prompt.Messages = "pt-BR", []prompt.Message{
			{ID: "m2", Sender: "ana", SentAt: time.Unix(0, 0).UTC(), Metadata: json.RawMessage(`{"plan":"gold"}`), Replaces: "m1"},
		}
		Expect(t.run(ctx)).To(answered("One"))
		Expect(json.Marshal(a.messages.all()[0].Metadata)).To(MatchJSON(`{"parley.dev/turn": {
			"namespace": "default", "session": "demo", "agent": "po", "turn": 1, "sender": "ana", "language": "pt-BR",
			"messages": [{"id": "m2", "sender": "ana", "sentAt": "1970-01-01T00:00:00Z", "replaces": "m1", "metadata": {"plan": "gold"}}]}}`))
		Expect(a.messages.all()[0].Parts[0].Text()).To(MatchRegexp(`^\[This replaces .*\]\n\nHi$`))

		t.prompt.Continues, t.prompt.Seq = 1, 9
		Expect(t.run(ctx)).To(answered("Two"))
		Expect(a.message(1)).To(And(ContainSubstring(`"continues":1`), Not(ContainSubstring("This replaces"))))
	})

	DescribeTable("gets a new context once the old has expired", func(ctx context.Context, first func(step)) {
		a := serve(ctx, first, says("Two"))
		before := newTurn(a.backend, "Hi").run(ctx)
		a.gate.refuse.Store(new(func(m *a2a.Message) error {
			if m.ContextID == before.Remote.Context || m.ID == "" && len(a.gate.offered.all()) == 1 {
				return a2a.ErrUnauthorized
			}
			return nil
		}))
		Expect(a.next(before, "Again").run(ctx)).To(And(answered("Two"), HaveField("Remote.Context", Not(BeElementOf("", before.Remote.Context)))))
		Expect(a.message(1)).To(ContainSubstring("has expired"))
	},
		Entry("after an answer", says("One")),
		Entry("with a question open", asks(`"parts": [{"text": "Colour?"}]`)),
	)

	It("keeps its context if it refuses a new one too", func(ctx context.Context) {
		a := serve(ctx, says("One"))
		before := newTurn(a.backend, "Hi").run(ctx)
		a.gate.refuse.Store(new(func(*a2a.Message) error { return a2a.ErrUnauthorized }))
		Expect(a.next(before, "Again").run(ctx)).To(And(failed(chat.AgentFailed), HaveField("Remote", BeNil())))
		Expect(a.gate.offered.all()).To(HaveLen(3))
	})

	It("is not sent a message again that it may have accepted", func(ctx context.Context) {
		a := serve(ctx)
		a.gate.refuse.Store(new(func(*a2a.Message) error { return a2a.NewError(a2a.ErrUnsupportedOperation, "KAGENT_SEND_NOT_ACCEPTED") }))
		Expect(newTurn(a.backend, "Hi").run(ctx)).To(failed(chat.AgentFailed))
		Expect(a.gate.offered.all()).To(HaveLen(1))
	})

	if f.card == cardV1 { // kagent 1.x speaks no other
		It("is sent a message again that it surely did not accept", func(ctx context.Context) {
			a := serve(ctx, says("One"))
			a.gate.refuse.Store(new(func(*a2a.Message) error {
				if len(a.gate.offered.all()) > 2 {
					return nil
				}
				return a2a.NewError(a2a.ErrUnsupportedOperation, "busy").WithErrorInfoMeta(map[string]string{"reason": "KAGENT_SEND_NOT_ACCEPTED"})
			}))
			t := newTurn(a.backend, "Hi")
			Expect(t.run(ctx)).To(answered("One"))
			Expect(t.waits.all()).To(ContainElement(chat.BackendUnavailable))
			Expect(a.gate.offered.all()).To(And(HaveLen(3), HaveEach(HaveField("ID", a.messages.all()[0].ID))))
		})
	}

	It("has one context for a conversation, and a task for each turn", func(ctx context.Context) {
		a := serve(ctx, says("One"), says("Two"))
		first := newTurn(a.backend, "Hi").withHistory(1).run(ctx)
		Expect(first).To(And(answered("One"), HaveField("Remote.Context", Not(BeEmpty())), HaveField("Remote.Task", "")))
		Expect(a.message(0)).To(ContainSubstring(`"parts":[{"text":"Hi"}]`))
		Expect(a.next(first, "Again").run(ctx)).To(And(answered("Two"), HaveField("Remote", first.Remote)))
	})

	It("fails the turn with its task", func(ctx context.Context) {
		a := serve(ctx, func(s step) { s.status(a2a.TaskStateFailed, `"parts": [{"text": "No disk."}]`) })
		Expect(newTurn(a.backend, "Hi").run(ctx)).To(And(failed(chat.AgentFailed), saying("failed: No disk.")))
	})

	It("is told to cancel when the turn is stopped", func(ctx context.Context) {
		a := serve(ctx, slowly)
		t := newTurn(a.backend, "Hi")
		outcome, end := t.start(ctx)
		Eventually(t.attached.all).Should(HaveLen(1))
		end(backend.ErrStopped)
		Eventually(outcome).Should(Receive(failed(chat.TurnStopped)))
		Expect(a.cancelled.all()).To(ConsistOf(a2a.TaskID(t.attached.all()[0].Task)))
	})

	It("is told to cancel by a runner that takes over a stopped turn, and cannot read it", func(ctx context.Context) {
		a := serve(ctx, slowly)
		t := newTurn(a.backend, "Hi")
		outcome, end := t.start(ctx)
		Eventually(t.attached.all).Should(HaveLen(1))
		end(errors.New("the runner is lost"))
		Eventually(outcome).Should(Receive(failed(chat.TurnInterrupted)))

		stopped, stop := context.WithCancelCause(ctx)
		stop(backend.ErrStopped)
		call, next := a.call(), &turn{unreadable: true}
		call.Recover, call.Task = true, t.attached.all()[0].Task
		pool.Serve(stopped, call, next)
		Expect(next.outcomes.all()).To(ConsistOf(failed(chat.TurnStopped)))
		Expect(a.cancelled.all()).To(ConsistOf(a2a.TaskID(call.Task)))
	})

	It("answers a runner that takes over, while it works and after, without being asked again", func(ctx context.Context) {
		a := serve(ctx, asks(approvalAsPart), slowly)
		t := a.next(newTurn(a.backend, "Hi").run(ctx), "Hi")
		t.prompt.Decisions = []chat.Decision{{Approved: true}}
		outcome, end := t.start(ctx)
		Eventually(t.attached.all).Should(HaveLen(1))
		end(errors.New("the runner is lost"))
		Eventually(outcome).Should(Receive(failed(chat.TurnInterrupted)))

		t.recover, t.prompt.Remote = true, t.attached.all()[0]
		outcome, _ = t.start(ctx)
		close(a.release)
		Eventually(outcome).Should(Receive(answered("First\n\nSecond")))
		Expect(t.run(ctx)).To(answered("First\n\nSecond"))
		Expect(a.messages.all()).To(HaveLen(2))
		Expect(a.cancelled.all()).To(BeEmpty())
	})

	It("answers although its connection was cut", func(ctx context.Context) {
		a := serve(ctx, slowly)
		t := newTurn(a.backend, "Hi")
		outcome, _ := t.start(ctx)
		Eventually(t.attached.all).Should(HaveLen(1))
		a.CloseClientConnections()
		close(a.release)
		Eventually(outcome).Should(Receive(answered("First\n\nSecond")))
		Expect(a.messages.all()).To(HaveLen(1))
	})

	DescribeTable("asks for approval", func(ctx context.Context, request string, approved bool, response string) {
		a := serve(ctx, asks(request), says("Done"))
		asked := newTurn(a.backend, "Ship it").run(ctx)
		Expect(asked).To(And(answered("Looked into it."), HaveField("Approvals", ConsistOf(HaveField("Summary", "Run deploy? Sure?\n"+`deploy {"to":"prod"}`)))))

		t := a.next(asked, "Ship it")
		t.prompt.Decisions = []chat.Decision{{Approved: approved, Comment: "Friday"}}
		Expect(t.run(ctx)).To(And(answered("Done"), HaveField("Approvals", BeEmpty())))
		Expect(a.message(1)).To(And(ContainSubstring(response), ContainSubstring(asked.Remote.Task), Not(ContainSubstring("Ship it"))))

		Expect(t.run(ctx)).To(saying("no longer waiting"))
		Expect(a.messages.all()).To(HaveLen(2))
	},
		Entry("in a data part, and gets it", approvalAsPart, true, `{"data":{"decision_type":"approve"}}`),
		Entry("in a data part, and is denied", approvalAsPart, false, `{"data":{"decision_type":"reject","rejection_reason":"Friday"}}`),
		Entry("by the extension, and gets it", approvalAsExtension, true, `{"approvals":[{"approved":true,"id":"t1"}],"type":"tool_approval_response"}`),
		Entry("for a subagent, and is denied", approvalOfSubagent, false, `"approvals":[{"approved":false,"id":"t1","rejection_reason":"Friday"}]`),
	)

	DescribeTable("asks about several tools", func(ctx context.Context, request string, approvals int, response string) {
		a := serve(ctx, asks(request), says("Done"))
		asked := newTurn(a.backend, "Ship it").run(ctx)
		Expect(asked.Approvals).To(HaveLen(approvals))
		t := a.next(asked, "Ship it")
		for _, r := range asked.Approvals {
			t.prompt.Decisions = append(t.prompt.Decisions, chat.Decision{CallID: r.CallID, Approved: r.CallID == "c2", Comment: "Friday"})
		}
		Expect(t.run(ctx)).To(answered("Done"))
		Expect(a.message(1)).To(ContainSubstring(response))
	},
		Entry("by the extension", `"parts": [{"text": "?"}], "metadata": {"https://kagent.dev/extensions/hitl/v1": {"type": "tool_approval_request",
			"tools": [{"id": "t1", "call_id": "c1", "name": "drop"}, {"id": "t2", "call_id": "c2", "name": "deploy"}]}}`,
			2, `"approvals":[{"approved":false,"id":"t1","rejection_reason":"Friday"},{"approved":true,"id":"t2"}]`),
		Entry("in data parts", twoConfirmations("c1", "c2", "null"),
			2, `{"decision_type":"batch","decisions":{"c1":"reject","c2":"approve"},"rejection_reasons":{"c1":"Friday"}}`),
		Entry("at once, if they have one id", twoConfirmations("c2", "c2", "null"), 1, `"decision_type":"reject"`),
		Entry("at once, if a subagent's are behind one", twoConfirmations("c1", "c2", `{"hitl_parts": []}`), 1, `"decision_type":"reject"`),
	)

	It("never takes a message for an approval", func(ctx context.Context) {
		a := serve(ctx, asks(approvalAsPart), says("New task"))
		asked := newTurn(a.backend, "Ship it").run(ctx)
		Expect(a.next(asked, "approve").run(ctx)).To(answered("New task"))
		Expect(a.message(1)).NotTo(ContainSubstring(asked.Remote.Task))
	})

	DescribeTable("asks a question", func(ctx context.Context, request, shown, response string) {
		a := serve(ctx, asks(request), says("Done"))
		asked := newTurn(a.backend, "Paint it").run(ctx)
		Expect(asked).To(And(answered("Looked into it.\n\n"+shown), HaveField("Approvals", BeEmpty())))
		Expect(a.next(asked, "red").run(ctx)).To(answered("Done"))
		Expect(a.message(1)).To(And(ContainSubstring(response), ContainSubstring(asked.Remote.Task)))
	},
		Entry("in words", `"parts": [{"text": "Colour?"}]`, "Colour?", `"parts":[{"text":"red"}]`),
		Entry("in a data part", fmt.Sprintf(confirmation, "ask_user", `{"questions": `+questions+`}`),
			"Colour? (red, blue)", `"ask_user_answers":[{"answer":["red"]}]`),
		Entry("by the extension", fmt.Sprintf(extension, `{"type": "ask_user_request", "id": "q1", "questions": `+questions+`}`),
			"Colour? (red, blue)", `{"answers":[{"answer":["red"]}],"id":"q1","type":"ask_user_response"}`),
	)
}, flavours)

func twoConfirmations(first, second, payload string) string {
	const part = `{"data": {"name": "adk_request_confirmation", "args": {"originalFunctionCall": {"id": %q, "name": "deploy"}, "toolConfirmation": {"payload": %s}}}}`
	return fmt.Sprintf(`"parts": [`+part+`, `+part+`]`, first, payload, second, "null")
}
