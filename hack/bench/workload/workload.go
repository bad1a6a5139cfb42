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
	// abuse is set if the workload sets out to do harm. It gets an install of its own, and if it
	// fails, what it measured until then stands.
	abuse bool
}

// The two that leave thousands of sessions behind are the last on the first install.
var workloads = append([]workload{
	{name: "throughput", run: (*bench).throughput, compares: true},
	{name: "latency", run: (*bench).latency, compares: true},
	{name: "handover", run: (*bench).handover, compares: true},
	{name: "one-sided", run: (*bench).oneSided},
	{name: "variants", run: (*bench).variants},
	{name: "lifecycle", run: (*bench).lifecycle},
	{name: "plugin", run: (*bench).plugin},
	{name: "objects", run: (*bench).objects},
	{name: "files", run: (*bench).files},
	{name: "steps", run: (*bench).steps},
	{name: "long-log", run: (*bench).longLog},
	{name: "export", run: (*bench).export},
	{name: "open-turns", run: (*bench).openTurns},
	{name: "idle", run: (*bench).idle},
}, neighbours()...)

// group is the part of the name before any slash, which chooses all the workloads that share it.
func (w workload) group() string {
	group, _, _ := strings.Cut(w.name, "/")
	return group
}

// Names lists the workloads and their groups in the order that they run.
func Names() (names []string) {
	for _, w := range workloads {
		if group := w.group(); group != w.name && !slices.Contains(names, group) {
			names = append(names, group)
		}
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
// and in order, is reported as failed and does not stop the others.
func Run(ctx context.Context, r *rig.Rig, results *report.Report, names []string) error {
	b := &bench{Settings: results.Settings, rig: r, parley: r.Parley, report: results}
	var failures []error
	for _, w := range workloads {
		chosen := slices.Contains(names, w.name) || slices.Contains(names, w.group())
		if !chosen || !w.compares && !slices.Contains(b.Systems, rig.ParleySystem) {
			continue
		}
		start := time.Now()
		if err := b.run(ctx, w); err != nil {
			results.Fail(w.name, err)
			if !w.abuse {
				results.Retract(w.name)
			}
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
	if w.abuse {
		if err := b.rig.RenewParley(ctx, fileName(w.name)); err != nil {
			return err
		}
		b.parley = b.rig.Parley
	}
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
	return b.parley.Profile(ctx, fileName(b.workload+" "+part), b.Duration, run)
}

var fileName = strings.NewReplacer(" ", "-", "/", "-").Replace

// brief is the length of a timed run that is not a round of a comparison.
func (b *bench) brief() time.Duration { return b.Duration / 2 }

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

// playAlone gives each conversation the system to itself for an equal share of d. With one on each
// replica, that is the latency of a lone client wherever its connection lands.
func playAlone(ctx context.Context, conversations []*load.Conversation, d time.Duration) (*pingPong, error) {
	p := new(pingPong)
	return p, load.Each(ctx, conversations, 1, func(ctx context.Context, c *load.Conversation) error {
		_, err := load.Drive(ctx, []*load.Conversation{c}, d/time.Duration(len(conversations)), p.exchange)
		return err
	})
}

func (p *pingPong) exchange(ctx context.Context, c *load.Conversation) error {
	e, err := c.Exchange(ctx)
	p.toAck.Add(e.ToAck)
	p.toAgent.Add(e.ToAgent)
	return err
}

// warmUp opens the connections of both hops, and fills caches and prepared statements.
func (b *bench) warmUp(ctx context.Context, conversations []*load.Conversation) error {
	_, err := playPingPong(ctx, conversations, b.WarmUp)
	return err
}
