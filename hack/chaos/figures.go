package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"parley.dev/parley/hack/chaos/history"
)

// figures say what a run did and found.
type figures struct {
	seed uint64
	took time.Duration
	// granted counts acknowledged requests by what they asked, and failures the log's errors by reason.
	granted, refused, failures, faults tally
	forks, events, calls, doubtful     int
	// recoveries has, for each timed kill that interrupted a turn, the longest that a queue stood still.
	recoveries []time.Duration
	violations []history.Violation
}

type tally map[string]int

func (t tally) String() string {
	total, parts := 0, []string{}
	for _, name := range slices.Sorted(maps.Keys(t)) {
		total, parts = total+t[name], append(parts, fmt.Sprint(name, " ", t[name]))
	}
	return fmt.Sprintf("%d (%s)", total, strings.Join(parts, ", "))
}

func count(seed uint64, took time.Duration, sessions []*history.Session, faults []fault, v history.Verdict) *figures {
	f := &figures{
		seed: seed, took: took, violations: v.Violations,
		granted: tally{}, refused: tally{}, failures: tally{}, faults: tally{},
	}
	for _, s := range sessions {
		f.add(s)
	}
	for _, fault := range faults {
		f.faults[fault.kind]++
		var longest time.Duration
		for _, i := range v.Interruptions {
			if fault.timed && fault.struck(i.Runner) && i.Started.Before(fault.began) {
				longest = max(longest, i.Moved.Sub(fault.began))
			}
		}
		if longest > 0 {
			f.recoveries = append(f.recoveries, longest)
		}
	}
	return f
}

func (f *figures) add(s *history.Session) {
	f.calls += len(s.Calls)
	for _, r := range s.Requests {
		if r.Refusal == "" {
			f.granted[string(r.Op)]++
		} else {
			f.refused[r.Refusal]++
		}
		if r.Doubtful {
			f.doubtful++
		}
	}
	own := s.Log
	if at := slices.IndexFunc(own, func(e history.Event) bool { return e.Type == "session.forked" }); at >= 0 {
		own = own[at:]
		f.forks++
	}
	f.events += len(own)
	for i, e := range own {
		if e.Type == "agent.error" && i > 0 && !own[i-1].Payload.Refused {
			f.failures[e.Payload.Reason]++
		}
	}
}

func (f *figures) print(out io.Writer) {
	const shown = 20
	for _, v := range f.violations[:min(shown, len(f.violations))] {
		fmt.Fprintln(out, "VIOLATION", v)
	}
	recovery := "not measured"
	if len(f.recoveries) > 0 {
		recovery = fmt.Sprintf("%.1f s at most (kills timed: %d)", slices.Max(f.recoveries).Seconds(), len(f.recoveries))
	}
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "\nSeed\t%d\nTime under load\t%s\n", f.seed, f.took.Round(time.Second))
	fmt.Fprintf(w, "Acknowledged messages\t%d by the chat API, and %d Message objects\n",
		f.granted[string(history.Send)], f.granted[string(history.Apply)])
	fmt.Fprintf(w, "Acknowledged requests\t%s\nRefused requests\t%s\n", f.granted, f.refused)
	fmt.Fprintf(w, "Requests repeated after a failure\t%d\n", f.doubtful)
	fmt.Fprintf(w, "Checked\t%d events, %d calls to agents, %d forks\n", f.events, f.calls, f.forks)
	fmt.Fprintf(w, "Turns and messages failed on record\t%s\nFaults\t%s\n", f.failures, f.faults)
	fmt.Fprintf(w, "From a kill until its queues move\t%s\nViolations\t%d\n", recovery, len(f.violations))
	_ = w.Flush()
}
