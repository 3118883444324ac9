-- SQLite has no server that could fail over. These tables stay empty, and keep the engines alike.

-- +goose Up
CREATE TABLE IF NOT EXISTS keywright_server (
    id          INTEGER NOT NULL PRIMARY KEY,
    incarnation TEXT    NOT NULL,
    nodes_table TEXT    NOT NULL,
    created_us  INTEGER NOT NULL,
    changed_us  INTEGER NOT NULL,
    revision    INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS keywright_reaches (
    namespace TEXT    NOT NULL PRIMARY KEY,
    reach_us  INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS keywright_sequence_notes (
    name     BLOB    NOT NULL,
    run      INTEGER NOT NULL,
    server   TEXT    NOT NULL,
    resumed  INTEGER NOT NULL,
    reserved INTEGER NOT NULL,
    horizon  INTEGER NOT NULL,
    pace     INTEGER NOT NULL,
    noted_us INTEGER NOT NULL,
    PRIMARY KEY (name, run)
) WITHOUT ROWID;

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

DROP TABLE keywright_sequence_notes;
DROP TABLE keywright_reaches;
DROP TABLE keywright_server;

-- The sqlite3 shell goes on after an error. Unless the guard has passed, this undoes every DROP.
INSERT OR ROLLBACK INTO keywright_unused SELECT COUNT(*) FROM keywright_unused;
DROP TABLE keywright_unused;
RELEASE keywright_down;
