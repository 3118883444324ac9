//go:build unix

package main

import (
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/keywright/keywright/internal/tools/testdb"
)

const (
	childVariable = "KEYWRIGHT_TEST_CHILD_ARGS"
	earlierReport = "the earlier report"
	smallBench    = "bench --rows 10 --repeat 1 --keys uuidv7"
)

// TestAsChild is the command, in the process that runChild starts.
func TestAsChild(t *testing.T) {
	args := os.Getenv(childVariable)
	if args == "" {
		t.Skip("other tests run it")
	}
	os.Args = strings.Fields("keywright " + args)
	main()
	syscall.Exit(0) // before the test prints its verdict
}

// runChild runs the command as "$@" of a shell script, in a folder that is also its TMPDIR.
func runChild(t *testing.T, folder, script, args string) (stdout, stderr string, err error) {
	t.Helper()
	self, err := os.Executable()
	nodesMust(t, err)
	var out, problems strings.Builder
	cmd := exec.CommandContext(t.Context(), "sh", "-c", script, "sh", self, "-test.run=^TestAsChild$")
	cmd.Env = append(os.Environ(), "TMPDIR="+folder, "KEYWRIGHT_DSN=", childVariable+"="+args)
	cmd.Dir, cmd.Stdout, cmd.Stderr = folder, &out, &problems
	err = cmd.Run()
	return out.String(), problems.String(), err
}

func savedRun(t *testing.T) string {
	path, err := filepath.Abs("../../benchmarks/internal/report/testdata/results-v1.json")
	nodesMust(t, err)
	return path
}

func migratedSQLite(t *testing.T) string {
	address := testdb.SQLite.DSN(t)
	migrateSays(t, "up to date", "up", "--dsn", address)
	return address
}

func wantPage(t *testing.T, text string) {
	t.Helper()
	if strings.Count(text, "<html") != 1 || !strings.Contains(text, "</html>") {
		t.Errorf("got %d bytes that are not one whole page: %.80q", len(text), text)
	}
}

