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
-- The constraint fails, and so stops the migration, while keys could repeat after it.
CREATE TEMPORARY TABLE IF NOT EXISTS keywright_guard (n INT, CONSTRAINT keywright_in_use CHECK (n = 0));
INSERT INTO keywright_guard
SELECT COUNT(*) FROM keywright_nodes
WHERE GREATEST(mark_us, expires_us) > TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6));
INSERT INTO keywright_guard SELECT COUNT(*) FROM keywright_sequences;
INSERT INTO keywright_guard SELECT COUNT(*) FROM keywright_series;
INSERT INTO keywright_guard
SELECT COUNT(*) FROM keywright_requests
WHERE expires_us > TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6));
DROP TEMPORARY TABLE keywright_guard;

DROP TABLE keywright_requests, keywright_series_gates, keywright_series, keywright_sequences;
DROP TABLE keywright_nodes, keywright_namespaces;
