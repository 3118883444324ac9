-- What leases and sequences need to come through a failover. Times and durations are in microseconds.
-- The rows that held this before stay, because processes of the last release may still be reading them.

-- +goose Up
-- The one row names the run of the server on which the tables were last used, and says when that changed.
CREATE TABLE IF NOT EXISTS keywright_server (
    id          SMALLINT PRIMARY KEY,
    incarnation TEXT   NOT NULL,
    nodes_table TEXT   NOT NULL,
    created_us  BIGINT NOT NULL,
    changed_us  BIGINT NOT NULL,
    revision    BIGINT NOT NULL
);

-- How far beyond the clock of the server the leases of a namespace may reach.
CREATE TABLE IF NOT EXISTS keywright_reaches (
    namespace TEXT COLLATE "C" PRIMARY KEY,
    reach_us  BIGINT NOT NULL
);

-- The record was a text in the row of keywright_namespaces with an empty name.
INSERT INTO keywright_reaches
SELECT n.namespace, GREATEST(0,
    CAST(substring(r.layout FROM ' lost_reach=([0-9]+)') AS BIGINT), CAST(substring(r.layout FROM ' reach=([0-9]+)') AS BIGINT))
FROM keywright_namespaces n, keywright_namespaces r WHERE n.namespace <> '' AND r.namespace = ''
ON CONFLICT DO NOTHING;

-- Tables that were never used have lost nothing. Others without a record count as just failed over.
INSERT INTO keywright_server
SELECT 1, incarnation, (SELECT system_identifier FROM pg_control_system()) || '/' || pg_relation_filenode('keywright_nodes'),
    CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000000 AS BIGINT), changed_us, 1
FROM (
    SELECT substring(layout FROM '^server=([^ ]+)'), CAST(substring(layout FROM ' noticed=([0-9]+)') AS BIGINT)
    FROM keywright_namespaces WHERE namespace = '' AND layout ~ '^server=[^ ]+ noticed=[0-9]'
    UNION ALL
    SELECT 'postgres/' || CAST(EXTRACT(EPOCH FROM pg_postmaster_start_time()) * 1000000 AS BIGINT), 0
    WHERE NOT EXISTS (SELECT 1 FROM keywright_namespaces) AND NOT EXISTS (SELECT 1 FROM keywright_sequences)
) AS record (incarnation, changed_us)
ON CONFLICT DO NOTHING;

-- One row for each counter and each run of the server. It says how far the counter may have got, should commits be lost.
CREATE TABLE IF NOT EXISTS keywright_sequence_notes (
    name     BYTEA  NOT NULL,
    run      BIGINT NOT NULL,
    server   TEXT   NOT NULL,
    resumed  BIGINT NOT NULL,
    reserved BIGINT NOT NULL,
    horizon  BIGINT NOT NULL,
    pace     BIGINT NOT NULL,
    noted_us BIGINT NOT NULL,
    PRIMARY KEY (name, run)
);

-- Notes were counters with a stride of 0, named after a hash of the counter's name.
INSERT INTO keywright_sequence_notes
SELECT name, 0, '', bound, bound, bound, 0, CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000000 AS BIGINT)
FROM (
    SELECT c.name, GREATEST(c.reserved, MAX(n.reserved)) AS bound
    FROM keywright_sequences c LEFT JOIN keywright_sequences n
        ON n.stride = 0 AND substr(n.name, 1, 52) = convert_to('~keywright/failover/' || left(encode(sha256(c.name), 'hex'), 32), 'UTF8')
    WHERE c.stride > 0 GROUP BY c.name, c.reserved
) AS counters
ON CONFLICT DO NOTHING;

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
    ALTER TABLE keywright_nodes DROP CONSTRAINT keywright_in_use;
    ALTER TABLE keywright_sequences DROP CONSTRAINT keywright_in_use;
    ALTER TABLE keywright_series DROP CONSTRAINT keywright_in_use;
    ALTER TABLE keywright_requests DROP CONSTRAINT keywright_in_use;
    DROP TABLE keywright_sequence_notes, keywright_reaches, keywright_server;
END $$;
-- +goose StatementEnd
