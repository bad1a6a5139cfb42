-- +goose Up

-- A row for each run that no replica holds: one that waits for a worker, and one that has left Parley.
-- The appends that start and end such runs keep these rows.
CREATE TABLE parley.runs (
    log            uuid   NOT NULL,
    run            bigint NOT NULL,
    agent          text   NOT NULL,
    namespace      text   NOT NULL,
    backend        text   NOT NULL,
    waiting_since  timestamptz,          -- set until a worker has it
    claim          text,                 -- the worker and its claim's id
    reserved_until timestamptz NOT NULL DEFAULT '-infinity', -- other claims pass it over until then
    seen_at        timestamptz,          -- its last call that made no event
    -- How many bytes it has streamed of each kind, and where its last fragment ends.
    reply_bytes     int NOT NULL DEFAULT 0,
    reasoning_bytes int NOT NULL DEFAULT 0,
    end_offset      int NOT NULL DEFAULT 0,
    PRIMARY KEY (log, run)
) WITH (fillfactor = 70);
CREATE INDEX runs_waiting ON parley.runs (namespace, backend, waiting_since) WHERE waiting_since IS NOT NULL;
CREATE UNIQUE INDEX runs_by_claim ON parley.runs (namespace, backend, claim) WHERE claim IS NOT NULL;

-- What such a run has streamed. Unlike draft_chunks this is logged, since no replica has a copy and the
-- reply is made of it. end_offset counts both kinds, and one byte for each fragment, as in a draft.
CREATE TABLE parley.fragments (
    log        uuid    NOT NULL,
    run        bigint  NOT NULL,
    end_offset int     NOT NULL,
    reasoning  boolean NOT NULL,
    start      int     NOT NULL, -- within its kind
    body       bytea   NOT NULL,
    PRIMARY KEY (log, run, end_offset),
    FOREIGN KEY (log, run) REFERENCES parley.runs ON DELETE CASCADE
);

-- without removes the fields with some names from JSON, at any depth.
-- +goose StatementBegin
CREATE FUNCTION parley.without(document jsonb, names text[]) RETURNS jsonb LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    RETURN CASE jsonb_typeof(document)
        WHEN 'object' THEN coalesce((SELECT jsonb_object_agg(key, parley.without(value, names)) FROM jsonb_each(document - names)), '{}')
        WHEN 'array' THEN coalesce((SELECT jsonb_agg(parley.without(item, names) ORDER BY n)
                                    FROM jsonb_array_elements(document) WITH ORDINALITY AS items(item, n)), '[]')
        ELSE document END;
END
$$;
-- +goose StatementEnd

-- These states differ from a fresh fold, which keeps a list of a turn's approvals.
DELETE FROM parley.checkpoints WHERE state LIKE '%"approval":%';
