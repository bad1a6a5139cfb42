package tui

import (
	"context"
	"fmt"

	tea "charm.land/bubbletea/v2"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/plugin/content"
	"parley.dev/parley/internal/plugin/wording"
)

// decisions are the keys for the first request that the agent's turn waits for, which is the one shown.
func (m *model) decisions(q *chat.Queue) []action {
	if !q.Turn.Suspended() || !m.timeline.state.Action(chat.ActionDecide, q.Turn.Approval.ID).Allowed {
		return nil
	}
	a := q.Turn.Approval
	approved, denied := true, false
	approval := chat.DecisionRequest{Agent: q.Agent, Approval: a.ID, Approved: &approved}
	denial := chat.DecisionRequest{Agent: q.Agent, Approval: a.ID, Approved: &denied}
	yes := action{[]string{"ctrl+y"}, "approve", func() tea.Cmd { return m.decide(approval, nil) }}
	no := action{[]string{"ctrl+n"}, "deny", func() tea.Cmd { return m.decide(denial, nil) }}
	respond := func() tea.Cmd { return m.respond(approval, a) }
	if a.Question {
		yes.label, yes.do, no.label = "answer", respond, "decline"
	} else if a.ResponseSchema != nil && m.input.Value() != "" {
		yes.label, yes.do = "approve with this response", respond
	}
	return []action{yes, no}
}

func (m *model) decide(request chat.DecisionRequest, after func(*chat.TurnResult, error)) tea.Cmd {
	return ask(m, func(ctx context.Context) (*chat.TurnResult, error) { return m.Session.Decide(ctx, request) }, after)
}

// respond sends the input as the response, and gives it back if it is refused.
func (m *model) respond(request chat.DecisionRequest, a *chat.Approval) tea.Cmd {
	typed := m.input.Value()
	if typed == "" {
		m.notice = "Type the answer first."
		return nil
	}
	var err error
	if request.Response, err = content.Response(a.ResponseSchema, typed); err != nil {
		m.notice = wording.Error(err)
		return nil
	}
	m.input.Reset()
	return m.decide(request, func(_ *chat.TurnResult, err error) {
		if err != nil {
			m.restore(request.Agent, typed)
		}
	})
}

// decisionLine is the panel's line for the request that the keys decide.
func (m *model) decisionLine(t *chat.Turn) string {
	label, about := "Approve? ", t.Approval.Summary
	if t.Approval.Question {
		label = "Answer? "
	}
	if more := len(t.Approvals) - 1; more > 0 {
		label += fmt.Sprintf("(%d more after this) ", more)
	}
	if tool := t.Approval.Tool; tool != nil {
		about = tool.Name + ": " + about
	}
	return tones[wording.Question].Render(label) + wording.Excerpt(about, m.width)
}
