package doctest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const module = "github.com/keywright/keywright"

type goMod struct {
	Go      string
	Require []struct {
		Path, Version string
		Indirect      bool
	}
}

func readGoMod(t *testing.T, dir string) (m goMod) {
	t.Helper()
	must(t, json.Unmarshal([]byte(run(t, dir, "go", "mod", "edit", "-json")), &m))
	return m
}

func TestTheLibraryRequiresAtMostEightModules(t *testing.T) {
	var direct []string
	for _, r := range readGoMod(t, root).Require {
		if !r.Indirect {
			direct = append(direct, r.Path)
		}
	}
	if len(direct) == 0 || len(direct) > 8 {
		t.Errorf("it requires %q", direct)
	}
}

func TestCorePackagesLinkNothingHeavy(t *testing.T) {
	// With -test, because a user's go mod tidy follows the tests' imports too.
	deps := run(t, root, "go", "list", "-deps", "-test", "-f", "{{.Module}}", "./keys", "./sqltypes", "./gormplugin")
	if !strings.Contains(deps, "gorm.io/gorm ") {
		t.Fatalf("go list printed:\n%s", deps)
	}
	if heavy := regexp.MustCompile(`(?m)^.*(mysql|pgx|lib/pq|sqlite|goose|etcd|zookeeper|prometheus|cobra).*$`).FindAllString(deps, -1); heavy != nil {
		t.Errorf("they link %v", heavy)
	}
}

// addToAService adds the plugin to a service on Go 1.25, GORM 1.30.0 and pgx 5.6.
func addToAService(t *testing.T, clone, install string) {
	service := t.TempDir()
	write := func(name, text string) { must(t, os.WriteFile(filepath.Join(service, name), []byte(text), 0o600)) }
	write("go.mod", "module service\ngo 1.25\nrequire gorm.io/gorm v1.30.0\nrequire gorm.io/driver/postgres v1.6.0\n")
	write("db.go", `package service; import (_ "gorm.io/driver/postgres"; _ "gorm.io/gorm")`)
	run(t, service, "go", "mod", "tidy")
	before, versions := readGoMod(t, service), map[string]string{}
	for _, r := range before.Require {
		versions[r.Path] = r.Version
	}
	if pgx := versions["github.com/jackc/pgx/v5"]; pgx != "v5.6.0" {
		t.Fatalf("the service starts with pgx %s", pgx)
	}

	write("keys.go", `package service; import _ "`+module+`/gormplugin"`)
	pointAtClone, _, _ := strings.Cut(install, "go install")
	run(t, clone, "sh", "-ec", pointAtClone+`cd "$0"; go get $GOPRIVATE@main; go mod tidy; go build`, service)
	after := readGoMod(t, service)
	if after.Go != before.Go || len(after.Require) != len(before.Require)+1 {
		t.Errorf("go.mod was\n%v\nand is\n%v", before, after)
	}
	for _, r := range after.Require {
		if r.Path != module && r.Version != versions[r.Path] {
			t.Errorf("%s went from %q to %s", r.Path, versions[r.Path], r.Version)
		}
	}
}
