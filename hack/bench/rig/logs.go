package rig

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/jackc/pgx/v5"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"parley.dev/parley/api/v1alpha1"
	"parley.dev/parley/hack/bench/load"
	"parley.dev/parley/hack/localstack/process"
)

// This file is all that the benchmark knows of the schema. It leaves the rest to the managers, so
// that it can measure those of another release.

// EventsPerTurn is what a message to an idle agent and its reply add to a log.
const EventsPerTurn = 3

// repeatLastTurn appends $2 copies of the turn that ends the log $1, and returns the new head's seq.
// It returns no row while that turn is open.
const repeatLastTurn = `
	WITH turn AS (
		SELECT e.*, e.seq - l.seq AS back, e.payload::jsonb AS fields
		FROM parley.logs l JOIN parley.events e ON e.log = l.id AND e.seq > l.seq - 3
		WHERE l.id = $1
	), head AS (
		UPDATE parley.logs SET seq = seq + 3 * $2::bigint, touched_at = now()
		WHERE id = $1
		  AND ARRAY(SELECT type FROM turn ORDER BY seq) = '{chat.message, chat.message_delivered, agent.response}'
		RETURNING seq
	), copies AS (
		INSERT INTO parley.events (log, seq, append_id, time, type, agent, actor_kind, actor, on_behalf_of, message_id, payload, body)
		SELECT log, turn.seq + 3 * n, append_id, (SELECT max(time) FROM turn), type, agent, actor_kind, actor, on_behalf_of,
			CASE WHEN message_id IS NOT NULL THEN id END,
			(fields || CASE type
				WHEN 'chat.message' THEN jsonb_build_object('messageId', id)
				WHEN 'chat.message_delivered' THEN jsonb_build_object('turn', number, 'messageIds', ARRAY[id], 'textSeqs', ARRAY[sent])
				ELSE jsonb_build_object('turn', number)
			END)::text,
			body
		FROM head, generate_series(1, $2::bigint) n, turn,
			LATERAL (SELECT turn.seq - back - 2 + 3 * n, (fields->>'turn')::bigint + n) AS copy (sent, number),
			LATERAL (SELECT 'seed-' || sent) AS message (id)
		ORDER BY n, turn.seq
	)
	SELECT seq FROM head`

// GrowLog adds at least that many events to a session's log, by repeating its last turn in SQL.
// It returns the last seq once every manager has folded them.
func (t *Tenant) GrowLog(ctx context.Context, session string, events int) (seq int64, err error) {
	var object v1alpha1.Session
	if err := t.Client.Get(ctx, client.ObjectKey{Namespace: t.Namespace, Name: session}, &object); err != nil {
		return 0, err
	}
	turns := (events + EventsPerTurn - 1) / EventsPerTurn
	var failure error
	err = process.Poll(ctx, func(ctx context.Context) error {
		seq, failure = t.parley.queryNumber(ctx, repeatLastTurn, object.Spec.LogID, turns)
		if errors.Is(failure, pgx.ErrNoRows) {
			return errors.New("it does not end with a plain, answered turn")
		}
		return nil
	})
	if err := cmp.Or(err, failure); err != nil {
		return 0, fmt.Errorf("growing the log of %s: %w", session, err)
	}
	return seq, load.Each(ctx, t.Direct, 1, func(ctx context.Context, replica *load.Endpoint) error {
		conn := replica.Conn()
		defer conn.Close()
		// A fold that outlasts its request leaves checkpoints, from which the next goes on.
		return process.Poll(ctx, func(ctx context.Context) error {
			_, err := conn.Do(ctx, http.MethodGet, fmt.Sprintf("%s/state?at=%d", session, seq), nil)
			return err
		})
	})
}

// StoredMiB returns the size of the texts in the tenant's logs, before compression.
func (t *Tenant) StoredMiB(ctx context.Context) (float64, error) {
	size, err := t.parley.queryNumber(ctx, `
		SELECT coalesce(sum(octet_length(e.body)), 0)
		FROM parley.logs l JOIN parley.events e ON e.log = l.id WHERE l.namespace = $1`, t.Namespace)
	return float64(size) / mebibyte, err
}

// LogsReaching counts the tenant's logs that have an event at seq.
func (t *Tenant) LogsReaching(ctx context.Context, seq int64) (int64, error) {
	return t.parley.queryNumber(ctx, `
		SELECT count(*) FROM parley.logs l JOIN parley.events e ON e.log = l.id WHERE l.namespace = $1 AND e.seq = $2`, t.Namespace, seq)
}

// Vacuum does at once the upkeep that a bulk write would otherwise bring on in the middle of a later run.
func (p *Parley) Vacuum(ctx context.Context) error {
	return errors.Join(p.Exec(ctx, "VACUUM (ANALYZE)"), p.Exec(ctx, "CHECKPOINT"))
}

// Exec runs statements in Parley's database.
func (p *Parley) Exec(ctx context.Context, sql string) error {
	return execSQL(ctx, p.Stack.DatabaseURL, sql)
}

func (p *Parley) queryNumber(ctx context.Context, sql string, args ...any) (number int64, err error) {
	conn, err := pgx.Connect(ctx, p.Stack.DatabaseURL)
	if err != nil {
		return 0, err
	}
	err = conn.QueryRow(ctx, sql, args...).Scan(&number)
	return number, errors.Join(err, conn.Close(ctx))
}
