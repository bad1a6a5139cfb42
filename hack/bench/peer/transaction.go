package main

import (
	"context"
	"log"
)

// transactionQueue is the mailbox alone: a transaction with a row lock for each command, and a
// goroutine for each turn. Nothing recovers a turn after a crash, so it is a yardstick and no peer.
type transactionQueue struct {
	mailbox
	agent *agent
}

func newTransaction(ctx context.Context, o options) (queue, error) {
	box, err := newMailbox(ctx, o.store)
	return &transactionQueue{box, o.agent}, err
}

func (q *transactionQueue) Send(ctx context.Context, session string, m message) error {
	t, err := accept(session, m).run(ctx, q.pool)
	if t != nil {
		go q.converse(context.WithoutCancel(ctx), t)
	}
	return err
}

func (q *transactionQueue) converse(ctx context.Context, t *turn) {
	for t != nil {
		var err error
		if t, err = q.play(ctx, q.agent, t); err != nil {
			log.Print(err)
		}
	}
}
