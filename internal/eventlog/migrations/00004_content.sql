-- +goose Up

-- Older replicas would take the new types of event for damage, and would not erase files.
UPDATE parley.epoch SET format = 3;

-- An event's parts and metadata, as JSON. The text of its text parts is in body alone. Erasing blanks both.
ALTER TABLE parley.events ADD structure bytea;
ALTER TYPE parley.new_event ADD ATTRIBUTE structure bytea;
-- +goose StatementBegin
DO $$ BEGIN
    ALTER TABLE parley.events ALTER structure SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN NULL;
END $$;
-- +goose StatementEnd

CREATE TABLE parley.files (
    id         uuid PRIMARY KEY,
    log        uuid    NOT NULL, -- that it was uploaded to
    name       text    NOT NULL,
    media_type text    NOT NULL,
    size       bigint  NOT NULL, -- the most that it can come to, until it is complete
    complete   boolean NOT NULL DEFAULT false,
    expires_at timestamptz       -- when it is deleted unless an event names it; NULL once one is known to
);
CREATE INDEX files_by_log ON parley.files (log);
CREATE INDEX files_by_expiry ON parley.files (expires_at) WHERE expires_at IS NOT NULL;

-- Most files are compressed already, and trying again takes longer than storing them.
CREATE TABLE parley.file_chunks (
    file   uuid   NOT NULL REFERENCES parley.files ON DELETE CASCADE,
    start  bigint NOT NULL,
    bytes  bytea  NOT NULL,
    PRIMARY KEY (file, start)
);
ALTER TABLE parley.file_chunks ALTER bytes SET STORAGE EXTERNAL;

-- The unerased events that name a file. A fork copies these rows, and not the files.
CREATE TABLE parley.file_refs (
    file uuid   NOT NULL REFERENCES parley.files,
    log  uuid   NOT NULL,
    seq  bigint NOT NULL,
    PRIMARY KEY (file, log, seq)
);
CREATE INDEX file_refs_by_event ON parley.file_refs (log, seq);

-- All replicas sign the URLs of files with this key. Its bits come from Postgres's strong random source.
CREATE TABLE parley.signing_key (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    key      bytea   NOT NULL
);
INSERT INTO parley.signing_key (key) VALUES (uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid()));

-- The last offer to each agent in a session of a project.
CREATE TABLE parley.offers (
    log     uuid        NOT NULL,
    agent   text        NOT NULL,
    time    timestamptz NOT NULL,
    handoff text        NOT NULL,
    PRIMARY KEY (log, agent)
);

-- append is as 00003 describes it, and stores structure too.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION parley.append(known_format int, known_epoch bigint, known_server bigint, swaps parley.swap[], events parley.new_event[])
RETURNS bigint[] LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET enable_hashjoin = off
SET enable_mergejoin = off
SET jit = off
AS $$
DECLARE
    guarded boolean     := parley.guard(known_format, known_epoch, known_server);
    touch   timestamptz := date_bin('5 seconds', now(), 'epoch');
    won     bigint[];
BEGIN
    WITH swapped AS (
        UPDATE parley.logs l SET seq = s.new_seq, append_id = s.new_id, touched_at = touch, epoch = known_epoch,
            -- Until due_at has come it only moves earlier, or every turn would rewrite the index.
            due_at = least(now() + s.due_in, CASE WHEN l.due_at > now() THEN l.due_at END),
            runners = s.runners, pending = s.pending, oldest = s.oldest, lifecycle_seq = greatest(l.lifecycle_seq, s.lifecycle_seq)
        FROM unnest(swaps) s
        WHERE l.id = s.log AND l.seq = s.old_seq AND l.append_id = s.old_id AND NOT l.orphaned
          AND (s.fresh_id = '' OR NOT EXISTS (
              SELECT FROM parley.events e
              WHERE e.message_id IS NOT NULL AND parley.message_key(e.log, e.message_id) = parley.message_key(s.log, s.fresh_id)
              OFFSET 0))
        RETURNING s.new_id
    )
    SELECT ARRAY(TABLE swapped) INTO won;

    IF cardinality(won) < cardinality(swaps) THEN
        events := ARRAY(SELECT e FROM unnest(events) e WHERE e.append_id = ANY (won));
    END IF;
    INSERT INTO parley.events (log, seq, append_id, time, type, agent, actor_kind, actor, on_behalf_of, message_id, payload, body, structure)
    SELECT log, seq, append_id, time, type, agent, actor_kind, actor, on_behalf_of, nullif(message_id, ''), payload, nullif(body, ''),
           nullif(structure, '')
    FROM unnest(events);
    RETURN won;
END
$$;
-- +goose StatementEnd
