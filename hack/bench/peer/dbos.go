package main

import (
	"context"
	"fmt"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
)

// dbosQueue starts a workflow when a message finds its agent idle, with a step for each turn until
// nothing is pending. Starting it directly spares DBOS the polling of its queues. With no Conductor
// key DBOS connects to nothing but Postgres.
type dbosQueue struct {
	mailbox
	agent *agent
	dbos  dbos.Context
}

func newDBOS(ctx context.Context, o options) (queue, error) {
	box, err := newMailbox(ctx, o.store)
	if err != nil {
		return nil, err
	}
	q := &dbosQueue{mailbox: box, agent: o.agent}
	q.dbos, err = dbos.NewContext(ctx, dbos.Config{AppName: "peer", ApplicationVersion: "1", SystemDBPool: box.pool})
	if err != nil {
		return nil, err
	}
	dbos.RegisterWorkflow(q.dbos, q.converse)
	return q, dbos.Launch(q.dbos)
}

func (q *dbosQueue) Send(ctx context.Context, session string, m message) error {
	t, err := accept(session, m).run(ctx, q.pool)
	if t != nil {
		_, err = dbos.RunWorkflow(q.dbos, q.converse, t, dbos.WithWorkflowID(fmt.Sprint(session, "/", t.Number)))
	}
	return err
}

func (q *dbosQueue) converse(ctx dbos.Context, t *turn) (turns int, err error) {
	for ; t != nil && err == nil; turns++ {
		t, err = dbos.RunAsStep(ctx, func(ctx context.Context) (*turn, error) {
			return q.play(ctx, q.agent, t)
		}, dbos.WithStepName("turn"))
	}
	return turns, err
}
