// Package kube is the one place where Kubernetes objects become the rules' commands, and where
// they are looked up. Admission, the reconcilers and the chat API therefore read a spec alike.
package kube

import (
	"cmp"
	"fmt"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/internal/conversation"
	"parley.dev/parley/internal/engine"
	"parley.dev/parley/internal/prompt"
)

// Ref names a Session's log.
func Ref(s *v1alpha1.Session) engine.Ref {
	return engine.Ref{Namespace: s.Namespace, LogID: s.Spec.LogID}
}

// TiedTo names the log that a Message is for. Its LogID is empty until the Message has met its Session.
func TiedTo(m *v1alpha1.Message) engine.Ref {
	return engine.Ref{Namespace: m.Namespace, LogID: m.Spec.Stamp.LogID}
}

var wantedPhase = map[v1alpha1.SessionState]chat.Phase{
	v1alpha1.StateActive:  chat.Active,
	v1alpha1.StateClosed:  chat.Closed,
	v1alpha1.StateAborted: chat.ClosedAbnormally,
}

// SessionSpec is what a Session's spec asks of its log. Only stamped requests count.
func SessionSpec(s *v1alpha1.Session, reopenWindow time.Duration) conversation.SessionSpec {
	return conversation.SessionSpec{
		Session: chat.SessionSettings{
			Name:             s.Name,
			UID:              string(s.UID),
			Generation:       s.Generation,
			Advisory:         s.Spec.Type == v1alpha1.SessionAdvisory,
			Project:          s.Spec.Project,
			TokenBudget:      s.Spec.TokenBudget,
			IdleTimeout:      chat.Duration(s.Spec.IdleTimeout.Value()),
			HeartbeatTimeout: chat.Duration(s.Spec.HeartbeatTimeout.Value()),
		},
		State:        wantedPhase[s.Spec.State],
		ReopenCount:  int(s.Spec.ReopenCount),
		Close:        request(s.Spec.Stamps.Close),
		Reopen:       request(s.Spec.Stamps.Reopen),
		Execute:      request(s.Spec.Stamps.Execution),
		ReopenWindow: reopenWindow,
	}
}

func request(s *v1alpha1.Stamp) *conversation.Request {
	if s == nil {
		return nil
	}
	return &conversation.Request{By: chat.User(s.By), At: s.At.Time}
}

// Configure records a queue of the session, with what its backend says about handoffs and workers.
func Configure(s *v1alpha1.Session, q *v1alpha1.AgentQueue, b *v1alpha1.AgentBackend) conversation.Configure {
	settings := chat.QueueSettings{
		Name:            q.Name,
		UID:             string(q.UID),
		Generation:      q.Generation,
		Backend:         q.BackendName(),
		RequiresHandoff: b.Spec.RequiresHandoff,
		MaxPending:      int(q.Spec.MaxPending),
		Hold:            q.Spec.Hold,
		Batch:           chat.Batch(q.Spec.Batch),
		PendingTimeout:  chat.Duration(q.Spec.PendingTimeout.Value()),
		ApprovalTimeout: chat.Duration(q.Spec.ApprovalTimeout.Value()),
	}
	if w := b.Spec.Worker; w != nil {
		settings.Worker = chat.WorkerSettings{LeaseTimeout: chat.Duration(w.LeaseTimeout.Value()), TurnTimeout: chat.Duration(b.Spec.TurnTimeout.Value())}
	}
	if d := q.Spec.Debounce; d != nil {
		settings.Debounce = chat.Duration(d.Quiet.Value())
		settings.DebounceMax = chat.Duration(d.MaxWait.Value())
	}
	return conversation.Configure{SessionUID: string(s.UID), Agent: q.Spec.Agent, Settings: settings}
}

// History says how much of it an AgentBackend's agent is sent.
func History(b *v1alpha1.AgentBackend) prompt.Request {
	r := prompt.Request{Backend: fmt.Sprint(b.UID, "/", b.Generation), Summarizes: b.Spec.HistorySummary}
	if b.Spec.HistoryBytes != nil && b.Spec.A2A == nil { // an A2A agent keeps the conversation itself
		r.HistoryBytes = int(*b.Spec.HistoryBytes)
	}
	return r
}

// Body is a Message's content.
func Body(m *v1alpha1.Message) conversation.Body {
	raw := func(j *apiextensionsv1.JSON) []byte { return cmp.Or(j, &apiextensionsv1.JSON{}).Raw }
	b := conversation.Body{Text: m.Spec.Text, Metadata: raw(m.Spec.Metadata)}
	for _, p := range m.Spec.Parts {
		b.Parts = append(b.Parts, chat.Part{
			Type: chat.PartType(p.Type), Text: p.Text, Name: p.Name, MediaType: p.MediaType, FileID: p.FileID, URL: p.URL, Data: raw(p.Data),
		})
	}
	return b
}

// Send says what a Message says. It is for the log that the Message's stamp names, and no other.
func Send(m *v1alpha1.Message) conversation.Send {
	return conversation.Send{
		ID:        m.Name,
		Agent:     m.Spec.Agent,
		Sender:    chat.User(m.Spec.Sender),
		Body:      Body(m),
		Replaces:  m.Spec.Replaces,
		Language:  m.Spec.Language,
		Command:   m.Spec.Command,
		Interrupt: m.Spec.Interrupt,
		Steer:     m.Spec.Steer,
		Object: &conversation.Object{
			Origin:      m.Spec.Stamp.ID,
			At:          m.Spec.Stamp.At.Time,
			ReopenCount: int(m.Spec.Stamp.ReopenCount),
			Epoch:       m.Spec.Stamp.Epoch,
			Cancelled:   m.Spec.Cancelled,
		},
	}
}
