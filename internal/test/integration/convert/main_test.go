// Package convert_test runs conversions on real servers.
//
// Most tests use a [trial]: a database that is converted while writers work on
// it, and a twin that was created with the new types and is never converted. The
// writers record each statement with its outcome. At the end the record is
// replayed on the twin, and the two must have equal rows and equal dumps.
package convert_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/keywright/keywright/internal/tools/testdb"
)

var exhaustive = flag.Bool("exhaustive", false, "run every conversion through every test, with more schemas")

var programDir string

func TestMain(m *testing.M) {
	var err error
	if programDir, err = os.MkdirTemp("", "keywright-convert-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(programDir)
	m.Run()
}

var buildProgram = sync.OnceValue(func() error {
	build := exec.Command("go", "build", "-o", programDir, "./cmd/keywright")
	build.Dir = testdb.Root()
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
})

// command returns the real program, about to convert a table.
func command(tb testing.TB, address, table string, args ...string) *exec.Cmd {
	tb.Helper()
	must(tb, buildProgram())
	return exec.CommandContext(tb.Context(), filepath.Join(programDir, "keywright"), append([]string{"convert", table, "--dsn", address}, args...)...)
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