func TestAReportThatDoesNotFitChangesNoFile(t *testing.T) {
	t.Parallel()
	for _, args := range []string{"report " + savedRun(t), "audit --dsn " + migratedSQLite(t)} {
		folder := t.TempDir()
		// The long one is over the limit itself, and the linked one can only be written in place.
		earlier := map[string]string{"short.html": earlierReport, "long.html": strings.Repeat(earlierReport, 9000), "linked.html": earlierReport}
		for name, text := range earlier {
			nodesMust(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
		}
		nodesMust(t, os.Link(filepath.Join(folder, "linked.html"), filepath.Join(t.TempDir(), "other.html")))
		for _, name := range []string{"short.html", "long.html", "linked.html", "new.html"} {
			stdout, stderr, err := runChild(t, folder, `ulimit -f 1; exec "$@"`, args+" --report "+name)
			if err == nil || !strings.Contains(stderr, "file too large") || !strings.Contains(stderr, name) || stdout == "" {
				t.Errorf("%s to %s: got %v and %q, and printed %d bytes", args, name, err, stderr, len(stdout))
			}
			if text, _ := os.ReadFile(filepath.Join(folder, name)); string(text) != earlier[name] {
				t.Errorf("%s: %s has become %.40q", args, name, text)
			}
		}
		if left, _ := os.ReadDir(folder); len(left) != len(earlier) {
			t.Errorf("%s: the folder has %v", args, left)
		}
	}
}

func TestAReportKeepsItsModeAndItsLinks(t *testing.T) {
	saved := savedRun(t)
	t.Chdir(t.TempDir())
	for _, name := range []string{"target.html", "first.html"} {
		nodesMust(t, os.WriteFile(name, []byte(strings.Repeat("x", 1<<20)), 0o600))
		nodesMust(t, os.Chmod(name, 0o660))
	}
	nodesMust(t, os.Symlink("target.html", "link.html"))
	nodesMust(t, os.Link("first.html", "second.html"))
	for name, other := range map[string]string{"link.html": "target.html", "second.html": "first.html"} {
		page, _, err := run(t.Context(), "report", saved, "--format", "html", "--report", name)
		nodesMust(t, err)
		info, err := os.Stat(other)
		if err != nil || info.Mode() != 0o660 || !sameFile(name, other) || benchReadFile(t, other) != page {
			t.Errorf("after a report to %s, %s is %v, %v", name, other, fs.FormatFileInfo(info), err)
		}
	}
}

func TestAReportGoesToAStream(t *testing.T) {
	t.Parallel()
	for script, name := range map[string]string{
		`"$@"`:                              "/dev/stdout",
		`"$@" >out && cat out`:              "/dev/stdout",
		`"$@" 3>&1`:                         "/dev/fd/3",
		`exec 3>out 4<out; "$@" && cat <&4`: "/dev/fd/3",
		`mkfifo pipe; cat pipe >out & "$@" && wait && test -p pipe && cat out`: "pipe",
	} {
		stdout, stderr, err := runChild(t, t.TempDir(), script, "report "+savedRun(t)+" --format json --report "+name)
		if err != nil || !strings.Contains(stdout, `"format_version"`) {
			t.Errorf("%s: got %v and %q, and printed %d bytes", script, err, stderr, len(stdout))
		}
		wantPage(t, stdout)
	}
}

func TestAFailedWriteToStandardOutputIsAnError(t *testing.T) {
	t.Parallel()
	address := migratedSQLite(t)
	for _, args := range []string{
		"--help", "help bench", "migrate", "--version", "completion bash", "new uuidv7", "inspect 1", "report " + savedRun(t),
		"migrate status --dsn " + address, "nodes --dsn " + address, "audit --dsn " + address, "convert keywright_nodes --status --dsn " + address,
	} {
		if _, stderr, err := runChild(t, t.TempDir(), `ulimit -f 0; exec "$@" >out`, args); err == nil || !strings.Contains(stderr, "file too large") {
			t.Errorf("%s: got %v and %q", args, err, stderr)
		}
	}
}

func TestAFinishedRunOutlivesItsOutput(t *testing.T) {
	t.Parallel()
	// Standard output is open for reading only.
	_, stderr, err := runChild(t, t.TempDir(), `exec "$@" 1</dev/null`, smallBench)
	saved := regexp.MustCompile(`keywright report (\S+)`).FindStringSubmatch(stderr)
	if err == nil || saved == nil {
		t.Fatalf("got %v and %q", err, stderr)
	}
	if table, _, err := run(t.Context(), "report", saved[1]); err != nil || !strings.Contains(table, "uuidv7") {
		t.Errorf("the saved run gives %v and %q", err, table)
	}
}

// A vanishingOutput fails, and takes the temporary folder with it.
type vanishingOutput string

func (folder vanishingOutput) Write([]byte) (int, error) {
	_ = os.Remove(string(folder))
	return 0, syscall.ENOSPC
}

func TestARunThatNoFileCanHoldGoesToStandardError(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	t.Setenv("KEYWRIGHT_DSN", "")
	stderr, err := runPiped(t.Context(), nil, vanishingOutput(folder), strings.Fields(smallBench)...)
	nodesRefused(t, err, "no space left")
	if _, err := runPiped(t.Context(), strings.NewReader(stderr), io.Discard, "report", "-"); err != nil {
		t.Errorf("%v, in %.80q", err, stderr)
	}
}

func TestABenchReportNeverReplacesTheDatabase(t *testing.T) {
	address := migratedSQLite(t)
	_, _, err := run(t.Context(), append(strings.Fields(smallBench), "--dsn", address, "--report", strings.TrimPrefix(address, "sqlite:"))...)
	nodesRefused(t, err, "names the database itself")
	migrateSays(t, "up to date", "status", "--dsn", address)
}
