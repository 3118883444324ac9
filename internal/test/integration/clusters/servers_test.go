package clusters_test

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
)

// Debian's docker.io package, for one, comes without Compose.
func TestServersStartWhereDockerHasNoCompose(t *testing.T) {
	const docker = `#!/bin/sh
[ "$1" != compose ] || { echo 'docker: unknown command: docker compose' >&2; exit 1; }
`
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "docker"), []byte(docker), 0o700))
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("KEYWRIGHT_NO_DOCKER", "")
	open := dialEtcdPlainly(t, testdb.Private(t, "etcd").Host())
	must(t, startAndRenew(t.Context(), open("default", keys.NodeRange{})))
}

// The tests of lost commits prove nothing unless the servers really lose them.

func wantRows(t *testing.T, db *sql.DB, want int) {
	t.Helper()
	var got int
	if err := db.QueryRowContext(t.Context(), "SELECT COUNT(*) FROM t").Scan(&got); err != nil || got != want {
		t.Fatalf("got %d rows and %v, want %d", got, err, want)
	}
}

func TestAFailoverLosesWhatCameAfterTheCut(t *testing.T) {
	needsLong(t)
	for _, name := range []string{"postgres", "mysql"} {
		t.Run(name, func(t *testing.T) {
			pair := testdb.PrivatePair(t, name)
			db := pair.Engine().Open(t)
			db.SetMaxIdleConns(0)
			testdb.Exec(t, db, "CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)")
			pair.Cut(t)
			testdb.Exec(t, db, "INSERT INTO t VALUES (2)")
			pair.Failover(t)
			wantRows(t, db, 1)
			testdb.Exec(t, db, "INSERT INTO t VALUES (2)")
		})
	}
}

func TestARestoreLosesWhatCameAfterTheBackup(t *testing.T) {
	needsLong(t)
	for _, name := range []string{"postgres", "mysql", "mariadb"} {
		t.Run(name, func(t *testing.T) {
			server := testdb.Private(t, name)
			db := server.Engine().Open(t)
			db.SetMaxIdleConns(0)
			testdb.Exec(t, db, "CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)")
			server.Backup(t)
			testdb.Exec(t, db, "INSERT INTO t VALUES (2)")

			server.Freeze(t)
			ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
			defer cancel()
			if err := db.PingContext(ctx); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("a frozen server gave %v", err)
			}
			server.Thaw(t)
			wantRows(t, db, 2)

			server.Restore(t)
			wantRows(t, db, 1)
		})
	}
}
