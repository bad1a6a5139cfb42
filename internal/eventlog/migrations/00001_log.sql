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

-- append stores many appends in one statement, and returns the ids of those that won their log's
-- head. The first six arrays have an element per append, and the rest one per event. An append
-- with a fresh_id also loses if its log has seen that message id.
--
-- It is a function so that its plan is kept behind a connection pooler too. The settings keep
-- that plan on the indexes, however small the tables were when it was made.
-- +goose StatementBegin
CREATE FUNCTION parley.append(
    log_ids uuid[], old_seqs bigint[], old_ids bigint[], new_seqs bigint[], new_ids bigint[], fresh_ids text[],
    appends int[], seqs bigint[], times timestamptz[], types text[], agents text[],
    actor_kinds text[], actors text[], on_behalf_ofs text[], message_ids text[], payloads text[], bodies bytea[]
) RETURNS SETOF bigint LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET enable_bitmapscan = off
SET enable_hashjoin = off
SET enable_mergejoin = off
SET jit = off
AS $$
BEGIN
    RETURN QUERY
    WITH won AS (
        UPDATE parley.logs l
        SET seq = a.new_seq, append_id = a.new_id, touched_at = date_bin('5 seconds', now(), 'epoch')
        FROM unnest(log_ids, old_seqs, old_ids, new_seqs, new_ids, fresh_ids)
            AS a(log, old_seq, old_id, new_seq, new_id, fresh_id)
        WHERE l.id = a.log AND l.seq = a.old_seq AND l.append_id = a.old_id
          AND NOT EXISTS (
              SELECT FROM parley.events e
              WHERE e.message_id IS NOT NULL
                AND parley.message_key(e.log, e.message_id) = parley.message_key(a.log, nullif(a.fresh_id, ''))
              OFFSET 0)
        RETURNING a.new_id
    ), stored AS (
        INSERT INTO parley.events
            (log, seq, append_id, time, type, agent, actor_kind, actor, on_behalf_of, message_id, payload, body)
        SELECT log_ids[e.append], e.seq, new_ids[e.append], e.time, e.type, e.agent,
               e.actor_kind, e.actor, e.on_behalf_of, nullif(e.message_id, ''), e.payload, nullif(e.body, '')
        FROM unnest(appends, seqs, times, types, agents, actor_kinds, actors, on_behalf_ofs, message_ids, payloads, bodies)
            AS e(append, seq, time, type, agent, actor_kind, actor, on_behalf_of, message_id, payload, body)
        WHERE (new_ids[e.append] IN (SELECT new_id FROM won)) IS TRUE -- hashed, where a join would be nested loops
    )
    SELECT new_id FROM won;
END
$$;
-- +goose StatementEnd
