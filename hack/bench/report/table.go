package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
)

// Print writes the systems side by side, and then Parley's figures with their targets.
func (r *Report) Print(out io.Writer) error {
	s := r.Settings
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "\n%s; --duration=%s --rounds=%d --scale=%g\n", r.Machine, s.Duration, s.Rounds, s.Scale)
	if len(r.Comparisons) > 0 {
		fmt.Fprintf(w, "\nMEDIAN OF THE ROUNDS\t%s\n", strings.ToUpper(strings.Join(s.Systems, "\t")))
	}
	for _, c := range r.Comparisons {
		fmt.Fprintf(w, "%s (%s)", c.Measure, c.Unit)
		for _, result := range c.Results {
			fmt.Fprintf(w, "\t%s", figure(result.Median))
		}
		fmt.Fprintln(w)
	}
	if len(r.Rows) > 0 {
		fmt.Fprintln(w, "\nMEASURE\tPARLEY\tAGAINST\tTARGET\tHOLDS")
	}
	for _, row := range r.Rows {
		fmt.Fprintf(w, "%s\t%s %s\t%s\t%s\n", row.Measure, figure(row.Value), row.Unit, row.against(), row.verdict())
	}
	return w.Flush()
}

func (r Row) against() string {
	if r.Baseline == nil {
		return "-"
	}
	return fmt.Sprintf("%.2fx %s (%s)", r.Value/r.Baseline.Value, r.Baseline.Name, figure(r.Baseline.Value))
}

func (r Row) verdict() string {
	switch {
	case r.Target == nil:
		return "-\t-"
	case r.Target.Holds:
		return r.Target.Text + "\tyes"
	}
	return r.Target.Text + "\tNO"
}

// figure keeps about three digits, which is more than two runs agree on.
func figure(value float64) string {
	decimals := 2
	switch {
	case value >= 100:
		decimals = 0
	case value >= 10:
		decimals = 1
	}
	return strconv.FormatFloat(value, 'f', decimals, 64)
}
