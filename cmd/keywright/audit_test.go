package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/keywright/keywright/internal/tools/testdb"
)

// auditable returns the URL of a database with one warning, in an empty working folder.
func auditable(t *testing.T, more ...string) string {
	t.Chdir(t.TempDir())
	address := testdb.SQLite.DSN(t)
	testdb.Exec(t, testdb.Connect(t, address), append(more, "CREATE TABLE log (line TEXT)")...)
	return address
}

func auditStatus(t *testing.T, address, flags string) (stdout string, status int) {
	stdout, _, err := run(t.Context(), append([]string{"audit", "--dsn", address}, strings.Fields(flags)...)...)
	if err != nil {
		return stdout, exitStatus(err)
	}
	return stdout, 0
}

func saveFile(t *testing.T, name, text string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestAuditExitStatus(t *testing.T) {
	address := auditable(t)
	baseline, _ := auditStatus(t, address, "--format json")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(baseline)
	saveFile(t, "old.json", baseline)
	saveFile(t, "powershell.json", utf16)
	check := func(want map[string]int) {
		for flags, status := range want {
			if _, got := auditStatus(t, address, flags); got != status {
				t.Errorf("%q exits with %d, want %d", flags, got, status)
			}
		}
	}
	check(map[string]int{
		"": 0, "--fail-on warning": 2, "--fail-on warning --ignore no-primary-key:log": 0,
		"--fail-on new --baseline old.json": 0, "--fail-on new --baseline powershell.json": 0, "--table mistyped": 1,
	})
	testdb.Exec(t, testdb.Connect(t, address), "CREATE TABLE jumped (id INTEGER PRIMARY KEY AUTOINCREMENT)", "INSERT INTO jumped VALUES (9000000000000000000)")
	check(map[string]int{"": 2, "--fail-on never": 0, "--table log": 0, "--fail-on new --baseline old.json": 2})
}

// A baseline that an earlier release saved keeps its meaning.
func TestAuditOpensAStoredBaseline(t *testing.T) {
	address := testdb.Postgres.DSN(t)
	db := testdb.Connect(t, address)
	testdb.Exec(t, db, "CREATE TABLE orders (id serial PRIMARY KEY)", "SELECT setval('orders_id_seq', 2100000000)")
	const flags = "--baseline ../../audit/testdata/format1.json --fail-on new"
	if out, status := auditStatus(t, address, flags); status != 0 || !strings.Contains(out, "error: key-exhaustion on orders.id\n") {
		t.Errorf("it exits with %d after\n%s", status, out)
	}
	testdb.Exec(t, db, "ALTER TABLE orders RENAME TO others")
	if out, status := auditStatus(t, address, flags); status != 2 || !strings.Contains(out, "others.id (new)") {
		t.Errorf("it exits with %d after\n%s", status, out)
	}
}

func TestAuditNamesTheCauseOfAnError(t *testing.T) {
	address := auditable(t)
	for name, text := range map[string]string{
		"empty": "", "text": "Keys\n", "other": `{"format_version": 1}`, "newer": `{"format_version": 2, "findings": 5}`,
		"mysql": `{"format_version": 1, "engine": "mysql", "taken_at": "2026-01-02T00:00:00Z", "findings": []}`, "notes.db": strings.Repeat("no database ", 99),
	} {
		saveFile(t, name, text)
	}
	for flags, want := range map[string]string{
		"--dsn sqlite:mistyped.db":                 "there is no such file",
		"--dsn sqlite:notes.db":                    "not a database",
		"--dsn postgres://u:s3cret@127.0.0.1:1/db": "refused",
		"--dsn oracle://u:s3cret@127.0.0.1:1/db":   "postgres://",
		"--format xml":                             "choose from table",
		"--fail-on info":                           "choose from error",
		"--fail-on new":                            "needs --baseline",
		"--ignore mistyped":                        "there is no rule",
		"--baseline missing":                       "no such file",
		"--baseline empty":                         "it is empty",
		"--baseline text":                          "line 1 is not JSON",
		"--baseline other":                         "it is not an audit",
		"--baseline newer":                         "use a newer keywright",
		"--baseline mysql":                         `the baseline is of "mysql"`,
		"--baseline text --report text":            "names the baseline itself",
		"--report " + address[len("sqlite:"):]:     "names the database itself",
	} {
		t.Setenv("KEYWRIGHT_DSN", address)
		_, _, err := run(t.Context(), strings.Fields("audit "+flags)...)
		if err == nil || exitStatus(err) != 1 || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: got %v, want %q", flags, err, want)
		}
	}
}

func TestAuditKeepsNamesAsText(t *testing.T) {
	address := auditable(t, "CREATE TABLE \"<b>\"\"|\x1b\n\" (line TEXT)")
	for format, want := range map[string]string{
		"table": `<b>"|  `, "markdown": `&lt;b>"\|`, "html": "&lt;b&gt;&#34;|", "prometheus": `table="<b>\"|` + "\x1b" + `\n"`,
	} {
		if out, _ := auditStatus(t, address, "--report page.html --format "+format); !strings.Contains(out, want) {
			t.Errorf("%s lacks %q:\n%s", format, want, out)
		}
	}
	if page, err := os.ReadFile("page.html"); err != nil || !strings.Contains(string(page), `<span class="name">&lt;b&gt;`) {
		t.Errorf("the page is %s (%v)", page, err)
	}
}

func TestAuditJSONKeepsItsFields(t *testing.T) {
	out, _ := auditStatus(t, auditable(t), "--format json")
	type object = map[string]json.RawMessage
	var top object
	var lists struct{ Tables, Findings []object }
	if json.Unmarshal([]byte(out), &top) != nil || json.Unmarshal([]byte(out), &lists) != nil {
		t.Fatalf("not JSON: %s", out)
	}
	for names, fields := range map[string]object{
		"format_version engine taken_at not_checked":                                    top,
		"table key kind rows used key_bytes":                                            lists.Tables[0],
		"rule severity schema table column message remedy used runs_out_at saves_bytes": lists.Findings[0],
	} {
		for name := range strings.FieldsSeq(names) {
			if fields[name] == nil {
				t.Errorf("there is no %s in %s", name, out)
			}
		}
	}
}

func TestAuditCutsALargeReportUnlessItIsVerbose(t *testing.T) {
	var tables []string
	for i := range 60 {
		tables = append(tables, "CREATE TABLE t"+strings.Repeat("x", i)+" (line TEXT)")
	}
	address := auditable(t, "BEGIN; "+strings.Join(tables, "; ")+"; COMMIT")
	for flags, want := range map[string]int{"": 6, "--verbose": 61} {
		if out, _ := auditStatus(t, address, flags); strings.Count(out, "warning: no-primary-key") != want {
			t.Errorf("%q does not spell out %d findings:\n%s", flags, want, out)
		}
	}
}
