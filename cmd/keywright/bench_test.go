package main

import (
	"encoding/json"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keywright/keywright/internal/tools/testdb"
)

func benchReadFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestBenchPrintsOnlyJSONAndReportDrawsItAgain(t *testing.T) {
	t.Setenv("KEYWRIGHT_DSN", "")
	folder := t.TempDir()
	saved, first, second := filepath.Join(folder, "results.json"), filepath.Join(folder, "1.html"), filepath.Join(folder, "2.html")
	stdout, stderr, err := run(t.Context(), "bench", "--rows", "40", "--batch=10", "--repeat", "2", "--rebuild", "--format", "json", "--report", first)
	var file struct {
		Command string
		Runs    []struct{ Key string }
	}
	if err != nil || json.Unmarshal([]byte(stdout), &file) != nil || len(file.Runs) != 4 {
		t.Fatalf("%v:\n%s", err, stdout)
	}
	if file.Command != "keywright bench --rows 40 --batch 10 --repeat 2 --rebuild" || !strings.Contains(stderr, "--dsn") {
		t.Errorf("the command is %q, and standard error %q", file.Command, stderr)
	}

	if err := os.WriteFile(saved, []byte(stdout), 0o600); err != nil {
		t.Fatal(err)
	}
	again, _, err := run(t.Context(), "report", saved, "--format", "json", "--report", second)
	if err != nil || again != stdout || benchReadFile(t, first) != benchReadFile(t, second) {
		t.Errorf("the saved run was drawn differently (%v)", err)
	}
	if _, _, err := run(t.Context(), "report", saved, "--report", saved); err == nil || benchReadFile(t, saved) != stdout {
		t.Errorf("the report overwrote its own input (%v)", err)
	}
}

func TestBenchNeverRecordsThePassword(t *testing.T) {
	address := testdb.Postgres.DSN(t)
	t.Setenv("KEYWRIGHT_DSN", address)
	page := filepath.Join(t.TempDir(), "report.html")
	stdout, stderr, err := run(t.Context(), "bench", "--rows", "10", "--repeat", "1", "--keys", "UUIDv7", "--format", "json", "--report", page)
	if err != nil {
		t.Fatal(err)
	}
	u, _ := url.Parse(address)
	password, _ := u.User.Password()
	if all := stdout + stderr + benchReadFile(t, page); strings.Contains(all, password) || !strings.Contains(stdout, "--dsn postgres://") {
		t.Errorf("got\n%s", stdout)
	}
}

func TestBenchRefusesBadInputInOneLine(t *testing.T) {
	t.Setenv("KEYWRIGHT_DSN", "")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	closed := "://me:s3cret@" + listener.Addr().String() + "/db"
	_ = listener.Close()

	for args, want := range map[string]string{
		"bench --dsn mysql" + closed:                    "connect to mysql://me@",
		"bench --dsn postgres" + closed:                 "connect to postgres://me@",
		"bench --dsn oracle" + closed:                   "no known form",
		"bench mysql" + closed:                          "give a database with --dsn",
		"bench -dsn=mysql" + closed:                     "two dashes",
		"bench --dsn sqlite::memory:":                   "name a file",
		"bench --rows 0":                                "--rows is 0",
		"bench --rows -1":                               "--rows is -1",
		"bench --batch 5001":                            "from 1 to 5000",
		"bench --repeat 0":                              "--repeat is 0",
		"bench --settle -1s":                            "--settle is -1s",
		"bench --repeat 1 --settle 1m":                  "--repeat 2 or more",
		"bench --writers 1,0":                           "--writers is 0",
		"bench --keys ulid":                             "choose from autoinc, snowflake",
		"bench --keys uuidv7,uuidv7":                    "twice",
		"bench --keys=":                                 "--keys is empty",
		"bench --lane-bits 12":                          "add that to --keys",
		"bench --rate 5":                                "add --replay",
		"bench --replay --skew -1s":                     "--skew is -1s",
		"bench --replay --rate 1000000 --delay 1s":      "lower one of them",
		"bench --like orders":                           "add --dsn",
		"bench --like=":                                 "--like is empty",
		"bench --dsn sqlite:x.db --like orders --reads": "standard table's columns",
		"bench --project 0":                             "--project is 0",
		"bench --project -5":                            "--project is -5",
		"bench --keep":                                  "add --dsn",
		"bench --format xml":                            "choose from table, json",
		"bench --report no/such/folder/report.html":     "--report cannot be written",
		"report":               "one file",
		"report bench_test.go": "bench_test.go: line 1 is not JSON",
		"report no-such-file.json --format markdown": "no-such-file.json",
	} {
		stdout, stderr, err := run(t.Context(), strings.Fields(args)...)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") || strings.Contains(err.Error(), "s3cret") || stdout+stderr != "" {
			t.Errorf("%s: got %v, want %q; output %q", args, err, want, stdout+stderr)
		}
	}
}
