-- +goose Up

-- One row per log: its head, which every append compares and swaps. Half of each page is left
-- free, and touched_at moves in steps, so that nearly every swap is an update in place.
CREATE TABLE parley.logs (
    id         uuid PRIMARY KEY,
    namespace  text        NOT NULL,
    seq        bigint      NOT NULL DEFAULT 0,
    append_id  bigint      NOT NULL DEFAULT 0,
    touched_at timestamptz NOT NULL DEFAULT now(),
    lineage    uuid        NOT NULL, -- shared by a log and all its forks
    session    text        NOT NULL DEFAULT '',
    project    text        NOT NULL DEFAULT '',
    created_at timestamptz NOT NULL DEFAULT now(),
    closed_at  timestamptz,
    purged_at  timestamptz           -- a purged log keeps this row, so that its id is never used again
) WITH (fillfactor = 50);
CREATE INDEX logs_by_touch ON parley.logs (touched_at);
CREATE INDEX logs_by_project ON parley.logs (namespace, project);
CREATE INDEX logs_by_lineage ON parley.logs (lineage);

-- What was said is in body alone: bytea because text rejects NUL, and apart so that it can be erased.
CREATE TABLE parley.events (
    log          uuid        NOT NULL,
    seq          bigint      NOT NULL,
    append_id    bigint      NOT NULL,
    time         timestamptz NOT NULL,
    erased       boolean     NOT NULL DEFAULT false,
    type         text        NOT NULL,
    agent        text        NOT NULL,
    actor_kind   text        NOT NULL,
    actor        text        NOT NULL,
    on_behalf_of text        NOT NULL,
    message_id   text,                 -- on the events that hold a message's text
    payload      text        NOT NULL, -- JSON; jsonb would reject \u0000
    body         bytea,
    PRIMARY KEY (log, seq)
);

-- The default compression takes longer than all the rest of storing a large text.
-- +goose StatementBegin
DO $$ BEGIN
    ALTER TABLE parley.events ALTER body SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN NULL;
END $$;
-- +goose StatementEnd

-- Messages are found by a hash, so that the planner can never prefer walking the whole log.
CREATE FUNCTION parley.message_key(log uuid, message_id text) RETURNS bigint
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN hashtextextended(message_id, uuid_hash_extended(log, 0));
CREATE INDEX events_by_message ON parley.events (parley.message_key(log, message_id)) WHERE message_id IS NOT NULL;

-- Folded states, the newest of each span of events. They can be deleted at any time.
CREATE TABLE parley.checkpoints (
    log     uuid   NOT NULL,
    span    bigint NOT NULL,
    seq     bigint NOT NULL,
    version int    NOT NULL,
    state   text   NOT NULL,
    PRIMARY KEY (log, span)
);

-- When each agent last became active in a session of a project.
CREATE TABLE parley.activations (
    log   uuid        NOT NULL,
    agent text        NOT NULL,
    time  timestamptz NOT NULL,
    PRIMARY KEY (log, agent)
);

CREATE TABLE parley.heartbeats (
    log  uuid PRIMARY KEY,
    time timestamptz NOT NULL
) WITH (fillfactor = 50);

-- The outbox. A notice holds its own copy of the event, so that it outlives a purge.
CREATE TABLE parley.notices (
    log       uuid   NOT NULL,
    seq       bigint NOT NULL,
    namespace text   NOT NULL,
    session   text   NOT NULL,
    event     text   NOT NULL,
    PRIMARY KEY (log, seq)
);

-- A runner holds its lease by raising beat. Others time that on their own clocks.
CREATE TABLE parley.runners (
    id      text PRIMARY KEY,
    beat    bigint      NOT NULL DEFAULT 0,
    beat_at timestamptz NOT NULL DEFAULT now()
);

-- A swap moves a log's head. With a fresh_id, it also loses if the log has seen that message id.
CREATE TYPE parley.swap AS (log uuid, old_seq bigint, old_id bigint, new_seq bigint, new_id bigint, fresh_id text);

CREATE TYPE parley.new_event AS (
    log uuid, seq bigint, append_id bigint, time timestamptz, type text, agent text,
    actor_kind text, actor text, on_behalf_of text, message_id text, payload text, body bytea
);

-- append stores many appends at once, and returns the ids of those that won their log's head. It
-- takes arrays of rows, since an array for each column costs nearly twice as much to start on.
--
-- It is a function so that its plans are kept behind a connection pooler too. The settings keep
-- them on the indexes, however small the tables were when they were made.
-- +goose StatementBegin
CREATE FUNCTION parley.append(swaps parley.swap[], events parley.new_event[]) RETURNS bigint[] LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET enable_hashjoin = off
SET enable_mergejoin = off
SET jit = off
AS $$
DECLARE
    touch timestamptz := date_bin('5 seconds', now(), 'epoch');
    won   bigint[];
BEGIN
    WITH swapped AS (
        UPDATE parley.logs l SET seq = s.new_seq, append_id = s.new_id, touched_at = touch
        FROM unnest(swaps) s
        WHERE l.id = s.log AND l.seq = s.old_seq AND l.append_id = s.old_id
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
    INSERT INTO parley.events (log, seq, append_id, time, type, agent, actor_kind, actor, on_behalf_of, message_id, payload, body)
    SELECT log, seq, append_id, time, type, agent, actor_kind, actor, on_behalf_of, nullif(message_id, ''), payload, nullif(body, '')
    FROM unnest(events);
    RETURN won;
END
$$;
-- +goose StatementEnd
