package clusters_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/tools/dsn"
	"github.com/keywright/keywright/internal/tools/testdb"
)

// sessionQueries show who holds a lock and who waits for it. Each yields one column of text.
var sessionQueries = []string{
	`SELECT CONCAT_WS(' ', 'session', id, command, 'for', time, 's', state, LEFT(info, 80),
		CONCAT('[transaction ', trx_state, ' since ', trx_started, ', rows locked ', trx_rows_locked,
			', changed ', trx_rows_modified, COALESCE(CONCAT(', waits for ', trx_requested_lock_id), ''), ']'))
	FROM information_schema.processlist LEFT JOIN information_schema.innodb_trx ON trx_mysql_thread_id = id
	WHERE id <> CONNECTION_ID() AND (command <> 'Sleep' OR trx_id IS NOT NULL) ORDER BY id`,
	`SELECT /*M! CONCAT(variable_name, ' ', variable_value) FROM information_schema.global_status
	WHERE variable_name IN ('wsrep_local_state_comment', 'wsrep_local_recv_queue', 'wsrep_flow_control_active')
	UNION ALL SELECT */ CONCAT('now ', NOW())`,
}

// logSessionsOnFailure says what each member of a MySQL or MariaDB cluster is doing.
// It opens connections of its own, since the test's pools may be full.
func logSessionsOnFailure(t *testing.T, members []*testdb.Server) {
	if !t.Failed() {
		return
	}
	for _, m := range members {
		lines, err := sessionsOf(t.Context(), m)
		if err != nil {
			lines = append(lines, err.Error())
		}
		t.Logf("on %s:\n%s", m.Host(), strings.Join(lines, "\n"))
	}
}

func sessionsOf(ctx context.Context, m *testdb.Server) (lines []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second) // the member may be frozen
	defer cancel()
	source, err := dsn.Parse(m.Address)
	if err != nil {
		return nil, err
	}
	db, err := source.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	for _, query := range sessionQueries {
		more, err := engine.Values[string](ctx, db, query)
		if err != nil {
			return lines, err
		}
		lines = append(lines, more...)
	}
	return lines, nil
}
