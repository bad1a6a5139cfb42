package main

import (
	"slices"
	"testing"
	"time"
)

// TestShortRun asserts safety and progress, and nothing about speed.
func TestShortRun(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes over a minute")
	}
	o := options{replicas: maxReplicas, seed: 1, messages: 1500, faults: len(kinds), duration: time.Minute, sessions: 12, workers: 6, kinds: kindNames()}
	f, err := run(t.Context(), o, t.Output())
	if err != nil {
		t.Fatal(err)
	}
	if f.granted["send"] < o.messages || f.calls == 0 {
		t.Errorf("%d messages were acknowledged and %d calls made; want at least %d and 1", f.granted["send"], f.calls, o.messages)
	}
	if f.followed == 0 || f.unreplicated == 0 {
		t.Errorf("followers received %d events, and rewinds took %d messages; want some of each", f.followed, f.unreplicated)
	}
	if f.workerTurns == 0 || f.callbackTurns == 0 || f.workersKilled == 0 || f.steering["Taken"] == 0 {
		t.Errorf("workers took %d turns and callbacks %d, %d workers were killed, and steering was %s; want some of each",
			f.workerTurns, f.callbackTurns, f.workersKilled, f.steering)
	}
	for _, op := range []string{"apply", "repeat", "cancel", "edit", "erase", "stop", "close", "reopen", "offer", "accept", "post"} {
		if f.granted[op] == 0 {
			t.Errorf("no %s was acknowledged, so the load has stopped testing it", op)
		}
	}
}

func TestPlan(t *testing.T) {
	o := options{replicas: maxReplicas, seed: 7, faults: len(kinds), duration: time.Minute, kinds: kindNames()}
	faults := plan(o)
	for _, name := range o.kinds {
		if !slices.ContainsFunc(faults, func(f fault) bool { return f.kind == name }) {
			t.Errorf("the plan has no %s", name)
		}
	}
	if !slices.Equal(faults, plan(o)) {
		t.Error("one seed gives two plans")
	}
	if o.seed++; slices.Equal(faults, plan(o)) {
		t.Error("two seeds give one plan")
	}
}

func TestEverySeedGivesTheLongRunItsFailovers(t *testing.T) {
	for seed := range uint64(100) {
		dealt := tally{}
		for _, f := range plan(options{replicas: maxReplicas, seed: seed, faults: 204, duration: time.Minute, kinds: kindNames()}) {
			dealt[f.kind]++
		}
		if dealt["failover"] != 20 || dealt[asyncFailover] != 4 {
			t.Errorf("seed %d gives %s", seed, dealt)
		}
	}
}
