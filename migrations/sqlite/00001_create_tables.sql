-- Times are Unix microseconds.

-- +goose Up
CREATE TABLE IF NOT EXISTS keywright_namespaces (
    namespace TEXT    NOT NULL PRIMARY KEY,
    layout    TEXT    NOT NULL,
    floor_us  INTEGER NOT NULL,
    frozen    INTEGER NOT NULL,
    revision  INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS keywright_nodes (
    namespace  TEXT    NOT NULL,
    node       INTEGER NOT NULL,
    token      TEXT    NOT NULL,
    holder     TEXT    NOT NULL,
    mark_us    INTEGER NOT NULL,
    expires_us INTEGER NOT NULL,
    revision   INTEGER NOT NULL,
    PRIMARY KEY (namespace, node)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS keywright_sequences (
    name      BLOB    NOT NULL PRIMARY KEY,
    stride    INTEGER NOT NULL,
    remainder INTEGER NOT NULL,
    reserved  INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS keywright_series (
    name   BLOB    NOT NULL PRIMARY KEY,
    issued INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS keywright_requests (
    scope      BLOB    NOT NULL,
    request    BLOB    NOT NULL,
    id         BLOB    NOT NULL,
    expires_us INTEGER NOT NULL,
    PRIMARY KEY (scope, request)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS keywright_requests_expiry ON keywright_requests (expires_us);

-- +goose Down
-- The constraint fails, and so stops the migration, while keys could repeat after it.
CREATE TEMPORARY TABLE IF NOT EXISTS keywright_guard (n INTEGER, CONSTRAINT keywright_in_use CHECK (n = 0));
INSERT INTO keywright_guard
SELECT COUNT(*) FROM keywright_nodes
WHERE MAX(mark_us, expires_us) > ROUND((julianday('now') - 2440587.5) * 86400000) * 1000;
INSERT INTO keywright_guard SELECT COUNT(*) FROM keywright_sequences;
INSERT INTO keywright_guard SELECT COUNT(*) FROM keywright_series;
INSERT INTO keywright_guard
SELECT COUNT(*) FROM keywright_requests
WHERE expires_us > ROUND((julianday('now') - 2440587.5) * 86400000) * 1000;
DROP TABLE keywright_guard;

DROP TABLE keywright_requests;
DROP TABLE keywright_series;
DROP TABLE keywright_sequences;
DROP TABLE keywright_nodes;
DROP TABLE keywright_namespaces;
