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
SAVEPOINT keywright_down;
CREATE TEMPORARY TABLE keywright_unused (unused INTEGER, CONSTRAINT keywright_in_use CHECK (unused = 1));
WITH clock (now_us) AS (SELECT ROUND((julianday('now') - 2440587.5) * 86400000) * 1000)
INSERT INTO keywright_unused
SELECT NOT EXISTS (SELECT 1 FROM keywright_nodes WHERE MAX(mark_us, expires_us) > now_us)
    AND NOT EXISTS (SELECT 1 FROM keywright_sequences)
    AND NOT EXISTS (SELECT 1 FROM keywright_series)
    AND NOT EXISTS (SELECT 1 FROM keywright_requests WHERE expires_us > now_us)
FROM clock;

DROP TABLE keywright_requests;
DROP TABLE keywright_series;
DROP TABLE keywright_sequences;
DROP TABLE keywright_nodes;
DROP TABLE keywright_namespaces;

-- The sqlite3 shell goes on after an error. Unless the guard has passed, this undoes every DROP.
INSERT OR ROLLBACK INTO keywright_unused SELECT COUNT(*) FROM keywright_unused;
DROP TABLE keywright_unused;
RELEASE keywright_down;
