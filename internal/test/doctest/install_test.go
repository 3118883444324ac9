package doctest

import (
	"debug/buildinfo"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/keywright/keywright/internal/tools/testdb"
)

// commit makes a repository of the working tree, with its modules pinned.
func commit(t *testing.T) (clone string) {
	t.Helper()
	if os.Getenv("KEYWRIGHT_TEST_INSTALL") == "" {
		testdb.Missing(t, "KEYWRIGHT_TEST_INSTALL is not set; scripts/test sets it")
	}
	clone = t.TempDir()
	for _, path := range files(t) {
		must(t, os.MkdirAll(filepath.Join(clone, filepath.Dir(path)), 0o700))
		must(t, os.WriteFile(filepath.Join(clone, path), []byte(read(t, path)), 0o600))
	}
	run(t, clone, "sh", "-ec", `git init -q -b main
		git config user.name test; git config user.email test@example.com; git config commit.gpgsign false
		git add .; git commit -qm test; bash scripts/modules pin`)
	return clone
}

// TestInstall follows the README's install steps.
func TestInstall(t *testing.T) {
	clone, project, bin := commit(t), t.TempDir(), t.TempDir()
	all := blocks(t, "README.md")
	program := slices.IndexFunc(all, func(b block) bool { return b.language == "go" })
	steps := slices.DeleteFunc(slices.Clone(all), func(b block) bool { return b.testedBy != t.Name() })
	must(t, os.WriteFile(filepath.Join(project, "main.go"), []byte(all[program].text), 0o600))
	t.Setenv("GOBIN", bin)
	out := slices.Collect(strings.Lines(run(t, clone, "sh", "-ec", steps[0].text+`cd "$0"`+"\n"+steps[1].text, project)))

	wantShape(t, out[len(out)-1], all[program+1].text)
	if version := run(t, project, filepath.Join(bin, "keywright"), "--version"); !strings.Contains(version, "version v0.") {
		t.Errorf("--version printed %q", version)
	}

	t.Run("the command has the versions that are tested", func(t *testing.T) {
		tested := run(t, root, "go", "list", "-deps", "-f", "{{with .Module}}{{.Path}} {{.Version}}{{end}}", "./cmd/keywright")
		info, err := buildinfo.ReadFile(filepath.Join(bin, "keywright"))
		must(t, err)
		pinned := strings.TrimSpace(run(t, clone, "git", "rev-parse", "HEAD~"))[:12]
		for _, dep := range info.Deps {
			if ours := strings.HasPrefix(dep.Path, module); ours && !strings.HasSuffix(dep.Version, pinned) ||
				!ours && !strings.Contains(tested, dep.Path+" "+dep.Version+"\n") {
				t.Errorf("it has %s %s", dep.Path, dep.Version)
			}
		}
	})
	t.Run("a service gains little", func(t *testing.T) { addToAService(t, clone, steps[0].text) })
	t.Run("a stale pin is noticed", func(t *testing.T) {
		run(t, clone, "sh", "-ec", "echo >>README.md; echo >>keys/uuid_test.go; bash scripts/modules check")
		for _, changed := range []string{"keys/layout.go", "migrations/mysql/new.sql", "benchmarks/config.go"} {
			out := run(t, clone, "sh", "-ec", `git stash -qu; echo >>"$0"; ! bash scripts/modules check`, changed)
			if !strings.Contains(out, changed+" has changed") {
				t.Errorf("after a change to %s: %s", changed, out)
			}
		}
	})
}
