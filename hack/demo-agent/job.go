package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"parley.dev/parley/api/chat"
)

// jobBeat is how often a job reports its progress, and so hears of steering or a stop.
const jobBeat = time.Second

// job is a turn that has left Parley, by a 202 or by a claim. It works for as long as it is asked to, and can be steered.
func (a *agent) job(ctx context.Context, run *chat.Run) (chat.Answer, error) {
	_, asked, _ := strings.Cut(strings.TrimSpace(run.Text), " ")
	done, beat := time.After(duration(asked)), time.Tick(jobBeat)
	fmt.Fprint(run, "Working.")
	for {
		if err := run.Flush(ctx); err != nil {
			return chat.Answer{}, err
		}
		select {
		case <-beat:
			fmt.Fprint(run, ".")
		case <-run.Steered():
			taken, err := run.Take(ctx)
			if err != nil {
				return chat.Answer{}, err
			}
			for _, m := range taken.Messages {
				fmt.Fprintf(run, " I heard: %s.", quote(m.Text))
			}
		case <-a.release:
			done = time.After(0)
		case <-done:
			fmt.Fprint(run, " Done.")
			return chat.Answer{}, nil
		case <-ctx.Done():
			return chat.Answer{}, context.Cause(ctx)
		}
	}
}

// inBackground does a job that was answered with 202, and then posts a last word.
func (a *agent) inBackground(ctx context.Context, request []byte) error {
	var p chat.Prompt
	if err := json.Unmarshal(request, &p); err != nil {
		return err
	}
	transport, err := a.transport()
	if err != nil {
		return err
	}
	run := chat.New(&http.Client{Transport: transport}, strings.TrimSuffix(p.Callback.URL, p.Callback.Path)).Run(p)
	answer, err := a.job(ctx, run)
	if err == nil {
		err = run.Finish(ctx, answer)
	}
	if err == nil && a.cluster != nil {
		_, err = a.cluster.Session(p.Namespace, p.Session).Post(ctx, chat.PostRequest{Agent: p.Agent, Text: "I have also tidied up."})
	}
	return err
}
