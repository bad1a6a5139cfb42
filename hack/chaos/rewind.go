package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"parley.dev/parley/api/chat"
	"parley.dev/parley/hack/chaos/history"
)

// noticeLimit is how long the managers get to count a rewind, before the history says that they did not.
const noticeLimit = time.Minute

// A rewind is a failover to an asynchronous standby, with the logs from just before it, by session.
type rewind struct {
	history.Rewind
	epochs map[string]history.Epoch
}

// failOverAsync promotes a standby that lacks at least one acknowledged message.
func (r *rig) failOverAsync(ctx context.Context, f *fault) error {
	before, err := r.rewindCounts(ctx)
	if err != nil {
		return err
	}
	w := &rewind{}
	r.load.safeSince.Store(nil)
	if w.Replicated, err = r.outrunStandby(ctx, f.hold); err != nil {
		return err
	}
	for _, proxy := range r.database.proxies {
		proxy.Refuse()
	}
	w.Fenced = time.Now()
	if w.epochs, err = r.promoteFenced(ctx); err != nil {
		return err
	}
	for _, proxy := range r.database.proxies {
		proxy.Restore()
	}
	w.Counted, w.Noticed = r.awaitRewindCounted(ctx, before), time.Now()
	r.rewinds = append(r.rewinds, w)
	r.load.safeSince.Store(&w.Noticed)
	return r.database.addStandby(ctx)
}

// forgetLostForks leaves out the forks whose copies a rewind took, since they have no log to check.
func (r *rig) forgetLostForks(ctx context.Context) error {
	var kept []*session
	for i, s := range r.load.all() {
		probe := &history.Request{Op: "state"}
		err := r.load.newClient(s, "ana", i).ask(ctx, probe, func(ctx context.Context, s *chat.Session) error { return errOf(s.State(ctx, 0)) })
		switch {
		case err != nil:
			return err
		case probe.Refusal == "":
			kept = append(kept, s)
		case probe.Refusal == string(chat.DatabaseRewound) && s.source != "" && len(r.rewinds) > 0:
			r.log.Printf("a rewind took the fork %s, which says so", s.name)
		default:
			return fmt.Errorf("the state of %s is refused as %s", s.name, probe.Refusal)
		}
	}
	r.load.sessions = kept
	return nil
}

// outrunStandby stalls the standby, and lets commits go on without it. It returns a time before which the standby has them all.
func (r *rig) outrunStandby(ctx context.Context, hold time.Duration) (time.Time, error) {
	if err := r.database.primary.Load().SetSynchronousStandbyNames(ctx, ""); err != nil {
		return time.Time{}, err
	}
	replicated := time.Now()
	if err := r.database.standby.CatchUp(ctx); err != nil {
		return time.Time{}, err
	}
	r.database.standby.Stall()
	stalled := time.Now()
	pause(ctx, hold)
	return replicated, persist(ctx, func(context.Context, int) error {
		if sent := r.load.lastSent.Load(); sent == nil || sent.Before(stalled) {
			return errors.New("no message was acknowledged while the standby was stalled")
		}
		return nil
	})
}

// promoteFenced fails over while no manager can write, and returns what each log was and how much of it is left.
func (r *rig) promoteFenced(ctx context.Context) (map[string]history.Epoch, error) {
	old, err := r.database.logs(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.database.promote(ctx); err != nil {
		return nil, err
	}
	kept, err := r.database.logs(ctx)
	epochs := map[string]history.Epoch{}
	for session, log := range old {
		epochs[session] = history.Epoch{Log: log, Kept: int64(len(kept[session]))}
	}
	return epochs, err
}

// allEvents gives each event as the chat API does. The checker compares the two, for every event that a rewind keeps.
const allEvents = `
SELECT l.session, jsonb_build_object(
    'seq', e.seq, 'time', e.time, 'type', e.type, 'agent', e.agent,
    'actor', jsonb_build_object('kind', e.actor_kind, 'name', e.actor, 'onBehalfOf', e.on_behalf_of),
    'payload', e.payload::jsonb || jsonb_build_object(
        'text', concat(steps.text, convert_from(e.body, 'UTF8')),
        'parts', convert_from(e.structure, 'UTF8')::jsonb -> 'parts', 'erased', e.erased))
FROM parley.logs l JOIN parley.events e ON e.log = l.id AND e.seq <= l.seq, LATERAL (
    SELECT string_agg(convert_from(body, 'UTF8'), '' ORDER BY seq) AS text FROM parley.events
    WHERE log = e.log AND agent = e.agent AND type = 'turn.step' AND e.type <> type AND e.payload::jsonb -> 'steps' ? 'textBytes'
      AND seq BETWEEN (e.payload::jsonb -> 'steps' -> 'firstSeq')::bigint AND e.seq) steps
ORDER BY e.log, e.seq`

// logs reads every session's log from the primary itself, since the managers are cut off from it.
func (d *database) logs(ctx context.Context) (map[string][]history.Event, error) {
	logs := map[string][]history.Event{}
	err := d.connected(ctx, func(conn *pgx.Conn) error {
		var session string
		var event history.Event
		rows, _ := conn.Query(ctx, allEvents) // ForEachRow returns its error
		return errOf(pgx.ForEachRow(rows, []any{&session, &event}, func() error {
			logs[session], event = append(logs[session], event), history.Event{}
			return nil
		}))
	})
	if err != nil {
		return nil, fmt.Errorf("reading the logs from Postgres: %w", err)
	}
	return logs, nil
}
