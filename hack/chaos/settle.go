package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"parley.dev/parley/hack/chaos/history"
)

// settle decides the last approvals and reads everything back, until the history has no violation,
// has one that waiting cannot mend, or waitLimit has passed. It sends nothing that would wake a stranded queue.
func (r *rig) settle(ctx context.Context, run *history.Run) (*history.Run, history.Verdict, error) {
	transient := func(v history.Violation) bool { return v.Kind.Transient() }
	for giveUp := time.Now().Add(waitLimit); ; pause(ctx, time.Second) {
		steady, err := r.collect(ctx, run)
		if err != nil {
			return nil, history.Verdict{}, err
		}
		late := time.Now().After(giveUp)
		if !steady && !late {
			continue
		}
		v := history.Check(run)
		if late || len(v.Violations) == 0 {
			return run, v, nil
		}
		// The transient ones have not been given their time, and would only bury the others.
		if v.Violations = slices.DeleteFunc(v.Violations, transient); len(v.Violations) > 0 {
			return run, v, nil
		}
	}
}

// newHistory has the sessions, and what each rewind did to their logs.
func (r *rig) newHistory(faults []fault) *history.Run {
	run := &history.Run{WrongClocks: wrongClocks(faults), Obstructions: obstructions(faults)}
	for _, s := range r.load.all() {
		run.Sessions = append(run.Sessions, &history.Session{Name: s.name, Source: s.source})
	}
	for _, w := range r.rewinds {
		run.Rewinds = append(run.Rewinds, w.Rewind)
		for _, s := range run.Sessions {
			s.Epochs = append(s.Epochs, w.epochs[s.Name])
		}
	}
	return run
}

// collect reports whether no log grew since the last time. Only then do the logs and calls fit together.
func (r *rig) collect(ctx context.Context, run *history.Run) (steady bool, err error) {
	counts, err := r.rewindCounts(ctx)
	if err != nil {
		return false, err
	}
	run.RewindsCounted = slices.Max(counts)
	objects, err := r.objects(ctx)
	if err != nil {
		return false, err
	}
	for _, h := range run.Sessions {
		h.Calls, h.Objects = r.agents.callsIn(h.Name), objects[h.Name]
	}
	steady = true
	for i, s := range r.load.all() {
		ana, h := r.load.newClient(s, "ana", i), run.Sessions[i]
		if err := ana.steer(ctx); err != nil {
			return false, err
		}
		if h.Files == nil { // the erasures are over, so they do not change
			if h.Files, err = ana.readFiles(ctx, s.requests); err != nil {
				return false, err
			}
		}
		h.Requests, h.Streams = s.requests, s.follower.received()
		grew, err := r.readOn(ctx, h)
		if err != nil {
			return false, err
		}
		steady = steady && !grew && len(h.Calls) == len(r.agents.callsIn(h.Name))
	}
	run.Claims = r.workers.allClaims()
	return steady, nil
}

// readOn adds to what has been read of a log. The erasures are over, so that does not change.
func (r *rig) readOn(ctx context.Context, h *history.Session) (grew bool, err error) {
	type page struct {
		Events []history.Event `json:"events"`
		More   bool            `json:"more"`
	}
	for {
		var after int64
		if len(h.Log) > 0 {
			after = h.Log[len(h.Log)-1].Seq
		}
		p, err := get[page](ctx, r.load, fmt.Sprint(logPath(h.Name), "?limit=1000&after=", after))
		h.Log, grew = append(h.Log, p.Events...), grew || len(p.Events) > 0
		if err != nil || !p.More {
			return grew, err
		}
	}
}

// objects are by session.
func (r *rig) objects(ctx context.Context) (map[string][]history.Object, error) {
	type list struct {
		Items []history.Object `json:"items"`
	}
	objects := map[string][]history.Object{}
	for _, kind := range []string{"Session", "AgentQueue", "Message"} {
		l, err := get[list](ctx, r.load, pathOf(kind))
		if err != nil {
			return nil, err
		}
		for _, o := range l.Items {
			session := cmp.Or(o.Spec.Session, o.Metadata.Name)
			objects[session] = append(objects[session], o)
		}
	}
	return objects, nil
}
