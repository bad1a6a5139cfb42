package service

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"
	. "github.com/onsi/gomega"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
)

func TestTimeline(t *testing.T) {
	g, ana := NewWithT(t), chat.User("ana")
	state, timeline, now := &conversation.State{}, &chat.Timeline{}, time.Unix(1e9, 0)
	do := func(c conversation.Command) {
		now = now.Add(time.Second)
		for _, e := range conversation.Try(state, now, c).Events {
			g.Expect(state.Apply(&e)).To(Succeed())
			extend(timeline, state)
		}
	}
	end := func(o conversation.Outcome) {
		do(conversation.Advance{Results: []conversation.Result{{Run: conversation.RunID{Seq: state.Turn("po").Run}, Outcome: o}}})
	}
	do(conversation.SessionSpec{State: chat.Active})
	do(conversation.Configure{Agent: "po"})      // events 2 and 3
	for _, id := range []string{"a", "b", "c"} { // 4 to 9
		do(conversation.Send{ID: id, Agent: "po", Sender: ana, Text: id})
	}
	end(conversation.Outcome{Approvals: []chat.ApprovalRequest{{}}}) // 10
	do(conversation.Resume{Agent: "po", Approval: "approval-10", By: ana})
	end(conversation.Outcome{Text: "done"})             // 12 and 13
	end(conversation.Outcome{Reason: chat.AgentFailed}) // 14

	g.Expect(timeline.Lanes).To(BeComparableTo([]chat.Lane{{
		Agent: "po",
		Turns: []chat.Span{
			{From: 5, To: 10, Seconds: 3, Activity: chat.Working, Turn: 1},
			{From: 10, To: 11, Seconds: 1, Activity: chat.Suspended, Turn: 1},
			{From: 11, To: 13, Seconds: 1, Activity: chat.Working, Turn: 1},
			{From: 13, To: 15, Seconds: 1, Activity: chat.Working, Turn: 2, Reason: chat.AgentFailed},
		},
		Depths: []chat.Span{
			{From: 7, To: 9, Seconds: 1, Depth: 1},
			{From: 9, To: 13, Seconds: 3, Depth: 2},
		},
	}}, cmpopts.IgnoreFields(chat.Span{}, "Start")))
}
