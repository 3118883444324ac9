-- Times are Unix microseconds. Names are binary, so that no collation folds them.

-- +goose Up
CREATE TABLE IF NOT EXISTS keywright_namespaces (
    namespace VARBINARY(255) NOT NULL PRIMARY KEY,
    layout    VARCHAR(255)   NOT NULL,
    floor_us  BIGINT         NOT NULL,
    frozen    SMALLINT       NOT NULL,
    revision  BIGINT         NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = ascii;

CREATE TABLE IF NOT EXISTS keywright_nodes (
    namespace  VARBINARY(255) NOT NULL,
    node       INT            NOT NULL,
    token      VARCHAR(32)    NOT NULL,
    holder     VARCHAR(255)   NOT NULL,
    mark_us    BIGINT         NOT NULL,
    expires_us BIGINT         NOT NULL,
    revision   BIGINT         NOT NULL,
    PRIMARY KEY (namespace, node)
) ENGINE = InnoDB DEFAULT CHARSET = ascii;

CREATE TABLE IF NOT EXISTS keywright_sequences (
    name      VARBINARY(255) NOT NULL PRIMARY KEY,
    stride    BIGINT         NOT NULL,
    remainder BIGINT         NOT NULL,
    reserved  BIGINT         NOT NULL
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS keywright_series (
    name   VARBINARY(255) NOT NULL PRIMARY KEY,
    issued BIGINT         NOT NULL
) ENGINE = InnoDB;

-- Writers of a gapless series queue on one of these 1,024 rows, which no rollback removes.
CREATE TABLE IF NOT EXISTS keywright_series_gates (gate SMALLINT NOT NULL PRIMARY KEY) ENGINE = InnoDB;
INSERT IGNORE INTO keywright_series_gates
WITH d (n) AS (SELECT 0 UNION SELECT 1 UNION SELECT 2 UNION SELECT 3)
SELECT a.n + 4 * b.n + 16 * c.n + 64 * e.n + 256 * f.n FROM d a, d b, d c, d e, d f;

CREATE TABLE IF NOT EXISTS keywright_requests (
    scope      VARBINARY(255) NOT NULL,
    request    VARBINARY(255) NOT NULL,
    id         VARBINARY(16)  NOT NULL,
    expires_us BIGINT         NOT NULL,
    PRIMARY KEY (scope, request),
    INDEX keywright_requests_expiry (expires_us)
) ENGINE = InnoDB;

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
    'DROP TABLE keywright_requests, keywright_series_gates, keywright_series, keywright_sequences, keywright_nodes, keywright_namespaces'
) INTO @keywright_down;
PREPARE keywright_down FROM @keywright_down;
EXECUTE keywright_down;
DEALLOCATE PREPARE keywright_down;
