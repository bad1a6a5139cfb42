package backend_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/backend"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/quota"
)

const (
	thought    = `{"text":"Hmm","metadata":{"kagent.dev/a2a/thought":true}}`
	toolCall   = `{"data":{"id":"c1","name":"ls","args":{"dir":"/"}},"metadata":{"kagent.dev/a2a/part-type":"function_call"}}`
	toolResult = `{"data":{"id":"c1","name":"ls","response":{"error":"denied"}},"metadata":{"adk_type":"function_response"}}`

	// As recorded shows them.
	called   = `tool-call c1 ls {"dir":"/"}`
	returned = `tool-result c1 ls {"error":"denied"} failed`
)

// reports sends a status message of parts, given as JSON.
func (s step) reports(parts ...string) step {
	return s.status(a2a.TaskStateWorking, `"parts": [`+strings.Join(parts, ",")+`]`)
}

func (s step) pauses() step {
	select {
	case <-s.agent.release:
	case <-s.ctx.Done():
	}
	return s
}

// recorded has a line for each step: what was streamed before it, in brackets, and its parts.
func (t *turn) recorded() (lines []string) {
	for _, s := range t.steps.all() {
		var parts []string
		if s.Streamed != (conversation.Fragments{}) {
			parts = append(parts, "("+s.Streamed.Reasoning+"|"+s.Streamed.Text+")")
		}
		for _, p := range s.Parts {
			line := fmt.Sprintf("%s %s %s %s%s", p.Type, p.CallID, p.Name, p.Text, string(slices.Concat(p.Data, p.Input, p.Output)))
			if p.IsError {
				line += " failed"
			}
			parts = append(parts, strings.Join(strings.Fields(line), " "))
		}
		lines = append(lines, strings.Join(parts, "; "))
	}
	return lines
}

// fullTurn is a turn that takes no more steps.
type fullTurn struct{ *turn }

func (fullTurn) Step(context.Context, conversation.Step) error {
	return chat.Refuse(chat.ReplyTooLarge, "too many steps")
}

func (a *taskAgent) call() backend.Call {
	memory := quota.NewPool("memory", 1<<30).For(quota.Tenant{Namespace: namespace})
	return backend.Call{Namespace: namespace, Backend: a.backend.Name, Memory: &memory}
}

