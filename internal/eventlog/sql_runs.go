package eventlog

// Statements on the runs that no replica holds, and on their fragments.
const (
	deleteEndedRuns = `DELETE FROM parley.runs WHERE log = $1 AND run <> ALL($3::bigint[]) AND` + ifWon
	upsertRun       = `
		INSERT INTO parley.runs AS r (log, run, agent, namespace, backend, waiting_since, claim)
		SELECT $1, $3, $4, $5, $6, $7::timestamptz, nullif($8, '') WHERE` + ifWon + `
		ON CONFLICT (log, run) DO UPDATE SET backend = excluded.backend, waiting_since = excluded.waiting_since, claim = excluded.claim`

	// reserveRun finds the run that a claim has already, or else sets aside for it the one that has waited longest.
	// The log decides who gets a run. This only keeps workers from all trying for the same one.
	reserveRun = `
		WITH own AS (
			SELECT log, agent, run FROM parley.runs WHERE namespace = $1 AND backend = $2 AND claim = $3
		), oldest AS (
			SELECT log, run FROM parley.runs
			WHERE namespace = $1 AND backend = $2 AND waiting_since IS NOT NULL AND NOT EXISTS (TABLE own)
			  AND reserved_until NOT BETWEEN now() AND now() + interval '1 minute'
			ORDER BY waiting_since LIMIT 1 FOR UPDATE SKIP LOCKED
		), reserved AS (
			UPDATE parley.runs r SET claim = $3, reserved_until = now() + interval '2 seconds'
			FROM oldest WHERE (r.log, r.run) = (oldest.log, oldest.run) RETURNING r.log, r.agent, r.run
		)
		SELECT $1::text, log::text, agent, run FROM (TABLE own UNION ALL TABLE reserved) found`
	passOverRun = `
		UPDATE parley.runs SET claim = NULL, reserved_until = now() + interval '10 seconds' WHERE log = $1 AND run = $2 AND claim = $3`
	selectWorkerTurns = `
		SELECT namespace, backend, count(waiting_since), count(*) - count(waiting_since) FROM parley.runs
		WHERE (waiting_since IS NOT NULL OR claim IS NOT NULL) AND coalesce(namespace = ANY($1::text[]), true)
		  AND NOT (SELECT orphaned FROM parley.logs WHERE id = log)
		GROUP BY namespace, backend`

	touchRun = `UPDATE parley.runs SET seen_at = now() WHERE log = $1 AND run = $2`
	// addFragment stores $5, of the kind $3, if that has $4 bytes so far. Reasoning past the limit $6 is only counted.
	addFragment = `
		WITH moved AS (
			UPDATE parley.runs SET seen_at = now(),
				reply_bytes = reply_bytes + CASE WHEN $3 THEN 0 ELSE length($5::bytea) END,
				reasoning_bytes = reasoning_bytes + CASE WHEN $3 THEN length($5::bytea) ELSE 0 END,
				end_offset = end_offset + CASE WHEN $4::int + length($5::bytea) <= $6 THEN 1 + length($5::bytea) ELSE 0 END
			WHERE log = $1 AND run = $2 AND $4::int = CASE WHEN $3 THEN reasoning_bytes ELSE reply_bytes END
			RETURNING end_offset
		), stored AS (
			INSERT INTO parley.fragments (log, run, end_offset, reasoning, start, body)
			SELECT $1, $2, end_offset, $3, $4::int, $5::bytea FROM moved WHERE $4::int + length($5::bytea) <= $6
		)
		SELECT true FROM moved`
	// selectStreamed gives up to $5 bytes of the kind $3 from the offset $4, and how many there are in all.
	selectStreamed = `
		SELECT (SELECT substring(string_agg(body, '' ORDER BY start) FROM $4::int - min(start) + 1 FOR $5::int) FROM parley.fragments
		        WHERE log = $1 AND run = $2 AND reasoning = $3 AND start + length(body) > $4::int AND start < $4::int + $5::int),
		       CASE WHEN $3 THEN reasoning_bytes ELSE reply_bytes END
		FROM parley.runs WHERE log = $1 AND run = $2`
	selectRuns = `
		SELECT r.run, r.seen_at, f.reply, f.reasoning, coalesce(f.last, 0)
		FROM unnest($2::bigint[], $3::boolean[], $4::int[]) AS wanted(run, fragments, after)
		JOIN parley.runs r ON (r.log, r.run) = ($1, wanted.run), LATERAL (
			SELECT string_agg(body, '' ORDER BY end_offset) FILTER (WHERE NOT reasoning) AS reply,
			       string_agg(body, '' ORDER BY end_offset) FILTER (WHERE reasoning) AS reasoning, max(end_offset) AS last
			FROM parley.fragments WHERE wanted.fragments AND (log, run) = (r.log, r.run) AND end_offset > wanted.after) f`
)
