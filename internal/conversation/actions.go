package conversation

import (
	"cmp"
	"slices"
	"time"

	"parley.dev/parley/api/chat"
)

// An Outlook is what would come of requests made now. It tries the commands themselves, so no client needs a copy of a rule.
type Outlook struct {
	State *State
	Now   time.Time
	// By is who would ask.
	By           chat.Actor
	Activations  Activations
	ReopenWindow time.Duration
}

// Actions lists what can be asked for, with what the rules would say. It knows nothing of roles.
func (o Outlook) Actions() (actions []chat.Action) {
	s := o.State
	add := func(name chat.ActionName, agent, target string, refusal *chat.Refusal) {
		why := cmp.Or(refusal, &chat.Refusal{})
		actions = append(actions, chat.Action{Name: name, Agent: agent, Target: target, Allowed: refusal == nil, Reason: why.Reason, Message: why.Message})
	}
	add(chat.ActionClose, "", "", s.takesConversation())
	add(chat.ActionReopen, "", "", s.Reopenable(o.Now, o.ReopenWindow))
	add(chat.ActionExecute, "", "", s.mayExecute())
	add(chat.ActionAddAgent, "", "", s.takesConversation())
	add(chat.ActionUpload, "", "", o.try(Upload{}))
	add(chat.ActionBudget, "", "", nil)
	add(chat.ActionErase, "", "", nil)
	for _, q := range s.Queues {
		add(chat.ActionSend, q.Agent, "", o.send(q.Agent).Refusal)
		add(chat.ActionStop, q.Agent, "", o.try(Stop{Agent: q.Agent, By: o.By}))
		add(chat.ActionContinue, q.Agent, "", o.try(Continue{Agent: q.Agent, By: o.By}))
		add(chat.ActionOffer, q.Agent, "", o.offer(q.Agent))
		add(chat.ActionHold, q.Agent, "", nil)
		for _, m := range q.Pending {
			_, refusal := s.ownPending(m.ID, o.By, nil)
			add(chat.ActionEdit, q.Agent, m.ID, refusal)
			add(chat.ActionCancel, q.Agent, m.ID, refusal)
		}
		for _, a := range cmp.Or(q.Turn, &Turn{}).Asked {
			add(chat.ActionDecide, q.Agent, a.ID, o.try(Resume{Agent: q.Agent, Approval: a.ID, By: o.By}))
		}
		if h := s.OfferTo(q.Agent); h != nil {
			known := Facts{Activations: o.Activations, Texts: []Event{{Seq: h.Summary.Seq, Text: "?"}}}
			add(chat.ActionAccept, q.Agent, h.ID, Decide(s, Moment{Now: o.Now}, Accept{ID: h.ID, By: o.By}, known).Refusal)
			add(chat.ActionDecline, q.Agent, h.ID, Decide(s, Moment{Now: o.Now}, Decline{ID: h.ID, By: o.By}, known).Refusal)
		}
	}
	return actions
}

// View is the state as clients get it, with the handoffs that other sessions have superseded shown as such.
func (o Outlook) View() chat.State {
	v := o.State.View()
	v.Handoffs = slices.Clone(v.Handoffs)
	for i, h := range v.Handoffs {
		v.Handoffs[i] = o.Activations.Apply(h)
	}
	return v
}

// Derived is what follows from the state, but for the previews, which take a lookup.
func (o Outlook) Derived() chat.Derived {
	s := o.State
	d := chat.Derived{
		Queues: map[string]chat.QueueView{}, Handoffs: map[string]chat.HandoffPhase{}, Pending: s.Pending(),
		BudgetSpent: s.BudgetSpent(), CannotReopen: s.Reopenable(o.Now, o.ReopenWindow), Reopening: o.reopening(),
	}
	for _, h := range s.Handoffs {
		d.Handoffs[h.ID] = o.Activations.Apply(h).Phase
	}
	for _, q := range s.Queues {
		sent := o.send(q.Agent)
		fate, _ := sent.State.Fate(s.Seq + 1)
		d.Queues[q.Agent] = chat.QueueView{
			Active: q.Active(), Busy: q.Turn != nil, Suspended: q.Turn.Suspended(), Full: q.Full(),
			WouldQueue: fate.Phase == chat.Queued, CannotSend: sent.Refusal, Continuable: o.try(Continue{Agent: q.Agent, By: o.By}) == nil,
		}
	}
	return d
}

func (o Outlook) try(c Command) *chat.Refusal { return Try(o.State, o.Now, c).Refusal }

func (o Outlook) send(agent string) Decision {
	return Try(o.State, o.Now, Send{ID: "trial", Agent: agent, Sender: o.By, Text: "?"})
}

// offer returns nil if the agent's work could be offered to any other.
func (o Outlook) offer(from string) *chat.Refusal {
	refusal := chat.Refuse(chat.AgentNotActive, "this session has no other agent")
	for _, q := range o.State.Queues {
		if refusal != nil && q.Agent != from {
			refusal = Offer{From: from, To: q.Agent}.admissible(o.State)
		}
	}
	return cmp.Or(o.State.takesConversation(), refusal)
}

func (o Outlook) reopening() (r chat.Reopening) {
	s := o.State
	if !s.Closed() {
		return r
	}
	reopened := Try(s, o.Now, SessionSpec{Session: s.Session, State: chat.Active, ReopenCount: s.ReopenCount + 1, Reopen: &Request{At: o.Now}})
	for i, q := range Try(reopened.State, o.Now, Advance{}).State.Queues {
		left := len(q.Pending) + len(q.Turn.Reading())
		if r.Expiring += len(s.Queues[i].Pending) - left; q.Turn != nil {
			r.Read += left
		} else {
			r.Staying += left
		}
	}
	return r
}
