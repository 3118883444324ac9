package main

import (
	"os"
	"strings"
	"testing"

	"github.com/keywright/keywright/internal/tools/testdb"
)

func TestANameWithAColonAndAnAtIsNoDSN(t *testing.T) {
	address := testdb.SQLite.DSN(t)
	migrateSays(t, "up to date", "up", "--dsn", address)
	for _, namespace := range []string{"orders:v2@eu", "orders:v2@eu/west", "team:ops@example.com"} {
		_, _, err := run(t.Context(), "new", "snowflake", "--dsn", address, "--namespace", namespace)
		nodesMust(t, err)
		if out, _, err := run(t.Context(), "nodes", "--dsn", address, "--namespace="+namespace); err != nil || !strings.Contains(out, "released") {
			t.Errorf("%s: got %q, %v", namespace, out, err)
		}
	}

	t.Chdir(t.TempDir())
	nodesMust(t, os.WriteFile("run:1@eu.json", nil, 0o600))
	nodesMust(t, refuseStrayDSN(newRootCommand(), []string{"report", "run:1@eu.json"}))
}

func TestAMistypedDSNIsNotQuotedEither(t *testing.T) {
	_, _, err := run(t.Context(), "migrate", "up", "app:s3cret@db")
	nodesRefused(t, err, "give a database with --dsn")
}
