-- Times are Unix microseconds.

-- +goose Up
CREATE TABLE IF NOT EXISTS keywright_namespaces (
    namespace TEXT COLLATE "C" PRIMARY KEY,
    layout    TEXT     NOT NULL,
    floor_us  BIGINT   NOT NULL,
    frozen    SMALLINT NOT NULL,
    revision  BIGINT   NOT NULL
);

CREATE TABLE IF NOT EXISTS keywright_nodes (
    namespace  TEXT COLLATE "C" NOT NULL,
    node       INTEGER NOT NULL,
    token      TEXT    NOT NULL,
    holder     TEXT    NOT NULL,
    mark_us    BIGINT  NOT NULL,
    expires_us BIGINT  NOT NULL,
    revision   BIGINT  NOT NULL,
    PRIMARY KEY (namespace, node)
);

CREATE TABLE IF NOT EXISTS keywright_sequences (
    name      BYTEA  NOT NULL PRIMARY KEY,
    stride    BIGINT NOT NULL,
    remainder BIGINT NOT NULL,
    reserved  BIGINT NOT NULL
);

CREATE TABLE IF NOT EXISTS keywright_series (
    name   BYTEA  NOT NULL PRIMARY KEY,
    issued BIGINT NOT NULL
);

CREATE TABLE IF NOT EXISTS keywright_requests (
    scope      BYTEA  NOT NULL,
    request    BYTEA  NOT NULL,
    id         BYTEA  NOT NULL,
    expires_us BIGINT NOT NULL,
    PRIMARY KEY (scope, request)
);
CREATE INDEX IF NOT EXISTS keywright_requests_expiry ON keywright_requests (expires_us);

-- +goose Down
-- The guard and the DROP are one statement, because psql goes on after an error.
-- +goose StatementBegin
DO $$
BEGIN
    LOCK TABLE keywright_nodes, keywright_sequences, keywright_series, keywright_requests;
    -- A constraint fails while keys could repeat after this migration. Unlike a query under
    -- REPEATABLE READ, it sees the rows that were committed during the wait for the lock.
    ALTER TABLE keywright_nodes ADD CONSTRAINT keywright_in_use
        CHECK (GREATEST(mark_us, expires_us) <= EXTRACT(EPOCH FROM clock_timestamp()) * 1000000);
    ALTER TABLE keywright_sequences ADD CONSTRAINT keywright_in_use CHECK (false);
    ALTER TABLE keywright_series ADD CONSTRAINT keywright_in_use CHECK (false);
    ALTER TABLE keywright_requests ADD CONSTRAINT keywright_in_use
        CHECK (expires_us <= EXTRACT(EPOCH FROM clock_timestamp()) * 1000000);
    DROP TABLE keywright_requests, keywright_series, keywright_sequences, keywright_nodes, keywright_namespaces;
END $$;
-- +goose StatementEnd
