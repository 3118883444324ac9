-- What leases and sequences need to come through a failover. Times and durations are in microseconds.
-- The rows that held this before stay, because processes of the last release may still be reading them.

-- +goose Up
-- The one row names the run of the server on which the tables were last used, and says when that changed.
CREATE TABLE IF NOT EXISTS keywright_server (
    id          SMALLINT       NOT NULL PRIMARY KEY,
    incarnation VARBINARY(255) NOT NULL,
    nodes_table VARBINARY(255) NOT NULL,
    created_us  BIGINT         NOT NULL,
    changed_us  BIGINT         NOT NULL,
    revision    BIGINT         NOT NULL
) ENGINE = InnoDB;

-- How far beyond the clock of the server the leases of a namespace may reach.
CREATE TABLE IF NOT EXISTS keywright_reaches (
    namespace VARBINARY(255) NOT NULL PRIMARY KEY,
    reach_us  BIGINT         NOT NULL
) ENGINE = InnoDB;

-- These are variables, so that a replica stores the values of the primary under any binlog_format.
-- MySQL runs the first pair of comments, and MariaDB the second.
SET @keywright_created = TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6)),
    @keywright_nodes_table = (SELECT CAST(UNIX_TIMESTAMP(create_time) AS SIGNED) FROM information_schema.tables
        WHERE table_schema = DATABASE() AND table_name = 'keywright_nodes'),
    @keywright_server = COALESCE(
        /*!80000 (SELECT CAST(NULLIF(variable_value, '') AS BINARY) FROM performance_schema.global_variables
            WHERE variable_name = 'group_replication_group_name'), */
        /*!80000 (SELECT CAST(CONCAT(@@server_uuid, '/', (UNIX_TIMESTAMP() - CAST(variable_value AS SIGNED)) * 1000000) AS BINARY)
            FROM performance_schema.global_status WHERE variable_name = 'Uptime'), */
        /*M! (SELECT CAST(NULLIF(variable_value, '') AS BINARY) FROM information_schema.global_status
            WHERE variable_name = 'wsrep_cluster_state_uuid'), */
        /*M! (SELECT CAST(CONCAT(@@server_id, '/', (UNIX_TIMESTAMP() - CAST(variable_value AS SIGNED)) * 1000000) AS BINARY)
            FROM information_schema.global_status WHERE variable_name = 'Uptime'), */
        NULL);

-- The record was a text in the row of keywright_namespaces with an empty name.
INSERT IGNORE INTO keywright_reaches
SELECT n.namespace, GREATEST(
    CAST(SUBSTRING_INDEX(SUBSTRING_INDEX(r.layout, ' lost_reach=', -1), ' ', 1) AS SIGNED),
    CAST(SUBSTRING_INDEX(SUBSTRING_INDEX(r.layout, ' reach=', -1), ' ', 1) AS SIGNED))
FROM keywright_namespaces n, keywright_namespaces r WHERE n.namespace <> '' AND r.namespace = '';
INSERT IGNORE INTO keywright_server
SELECT 1, SUBSTRING(SUBSTRING_INDEX(layout, ' ', 1), 8), COALESCE(@keywright_nodes_table, ''), COALESCE(@keywright_created, 0),
    CAST(SUBSTRING_INDEX(SUBSTRING_INDEX(layout, ' noticed=', -1), ' ', 1) AS SIGNED), 1
FROM keywright_namespaces WHERE namespace = '';

-- Tables that were never used have lost nothing. Others without a record count as just failed over.
INSERT IGNORE INTO keywright_server
SELECT 1, @keywright_server, COALESCE(@keywright_nodes_table, ''), @keywright_created, 0, 1 FROM DUAL
WHERE @keywright_server IS NOT NULL
    AND NOT EXISTS (SELECT 1 FROM keywright_namespaces) AND NOT EXISTS (SELECT 1 FROM keywright_sequences);

-- One row for each counter and each run of the server. It says how far the counter may have got, should commits be lost.
CREATE TABLE IF NOT EXISTS keywright_sequence_notes (
    name     VARBINARY(255) NOT NULL,
    run      BIGINT         NOT NULL,
    server   VARBINARY(255) NOT NULL,
    resumed  BIGINT         NOT NULL,
    reserved BIGINT         NOT NULL,
    horizon  BIGINT         NOT NULL,
    pace     BIGINT         NOT NULL,
    noted_us BIGINT         NOT NULL,
    PRIMARY KEY (name, run)
) ENGINE = InnoDB;

-- Notes were counters with a stride of 0, named after a hash of the counter's name.
INSERT IGNORE INTO keywright_sequence_notes
SELECT name, 0, '', bound, bound, bound, 0, TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6))
FROM (
    SELECT c.name, GREATEST(c.reserved, COALESCE(MAX(n.reserved), 0)) AS bound
    FROM keywright_sequences c LEFT JOIN keywright_sequences n
        ON n.stride = 0 AND LEFT(n.name, 52) = CAST(CONCAT('~keywright/failover/', LEFT(SHA2(c.name, 256), 32)) AS BINARY)
    WHERE c.stride > 0 GROUP BY c.name, c.reserved
) AS counters;

-- +goose Down
-- A client may go on after an error, so the DROP exists only once the guard has passed.
-- While keys could repeat, a statement that fails takes its place.
SET @keywright_down = NULL, @keywright_now = TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6));
SELECT IF(
    EXISTS (SELECT 1 FROM keywright_nodes WHERE GREATEST(mark_us, expires_us) > @keywright_now LOCK IN SHARE MODE)
        OR EXISTS (SELECT 1 FROM keywright_sequences LOCK IN SHARE MODE)
        OR EXISTS (SELECT 1 FROM keywright_series LOCK IN SHARE MODE)
        OR EXISTS (SELECT 1 FROM keywright_requests WHERE expires_us > @keywright_now LOCK IN SHARE MODE),
    'SELECT `keywright_in_use: keys could repeat after this migration`',
    'DROP TABLE keywright_sequence_notes, keywright_reaches, keywright_server'
) INTO @keywright_down;
PREPARE keywright_down FROM @keywright_down;
EXECUTE keywright_down;
DEALLOCATE PREPARE keywright_down;
