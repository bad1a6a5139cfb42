package history

// handOff takes an event about a handoff. The message that an accepted one sends is judged like any other.
func (c *checker) handOff(e *Event) {
	id := e.Payload.Handoff
	if e.Type == "handoff.offered" {
		for _, other := range c.offers {
			if other.Agent == e.Agent {
				c.report(Contradiction, "%s is offered to %s, and %s is not superseded", id, e.Agent, other.Payload.Handoff)
			}
		}
		c.offers[id], c.facts[fact{op: Offer, agent: e.Agent, id: id}] = e, true
		return
	}
	if c.offers[id] == nil {
		c.report(Contradiction, "event %d is a %s of %s, which is not on offer", e.Seq, e.Type, id)
	}
	delete(c.offers, id)
	if op, answered := map[string]Op{"handoff.accepted": Accept, "handoff.declined": Decline}[e.Type]; answered {
		c.facts[fact{op: op, agent: e.Agent, id: id}] = true
	}
}
