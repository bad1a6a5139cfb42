package eventlog

// Statements on logs' heads, and on what is kept beside them.
const (
	// dropEndedDrafts is for an erasure, which cannot wait for the chunks of a lost runner to grow old.
	dropEndedDrafts = `DELETE FROM parley.draft_chunks WHERE log_id = $1::uuid::text AND run_seq <> ALL($3::bigint[]) AND` + ifWon

	selectLogs = `
		SELECT id::text, session, project, seq, created_at, closed_at FROM parley.logs
		WHERE namespace = $1 AND purged_at IS NULL AND NOT orphaned AND ($2 = '' OR id > nullif($2, '')::uuid)
		ORDER BY id LIMIT $3`
	selectClosedBefore = `SELECT namespace, id::text FROM parley.logs WHERE closed_at < $1 AND purged_at IS NULL`
	selectOpenLogs     = `
		SELECT namespace, id::text FROM parley.logs
		WHERE closed_at IS NULL AND purged_at IS NULL AND NOT orphaned AND ($1 = '' OR id > nullif($1, '')::uuid)
		ORDER BY id LIMIT $2`
	selectRelatives = `
		SELECT namespace, id::text, ARRAY(
			SELECT seq FROM parley.events own JOIN parley.events theirs USING (seq, append_id)
			WHERE seq = ANY($2) AND own.log = $1 AND theirs.log = kin.id)
		FROM parley.logs kin
		WHERE lineage = (SELECT lineage FROM parley.logs WHERE id = $1) AND id <> $1 AND purged_at IS NULL`
	selectActivations = `
		SELECT DISTINCT ON (a.agent, a.handoff = '') a.agent, a.time, a.handoff, l.session
		FROM parley.logs l JOIN (SELECT log, agent, time, '' AS handoff FROM parley.activations UNION ALL TABLE parley.offers) a ON a.log = l.id
		WHERE l.namespace = $1 AND l.project = $2 AND l.id <> $3 AND NOT l.orphaned AND a.agent = ANY($4)
		ORDER BY a.agent, a.handoff = '', a.time DESC`

	selectDue = `
		SELECT namespace, id::text FROM parley.logs
		WHERE (due_at <= now() OR due_at IS NOT NULL AND touched_at > now() + interval '1 minute') -- set by a wrong clock
		  AND NOT orphaned AND coalesce(namespace = ANY($1::text[]), true)
		ORDER BY row_number() OVER (PARTITION BY namespace ORDER BY due_at) LIMIT $2`
	rescheduleLog = `
		UPDATE parley.logs SET due_at = now() + $3::interval, runners = $4, pending = $5, oldest = $6,
		       touched_at = CASE WHEN $3::interval IS NULL THEN touched_at ELSE date_bin('5 seconds', now(), 'epoch') END
		WHERE id = $1 AND append_id = $2`
	postponeLog = `
		UPDATE parley.logs SET due_at = now() + $2::interval, touched_at = least(touched_at, now()), pending = 0, oldest = NULL
		WHERE id = $1 AND purged_at IS NULL`
	selectOpenRuns = `
		SELECT namespace, id::text, runner FROM parley.logs, string_to_table(runners, ',') AS runner
		WHERE runners <> '' AND NOT orphaned AND coalesce(namespace = ANY($1::text[]), true) AND coalesce(runner <> ALL($2::text[]), true)`
	selectPending = `
		SELECT coalesce(sum(pending), 0)::bigint, now() - least(min(oldest), now()) FROM parley.logs
		WHERE pending > 0 AND NOT orphaned AND coalesce(namespace = ANY($1::text[]), true)`

	selectTouched = `
		SELECT now(), '', '', 0, 0, '' UNION ALL
		SELECT now(), namespace, id::text, seq, lifecycle_seq, '' FROM parley.logs
		WHERE touched_at >= coalesce($1, now()) - $2::interval AND NOT orphaned`
	notifyGrowth = `SELECT pg_notify('parley', $1::json::text)`

	upsertPing = `
		INSERT INTO parley.heartbeats (log, pinged_at) VALUES ($1, $2)
		ON CONFLICT (log) DO UPDATE SET pinged_at = excluded.pinged_at`
	selectPing = `SELECT pinged_at FROM parley.heartbeats WHERE log = $1`

	orphanLogs = `
		UPDATE parley.logs SET orphaned = true WHERE namespace = $1 AND NOT orphaned
		  AND EXISTS (SELECT FROM parley.namespaces WHERE name = $1 AND cluster = $2 AND uid <> $3)`
	bindNamespace = `
		INSERT INTO parley.namespaces (name, cluster, uid)
		SELECT $1, $2, $3 WHERE NOT EXISTS (SELECT FROM parley.namespaces WHERE (name, cluster, uid) = ($1, $2, $3))
		ON CONFLICT (name) DO UPDATE SET cluster = excluded.cluster, uid = excluded.uid, last_log_at = NULL`
	selectUnbound = `SELECT name, last_log_at FROM parley.namespaces WHERE cluster <> $1`
	bindToNobody  = `UPDATE parley.namespaces SET cluster = $2, last_log_at = NULL WHERE name = $1 AND cluster = ''`
	adoptLogs     = `
		WITH adopted AS (UPDATE parley.logs SET orphaned = false WHERE namespace = $1 AND orphaned RETURNING purged_at)
		SELECT count(*) FROM adopted WHERE purged_at IS NULL`

	selectNextNotice = `SELECT namespace, log::text, session, event::json, epoch FROM parley.notices WHERE log = $1 ORDER BY event_seq LIMIT 1`
	deleteNotice     = `DELETE FROM parley.notices WHERE log = $1 AND event_seq = $2 AND epoch = $3`
	selectBacklogs   = `SELECT log::text, count(*) FROM parley.notices GROUP BY log`

	upsertChunks = `
		INSERT INTO parley.draft_chunks (log_id, run_seq, end_offset, body)
		SELECT * FROM unnest($1::text[], $2::bigint[], $3::integer[], $4::bytea[])
		ON CONFLICT ON CONSTRAINT draft_chunks_pkey DO UPDATE SET body = excluded.body, renewed_at = now()`
	selectChunks = `
		SELECT c.log_id, c.run_seq, c.end_offset, c.body
		FROM unnest($1::text[], $2::bigint[], $3::integer[]) AS have (log_id, run_seq, end_offset)
		JOIN parley.draft_chunks c ON (c.log_id, c.run_seq) = (have.log_id, have.run_seq) AND c.end_offset > have.end_offset
		UNION ALL
		SELECT have.log_id, f.run, f.end_offset, CASE WHEN f.reasoning THEN $4::bytea ELSE $5::bytea END || f.body
		FROM unnest($1::text[], $2::bigint[], $3::integer[]) AS have (log_id, run_seq, end_offset)
		JOIN parley.fragments f ON (f.log, f.run) = (have.log_id::uuid, have.run_seq) AND f.end_offset > have.end_offset
		ORDER BY 3`
	deleteChunks = `
		DELETE FROM parley.draft_chunks
		WHERE (log_id, run_seq) IN (SELECT * FROM unnest($1::text[], $2::bigint[]))`
	renewChunks = `
		WITH open (log_id, run_seq) AS (
			SELECT * FROM unnest($1::text[], $2::bigint[])
		), renewed AS (
			UPDATE parley.draft_chunks SET renewed_at = now()
			WHERE (log_id, run_seq) IN (TABLE open) AND end_offset = length(body)
			RETURNING log_id, run_seq
		), abandoned AS (
			DELETE FROM parley.draft_chunks
			WHERE (log_id, run_seq) IN (
				SELECT log_id, run_seq FROM parley.draft_chunks GROUP BY log_id, run_seq
				HAVING max(renewed_at) < now() - make_interval(secs => $3)
				EXCEPT TABLE open)
		)
		TABLE open EXCEPT TABLE renewed`
)
