package tui

import (
	"context"
	"slices"
	"time"

	"parley.dev/parley/api/chat"
)

const (
	// history is how many past events are shown at the start.
	history = 400
	// maxEvents is how many more are taken in before starting afresh, which bounds memory.
	maxEvents = 4000
)

// feed turns the log into changes, until ctx ends or the log cannot be read any more.
func feed(ctx context.Context, session *chat.Session, updates chan<- func(*model)) {
	tell := func(apply func(*model)) {
		select {
		case updates <- apply:
		case <-ctx.Done():
		}
	}
	var err error
	for err == nil {
		err = follow(ctx, session, tell)
	}
	tell(func(m *model) { m.fatal = err })
}

// follow loads the recent past and then follows. It returns nil when that has to be done again.
func follow(ctx context.Context, session *chat.Session, tell func(func(*model))) error {
	now, err := session.State(ctx, 0)
	if err != nil {
		return err
	}
	head, t := now.Seq, &timeline{state: now}
	after := max(0, head-history)
	for _, id := range pendingAt(&now.State, after) {
		sent, err := session.Message(ctx, id)
		if err != nil {
			return err
		}
		t.show(&sent.Event)
	}
	for e, err := range session.Events(ctx, after) {
		if err != nil {
			return err
		}
		if e.Seq <= head {
			t.show(&e)
		}
	}
	options := chat.FollowOptions{After: head, LogID: now.LogID, Epoch: &now.Epoch, Reasoning: true, OnConnection: func(err error) {
		tell(func(m *model) { m.lost = err })
	}}
	tell(func(m *model) { m.timeline, m.top = t, atEnd })

	// Events are shown together with the state that they lead to, so that the two never disagree.
	var unshown []chat.Event
	for u, err := range session.Follow(ctx, options) {
		switch e := u.Event; {
		case err != nil:
			return err
		case e == nil:
			tell(func(*model) { t.stream(u) })
		case e.Type == chat.TextErased || e.Seq > head+maxEvents:
			return nil
		default:
			if e.Seq > now.Seq {
				if now, err = session.State(ctx, 0); err != nil || now.LogID != options.LogID || now.Epoch != *options.Epoch {
					return err
				}
			}
			if unshown = append(unshown, *e); e.Seq == now.Seq {
				events, state := unshown, now
				tell(func(*model) { t.advance(events, state) })
				unshown = nil
			}
		}
	}
	return ctx.Err()
}

// beat says that somebody is here. A failure shows as the follower's lost connection.
func beat(ctx context.Context, session *chat.Session, timeout time.Duration) {
	const attemptTimeout = 10 * time.Second
	for tick := time.Tick(chat.HeartbeatInterval(timeout)); ; {
		attempt, cancel := context.WithTimeout(ctx, attemptTimeout)
		_ = session.Heartbeat(attempt)
		cancel()
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
	}
}

// pendingAt lists the messages that were pending at a past seq, and are now pending or being read.
func pendingAt(s *chat.State, seq int64) (ids []string) {
	for i := range s.Queues {
		messages := s.Queues[i].Pending
		if t := s.Queues[i].Turn; t != nil && t.Seq > seq {
			messages = slices.Concat(t.Reading(), messages)
		}
		for _, m := range messages {
			if m.Seq <= seq {
				ids = append(ids, m.ID)
			}
		}
	}
	return ids
}
