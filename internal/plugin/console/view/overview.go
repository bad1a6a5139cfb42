package view

import (
	"cmp"
	"slices"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/api/v1alpha1"
)

// An Overview is a namespace's sessions, newest first, and the backends that a new one can have.
type Overview struct {
	// Scope names the cluster, user and namespace, to keep their drafts apart in the browser.
	Scope     string    `json:"scope"`
	Namespace string    `json:"namespace"`
	User      string    `json:"user"`
	Sessions  []Row     `json:"sessions"`
	Backends  []Backend `json:"backends"`
	Create    Control   `json:"create"`
}

// A Row is one session in the list.
type Row struct {
	Name      string                `json:"name"`
	Phase     v1alpha1.SessionPhase `json:"phase"`
	Project   string                `json:"project,omitempty"`
	Agents    []string              `json:"agents"`
	Pending   int32                 `json:"pending"`
	Approvals int                   `json:"approvals"`
}

// A Backend is an AgentBackend to choose.
type Backend struct {
	Name            string `json:"name"`
	Protocol        string `json:"protocol"`
	Model           string `json:"model,omitempty"`
	RequiresHandoff bool   `json:"requiresHandoff,omitempty"`
}

// NewOverview sorts the lists that it is given.
func NewOverview(
	cluster, namespace string, user *chat.Permissions,
	sessions []v1alpha1.Session, queues []v1alpha1.AgentQueue, backends []v1alpha1.AgentBackend,
) *Overview {
	o := &Overview{
		Scope: cluster + " " + user.User + " " + namespace, Namespace: namespace, User: user.User,
		Sessions: make([]Row, len(sessions)), Backends: []Backend{}, Create: permitted(user.Can.Create, "create a session"),
	}
	slices.SortFunc(sessions, func(a, b v1alpha1.Session) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	rows := make(map[string]*Row, len(sessions))
	for i := range sessions {
		s := &sessions[i]
		o.Sessions[i] = Row{s.Name, cmp.Or(s.Status.Phase, v1alpha1.SessionCreated), s.Spec.Project, []string{}, s.Status.Pending, 0}
		rows[s.Name] = &o.Sessions[i]
	}

	slices.SortFunc(queues, func(a, b v1alpha1.AgentQueue) int { return cmp.Compare(a.Spec.Agent, b.Spec.Agent) })
	for i := range queues {
		q := &queues[i]
		if row := rows[q.Spec.Session]; row != nil {
			row.Agents = slices.Compact(append(row.Agents, q.Spec.Agent))
			row.Approvals += len(q.Status.Approvals)
		}
	}

	slices.SortFunc(backends, func(a, b v1alpha1.AgentBackend) int { return cmp.Compare(a.Name, b.Name) })
	for i := range backends {
		o.Backends = append(o.Backends, backend(&backends[i]))
	}
	return o
}

func (v Viewer) row() Row {
	row := Row{
		Name: v.State.Session.Name, Phase: v1alpha1.SessionPhase(cmp.Or(v.Phase, chat.Created)),
		Project: v.State.Session.Project, Agents: []string{}, Pending: int32(v.Derived.Pending),
	}
	for i := range v.Queues {
		q := &v.Queues[i]
		if q.Attached {
			row.Agents = append(row.Agents, q.Agent)
		}
		if q.Turn.Suspended() {
			row.Approvals += len(q.Turn.Approvals)
		}
	}
	slices.Sort(row.Agents)
	return row
}

func backend(b *v1alpha1.AgentBackend) Backend {
	shown := Backend{Name: b.Name, Protocol: "Webhook", RequiresHandoff: b.Spec.RequiresHandoff}
	switch spec := &b.Spec; {
	case spec.OpenAI != nil:
		shown.Protocol, shown.Model = "OpenAI", spec.OpenAI.Model
	case spec.Anthropic != nil:
		shown.Protocol, shown.Model = "Anthropic", spec.Anthropic.Model
	case spec.Worker != nil:
		shown.Protocol = "Worker"
	case spec.A2A != nil:
		shown.Protocol = "A2A"
	}
	return shown
}
