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
	// workerTurns and callbackTurns leave out the runs that resume a turn.
	workerTurns, callbackTurns, workersKilled int
	// steering counts the messages that steer by their fate.
	steering tally
	// followed counts the events that followers received, and corrections those that set a log's time back.
	followed, corrections int
	// misdated counts the Message objects that a wrong clock put out of order.
	misdated int
	// unreplicated counts the acknowledged messages that the rewinds took.
	rewinds, unreplicated int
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

func count(seed uint64, took time.Duration, run *history.Run, faults []fault, v history.Verdict) *figures {
	f := &figures{
		seed: seed, took: took, rewinds: len(run.Rewinds), unreplicated: v.Unreplicated, misdated: v.Misdated, violations: v.Violations,
		granted: tally{}, refused: tally{}, failures: tally{}, faults: tally{}, steering: v.Steering,
	}
	for _, s := range run.Sessions {
		f.add(s)
	}
	for _, fault := range faults {
		f.faults[fault.kind]++
		var longest time.Duration
		for _, i := range v.Interruptions {
			// A time that is days away was stamped during a jump of the clock, and so by another fault.
			nearby := i.Started.Sub(fault.began).Abs() < jumpSize/2 && i.Moved.Sub(fault.began).Abs() < jumpSize/2
			if fault.timed() && fault.struck(i.Runner) && i.Started.Before(fault.began) && nearby {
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
	for i := range s.Calls {
		switch call := &s.Calls[i]; {
		case call.Decision.Approval != "":
		case call.Claim != "":
			f.workerTurns++
		case call.Callback:
			f.callbackTurns++
		}
	}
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
	for _, stream := range s.Streams {
		f.followed += len(stream.Events)
	}
	own := s.Log
	if at := slices.IndexFunc(own, func(e history.Event) bool { return e.Type == "session.forked" }); at >= 0 {
		own = own[at:]
		f.forks++
	}
	f.events += len(own)
	for _, e := range own {
		switch {
		case e.Type == "clock.corrected":
			f.corrections++
		case e.Type == "agent.error" && !history.IsRefusal(s.Log, &e):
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
	fmt.Fprintf(w, "Checked\t%d events, %d calls to agents, %d forks, %d events received by followers\n", f.events, f.calls, f.forks, f.followed)
	fmt.Fprintf(w, "Turns taken by workers\t%d, or %.0f a second\n", f.workerTurns, float64(f.workerTurns)/f.took.Seconds())
	fmt.Fprintf(w, "Turns answered with 202\t%d\nWorkers killed\t%d\nSteering messages\t%s\n", f.callbackTurns, f.workersKilled, f.steering)
	fmt.Fprintf(w, "Turns and messages failed on record\t%s\nFaults\t%s\n", f.failures, f.faults)
	fmt.Fprintf(w, "Clock corrections on record\t%d\n", f.corrections)
	fmt.Fprintf(w, "Message objects reordered by a wrong clock\t%d\n", f.misdated)
	fmt.Fprintf(w, "Rewinds\t%d, which took %d acknowledged messages\n", f.rewinds, f.unreplicated)
	fmt.Fprintf(w, "From a kill until its queues move\t%s\nViolations\t%d\n", recovery, len(f.violations))
	_ = w.Flush()
}
