package main

import (
	"strings"
	"testing"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/migrations"
)

func TestNewPrintsDistinctKeysOfTheKind(t *testing.T) {
	address := testdb.SQLite.DSN(t)
	if err := migrations.Up(t.Context(), testdb.Connect(t, address)); err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for _, c := range []struct {
		args []string
		want string
	}{
		{[]string{"uuidv7"}, "  uuidv7  "},
		{[]string{"uuidv4"}, "  uuidv4\n"},
		{[]string{"uuidv7", "--prefix", "ord_line"}, "  raw=01"},
		{[]string{"uuidv7", "--prefix", ""}, "  ulid  "},
		{[]string{"snowflake", "--node", "999", "--prefix", "ord"}, "  raw="},
		{[]string{"snowflake", "--dsn", address}, "  snowflake  "},
		{[]string{"snowflake", "--dsn", address}, "  snowflake  "},
		{[]string{"snowflake", "--node", "1000"}, "  node=1000  "},
		{[]string{"snowflake", "--node", "1000"}, "  node=1000  "},
	} {
		var ids, decoded strings.Builder
		_, err := runPiped(t.Context(), nil, &ids, append([]string{"new", "-n", "50"}, c.args...)...)
		if err == nil {
			_, err = runPiped(t.Context(), strings.NewReader(ids.String()), &decoded, "inspect")
		}
		if err != nil || strings.Count(decoded.String(), c.want) != 50 {
			t.Fatalf("%v: got %v\n%s", c.args, err, &decoded)
		}
		for id := range strings.Lines(ids.String()) {
			if seen[id] {
				t.Fatalf("%v repeated %s", c.args, id)
			}
			seen[id] = true
		}
	}
}

func TestNewAsksWhichNamespace(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		address := e.DSN(t)
		db := testdb.Connect(t, address)
		if err := migrations.Up(t.Context(), db); err != nil {
			t.Fatal(err)
		}
		snowflake := func(flags ...string) (string, error) {
			var out strings.Builder
			_, err := runPiped(t.Context(), nil, &out, append([]string{"new", "snowflake", "--dsn", address}, flags...)...)
			return out.String(), err
		}
		for _, c := range []struct{ used, want string }{{"orders", `has ["orders"]`}, {"default", `has ["default" "orders"]`}} {
			if out, err := snowflake("--namespace", c.used); err != nil || out == "" {
				t.Fatalf("--namespace %s gave %q, %v", c.used, out, err)
			}
			for _, flags := range [][]string{nil, {"--namespace", ""}} {
				if out, err := snowflake(flags...); err == nil || out != "" || !strings.Contains(err.Error(), c.want) {
					t.Errorf("%q gave %q, %v; want an error with %s", flags, out, err, c.want)
				}
			}
		}
	})
}

func TestNewAndInspectRefuse(t *testing.T) {
	t.Setenv("KEYWRIGHT_DSN", "")
	for args, want := range map[string]string{
		"new":                            "uuidv7, uuidv4 or snowflake",
		"new guid":                       "uuidv7, uuidv4 or snowflake",
		"new uuidv7 -n -1":               "negative",
		"new uuidv7 --prefix Ord":        "a-z and _",
		"new uuidv7 --node 1":            "unknown flag",
		"new snowflake":                  "--dsn, or vouch for one with --node",
		"new snowflake --node 1024":      "1023",
		"new snowflake --node 1 --dsn x": "none of the others",
		"inspect --format xml 1":         "text or json",
		"inspect --layout x 1":           "twitter",
	} {
		var out strings.Builder
		if _, err := runPiped(t.Context(), nil, &out, strings.Fields(args)...); err == nil || !strings.Contains(err.Error(), want) || out.Len() > 0 {
			t.Errorf("%s: got %q, %v; want an error with %q", args, &out, err, want)
		}
	}
}
