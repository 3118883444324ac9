package engine

import (
	"context"
	"database/sql"
	"fmt"
	"time"
)

// MariaDB describes MariaDB. It is MySQL, apart from what is set here.
var MariaDB = func() *Engine {
	e := *MySQL
	e.ID, e.Title = "mariadb", "MariaDB"
	e.commits = func(ctx context.Context, conn *sql.Conn) (commits bool, err error) {
		err = conn.QueryRowContext(ctx, "SELECT @@autocommit = 1 AND @@in_transaction = 0").Scan(&commits)
		return commits, err
	}
	e.incarnation = mysqlIncarnation("information_schema.global_status", "@@server_id",
		"(SELECT VARIABLE_VALUE FROM information_schema.global_status WHERE VARIABLE_NAME = 'wsrep_cluster_state_uuid')")
	e.readOnly.settings = func(limit time.Duration) []Setting {
		return mysqlLimits("max_statement_time", fmt.Sprintf("%.3f", limit.Seconds()), limit)
	}
	return &e
}()
