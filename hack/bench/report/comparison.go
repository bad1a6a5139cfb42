package report

import "slices"

// A Role is why a system is in a comparison.
type Role string

// Parley is the subject, and is judged against the best peer. A yardstick only shows what is possible.
const (
	Subject   Role = "subject"
	Peer      Role = "peer"
	Yardstick Role = "yardstick"
)

// A Comparison is one measure on several systems.
type Comparison struct {
	// Ratio is its key in [Report.Ratios].
	Ratio   string   `json:"ratio"`
	Measure string   `json:"measure"`
	Unit    string   `json:"unit"`
	Goal    Goal     `json:"-"`
	Results []Result `json:"results"`
}

// A Result is one system's figures.
type Result struct {
	System string    `json:"system"`
	Role   Role      `json:"role"`
	Median float64   `json:"median"`
	Rounds []float64 `json:"rounds"`
}

// Record adds the figure of one round.
func (c *Comparison) Record(system string, role Role, figure float64) {
	i := slices.IndexFunc(c.Results, func(r Result) bool { return r.System == system })
	if i < 0 {
		i, c.Results = len(c.Results), append(c.Results, Result{System: system, Role: role})
	}
	r := &c.Results[i]
	r.Rounds = append(r.Rounds, figure)
	sorted := slices.Sorted(slices.Values(r.Rounds))
	r.Median = (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// best returns nil if no system had the role.
func (c *Comparison) best(role Role) (best *Result) {
	for i := range c.Results {
		if r := &c.Results[i]; r.Role == role && (best == nil || c.Goal.advantage(r.Median, best.Median) > 1) {
			best = r
		}
	}
	return best
}
