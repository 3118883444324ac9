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

-- +goose Down
-- The constraint fails, and so stops the migration, while keys could repeat after it.
CREATE TEMPORARY TABLE IF NOT EXISTS keywright_guard (n INT, CONSTRAINT keywright_in_use CHECK (n = 0));
INSERT INTO keywright_guard
SELECT COUNT(*) FROM keywright_nodes
WHERE GREATEST(mark_us, expires_us) > TIMESTAMPDIFF(MICROSECOND, '1970-01-01 00:00:00', UTC_TIMESTAMP(6));
DROP TEMPORARY TABLE keywright_guard;

DROP TABLE keywright_nodes, keywright_namespaces;
