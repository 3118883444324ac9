package doctest

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/keywright/keywright/internal/tools/testdb"
)

// TestInstall follows the README's install steps, on a repository made of the working tree.
func TestInstall(t *testing.T) {
	if os.Getenv("KEYWRIGHT_TEST_INSTALL") == "" {
		testdb.Missing(t, "KEYWRIGHT_TEST_INSTALL is not set; scripts/test sets it")
	}
	clone, project, bin := t.TempDir(), t.TempDir(), t.TempDir()
	for _, path := range files(t) {
		must(t, os.MkdirAll(filepath.Join(clone, filepath.Dir(path)), 0o700))
		must(t, os.WriteFile(filepath.Join(clone, path), []byte(read(t, path)), 0o600))
	}
	run(t, clone, "sh", "-ec", "git init -q -b main; git add .; git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm test")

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
}

func TestCorePackagesLinkNothingHeavy(t *testing.T) {
	// With -test, because a user's go mod tidy follows the tests' imports too.
	deps := run(t, root, "go", "list", "-deps", "-test", "./keys", "./sqltypes")
	if !strings.Contains(deps, "gorm.io/gorm\n") {
		t.Fatalf("go list printed:\n%s", deps)
	}
	if heavy := regexp.MustCompile(`(?m)^.*(mysql|pgx|lib/pq|sqlite|goose|etcd|zookeeper|prometheus|cobra).*$`).FindAllString(deps, -1); heavy != nil {
		t.Errorf("keys and sqltypes link %v", heavy)
	}
}
