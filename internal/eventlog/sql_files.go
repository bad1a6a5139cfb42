package eventlog

// Statements on files. One is deleted once it has expired and no row of file_refs names it.
const (
	lockLogFiles = `SELECT pg_advisory_xact_lock(hashtextextended('parley files ' || $1, 0))`
	// withoutFlush is for the commits of an upload but its last, which makes those before it durable too.
	withoutFlush = `SELECT set_config('synchronous_commit', 'off', true)`
	// uploadLife is how long an upload that has stopped takes room.
	uploadLife = `interval '5 minutes'`

	insertFile = `
		INSERT INTO parley.files (id, log, name, media_type, size, expires_at)
		SELECT $1, $2, $3, $4, $5::bigint, now() + ` + uploadLife + `
		WHERE (SELECT coalesce(sum(greatest(size, $6::bigint)), 0) FROM parley.files WHERE log = $2) + greatest($5::bigint, $6::bigint) <= $7::bigint
		RETURNING true`
	// copyChunk is a format, since COPY takes no parameters. It is given only numbers and a UUID.
	copyChunk = `
		SELECT parley.guard(%d, %d, %d);` + withoutFlush + `;
		COPY parley.file_chunks (file, start, bytes) FROM STDIN (FORMAT binary);
		UPDATE parley.files SET expires_at = now() + ` + uploadLife + ` WHERE id = '%s' AND expires_at > now()`
	// completeFile finds out if Postgres has lost a chunk, as it may in a crash.
	completeFile = `
		UPDATE parley.files SET complete = true, size = $2, expires_at = now() + $3::interval
		WHERE id = $1 AND expires_at > now() AND $2 = (SELECT coalesce(sum(octet_length(bytes)), 0) FROM parley.file_chunks WHERE file = $1)
		  AND NOT EXISTS (SELECT FROM parley.logs WHERE id = files.log AND purged_at IS NOT NULL)
		RETURNING true`
	deleteUpload = `DELETE FROM parley.files WHERE id = $1`

	selectFiles = `
		SELECT id::text, name, media_type, size FROM parley.files f WHERE id = ANY($2::uuid[]) AND complete
		  AND (log = $1 AND expires_at > now() OR EXISTS (SELECT FROM parley.file_refs r WHERE r.file = f.id AND r.log = $1))`
	selectChunk      = `SELECT bytes FROM parley.file_chunks WHERE file = $1 AND start = $2`
	selectSigningKey = `SELECT key FROM parley.signing_key`

	addFileRef   = `INSERT INTO parley.file_refs (file, log, seq) SELECT $3, $1, $4 WHERE` + ifWon + ` ON CONFLICT DO NOTHING`
	copyFileRefs = `
		INSERT INTO parley.file_refs (file, log, seq) SELECT file, $1, seq FROM parley.file_refs WHERE log = $3 AND seq <= $4 AND` + ifWon + `
		ON CONFLICT DO NOTHING`

	// These two take lockTexts first, and return what to collect in the namespace $2.
	releaseErasedFiles = `
		WITH released AS (
			DELETE FROM parley.file_refs r USING parley.logs kin
			WHERE kin.lineage = (SELECT lineage FROM parley.logs WHERE id = $1) AND r.log = kin.id
			  AND (SELECT erased FROM parley.events e WHERE (e.log, e.seq) = (r.log, r.seq))
			RETURNING r.file)
		UPDATE parley.files SET expires_at = '-infinity' WHERE id IN (TABLE released) RETURNING $2::text, id::text`
	releasePurgedFiles = `
		WITH released AS (DELETE FROM parley.file_refs WHERE log = $1` + ifPurging + ` RETURNING file)
		UPDATE parley.files SET expires_at = '-infinity'
		WHERE id IN (TABLE released UNION SELECT id FROM parley.files WHERE log = $1)` + ifPurging + ` RETURNING $2::text, id::text`

	selectExpiredFiles = `
		SELECT l.namespace, f.id::text FROM parley.files f JOIN parley.logs l ON l.id = f.log WHERE f.expires_at <= now() LIMIT $1`
	ifExpired     = ` EXISTS (SELECT FROM parley.files WHERE id = $1 AND expires_at <= now())`
	keepNamedFile = `UPDATE parley.files SET expires_at = NULL WHERE id = $1 AND EXISTS (SELECT FROM parley.file_refs WHERE file = $1)`
	// The chunks go first, so that the file's row, which an append may be waiting for, is locked only for a moment.
	deleteExpiredChunks = `DELETE FROM parley.file_chunks WHERE file = $1 AND` + ifExpired
	deleteExpiredFile   = `DELETE FROM parley.files WHERE id = $1 AND expires_at <= now()`
)
