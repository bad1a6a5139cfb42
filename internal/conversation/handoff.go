package conversation

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"parley.dev/parley/api/chat"
)

func offered(h chat.Handoff) bool { return h.Phase == chat.Offered }

// Activations say, for each agent, what the project's other sessions last did with it.
type Activations map[string]Activation

// An Activation is when an agent last became active, and when it was last offered work, by Offer.
type Activation struct {
	ActiveAt, OfferedAt time.Time
	Offer               chat.Successor
}

// Apply returns a handoff as it stands once the project's other sessions are taken into account.
func (a Activations) Apply(h chat.Handoff) chat.Handoff {
	switch elsewhere := a[h.To]; {
	case !offered(h):
	case elsewhere.OfferedAt.After(h.OfferedAt):
		h.Phase, h.Successor = chat.Superseded, &elsewhere.Offer
	case elsewhere.ActiveAt.After(h.OfferedAt):
		h.Phase = chat.Superseded
	}
	return h
}

// Handoff returns the handoff with an id, or nil.
func (s *State) Handoff(id string) *chat.Handoff {
	return s.findHandoff(func(h chat.Handoff) bool { return h.ID == id })
}

// OfferTo returns the handoff on offer to an agent, or nil. There is at most one.
func (s *State) OfferTo(agent string) *chat.Handoff {
	return s.findHandoff(func(h chat.Handoff) bool { return offered(h) && h.To == agent })
}

// OfferedTo lists the agents that have a handoff on offer.
func (s *State) OfferedTo() (agents []string) {
	for _, h := range s.Handoffs {
		if offered(h) {
			agents = append(agents, h.To)
		}
	}
	return agents
}

func (s *State) findHandoff(match func(chat.Handoff) bool) *chat.Handoff {
	if i := slices.IndexFunc(s.Handoffs, match); i >= 0 {
		return &s.Handoffs[i]
	}
	return nil
}

// Offer offers one agent's work to another. Afterwards [State.OfferTo] has the handoff.
type Offer struct {
	From, To string
	Summary  string
	By       chat.Actor
}

func (c Offer) needs(s *State) Needs { return needsOffer(s.OfferTo(c.To)) }

// needsOffer asks for a handoff's summary, and for what may have superseded it.
func needsOffer(h *chat.Handoff) Needs {
	if h == nil {
		return Needs{}
	}
	return Needs{Texts: []int64{h.Summary.Seq}, Activations: true}
}

func (c Offer) decide(d *Decision) *chat.Refusal {
	if c.From == c.To && c.From != "" {
		return chat.Refuse(chat.Invalid, "from and to name the same agent")
	}
	if r := cmp.Or(checkName("from", c.From), checkName("to", c.To), CheckActor(c.By),
		CheckText("summary", c.Summary), d.State.takesConversation()); r != nil {
		return r
	}
	standing := d.State.OfferTo(c.To)
	if standing != nil && standing.From == c.From && d.Facts.text(standing.Summary.Seq).Text == c.Summary &&
		offered(d.Facts.Activations.Apply(*standing)) {
		return nil
	}
	if r := c.admissible(d.State); r != nil {
		return d.recordRefusal(c.From, c.By, Content{}, nil, r)
	}
	seq := d.State.Seq + 1
	if standing != nil {
		seq++ // after the event that names it as the successor
	}
	id := "handoff:" + Place(seq, d.Epoch)
	d.supersedeOfferTo(c.To, &chat.Successor{Handoff: id})
	d.emitText(c.To, c.By, c.Summary, &HandoffOffered{Handoff: id, From: c.From, To: c.To})
	return nil
}

func (c Offer) admissible(s *State) *chat.Refusal {
	from, to := s.Queue(c.From), s.Queue(c.To)
	switch {
	case !from.Active():
		return notActive(from, c.From)
	case to == nil || !to.Attached:
		return notActive(to, c.To)
	}
	return from.idle()
}

// Accept takes up a handoff: its agent becomes active, and is sent the summary.
type Accept struct {
	ID string
	By chat.Actor
}

func (c Accept) needs(s *State) Needs { return needsOffer(s.Handoff(c.ID)) }

func (c Accept) decide(d *Decision) *chat.Refusal {
	h, r := d.answerable(c.ID, c.By, chat.Accepted)
	if r != nil || h.Phase == chat.Accepted {
		return r
	}
	q, summary := d.State.Queue(h.To), d.Facts.text(h.Summary.Seq).Text
	switch {
	case summary == "":
		d.supersedeOfferTo(h.To, nil)
		return superseded(h)
	case !q.Attached:
		return notActive(q, h.To)
	}
	if r := d.State.hasRoom(q, false); r != nil {
		return r
	}
	d.emit(h.To, c.By, &HandoffAccepted{Handoff: h.ID})
	if !q.Activated {
		d.activate(h.To, c.By)
	}
	d.accept(h.To, h.By, Content{Text: summary}, &MessageSent{MessageID: h.ID})
	return nil
}

// Decline turns a handoff down.
type Decline struct {
	ID string
	By chat.Actor
}

func (Decline) needs(*State) Needs { return Needs{Activations: true} }

func (c Decline) decide(d *Decision) *chat.Refusal {
	h, r := d.answerable(c.ID, c.By, chat.Declined)
	if r == nil && offered(h) {
		d.emit(h.To, c.By, &HandoffDeclined{Handoff: h.ID})
	}
	return r
}

// answerable finds a handoff that is on offer, or has had this very answer. One that another session
// has superseded is put on record as that.
func (d *Decision) answerable(id string, by chat.Actor, answer chat.HandoffPhase) (h chat.Handoff, _ *chat.Refusal) {
	recorded := d.State.Handoff(id)
	if recorded == nil {
		return h, chat.Refuse(chat.HandoffNotFound, "this session has no recent handoff %q", Clip(id, MaxNameBytes))
	}
	if r := cmp.Or(CheckActor(by), d.State.takesConversation()); r != nil {
		return h, r
	}
	switch h = d.Facts.Activations.Apply(*recorded); h.Phase {
	case chat.Offered, answer:
		return h, nil
	case chat.Superseded:
		if offered(*recorded) {
			d.supersedeOfferTo(h.To, h.Successor)
		}
		return h, superseded(h)
	}
	return h, chat.Refuse(chat.HandoffNotOffered, "%s has been %s already", h.ID, strings.ToLower(string(h.Phase)))
}

func superseded(h chat.Handoff) *chat.Refusal {
	switch next := h.Successor; {
	case next == nil:
		return chat.Refuse(chat.OfferSuperseded, "%s has had a newer offer or became active since, or the summary was erased", h.To)
	case next.Session == "":
		return chat.Refuse(chat.OfferSuperseded, "%s has had a newer offer, %s", h.To, next.Handoff)
	default:
		return chat.Refuse(chat.OfferSuperseded, "%s has had a newer offer, %s in the session %s", h.To, next.Handoff, next.Session)
	}
}

func (d *Decision) activate(agent string, by chat.Actor) {
	d.supersedeOfferTo(agent, nil)
	d.emit(agent, by, &AgentActivated{})
}

func (d *Decision) supersedeOfferTo(agent string, successor *chat.Successor) {
	if h := d.State.OfferTo(agent); h != nil {
		d.emit(agent, system, &HandoffSuperseded{Handoff: h.ID, Successor: successor})
	}
}
