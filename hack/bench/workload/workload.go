// Package workload holds what the benchmark measures, a workload to a file, each with its targets.
package workload

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"strings"
	"time"

	"parley.dev/parley/hack/bench/load"
	"parley.dev/parley/hack/bench/report"
	"parley.dev/parley/hack/bench/rig"
)

type workload struct {
	name string
	run  func(*bench, context.Context) error
	// compares is set if the workload runs on every system, and not only on Parley.
	compares bool
}

// The two that leave thousands of sessions behind come last.
var workloads = []workload{
	{name: "throughput", run: (*bench).throughput, compares: true},
	{name: "latency", run: (*bench).latency, compares: true},
	{name: "handover", run: (*bench).handover, compares: true},
	{name: "variants", run: (*bench).variants},
	{name: "lifecycle", run: (*bench).lifecycle},
	{name: "plugin", run: (*bench).plugin},
	{name: "objects", run: (*bench).objects},
	{name: "long-log", run: (*bench).longLog},
	{name: "export", run: (*bench).export},
	{name: "open-turns", run: (*bench).openTurns},
	{name: "idle", run: (*bench).idle},
}

// Names lists the workloads in the order that they run.
func Names() (names []string) {
	for _, w := range workloads {
		names = append(names, w.name)
	}
	return names
}

// A bench is what the workloads share.
type bench struct {
	report.Settings
	rig    *rig.Rig
	parley *rig.Parley
	report *report.Report
	// workload is the name of the one that is running.
	workload string
	logs     *seededLogs
}

// Run runs the named workloads. One that fails, or whose messages did not all reach the agent once
// and in order, leaves no figures in the report and does not stop the others.
func Run(ctx context.Context, r *rig.Rig, results *report.Report, names []string) error {
	b := &bench{Settings: results.Settings, rig: r, parley: r.Parley, report: results}
	var failures []error
	for _, w := range workloads {
		if !slices.Contains(names, w.name) || !w.compares && b.parley == nil {
			continue
		}
		start := time.Now()
		if err := b.run(ctx, w); err != nil {
			results.Fail(w.name, err)
			failures = append(failures, fmt.Errorf("%s: %w", w.name, err))
			log.Printf("%s failed: %v", w.name, err)
			continue
		}
		log.Printf("%s took %s", w.name, time.Since(start).Round(100*time.Millisecond))
	}
	return errors.Join(failures...)
}

func (b *bench) run(ctx context.Context, w workload) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	b.workload = w.name
	err := errors.Join(w.run(b, ctx), b.rig.Agent.Verify())
	if err != nil && b.parley != nil {
		b.parley.Abandon()
		b.logs = nil
	}
	return err
}

func (b *bench) add(rows ...report.Row) { b.report.Add(b.workload, rows...) }

// scaled applies --scale to a size.
func (b *bench) scaled(n int) int { return max(1, int(float64(n)*b.Scale)) }

// profiled runs a timed part of a workload on Parley, under the profiler if that is on.
func (b *bench) profiled(ctx context.Context, part string, run func() error) error {
	return b.parley.Profile(ctx, b.workload+"-"+strings.ReplaceAll(part, " ", "-"), b.Duration, run)
}

// pingPong is the figures of conversations that each send, wait for the agent's answer, and repeat.
type pingPong struct {
	turnsPerSecond float64
	toAck, toAgent load.Samples
}

func playPingPong(ctx context.Context, conversations []*load.Conversation, d time.Duration) (p *pingPong, err error) {
	p = new(pingPong)
	p.turnsPerSecond, err = load.Drive(ctx, conversations, d, p.exchange)
	return p, err
}

func (p *pingPong) exchange(ctx context.Context, c *load.Conversation) error {
	e, err := c.Exchange(ctx)
	p.toAck.Add(e.ToAck)
	p.toAgent.Add(e.ToAgent)
	return err
}

// warmUp opens the connections of both hops, and fills caches and prepared statements.
func warmUp(ctx context.Context, conversations []*load.Conversation) error {
	_, err := playPingPong(ctx, conversations, 200*time.Millisecond)
	return err
}
