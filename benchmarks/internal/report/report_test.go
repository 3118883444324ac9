package report

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/keywright/keywright/benchmarks/internal/results"
)

// fixture is a real run of every experiment, saved by the first version of the
// format. Every later version must open it: never write it again.
const fixture = "testdata/results-v1.json"

func load(t *testing.T) (*results.File, []byte) {
	t.Helper()
	saved, err := os.ReadFile(fixture)
	if err != nil {
		t.Fatal(err)
	}
	file, err := results.Read(bytes.NewReader(saved))
	if err != nil {
		t.Fatal(err)
	}
	return file, saved
}

func draw(t *testing.T, file *results.File, format string) string {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, file, format); err != nil {
		t.Fatalf("%s: %v", format, err)
	}
	for _, accident := range []string{"NaN", "+Inf", "%!", "ZgotmplZ"} {
		if strings.Contains(out.String(), accident) {
			t.Errorf("the %s has %s in it", format, accident)
		}
	}
	return out.String()
}

// within reports whether every field of old is in now, which may have more.
func within(old, now any) bool {
	switch old := old.(type) {
	case map[string]any:
		fields, _ := now.(map[string]any)
		for name, value := range old {
			if field, ok := fields[name]; !ok || !within(value, field) {
				return false
			}
		}
		return true
	case []any:
		items, _ := now.([]any)
		for i, value := range old {
			if len(items) != len(old) || !within(value, items[i]) {
				return false
			}
		}
		return true
	}
	return reflect.DeepEqual(old, now)
}

func TestTheFirstFormatStillOpens(t *testing.T) {
	file, saved := load(t)
	var old, now any
	if json.Unmarshal(saved, &old) != nil || json.Unmarshal([]byte(draw(t, file, "json")), &now) != nil || !within(old, now) {
		t.Error("a field of the saved file was lost or changed")
	}
	for _, format := range []string{"table", "markdown", "html"} {
		out := draw(t, file, format)
		for _, want := range []string{
			"MySQL 8.4", "PostgreSQL 18", "SQLite 3", ", choose ", "Leaf splits", "Pages allocated", "Mid-tree",
			"Writers", "Growth", "Reads", "Churn", "Rebuilt", "The auto-increment lock, mode 2",
		} {
			if !strings.Contains(out, want) {
				t.Errorf("the %s lacks %q", format, want)
			}
		}
	}
	lines, err := csv.NewReader(strings.NewReader(draw(t, file, "csv"))).ReadAll()
	if want := 1 + len(file.Runs)*3*4; err != nil || len(lines) != want {
		t.Errorf("the CSV has %d lines, want %d (%v)", len(lines), want, err)
	}
}

func TestMissingFiguresAreNeverDrawnAsZero(t *testing.T) {
	file, err := results.Read(strings.NewReader(`{"format_version": 1, "runs": [
		{"engine": "mysql", "key": "autoinc", "rows": 9, "writers": 2, "indexes": [{"primary": true, "leaf_splits": 0}], "growth": [{}, {}]},
		{"engine": "mysql", "key": "uuidv4", "rows": 9, "writers": 2, "indexes": [{"primary": true}], "reads": {}, "churn": {}, "rebuilt": {}},
		{"engine": "mysql", "key": "uuidv7", "rows": 9, "writers": 2}]}`))
	if err != nil {
		t.Fatal(err)
	}
	for _, format := range Formats() {
		draw(t, file, format)
	}
	if out := draw(t, file, "markdown"); !strings.Contains(out, "| autoinc | primary | 0 |") || !strings.Contains(out, "| uuidv4 | primary | – |") {
		t.Errorf("got\n%s", out)
	}
	if out := draw(t, file, "csv"); !strings.Contains(out, "grown,,primary,,,,,\n") {
		t.Errorf("got\n%s", out)
	}
}

func TestTextStaysText(t *testing.T) {
	const text = "=1+1 <img src=x> [a](b) a|b \x1b[2J"
	file, _ := load(t)
	file.Command, file.Runs[1].Key, file.Runs[1].Notes, file.Runs[1].DDL = text, text, []string{text}, []string{text}
	for format, forbidden := range map[string][]string{
		"html": {"<img"}, "markdown": {"<img", " [a]", "| =1+1 &lt;img src=x> \\[a](b) a|b"}, "csv": {",=1", `,"=1`}, "table": {"\x1b"},
	} {
		out := draw(t, file, format)
		for _, part := range forbidden {
			if strings.Contains(out, part) || !strings.Contains(out, "img src=x") {
				t.Errorf("the %s has %q, or lost the text", format, part)
			}
		}
	}
}
