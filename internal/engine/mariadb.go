package engine

import (
	"fmt"
	"time"
)

// MariaDB describes MariaDB. It is MySQL, apart from what is set here.
var MariaDB = func() *Engine {
	e := *MySQL
	e.ID, e.Title = "mariadb", "MariaDB"
	e.incarnation = mysqlIncarnation("information_schema.global_status", "@@server_id",
		"(SELECT VARIABLE_VALUE FROM information_schema.global_status WHERE VARIABLE_NAME = 'wsrep_cluster_state_uuid')")
	e.readOnly.settings = func(limit time.Duration) []Setting {
		return mysqlLimits("max_statement_time", fmt.Sprintf("%.3f", limit.Seconds()), limit)
	}
	return &e
}()
