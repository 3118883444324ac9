package doctest

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var root, _ = filepath.Abs("../../..")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(root, path))
	must(t, err)
	return string(text)
}

// files lists the repository, without hidden folders.
func files(t *testing.T) (paths []string) {
	t.Helper()
	must(t, fs.WalkDir(os.DirFS(root), ".", func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case path == ".git" && !d.IsDir(): // a worktree's link, which would lead a copy to this repository
		case !d.IsDir():
			paths = append(paths, path)
		case path != "." && strings.HasPrefix(d.Name(), "."):
			return fs.SkipDir
		}
		return nil
	}))
	return paths
}

func pages(t *testing.T) []string {
	t.Helper()
	manual, err := fs.Glob(os.DirFS(root), "docs/*.md")
	must(t, err)
	return append(manual, "README.md")
}

type block struct{ testedBy, language, text string }

var fenced = regexp.MustCompile("(?ms)^(?:<!-- tested by (\\w+) -->\n)? *```(\\w*)\n(.*?)^ *```$")

func blocks(t *testing.T, page string) (found []block) {
	t.Helper()
	for _, m := range fenced.FindAllStringSubmatch(read(t, page), -1) {
		found = append(found, block{m[1], m[2], m[3]})
	}
	return found
}

func run(t *testing.T, dir, program string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, out)
	}
	return string(out)
}

func build(t *testing.T, source string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program.exe")
	run(t, root, "go", "build", "-o", program, source)
	return program
}

var (
	link       = regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`)
	inlineCode = regexp.MustCompile("`[^`\n]*`")
	heading    = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInLinks = regexp.MustCompile(`[^\w -]`)
)

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range pages(t) {
		if page != "README.md" && !strings.Contains(read(t, "README.md"), "]("+page+")") {
			t.Errorf("the README does not list %s", page)
		}
		prose := inlineCode.ReplaceAllString(fenced.ReplaceAllString(read(t, page), ""), "")
		for _, m := range link.FindAllStringSubmatch(prose, -1) {
			target := page
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(page), m[1])
			}
			if _, err := os.Stat(filepath.Join(root, target)); err != nil || m[2] != "" && !hasAnchor(read(t, target), m[2]) {
				t.Errorf("%s links to %s#%s, which does not exist", page, m[1], m[2])
			}
		}
	}
}

func hasAnchor(text, anchor string) bool {
	for _, m := range heading.FindAllStringSubmatch(text, -1) {
		if strings.ReplaceAll(notInLinks.ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}
