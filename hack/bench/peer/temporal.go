package main

import (
	"context"
	"log/slog"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

const (
	taskQueue     = "sessions"
	messageSignal = "message"
	turnActivity  = "turn"
)

// temporalQueue keeps a workflow for each session. A message is a signal, and a turn is an activity,
// which the server hands straight back to the worker that scheduled it.
type temporalQueue struct {
	client client.Client
}

func newTemporal(ctx context.Context, o options) (queue, error) {
	c, err := client.DialContext(ctx, client.Options{HostPort: o.store, Logger: log.NewStructuredLogger(slog.Default())})
	if err != nil {
		return nil, err
	}
	w := worker.New(c, taskQueue, worker.Options{
		MaxConcurrentWorkflowTaskPollers: 16,
		MaxConcurrentActivityTaskPollers: 4,
	})
	w.RegisterWorkflow(sessionWorkflow)
	w.RegisterActivityWithOptions(o.agent.call, activity.RegisterOptions{Name: turnActivity})
	return &temporalQueue{c}, w.Start()
}

func (q *temporalQueue) Open(ctx context.Context, session string) error {
	_, err := q.client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{ID: session, TaskQueue: taskQueue}, sessionWorkflow, session, 1)
	return err
}

func (q *temporalQueue) Send(ctx context.Context, session string, m message) error {
	return q.client.SignalWorkflow(ctx, session, "", messageSignal, m)
}

func sessionWorkflow(ctx workflow.Context, session string, number int) error {
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: 10 * time.Minute,
		RetryPolicy:         &temporal.RetryPolicy{MaximumAttempts: 1},
	})
	signals := workflow.GetSignalChannel(ctx, messageSignal)
	for ; signals.Len() > 0 || !workflow.GetInfo(ctx).GetContinueAsNewSuggested(); number++ {
		t := &turn{Session: session, Number: number}
		for t.Messages == nil || signals.Len() > 0 {
			var m message
			signals.Receive(ctx, &m)
			t.Messages = append(t.Messages, m)
		}
		if err := workflow.ExecuteActivity(ctx, turnActivity, t).Get(ctx, nil); err != nil {
			return err
		}
	}
	return workflow.NewContinueAsNewError(ctx, sessionWorkflow, session, number)
}
