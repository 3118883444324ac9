package doctest

import (
	"go/parser"
	"go/token"
	"path/filepath"
	"strings"
	"testing"
)

// TestImportsPointDownward holds the source to the first block of docs/architecture.md.
func TestImportsPointDownward(t *testing.T) {
	rows := map[string]int{}
	for i, line := range strings.Split(blocks(t, "docs/architecture.md")[0].text, "\n") {
		folders, _, _ := strings.Cut(line, "   ")
		for folder := range strings.FieldsSeq(folders) {
			rows[folder] = i + 1
		}
	}
	for _, path := range files(t) {
		if filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") || strings.HasPrefix(path, "internal/test/") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, read(t, path), parser.ImportsOnly)
		must(t, err)
		from, _, _ := strings.Cut(path, "/")
		for _, spec := range file.Imports {
			imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "github.com/keywright/keywright/")
			if to, _, _ := strings.Cut(imported, "/"); ours && to != from && (rows[from] == 0 || rows[to] <= rows[from]) {
				t.Errorf("%s imports %s, which is not in a row below it", path, imported)
			}
		}
	}
}