var _ = DescribeTableSubtree("The progress of an A2A agent", func(f flavour) {
	inMessages := func(s step) {
		s.reports(`{"text":"Searching"}`).reports(thought, toolCall).pauses().reports(toolResult).adds("z", false, thought, `{"text":"Done"}`).done()
	}
	inArtifacts := func(s step) {
		s.adds("a", false, thought).adds("a", true, thought).adds("b", false, toolCall).pauses().adds("c", false, toolResult).artifact("Done").done()
	}

	DescribeTableSubtree("is recorded once", func(script func(step), steps []string) {
		var (
			a       *taskAgent
			t       *turn
			outcome <-chan conversation.Outcome
			end     context.CancelCauseFunc
		)
		begin := func(ctx context.Context, first *turn) {
			t = first
			outcome, end = t.start(ctx)
			Eventually(t.recorded).Should(Equal(steps[:len(steps)-1]))
		}
		loseRunner := func(ctx context.Context) {
			end(errors.New("the runner is lost"))
			Eventually(outcome).Should(Receive(failed(chat.TurnInterrupted)))
			t.recover, t.prompt.Remote = true, t.attached.all()[0]
			t.prompt.NextStep += len(t.steps.all())
			outcome, _ = t.start(ctx)
		}
		finish := func() {
			close(a.release)
			Eventually(outcome).Should(Receive(And(answered("Done"), HaveField("Streamed.Reasoning", ""))))
			Expect(t.recorded()).To(Equal(steps))
		}

		It("while it is followed", func(ctx context.Context) {
			a = f.serve(ctx, script)
			begin(ctx, newTurn(a.backend, "Hi"))
			finish()
		})
		It("when the connection is cut", func(ctx context.Context) {
			a = f.serve(ctx, script)
			begin(ctx, newTurn(a.backend, "Hi"))
			a.CloseClientConnections()
			finish()
		})
		It("when the runner is lost", func(ctx context.Context) {
			a = f.serve(ctx, script)
			begin(ctx, newTurn(a.backend, "Hi"))
			loseRunner(ctx)
			finish()
		})
		It("when the runner is lost after an approval", func(ctx context.Context) {
			a = f.serve(ctx, func(s step) {
				s.reports(`{"text":"Planning"}`).adds("p", false, strings.Replace(toolCall, "c1", "c0", 1)).status(a2a.TaskStateInputRequired, approvalAsExtension)
			}, script)
			asking := newTurn(a.backend, "Hi")
			resumed := a.next(asking.run(ctx), "Hi")
			Expect(asking.recorded()).To(HaveLen(2))
			resumed.prompt.Decisions, resumed.prompt.NextStep = []chat.Decision{{Approved: true}}, 3
			begin(ctx, resumed)
			loseRunner(ctx)
			finish()
		})
	},
		Entry("from messages", inMessages, []string{"reasoning Searching", "reasoning Hmm; " + called, returned}),
		Entry("from artifacts", inArtifacts, []string{"(HmmHmm|); " + called, returned}),
	)

	It("is made to fit a step", func(ctx context.Context) {
		deep := strings.Repeat("[", 100) + "1" + strings.Repeat("]", 100)
		a := f.serve(ctx, func(s step) {
			s.reports(`{"data":{"name":"a\nb","args":` + deep + `},"metadata":{"adk_type":"function_call"}}`)
			s.reports(`{"data":{"args":1},"metadata":{"adk_type":"function_call"}}`)
			s.reports(strings.Replace(toolResult, "denied", strings.Repeat("x", conversation.MaxReplyBytes), 1))
			var many []string
			for i := range 2 * chat.MaxParts {
				many = append(many, strings.Replace(toolCall, "c1", fmt.Sprint("c", i), 1))
			}
			s.reports(many...).artifact("Done").done()
		})
		t := newTurn(a.backend, "Hi")
		Expect(t.run(ctx)).To(answered("Done"))
		steps := t.steps.all()
		Expect(steps).To(HaveLen(4))
		Expect(steps[0].Parts).To(ConsistOf(chat.Part{Type: chat.ToolCallPart, CallID: "a b", Name: "a b", Input: json.RawMessage(`"` + deep + `"`)}))
		Expect(t.recorded()[1]).To(Equal(`data function_call {"args":1}`))
		Expect(steps[2].Bytes()).To(BeNumerically("<", conversation.MaxReplyBytes))
		Expect(len(steps[3].Parts)).To(BeNumerically("<", chat.MaxParts))
	})

	It("does not fail a turn that takes no more steps", func(ctx context.Context) {
		a := f.serve(ctx, inMessages)
		close(a.release)
		t := newTurn(a.backend, "Hi")
		pool.Serve(ctx, a.call(), fullTurn{t})
		Expect(t.outcomes.all()).To(ConsistOf(answered("Done")))
	})

	if !f.streams {
		return
	}
	It("streams partial thoughts apart from the reply, and keeps each once", func(ctx context.Context) {
		partial := func(part string) string { return `"parts": [` + part + `], "metadata": {"adk_partial": true}` }
		a := f.serve(ctx, func(s step) {
			s.status(a2a.TaskStateWorking, partial(strings.Replace(thought, "Hmm", "Hm", 1)))
			s.status(a2a.TaskStateWorking, partial(strings.Replace(thought, "Hmm", "m", 1)))
			s.status(a2a.TaskStateWorking, partial(`{"text":"Let me see."},`+toolCall))
			s.reports(thought, `{"text":"Let me see."}`, toolCall)
			s.status(a2a.TaskStateWorking, partial(strings.Replace(thought, "Hmm", "Aha", 1)))
			s.reports(`{"text":"Searching"}`).artifact("Done").done()
		})
		t := newTurn(a.backend, "Hi")
		Expect(t.run(ctx)).To(answered("Done"))
		Expect(t.reasoning.all()).To(Equal([]string{"Hm", "m", "Aha"}))
		Expect(t.streamed()).To(Equal("Let me see."))
		Expect(t.recorded()).To(Equal([]string{
			"(Hmm|Let me see.); reasoning Hmm; text Let me see.; " + called, "(Aha|); reasoning Aha; reasoning Searching",
		}))
	})

	It("leaves out a model's last words, which are the reply", func(ctx context.Context) {
		a := f.serve(ctx, func(s step) {
			for _, text := range []string{"Let me see.", "Done"} {
				e := a2a.NewStatusUpdateEvent(s, a2a.TaskStateWorking, a2a.NewMessageForTask(a2a.MessageRoleAgent, s, a2a.NewTextPart(text)))
				e.SetMeta("kagent_author", "po")
				s.yield(e, nil)
			}
			s.artifact("Done").done()
		})
		t := newTurn(a.backend, "Hi")
		Expect(t.run(ctx)).To(answered("Done"))
		Expect(t.recorded()).To(Equal([]string{"reasoning Let me see."}))
	})
}, flavours)
