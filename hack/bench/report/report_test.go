package report_test

import (
	"testing"

	"parley.dev/parley/hack/bench/report"
)

func TestCompare(t *testing.T) {
	for name, tc := range map[string]struct {
		goal   report.Goal
		parley float64
		best   string
		ratio  float64
		holds  bool
	}{
		"a rate on its target": {report.AtLeast(8), 320, "high", 8, true},
		"a rate below it":      {report.AtLeast(8), 280, "high", 7, false},
		"a time on its target": {report.AtMost(0.5), 5, "low", 2, true},
		"a time above it":      {report.AtMost(0.5), 20, "low", 0.5, false},
	} {
		t.Run(name, func(t *testing.T) {
			c := report.Comparison{Ratio: "key", Goal: tc.goal}
			c.Record("parley", report.Subject, tc.parley)
			c.Record("tiny", report.Yardstick, 1)
			c.Record("huge", report.Yardstick, 9000)
			c.Record("high", report.Peer, 40)
			for _, round := range []float64{500, 2, 10} {
				c.Record("low", report.Peer, round)
			}
			r := report.New(report.Settings{})
			r.Compare("workload", c)
			if row := r.Rows[0]; row.Baseline.Name != tc.best || r.Ratios["key"] != tc.ratio || row.Target.Holds != tc.holds {
				t.Errorf("got the ratio %g against %s, holds %t; want %+v", r.Ratios["key"], row.Baseline.Name, row.Target.Holds, tc)
			}
		})
	}
}
