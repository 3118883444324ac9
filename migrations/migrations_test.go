package migrations

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestReleasedFilesNeverChange(t *testing.T) {
	for name, want := range map[string]string{
		"mysql/00001_create_tables.sql":       "4a3c22a8bed716a4f8dec76b865a8eafc12159d8cd5636a1f404005c03b62dd9",
		"postgres/00001_create_tables.sql":    "5ee957aa58813dc27f2e51796b4ced2a5e5d264b7b2261bfbe142c089bacd444",
		"sqlite/00001_create_tables.sql":      "6763a8dbb4a64aff6b50cf51073af1832cd38ed2b5a820c7d419150dbb05581f",
		"mysql/00002_record_failovers.sql":    "6a487557b3cc51f7de5c9e81a8089893d1e1427ad49d99bffe6ad9de2591c739",
		"postgres/00002_record_failovers.sql": "815c610d92aefa4195a83e8742b6226cee4971bc7e4e4a2b046e12b4e08fd745",
		"sqlite/00002_record_failovers.sql":   "8b60acb544542ced57f543a6d7c86752b1dbf1a0626fcf01504548500bc69dca",
	} {
		text, err := files.ReadFile(name)
		if got := fmt.Sprintf("%x", sha256.Sum256(text)); got != want || err != nil {
			t.Errorf("%s has the checksum %s (%v); users' tools have recorded %s", name, got, err, want)
		}
	}
}

var (
	createTable = regexp.MustCompile(`(?s)CREATE TABLE IF NOT EXISTS (\w+) \((.*?);`)
	columnName  = regexp.MustCompile(`(?m)^ +([a-z_]+) `)
	repeatable  = regexp.MustCompile(`^(CREATE (TABLE|INDEX) IF NOT EXISTS|INSERT IGNORE|SET) |^INSERT (?s:.*)ON CONFLICT DO NOTHING$`)
)

func eachUpScript(t *testing.T, f func(t *testing.T, script string)) {
	for name := range dialects {
		t.Run(name, func(t *testing.T) {
			source, err := SQL(name)
			if err != nil {
				t.Fatal(err)
			}
			names, _ := fs.Glob(source, "*.sql")
			if len(names) != latest {
				t.Fatalf("the files are %q, and the latest migration is %d", names, latest)
			}
			var script string
			for _, name := range names {
				text, err := fs.ReadFile(source, name)
				if err != nil {
					t.Fatal(err)
				}
				up, _, _ := strings.Cut(string(text), "-- +goose Down")
				script += up
			}
			f(t, script)
		})
	}
}

// Down drops what the list names, and Up recognises a schema by it.
func TestTheListOfTablesMatchesTheFiles(t *testing.T) {
	var want []string
	for _, table := range tables {
		want = append(want, table.name+": "+table.columns)
	}
	eachUpScript(t, func(t *testing.T, script string) {
		var got []string
		for _, table := range createTable.FindAllStringSubmatch(script, -1) {
			var columns []string
			for _, column := range columnName.FindAllStringSubmatch(table[2], -1) {
				columns = append(columns, column[1])
			}
			if table[1] != gatesTable {
				got = append(got, table[1]+": "+strings.Join(columns, ", "))
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("the files create\n%q\nand the list has\n%q", got, want)
		}
	})
}

// An interrupted run starts again, and members of a cluster may run side by side. If two
// ran a plain CREATE TABLE at once, Group Replication would expel them.
func TestEveryStatementCanBeRepeated(t *testing.T) {
	for name := range dialects {
		for version := int64(1); version <= latest; version++ {
			statements, err := upStatements(name, version)
			if len(statements) == 0 || err != nil {
				t.Fatalf("migration %d of %s: got %q, %v", version, name, statements, err)
			}
			for _, statement := range statements {
				if !repeatable.MatchString(statement) || strings.Contains(statement, ";") {
					t.Errorf("this is not one statement that can be repeated: %s", statement)
				}
			}
		}
	}
}

func TestARefusalNamesAFewRows(t *testing.T) {
	u := use{remedy: "wait"}
	for rows, want := range map[string]string{
		"a":       "a (wait)",
		"a b c":   "a, b, c (wait)",
		"a b c d": "a, b, c, and more (wait)",
	} {
		if got := u.sentence(strings.Fields(rows)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
