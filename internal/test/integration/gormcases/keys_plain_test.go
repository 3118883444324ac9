//go:build !typedkeys

package gormcases

import (
	"os/exec"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/keywright/keywright/sqltypes"
)

// The cases name their key types through these aliases. The build tag typedkeys
// points them at the typed keys instead.
type (
	Snowflake = sqltypes.Snowflake
	UUID      = sqltypes.UUID
	UUIDText  = sqltypes.UUIDText
)

// TestOverTypedKeys runs the suite again with that tag, on one server of each
// dialect. Without -run, go test -tags typedkeys runs every test on every server.
func TestOverTypedKeys(t *testing.T) {
	t.Parallel()
	build, _ := debug.ReadBuildInfo()
	tags := "-tags=typedkeys"
	if slices.Contains(build.Settings, debug.BuildSetting{Key: "-tags", Value: "lowest"}) {
		tags += ",lowest"
	}
	args := []string{"test", tags, "-count=1", "-vet=off", "-v", "-run=^TestSuite$/^(sqlite|mysql|postgres)$/^pool$"}
	if slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race") // so that the packages are compiled already
	}
	out, err := exec.CommandContext(t.Context(), "go", args...).CombinedOutput()
	if err != nil || !strings.Contains(string(out), "--- PASS: TestSuite/sqlite/pool/") {
		t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, out)
	}
}
