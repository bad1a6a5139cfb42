package draft

import (
	"context"
	"errors"
	"time"

	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"parley.dev/parley/internal/eventlog"
)

const (
	relayEvery = 100 * time.Millisecond
	// The chunks of a run that nobody has renewed for abandonedAfter were left by a killed replica.
	renewEvery     = 10 * time.Second
	abandonedAfter = 3 * renewEvery

	roundTimeout  = 2 * time.Second
	maxFlushBytes = 8 << 20
)

// NeedLeaderElection is false: every replica runs turns and has followers.
func (*Hub) NeedLeaderElection() bool { return false }

// Start relays drafts between replicas until ctx ends. Whatever fails is made up for in a later
// round, and only delays fragments.
func (h *Hub) Start(ctx context.Context) error {
	relay, renew := time.NewTicker(relayEvery), time.NewTicker(renewEvery)
	defer relay.Stop()
	defer renew.Stop()
	for {
		select {
		case <-relay.C:
			round(ctx, h.flush, h.discard, h.poll)
		case <-renew.C:
			round(ctx, h.renew)
		case <-ctx.Done():
			round(ctx, h.discard)
			return nil
		}
	}
}

func round(ctx context.Context, steps ...func(context.Context) error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), roundTimeout)
	defer cancel()
	var err error
	for _, step := range steps {
		err = errors.Join(err, step(ctx))
	}
	if err != nil {
		logf.FromContext(ctx).V(1).Info("Relaying drafts failed", "error", err)
	}
}

// each visits every draft under the lock.
func (h *Hub) each(visit func(eventlog.Run, *draft)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for run, d := range h.drafts {
		visit(run, d)
	}
}

// flush stores what this replica's runs have written since the last round.
func (h *Hub) flush(ctx context.Context) error {
	if !h.peers() {
		return nil
	}
	var chunks []eventlog.Chunk
	room := maxFlushBytes
	h.each(func(run eventlog.Run, d *draft) {
		if fresh := d.text[d.stored:]; d.writing && d.local && len(fresh) > 0 && room > 0 {
			chunks = append(chunks, eventlog.Chunk{Run: run, End: len(d.text), Body: fresh})
			d.offered, room = true, room-len(fresh)
		}
	})
	if len(chunks) == 0 {
		return nil
	}
	if err := h.store.PutChunks(ctx, chunks); err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, c := range chunks {
		if d := h.drafts[c.Run]; d != nil && d.writing { // if not, it may be a new one that a late reader made
			d.stored = c.End
		}
	}
	return nil
}

// discard deletes the chunks of the runs that have ended.
func (h *Hub) discard(ctx context.Context) error {
	h.mu.Lock()
	ended := h.ended
	h.ended = nil
	h.mu.Unlock()
	if len(ended) == 0 {
		return nil
	}
	// After a failure the chunks are no longer renewed, and so are deleted as abandoned.
	return h.store.DeleteChunks(ctx, ended)
}

// poll fetches what other replicas have added to the drafts that are followed here. One that
// has outgrown its namespace's memory stands still, and its followers get the text with the turn's end.
func (h *Hub) poll(ctx context.Context) error {
	var have []eventlog.Chunk
	h.each(func(run eventlog.Run, d *draft) {
		if !d.local && d.memory.Set(int64(cap(d.text))) == nil {
			have = append(have, eventlog.Chunk{Run: run, End: len(d.text)})
		}
	})
	if len(have) == 0 {
		return nil
	}
	chunks, err := h.store.ChunksAfter(ctx, have)
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, c := range chunks {
		if d := h.drafts[c.Run]; d != nil && !d.local {
			d.extend(c)
		}
	}
	return err
}

// extend takes what is new in a chunk. Chunks overlap when a flush was repeated.
func (d *draft) extend(c eventlog.Chunk) {
	if fresh := c.End - len(d.text); fresh > 0 && fresh <= len(c.Body) {
		d.text = append(d.text, c.Body[len(c.Body)-fresh:]...)
		d.wake()
	}
}

// renew keeps this replica's chunks from being taken as abandoned, and deletes those that are. A
// draft that Postgres has lost, as it does in a crash, is stored again from its start.
func (h *Hub) renew(ctx context.Context) error {
	var stored []eventlog.Run
	h.each(func(run eventlog.Run, d *draft) {
		if d.writing && d.stored > 0 {
			stored = append(stored, run)
		}
	})
	lost, err := h.store.RenewChunks(ctx, stored, abandonedAfter)
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, run := range lost {
		if d := h.drafts[run]; d != nil {
			d.stored = 0
		}
	}
	return err
}
