package controllers

import (
	"fmt"
	"testing"
	"time"

	"parley.dev/parley/internal/engine"
)

func TestStaleLogsServeTheQuietFirstAndStarveNone(t *testing.T) {
	const busy = 200
	stale, quiet := newStaleLogs(), engine.Ref{LogID: "quiet"}
	churn := func() {
		for i := range busy {
			stale.add(engine.Ref{LogID: fmt.Sprint(i)})
		}
	}
	start := time.Now()
	churn()
	if log, wait := stale.take(start); log != nil || wait <= 0 {
		t.Fatalf("took %v at once, and was told to wait %s", log, wait)
	}

	stale.add(quiet)
	served := map[engine.Ref]int{}
	for turn := range 2 * (busy + 1) {
		churn()
		log, _ := stale.take(start.Add(time.Hour))
		if _, again := served[log.ref]; !again {
			served[log.ref] = turn
		}
	}
	if turn, ok := served[quiet]; !ok || turn > 1 {
		t.Errorf("the quiet log was served: %t, at turn %d", ok, turn)
	}
	if len(served) != busy+1 {
		t.Errorf("%d of %d logs were served", len(served), busy+1)
	}
}
