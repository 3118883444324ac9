package audits

import (
	"flag"
	"fmt"
	"os"
	osexec "os/exec"
	"sync"
	"testing"

	"github.com/keywright/keywright/internal/tools/testdb"
)

var long = flag.Bool("long", false, "also audit replicas, and execute the conversions on MariaDB")

// programDir holds the keywright program, once a test has needed it.
var programDir string

func TestMain(m *testing.M) {
	var err error
	if programDir, err = os.MkdirTemp("", "keywright-audit-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(programDir)
	m.Run()
}

var buildProgram = sync.OnceValue(func() error {
	build := osexec.Command("go", "build", "-o", programDir, "./cmd/keywright")
	build.Dir = testdb.Root()
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
})

// shell runs a command line as a user would, with keywright on the path and
// the database in KEYWRIGHT_DSN. It returns all that was printed.
func shell(t *testing.T, address, line string) string {
	t.Helper()
	if err := buildProgram(); err != nil {
		t.Fatal(err)
	}
	cmd := osexec.CommandContext(t.Context(), "sh", "-c", line)
	cmd.Env = append(os.Environ(), "KEYWRIGHT_DSN="+address, "PATH="+programDir+string(os.PathListSeparator)+os.Getenv("PATH"))
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", line, err, out)
	}
	return string(out)
}
