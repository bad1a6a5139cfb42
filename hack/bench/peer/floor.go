package main

import (
	"context"
	"log"
	"sync"

	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	floorSchema = `CREATE TABLE events (session text, seq bigint, type text NOT NULL, text text NOT NULL, PRIMARY KEY (session, seq))`
	floorInsert = `INSERT INTO events SELECT * FROM unnest($1::text[], $2::bigint[], $3::text[], $4::text[])`
)

// floorQueue is the least work that still commits before it acts: state in memory, and one insert
// for whatever is waiting. It has no fencing and no recovery, so it is a yardstick and no peer.
type floorQueue struct {
	pool  *pgxpool.Pool
	agent *agent
	wake  chan struct{}

	mu       sync.Mutex
	sessions map[string]*floorSession
	waiting  *floorBatch
}

type floorSession struct {
	name    string
	seq     int64
	turns   int
	busy    bool
	pending []message
}

type floorBatch struct {
	sessions, types, texts []string
	seqs                   []int64

	committed chan struct{}
	err       error
}

func newFloorBatch() *floorBatch { return &floorBatch{committed: make(chan struct{})} }

func (b *floorBatch) add(s *floorSession, eventType, text string) {
	s.seq++
	b.sessions, b.seqs = append(b.sessions, s.name), append(b.seqs, s.seq)
	b.types, b.texts = append(b.types, eventType), append(b.texts, text)
}

func newFloor(ctx context.Context, o options) (queue, error) {
	pool, err := connect(ctx, o.store, floorSchema)
	if err != nil {
		return nil, err
	}
	q := &floorQueue{
		pool: pool, agent: o.agent, wake: make(chan struct{}, 1),
		sessions: map[string]*floorSession{}, waiting: newFloorBatch(),
	}
	go q.write(ctx)
	return q, nil
}

func (q *floorQueue) Open(_ context.Context, session string) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.sessions[session] = &floorSession{name: session}
	return nil
}

func (q *floorQueue) Send(ctx context.Context, session string, m message) error {
	t, err := q.commit(session, "message", m.Text, func(s *floorSession) { s.pending = append(s.pending, m) })
	if t != nil {
		go q.converse(context.WithoutCancel(ctx), t)
	}
	return err
}

func (q *floorQueue) converse(ctx context.Context, t *turn) {
	for t != nil {
		reply, err := q.agent.call(ctx, t)
		if err == nil {
			t, err = q.commit(t.Session, "response", reply, func(s *floorSession) { s.busy = false })
		}
		if err != nil {
			log.Print(err)
			return
		}
	}
}

// commit records an event and its effect, and returns the turn that this starts, or nil.
func (q *floorQueue) commit(session, eventType, text string, apply func(*floorSession)) (next *turn, err error) {
	q.mu.Lock()
	s, batch := q.sessions[session], q.waiting
	apply(s)
	batch.add(s, eventType, text)
	if !s.busy && s.pending != nil {
		s.turns++
		next = &turn{Session: session, Number: s.turns, Messages: s.pending}
		s.busy, s.pending = true, nil
		batch.add(s, "delivered", "")
	}
	q.mu.Unlock()

	select {
	case q.wake <- struct{}{}:
	default:
	}
	if <-batch.committed; batch.err != nil {
		return nil, batch.err
	}
	return next, nil
}

func (q *floorQueue) write(ctx context.Context) {
	for range q.wake {
		q.mu.Lock()
		batch := q.waiting
		q.waiting = newFloorBatch()
		q.mu.Unlock()
		if batch.seqs != nil {
			_, batch.err = q.pool.Exec(ctx, floorInsert, batch.sessions, batch.seqs, batch.types, batch.texts)
		}
		close(batch.committed)
	}
}
