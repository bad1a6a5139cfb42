package controllers

import (
	"cmp"
	"fmt"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/internal/conversation"
)

func queueConditions(queue *v1alpha1.AgentQueue) conditions {
	return conditions{&queue.Status.Conditions, queue.Generation}
}

// showQueue sets all of an AgentQueue's status that comes from the log, if the log has that queue.
func showQueue(queue *v1alpha1.AgentQueue, s *conversation.State) {
	q := s.Queue(queue.Spec.Agent)
	if q == nil || q.Settings.UID != string(queue.UID) {
		return
	}
	status := &queue.Status
	*status = v1alpha1.AgentQueueStatus{
		ObservedGeneration: status.ObservedGeneration,
		Conditions:         status.Conditions,
		Pending:            int32(len(q.Pending)),
		Held:               q.Settings.Hold,
		Turn:               int64(q.Turns),
	}
	for _, m := range q.Pending {
		status.PendingMessages = append(status.PendingMessages, v1alpha1.PendingMessage{ID: m.ID, Sender: m.Sender.String()})
	}
	if q.Turn != nil {
		status.Steps = int32(q.Turn.Steps)
	}
	if q.Last != nil {
		status.LastTurn = &v1alpha1.TurnOutcome{
			Turn:    int64(q.Last.Number),
			Reason:  cmp.Or(string(q.Last.Ending.Reason), string(chat.Answered)),
			Message: q.Last.Ending.Message,
		}
	}

	c := queueConditions(queue)
	why, message := busyReason(s, q)
	c.set(v1alpha1.ConditionBusy, q.Turn != nil, why, message)
	if q.Turn.Suspended() {
		for _, a := range q.Turn.Asked {
			status.Approvals = append(status.Approvals, v1alpha1.Approval{ID: a.ID, Question: a.Question, Summary: a.Summary})
		}
		status.Approval = new(status.Approvals[0])
		c.set(v1alpha1.ConditionAwaitingApproval, true, why, message)
	} else {
		c.set(v1alpha1.ConditionAwaitingApproval, false, chat.ApprovalNotPending, "")
	}
	if q.Full() {
		c.set(v1alpha1.ConditionFull, true, chat.QueueFull, "the next message will be refused")
	} else {
		c.set(v1alpha1.ConditionFull, false, hasRoom, "")
	}
}

// showQueueWithoutLog drops all that a status had from its log, some of which may quote what was said.
func showQueueWithoutLog(queue *v1alpha1.AgentQueue, why chat.Reason) {
	queue.Status = v1alpha1.AgentQueueStatus{Conditions: queue.Status.Conditions}
	for _, kind := range []string{v1alpha1.ConditionBusy, v1alpha1.ConditionFull, v1alpha1.ConditionAwaitingApproval} {
		queueConditions(queue).set(kind, false, why, "")
	}
}

// busyReason says what an agent's open turn is at or, with none, what keeps one from starting.
func busyReason(s *conversation.State, q *conversation.Queue) (chat.Reason, string) {
	switch t, barred := q.Turn, s.Barred(q); {
	case t.Suspended() && barred != nil:
		return chat.AwaitingApproval, fmt.Sprintf("turn %d waits for a decision on %s, but %s", t.Number, t.Asked[0].ID, barred.Message)
	case t.Suspended():
		return chat.AwaitingApproval, fmt.Sprintf("turn %d waits for a decision on %s", t.Number, t.Asked[0].ID)
	case q.Waiting() != nil:
		return q.Waiting().Reason, q.Waiting().Message
	case t != nil && t.Detached != nil && t.Detached.Worker != "":
		return chat.TurnInProgress, fmt.Sprintf("turn %d is open, and the worker %s has it", t.Number, t.Detached.Worker)
	case t != nil && t.Detached != nil:
		return chat.TurnInProgress, fmt.Sprintf("turn %d is open, and its agent reports by callback", t.Number)
	case t != nil:
		return chat.TurnInProgress, fmt.Sprintf("turn %d is open", t.Number)
	case barred != nil:
		return barred.Reason, barred.Message
	case q.Settings.Hold:
		return held, "pending messages wait for hold to be lifted"
	}
	return idle, ""
}
