package history

// post takes what an agent said outside a turn.
func (c *checker) post(e *Event) {
	id := e.Payload.MessageID
	if c.posts[id] != nil {
		c.report(ReadTwice, "the post %s is accepted again at %d", id, e.Seq)
		return
	}
	c.posts[id] = e
}
