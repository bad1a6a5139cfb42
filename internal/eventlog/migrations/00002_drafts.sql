-- +goose Up

-- Replies being written, on their way to followers on other replicas. Unlogged, so that their text
-- reaches neither the write-ahead log nor a standby.
CREATE UNLOGGED TABLE parley.draft_chunks (
    log_id     text        NOT NULL,
    run        bigint      NOT NULL,
    -- The length of the run's text up to the end of this chunk.
    end_offset integer     NOT NULL,
    body       bytea       NOT NULL,
    renewed_at timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT draft_chunks_pkey PRIMARY KEY (log_id, run, end_offset)
);

-- +goose Down
DROP TABLE parley.draft_chunks;
