package main

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

// riverQueue makes each turn a job, inserted by the transaction that starts the turn.
type riverQueue struct {
	river.WorkerDefaults[*turn]
	mailbox
	agent  *agent
	client *river.Client[pgx.Tx]
}

// Kind makes a turn the arguments of a job.
func (*turn) Kind() string { return "turn" }

func newRiver(ctx context.Context, o options) (queue, error) {
	box, err := newMailbox(ctx, o.store)
	if err != nil {
		return nil, err
	}
	driver := riverpgxv5.New(box.pool)
	migrator, err := rivermigrate.New(driver, nil)
	if err != nil {
		return nil, err
	}
	if _, err := migrator.Migrate(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return nil, err
	}

	q := &riverQueue{mailbox: box, agent: o.agent}
	workers := river.NewWorkers()
	river.AddWorker(workers, q)
	q.client, err = river.NewClient(driver, &river.Config{
		Workers: workers,
		Queues:  map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 1000}},
		// The least that River allows. Its defaults are 100 ms and a second.
		FetchCooldown:     time.Millisecond,
		FetchPollInterval: time.Millisecond,
		MaxAttempts:       1,
	})
	if err != nil {
		return nil, err
	}
	return q, q.client.Start(ctx)
}

func (q *riverQueue) Send(ctx context.Context, session string, m message) error {
	return q.commit(ctx, accept(session, m))
}

// Work leaves the job's completion to River, which batches those, instead of adding it to the transaction.
func (q *riverQueue) Work(ctx context.Context, job *river.Job[*turn]) error {
	reply, err := q.agent.call(ctx, job.Args)
	if err != nil {
		return err
	}
	return q.commit(ctx, finish(job.Args, reply))
}

func (q *riverQueue) commit(ctx context.Context, c *command) error {
	return pgx.BeginFunc(ctx, q.pool, func(tx pgx.Tx) error {
		next, err := c.run(ctx, tx)
		if next != nil {
			_, err = q.client.InsertTx(ctx, tx, next, nil)
		}
		return err
	})
}
