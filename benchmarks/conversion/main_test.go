package main

import (
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/keywright/keywright/internal/tools/testdb"
)

func TestRunLeavesNothingBehind(t *testing.T) {
	testdb.Each(t, []testdb.Engine{testdb.Postgres, testdb.MariaDB}, func(t *testing.T, e testdb.Engine) {
		address := e.DSN(t)
		args := []string{"--dsn", address, "--rows", "600", "--margin", "0s", "--shapes", "family", "--only", "convert,alter"}
		var out strings.Builder
		if err := run(t.Context(), args, &out, io.Discard); err != nil {
			t.Fatal(err)
		}
		if !regexp.MustCompile(`\nfamily +convert +[\d.]+ s +\d+ ms.*\nfamily +alter +[\d.]+ s +\d+ ms`).MatchString(out.String()) {
			t.Errorf("got:\n%s", out.String())
		}

		// The name is free again, and a table that has it is not touched.
		db := testdb.Connect(t, address)
		testdb.Exec(t, db, "CREATE TABLE "+prefix+"child (mine int)")
		if err := run(t.Context(), args, io.Discard, io.Discard); err == nil {
			t.Error("it ran although its table exists")
		}
		testdb.Exec(t, db, "SELECT mine FROM "+prefix+"child")
	})
}
