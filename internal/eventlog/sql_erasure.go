package eventlog

// Statements that erase texts and purge logs.
const (
	// These erase some events of the log $1, and their copies. $2 is agentDetails.
	blankEvent = blankWhere + `seq BETWEEN $4 AND $3
		AND (seq = $3 OR type = $5 AND agent = (SELECT agent FROM parley.events WHERE log = $1 AND seq = $3))` + andCopies
	blankSender = blankWhere + `seq > $3 AND seq <= $4 AND (body IS NOT NULL OR structure IS NOT NULL)
		AND (actor_kind, actor, on_behalf_of) = ($5, $6, $7) AND $2::jsonb -> type IS NULL` + andCopies
	blankMessage = blankWhere + withKey + ` AND seq + 0 <= $4` + andCopies

	// blankSummaries goes with the event that records an erasure, after which no summary of what it took is stored.
	blankSummaries = `
		WITH keyed AS MATERIALIZED (SELECT log, seq, payload FROM parley.events WHERE` + withKey + ` AND NOT erased)
		UPDATE parley.events e SET body = NULL, erased = true FROM keyed
		WHERE keyed.log = $1 AND (e.log, e.seq) = (keyed.log, keyed.seq) AND (keyed.payload::json ->> 'firstSeq')::bigint > $4 AND` + ifWon

	blankWhere = `
		UPDATE parley.events e SET body = NULL, structure = NULL, erased = true, payload = CASE WHEN $2::jsonb -> e.type IS NULL THEN e.payload
			ELSE parley.without(replace(e.payload, '\u0000', '\u0020')::jsonb, ARRAY(SELECT jsonb_array_elements_text($2::jsonb -> e.type)))::text END
		FROM (
			WITH copies AS (
				SELECT c.log, c.seq, c.message_id, c.actor, c.on_behalf_of
				FROM parley.logs kin, (SELECT seq, append_id FROM parley.events WHERE log = $1 AND `
	// An event that a fork copied has the same seq and append id in every log of the lineage. With a
	// copy go the edits that it got in its own log, and the message that a handoff became there.
	andCopies = `) named,
				     LATERAL (SELECT * FROM parley.events WHERE log = kin.id AND seq = named.seq OFFSET 0) c
				WHERE kin.lineage = (SELECT lineage FROM parley.logs WHERE id = $1) AND c.append_id = named.append_id)
			SELECT log, seq FROM copies
			UNION
			SELECT m.log, m.seq FROM copies c, LATERAL (
				SELECT * FROM parley.events
				WHERE message_id IS NOT NULL AND parley.message_key(log, message_id) = parley.message_key(c.log, c.message_id)
				OFFSET 0) m
			WHERE c.log <> $1 AND (m.log, m.message_id, m.actor, m.on_behalf_of) = (c.log, c.message_id, c.actor, c.on_behalf_of)
		) taken
		WHERE e.log = taken.log AND e.seq = taken.seq`

	ifPurging = ` AND EXISTS (SELECT FROM parley.logs WHERE id = $1 AND purging) AND NOT EXISTS (SELECT FROM parley.erasures WHERE log = $1)`

	insertErasure = `
		INSERT INTO parley.erasures (id, log, after_seq, erasure, actor) VALUES ($1, $2, $3, $4::json, $5::json)`
	selectAbandonedErasures = `
		SELECT x.id::text, l.namespace, x.log::text, x.after_seq, x.erasure::json, x.actor::json
		FROM parley.erasures x JOIN parley.logs l ON l.id = x.log
		WHERE x.renewed_at NOT BETWEEN now() - $1::interval AND now() + $1::interval ORDER BY x.after_seq`
	renewErasure            = `UPDATE parley.erasures SET renewed_at = now() WHERE id = $1`
	deleteErasedCheckpoints = `
		DELETE FROM parley.checkpoints c USING parley.logs kin, parley.events e
		WHERE kin.lineage = (SELECT lineage FROM parley.logs WHERE id = $1)
		  AND (e.log, e.seq) = (kin.id, $2) AND e.erased AND $3::jsonb -> e.type IS NOT NULL AND c.log = kin.id AND c.seq >= $2`
	deleteErasure     = `DELETE FROM parley.erasures WHERE id = $1`
	selectSendersNear = `
		SELECT actor_kind, actor, on_behalf_of
		FROM (SELECT DISTINCT actor_kind, actor, on_behalf_of FROM parley.events
		      WHERE log = $1 AND actor_kind = $2 AND (body IS NOT NULL OR structure IS NOT NULL OR erased)) senders,
		     concat_ws('/', actor, nullif(on_behalf_of, '')) AS name
		ORDER BY name <> $3, strpos(lower(name), lower($3)) = 0, strpos(lower(name), lower($4)) = 0, name
		LIMIT $5`

	markPurged = `
		UPDATE parley.logs SET purged_at = now(), purging = true, touched_at = now(), seq = seq + 1, append_id = -1, session = '',
		       due_at = NULL, runners = '', pending = 0, lifecycle_seq = seq + 1
		WHERE id = $1 AND namespace = $2 AND purged_at IS NULL
		  AND CASE WHEN $3::timestamptz IS NULL THEN NOT orphaned ELSE closed_at < $3 END
		RETURNING seq`
	deletePurgedEvents = `
			WITH deleted AS (
				DELETE FROM parley.events WHERE log = $1 AND seq = ANY (ARRAY(
					SELECT seq FROM parley.events WHERE log = $1 AND seq > $2 ORDER BY seq LIMIT $3))` + ifPurging + `
				RETURNING seq)
			SELECT max(seq) FROM deleted HAVING count(*) > 0`
	finishPurge = `
		WITH checkpoints AS (DELETE FROM parley.checkpoints WHERE log = $1` + ifPurging + `),
		     heartbeats AS (DELETE FROM parley.heartbeats WHERE log = $1` + ifPurging + `),
		     runs AS (DELETE FROM parley.runs WHERE log = $1` + ifPurging + `),
		     drafts AS (DELETE FROM parley.draft_chunks WHERE log_id = $1::uuid::text` + ifPurging + `)
		UPDATE parley.logs SET purging = false WHERE id = $1 AND NOT EXISTS (SELECT FROM parley.events WHERE log = $1)` + ifPurging
	selectPurging = `SELECT namespace, id::text FROM parley.logs WHERE purging`
)
