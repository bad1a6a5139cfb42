package main

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/hack/chaos/history"
)

// callbackLimit is well past the webhooks' turnTimeout.
const callbackLimit = 30 * time.Second

// A job is a run that has left Parley, as its agent sees it: a worker's, or a webhook's that answered 202.
type job struct {
	agents *agents
	run    *chat.Run
	// index is that of its call, among the session's.
	index int
	call  history.Call
	// lasts is how long it waits for steering. One that does not wait answers in a single request.
	lasts time.Duration
}

// takeOn records a run as a call, and settles what its agent will do.
func (a *agents) takeOn(run *chat.Run, claim string) (*job, error) {
	j := &job{agents: a, run: run}
	if err := recode(run.Prompt, &j.call); err != nil {
		return nil, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	j.index = len(a.calls[run.Session])
	j.call.Claim, j.call.Callback, j.call.Reply = claim, claim == "", reply(j.index, run.Session)
	j.call.Asks = run.Decision == nil && a.rand.IntN(a.longOneIn*20) == 0
	if j.call.Callback || a.rand.IntN(a.longOneIn) == 0 {
		j.call.Steps, j.lasts = 1, upTo(a.rand, 500*time.Millisecond)
	}
	a.calls[run.Session] = append(a.calls[run.Session], j.call)
	return j, nil
}

func reply(number int, session string) string { return fmt.Sprintf("reply %d in %s", number, session) }

// recode passes a value to the checker, which shares no types with Parley.
func recode(from, to any) error {
	data, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, to)
}

// firstRun is 1 for the run that starts a turn, and 0 for one that resumes it.
func (j *job) firstRun() int64 {
	if j.run.Decision != nil {
		return 0
	}
	return 1
}

func (j *job) work(ctx context.Context) (chat.Answer, error) {
	answer := chat.Answer{Usage: chat.Usage{InputTokens: 3, OutputTokens: 7}}
	if j.call.Asks {
		answer.Approvals = []chat.ApprovalRequest{{Summary: "go on?"}, {Summary: "really?"}}
	}
	if j.call.Steps == 0 {
		answer.Text = j.call.Reply
		return answer, nil
	}
	fmt.Fprint(j.run, "reply")
	if err := j.run.Step(ctx, chat.Usage{OutputTokens: 1}); err != nil {
		return answer, err
	}
	select {
	case <-j.run.Steered():
	case <-time.After(j.lasts):
	case <-ctx.Done():
	}
	if err := j.take(ctx); err != nil {
		return answer, err
	}
	fmt.Fprint(j.run, strings.TrimPrefix(j.call.Reply, "reply"))
	return answer, nil
}

func (j *job) take(ctx context.Context) error {
	taken, err := j.run.Take(ctx)
	if err != nil {
		return err
	}
	var said []history.Said
	if err := recode(taken.Messages, &said); err != nil {
		return err
	}
	j.note(func(c *history.Call) { c.Took, c.Taken = true, said })
	return nil
}

// callBack does the job for a webhook. After a failure the turn is over, or is left to its timeout.
func (j *job) callBack(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, callbackLimit)
	defer cancel()
	if answer, err := j.work(ctx); err == nil && j.run.Finish(ctx, answer) == nil {
		j.finished()
	}
}

func (j *job) finished() { j.note(func(c *history.Call) { c.Finished = time.Now() }) }

func (j *job) note(change func(*history.Call)) {
	j.agents.mu.Lock()
	defer j.agents.mu.Unlock()
	change(&j.agents.calls[j.run.Session][j.index])
}
