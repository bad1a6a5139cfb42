package eventlog

// Statements that append and read events, and keep checkpoints.
const (
	// eventColumns are what scanEvent takes, before the two with the content.
	eventColumns = `seq, time, erased, type, agent, actor_kind, actor, on_behalf_of, payload`
	noContent    = `, NULL::bytea, NULL::bytea`
	contentBytes = `coalesce(octet_length(body), 0) + coalesce(octet_length(structure), 0)`

	// Some events change more than the log. Those statements share the append's transaction, and take
	// the log and the append's id as $1 and $2, so that they do nothing unless it won.
	ifWon = ` EXISTS (SELECT FROM parley.logs WHERE id = $1 AND append_id = $2)`

	// Erasures and purges take lockTexts, and what copies texts, as forks and checkpoints do, shares
	// that lock. So no copy escapes an erasure.
	lockTexts  = `SELECT pg_advisory_xact_lock(hashtextextended('parley texts ' || $1, 0))`
	shareTexts = `SELECT pg_advisory_xact_lock_shared(hashtextextended('parley texts ' || $1, 0))`
	// tryShareTexts is an expression, which is false where shareTexts would wait.
	tryShareTexts = `pg_try_advisory_xact_lock_shared(hashtextextended('parley texts ' || $1, 0))`

	createLog = `INSERT INTO parley.logs (id, namespace, lineage, epoch) VALUES ($1, $2, $1, 0) ON CONFLICT DO NOTHING`

	createFork = `
		INSERT INTO parley.logs (id, namespace, seq, lineage, epoch)
		SELECT $1, namespace, $3, lineage, 0 FROM parley.logs WHERE id = $4 AND namespace = $2 AND purged_at IS NULL AND NOT orphaned
		ON CONFLICT DO NOTHING`

	copyEvents = `
		INSERT INTO parley.events (log, append_id, message_id, body, structure, ` + eventColumns + `)
		SELECT $1, append_id, message_id, body, structure, ` + eventColumns + `
		FROM parley.events WHERE log = $3 AND seq <= $4 AND` + ifWon + ` ON CONFLICT DO NOTHING`

	// addCheckpoint spares every replica a fold of all that a fork copied.
	addCheckpoint = `
		INSERT INTO parley.checkpoints (log, span, seq, state_version, state) SELECT $1, $3, $4, $5, $6 WHERE` + ifWon + `
		ON CONFLICT DO NOTHING`

	describeLog = `UPDATE parley.logs SET session = $3, project = $4, closed_at = $5 WHERE id = $1 AND append_id = $2`

	recordActivation = `
		INSERT INTO parley.activations (log, agent, time) SELECT $1, $3, $4 WHERE` + ifWon + `
		ON CONFLICT (log, agent) DO UPDATE SET time = excluded.time`

	recordOffer = `
		INSERT INTO parley.offers (log, agent, time, handoff) SELECT $1, $3, $4, $5 WHERE` + ifWon + `
		ON CONFLICT (log, agent) DO UPDATE SET time = excluded.time, handoff = excluded.handoff`

	addNotice = `
		INSERT INTO parley.notices (log, event_seq, namespace, session, event, epoch) SELECT $1, $3, $4, $5, $6, $7 WHERE` + ifWon + `
		ON CONFLICT DO NOTHING`

	selectEvents = `SELECT ` + eventColumns + noContent + inRange + ` ORDER BY seq ASC LIMIT nullif($5::bigint, 0)`
	inRange      = ` FROM parley.events WHERE log = $1 AND seq BETWEEN $2 AND $3 AND ($4::text[] IS NULL OR type = ANY($4))`

	// These two measure texts before they fetch them, so that a page of large ones stays small.
	selectEventsWithTexts = `
		SELECT ` + eventColumns + `, body, structure FROM (
			SELECT *, sum(` + contentBytes + `) OVER (ORDER BY seq ASC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS before` + inRange + `
		) sized WHERE coalesce(before, 0) <= $5 ORDER BY seq ASC`
	selectTexts = `
		SELECT ` + eventColumns + `, body, structure FROM (
			SELECT *, sum(` + contentBytes + `) OVER (ORDER BY n ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS before
			FROM unnest($2::bigint[]) WITH ORDINALITY AS wanted(at, n),
			     LATERAL (SELECT * FROM parley.events WHERE log = $1 AND seq = wanted.at LIMIT 1) e
		) sized WHERE coalesce(before, 0) <= $3 ORDER BY n`

	// selectStepTexts joins the text of an agent's steps, for each of some stretches.
	selectStepTexts = `
		SELECT (SELECT string_agg(body, '' ORDER BY seq) FROM parley.events
		        WHERE log = $1 AND seq BETWEEN wanted.first AND wanted.last AND type = $5 AND agent = wanted.agent)
		FROM unnest($2::bigint[], $3::bigint[], $4::text[]) WITH ORDINALITY AS wanted(first, last, agent, n) ORDER BY n`
	selectStep = `
		SELECT ` + eventColumns + `, body, structure FROM parley.events WHERE log = $1 AND seq > $2 AND type = $3 AND agent = $4
		ORDER BY seq OFFSET $5 LIMIT 1`

	// withKey finds the events of the log $1 that are stored under the key $3.
	withKey            = ` message_id IS NOT NULL AND parley.message_key(log, message_id) = parley.message_key($1, $3) AND message_id = $3`
	selectReplacements = `
		WITH keyed AS MATERIALIZED (SELECT log, ` + eventColumns + ` FROM parley.events WHERE` + withKey + `)
		SELECT ` + eventColumns + noContent + ` FROM keyed
		WHERE log = $1 AND seq > $2 AND (payload::json -> 'replaced' ->> 'messageSeq')::bigint <= $2`

	selectAppended = `SELECT EXISTS (SELECT FROM parley.events WHERE log = $1 AND seq = $2 AND append_id = $3)`

	callAppend = `SELECT parley.append($1, $2, $3, $4, $5)`

	selectHead = `
		SELECT seq, append_id, epoch,
		       EXISTS (SELECT FROM parley.events WHERE log = $1 AND seq = $3 AND append_id <> $4),
		       namespace <> $2, orphaned, purged_at IS NOT NULL,
		       CASE WHEN seq <> $3 THEN parley.confirm() END
		FROM parley.logs WHERE id = $1`
	selectErasures = `
		SELECT ` + eventColumns + noContent + ` FROM parley.events
		WHERE log = $1 AND type = $4 AND seq <= $3 AND seq > coalesce((
			SELECT seq FROM parley.events WHERE log = $1 AND seq <= $3 AND time < $2 ORDER BY seq DESC LIMIT 1), 0)`
	selectMessageEvents = `
		WITH keyed AS MATERIALIZED (
			SELECT log, message_id, ` + eventColumns + ` FROM parley.events
			WHERE message_id IS NOT NULL AND parley.message_key(log, message_id) = parley.message_key($1, $2)
		)
		SELECT ` + eventColumns + noContent + ` FROM keyed WHERE log = $1 AND message_id = $2 AND seq <= $3 ORDER BY seq`

	shareTextsIfFree = `SELECT set_config('parley.texts_shared', ` + tryShareTexts + `::text, true)`
	upsertCheckpoint = `
		INSERT INTO parley.checkpoints AS kept (log, span, seq, state_version, state)
		SELECT log, $4, $5, $6, $7 FROM parley.events WHERE log = $1 AND seq = $2 AND append_id = $3
		  AND current_setting('parley.texts_shared')::boolean
		  AND NOT EXISTS (SELECT FROM parley.events WHERE log = $1 AND seq > $2 AND type = $8)
		ON CONFLICT (log, span) DO UPDATE SET seq = excluded.seq, state_version = excluded.state_version, state = excluded.state
		WHERE kept.seq < excluded.seq OR kept.state_version <> excluded.state_version`
	deleteCheckpoints = `DELETE FROM parley.checkpoints WHERE log = $1`
	selectCheckpoint  = `
		SELECT seq, state FROM parley.checkpoints WHERE log = $1 AND span <= $2 AND seq <= $3 AND state_version = $4
		ORDER BY span DESC LIMIT 1`
)
