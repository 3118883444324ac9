package main

import (
	"strings"
	"testing"
	"time"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/tools/testdb"
)

func TestConvertCommand(t *testing.T) {
	t.Parallel()
	address := testdb.Postgres.DSN(t)
	testdb.Exec(t, testdb.Connect(t, address), "CREATE TABLE orders (id serial PRIMARY KEY)", "CREATE TABLE events (order_id int, n int)",
		"CREATE TABLE \"bell\a\" (order_id int REFERENCES orders)")
	for _, c := range []struct {
		args  string
		fails bool
		want  []string
	}{
		{"--to bigint", false, []string{"Nothing has been changed", "public.orders.id: integer to bigint", "Disk: about", "Time: about", "- public.events.order_id"}},
		{"--to bigint --verbose", false, []string{"SET SCHEMA", "Swap the tables (swap)"}},
		{"--to bigint --format json", false, []string{`"obstacles": []`, `"phase": "swap"`, `"disk_bytes"`}},
		{"--to binary", true, []string{"Obstacles:", "stored as text"}},
		{"--to binary --execute --format json", true, []string{`"outcome": "refused"`}},
		{"--status", false, []string{"No conversion"}},
		{"--abort", false, []string{"nothing to abort"}},
		{"--to bigint --execute", true, []string{"Refused", "public.events.order_id", "--not"}},
		{"--to bigint --not events.order_id --execute --no-swap", false, []string{"step 1 of", "Stopped before the swap"}},
		{"--status --format json", false, []string{`"state": `, `"phase": "swap"`}},
		{"--to snowflake --execute", true, []string{"finish it with --to bigint"}},
		{"--abort", false, []string{"Removed all"}},
		{"--revert", true, []string{"only a swap with --keep-old"}},
		{"--to bigint --also events.order_id --execute --keep-old --workers 1 --rest 0.5", false, []string{"Converted", "drop the old ones with --finish", "Reconnect"}},
		{"--status", false, []string{"keeps the old tables"}},
		{"--abort", true, []string{"--revert"}},
		{"--revert --format json", false, []string{`"outcome": "reverted"`}},
		{"--to bigint --also events.order_id --execute --keep-old", false, []string{"Converted"}},
		{"--finish", false, []string{"Dropped the old tables"}},
		{"--to snowflake --execute --keep-old", true, []string{"no Snowflake fits"}},
		{"--to snowflake --execute", false, []string{"are wide, and stay so", "Go on with --execute --swap", "deploy a release"}},
		{"--to snowflake --execute --swap", false, []string{"Converted public.orders to snowflake"}},
		{"--to snowflake", false, []string{"needs no conversion"}},
		{"", true, []string{"--to bigint, binary or snowflake"}},
		{"--to uuid", true, []string{`not "uuid"`}},
		{"--to bigint --swap", true, []string{"need --execute"}},
		{"--to bigint --execute --abort", true, []string{"abort execute"}},
		{"--to bigint --lock-wait 0s", true, []string{"more than 0"}},
		{"--to bigint --workers 33", true, []string{"from 1 to 32"}},
		{"--to bigint --rest NaN", true, []string{"from 0 to 1000"}},
		{"--to bigint --execute --throttle-query nonsense", true, []string{"--throttle-query must return one number"}},
		{"--to bigint --format xml", true, []string{"text, json or sql"}},
	} {
		stdout, stderr, err := run(t.Context(), append([]string{"convert", "orders", "--dsn", address}, strings.Fields(c.args)...)...)
		if (err != nil) != c.fails {
			t.Fatalf("%s: got the error %v", c.args, err)
		}
		if err != nil {
			stderr += err.Error()
		}
		for _, phrase := range c.want {
			if all := stdout + stderr; !strings.Contains(all, phrase) || strings.Contains(all, "\a") {
				t.Errorf("%s: want %q and no control character in:\n%s", c.args, phrase, all)
			}
		}
		if strings.HasPrefix(stdout, "Converted") && (strings.Contains(stdout, "--execute") || strings.Contains(stdout, "deploy")) {
			t.Errorf("%s: a finished run asks for steps that are done:\n%s", c.args, stdout)
		}
	}
}

func TestConvertProgressGivesTheTimeLeft(t *testing.T) {
	for terminal, want := range map[bool]string{false: "  75%, about 1h0m", true: "about 1h0m"} {
		var out strings.Builder
		p := &convertProgress{w: &out, terminal: terminal}
		p.observe(convert.Event{Kind: convert.Advanced, Share: 0.75, Left: time.Hour})
		if got := out.String(); !strings.Contains(got, want) || strings.Contains(got, "\r") != terminal {
			t.Errorf("on a terminal: %v; got %q", terminal, got)
		}
	}
}
