package service

import (
	"cmp"
	"context"
	"slices"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/engine"
)

// showApprovals gives the approvals in a snapshot all that was asked, and the tool calls that they are about.
// Once that has filled a page, the rest stay brief.
func (c *Call) showApprovals(ctx context.Context, ref engine.Ref, state *conversation.State, snapshot *chat.Snapshot) error {
	room := conversation.MaxReplyBytes
	for i := range state.Queues {
		q, shown := &state.Queues[i], snapshot.Queues[i].Turn
		if !q.Turn.Suspended() || room < 0 {
			continue
		}
		whole, err := c.Engine.Approvals(ctx, ref, q)
		if err != nil {
			return err
		}
		for j := range shown.Approvals {
			if a := &shown.Approvals[j]; room >= 0 {
				*a = whole[slices.IndexFunc(whole, func(asked chat.Approval) bool { return asked.ID == a.ID })]
				room -= len(a.Summary) + len(a.ResponseSchema) + conversation.PartBytes(cmp.Or(a.Tool, &chat.Part{}))
			}
		}
	}
	return nil
}
