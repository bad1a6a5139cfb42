package console

import (
	"context"
	"sync"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/internal/console/view"
)

// news collects what a log's stream brings, so that a slow page never holds the stream up.
type news struct {
	// arrived signals an event or a fragment. ended is closed when the stream is lost.
	arrived, ended chan struct{}

	mu     sync.Mutex
	newest int64
	drafts map[string]*draft // by agent
}

// A draft is one run's reply so far.
type draft struct {
	run  int64
	text []byte
}

// follow returns once the stream is open. It lasts until it is lost or ctx ends.
func follow(ctx context.Context, log *chat.Session, after *chat.Snapshot) (*news, error) {
	n := &news{arrived: make(chan struct{}, 1), ended: make(chan struct{}), drafts: map[string]*draft{}}
	ctx, stop := context.WithCancelCause(ctx)
	opened := make(chan struct{})
	onConnection := func(lost error) {
		if lost != nil {
			stop(lost)
		} else if ctx.Err() == nil {
			close(opened)
		}
	}
	go func() {
		defer close(n.ended)
		for u, err := range log.Follow(ctx, chat.FollowOptions{After: after.Seq, LogID: after.LogID, OnConnection: onConnection}) {
			if err != nil {
				stop(err)
				return
			}
			n.take(u)
		}
	}()
	select {
	case <-opened:
		return n, nil
	case <-n.ended:
		return nil, context.Cause(ctx)
	}
}

func (n *news) take(u chat.Update) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if u.Event != nil {
		n.newest = u.Event.Seq
	} else if d := n.drafts[u.Delta.Agent]; d != nil && d.run == u.Delta.Run {
		d.text = append(d.text, u.Delta.Text...)
	} else {
		n.drafts[u.Delta.Agent] = &draft{u.Delta.Run, []byte(u.Delta.Text)}
	}
	select {
	case n.arrived <- struct{}{}:
	default:
	}
}

// seq is that of the newest event seen.
func (n *news) seq() int64 {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.newest
}

// replies returns what has been written of the turns that are open in s.
func (n *news) replies(s *chat.State) []view.Reply {
	n.mu.Lock()
	defer n.mu.Unlock()
	replies := []view.Reply{}
	for agent, d := range n.drafts {
		if t := s.Turn(agent); t != nil && t.Run == d.run {
			replies = append(replies, view.Reply{Agent: agent, Run: d.run, HTML: view.Markdown(string(d.text))})
		}
	}
	return replies
}
