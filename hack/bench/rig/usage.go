package rig

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/prometheus/procfs"

	"parley.dev/parley/hack/bench/load"
)

const (
	restWindow   = 1500 * time.Millisecond
	restPercent  = 5
	restPatience = 3 * time.Minute

	sampleInterval = 50 * time.Millisecond
	mebibyte       = 1 << 20
)

// Usage is what a process used over some time.
type Usage struct {
	// PeakMiB is the largest resident size that was sampled.
	PeakMiB float64
	// CPUPercent is of one core.
	CPUPercent float64
}

// Observe samples a process, which takes Linux, until during returns. The process may exit before that.
func Observe(pid int, during func() error) (Usage, error) {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return Usage{}, fmt.Errorf("observing process %d: %w", pid, err)
	}
	first, err := proc.Stat()
	if err != nil {
		return Usage{}, fmt.Errorf("observing process %d: %w", pid, err)
	}
	start, done := time.Now(), make(chan error, 1)
	go func() { done <- during() }()

	var u Usage
	sample := func() {
		if now, err := proc.Stat(); err == nil {
			u.PeakMiB = max(u.PeakMiB, float64(now.ResidentMemory())/mebibyte)
			u.CPUPercent = 100 * (now.CPUTime() - first.CPUTime()) / time.Since(start).Seconds()
		}
	}
	for ticks := time.Tick(sampleInterval); ; {
		sample()
		select {
		case <-ticks:
		case err := <-done:
			sample()
			return u, err
		}
	}
}

// Watch observes the manager for a time.
func (p *Parley) Watch(ctx context.Context, d time.Duration) (Usage, error) {
	return Observe(p.Manager.PID(), func() error { return load.Sleep(ctx, d) })
}

// AwaitRest waits for the manager to finish what it does after a run, such as writing status, so that
// the next run does not pay for that. A manager that never rests shows in the idle workload's figures.
func (p *Parley) AwaitRest(ctx context.Context) error {
	for start := time.Now(); time.Since(start) < restPatience; {
		if u, err := p.Watch(ctx, restWindow); err != nil || u.CPUPercent < restPercent {
			return err
		}
	}
	log.Printf("the manager is still busy after %s; going on", restPatience)
	return nil
}
