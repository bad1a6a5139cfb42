package eventlog

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
	"uuid"

	"github.com/jackc/pgx/v5"

	"parley.dev/parley/internal/conversation"
)

const (
	maxWaitingAppends = 16384
	// largeAppend is the bytes of text from which an append is committed apart from the small ones.
	largeAppend = 32 << 10
	// settleTimeout is how long an append tries to learn the outcome of a commit whose answer was lost.
	settleTimeout = 3 * time.Second
	// shareTimeout is how long an append waits for its commit, at the worst behind another that hangs.
	shareTimeout = 2 * queryTimeout
)

// A Head is the end of a log. AppendID is random, and tells apart two logs of one length, as after
// the database is restored to an earlier time.
type Head struct {
	Seq      int64
	AppendID int64
	// Epoch is the one in which this was the head. A head from an earlier one takes no append.
	Epoch int64
}

// An Append adds events to a log, if its head is still After.
type Append struct {
	Ref
	After  Head
	Events []conversation.Event
	// State is the fold after Events, and Before the one that they were decided on, if the writer kept that.
	Before, State *conversation.State
	Summary       conversation.Summary
	// Lifecycle says that Events change more than the conversation, so the leader has to hear of them at once.
	Lifecycle bool
	// FreshID is a message id that the writer took to be new without looking. If it may not be, the
	// append conflicts.
	FreshID string
}

type pendingAppend struct {
	Append
	log      uuid.UUID
	id       int64
	bytes    int
	deadline time.Time
	done     chan error
}

// Append stores events and returns the new head, once they are durable. It shares a commit with
// whatever else is waiting. Cancelling ctx does not withdraw it.
func (s *Store) Append(ctx context.Context, a Append) (Head, error) {
	if _, err := s.ready(ctx); err != nil {
		return Head{}, err
	}
	p, err := newPendingAppend(a)
	if err != nil {
		return Head{}, err
	}
	ctx = context.WithoutCancel(ctx)
	if err = s.commit(ctx, p); errors.Is(err, errAnswerLost) {
		err = s.settle(ctx, p, err)
	}
	if err != nil {
		return Head{}, err
	}
	s.hints.add(Growth{a.Ref, a.State.Seq, p.lifecycleSeq(), a.Unclaimed()})
	return Head{a.State.Seq, p.id, a.After.Epoch}, nil
}

func newPendingAppend(a Append) (*pendingAppend, error) {
	log, err := uuid.Parse(a.LogID)
	if err != nil {
		return nil, fmt.Errorf("reading the log's id: %w", err)
	}
	p := &pendingAppend{Append: a, log: log, done: make(chan error, 1)}
	p.id = rand.Int64() | 1 //nolint:gosec // it need only differ from the head's other values
	for i := range a.Events {
		p.bytes += a.Events[i].Bytes()
	}
	return p, nil
}

func (p *pendingAppend) lifecycleSeq() int64 {
	if p.Lifecycle {
		return p.State.Seq
	}
	return 0
}

func (p *pendingAppend) mark() Mark {
	return Mark{Epoch: p.After.Epoch, LogID: p.LogID, Seq: p.State.Seq, AppendID: p.id}
}

func (s *Store) commit(ctx context.Context, p *pendingAppend) error {
	if p.fork() != nil { // it copies a whole log, and must not hold up others
		s.commitTogether(ctx, s.in(p.Namespace).slow(), []*pendingAppend{p})
		return <-p.done
	}
	waiting := s.small
	if p.deadline = time.Now().Add(shareTimeout); p.bytes >= largeAppend {
		waiting = s.large
	}
	select {
	case waiting <- p:
	default:
		return ErrOverloaded
	}
	select {
	case err := <-p.done:
		return err
	case <-ctx.Done():
		return fmt.Errorf("%w: %w", errAnswerLost, ctx.Err())
	case <-s.stopped:
		return fmt.Errorf("%w: this replica is stopping", ErrUnavailable)
	}
}

// settle learns what became of an append by trying it again. Asking would not do: the first try may
// still be on its way. Once the head has moved, the stored events say whose append moved it, and a
// confirmed read of them that it is durable.
func (s *Store) settle(ctx context.Context, p *pendingAppend, err error) error {
	ctx, cancel := context.WithTimeout(ctx, settleTimeout)
	defer cancel()
	for ; ctx.Err() == nil; pause(ctx, 100*time.Millisecond) {
		if err = s.commit(ctx, p); err == nil {
			return nil
		}
		if !errors.Is(err, ErrConflict) {
			continue
		}
		var ours []bool
		ours, err = s.in(p.Namespace).confirmed().query(ctx, pgx.RowTo[bool], selectAppended, p.log, p.After.Seq+1, p.id)
		switch {
		case err == nil && ours[0]:
			s.rewinds.mark(p.mark())
			return nil
		case err == nil:
			return ErrConflict
		}
	}
	return fmt.Errorf("%w: the outcome of a commit is not known: %s", ErrUnavailable, err.Error())
}
