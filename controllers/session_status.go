package controllers

import (
	"context"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/kube"
)

// maxStatusHandoffs is the most offers that the schema of a Session's status takes.
const maxStatusHandoffs = 32

func sessionConditions(session *v1alpha1.Session) conditions {
	return conditions{&session.Status.Conditions, session.Generation}
}

// showSessionReady reports how a reconcile ended. A refused reopen has been answered, so it is Ready.
func showSessionReady(session *v1alpha1.Session, s *conversation.State, err error) {
	session.Status.ObservedGeneration = session.Generation
	if session.Status.Phase == "" {
		session.Status.Phase = v1alpha1.SessionCreated
	}
	if chat.ReasonOf(err) == chat.LogPurged {
		session.Status.Pending, session.Status.Handoffs = 0, nil
		sessionConditions(session).setUnless(v1alpha1.ConditionReopenable, obstacle(err), mayReopen)
	}
	switch c := sessionConditions(session); {
	case err != nil && session.DeletionTimestamp != nil:
		why := obstacle(err)
		c.set(v1alpha1.ConditionReady, false, why.Reason, "deletion waits until the log is closed: "+why.Message)
	case err == nil && s.ReopenRefusal != nil:
		c.set(v1alpha1.ConditionReady, true, reopenRefused, s.ReopenRefusal.Error())
	default:
		c.setReady(err)
	}
}

// showLog is showSession with what the project's other sessions mean for this one's handoffs.
func (l *leader) showLog(ctx context.Context, session *v1alpha1.Session, s *conversation.State) error {
	ref := kube.Ref(session)
	l.offering.add(ref) // before looking, so that no activation is missed
	activations, err := l.Engine.Activations(ctx, ref, s)
	if err != nil {
		return err
	}
	showSession(session, s, activations, s.Reopenable(l.Engine.Now(), l.ReopenWindow))
	l.showRewind(session)
	if len(session.Status.Handoffs) == 0 {
		l.offering.remove(ref)
	}
	return nil
}

// showSession sets all of a Session's status that comes from its log.
func showSession(session *v1alpha1.Session, s *conversation.State, activations conversation.Activations, cannotReopen *chat.Refusal) {
	status := &session.Status
	*status = v1alpha1.SessionStatus{
		ObservedGeneration: status.ObservedGeneration,
		Conditions:         status.Conditions,
		Phase:              v1alpha1.SessionPhase(s.Phase),
		Interval:           int32(s.Interval.Number),
		TerminationReason:  string(s.TerminationReason),
		ActiveSeconds:      int64(time.Duration(s.ActiveTime) / time.Second),
		Pending:            int32(s.Pending()),
		Usage:              v1alpha1.Usage(s.Usage),
	}
	for _, interval := range append(slices.Clip(s.Earlier), s.Interval) {
		status.IntervalUsage = append(status.IntervalUsage,
			v1alpha1.IntervalUsage{Interval: int32(interval.Number), Usage: v1alpha1.Usage(interval.Usage)})
	}
	for _, h := range s.Handoffs {
		if activations.Apply(h).Phase == chat.Offered && len(status.Handoffs) < maxStatusHandoffs {
			status.Handoffs = append(status.Handoffs, v1alpha1.Handoff{ID: h.ID, From: h.From, To: h.To})
		}
	}
	if s.Closed() {
		status.ClosedAt = new(metav1.NewTime(s.ClosedAt.Truncate(time.Second)))
	}

	c := sessionConditions(session)
	c.setUnless(v1alpha1.ConditionReopenable, cannotReopen, mayReopen)
	switch {
	case s.Phase != chat.Active:
		c.set(v1alpha1.ConditionActive, false, s.TerminationReason, "closed by "+s.ClosedBy.String())
	case s.BudgetSpent():
		c.set(v1alpha1.ConditionActive, false, chat.BudgetExhausted,
			fmt.Sprintf("the budget of %d tokens is spent; a maintainer can raise tokenBudget", s.Session.TokenBudget))
	default:
		c.set(v1alpha1.ConditionActive, true, chat.Reason(s.Phase), "")
	}
}
