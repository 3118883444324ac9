package migrations

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func TestAdoptNumbersWhatTheFolderLacks(t *testing.T) {
	ours := fstest.MapFS{"00001_tables.sql": {Data: []byte("keywright_a")}, "00002_more.sql": {Data: []byte("keywright_b")}}
	for _, c := range []struct {
		has   string // files, each with any text after =
		first int64
		want  string // the new files, or a part of the error
	}{
		{"00001_users.sql 00007_seed.go 9_notes.txt README.md", 0, "00008_keywright_tables.sql 00009_keywright_more.sql"},
		{"9_users.sql 10_posts.sql", 40, "40_keywright_tables.sql 41_keywright_more.sql"},
		{"20260301120000_users.sql", 0, "20260301120001_keywright_tables.sql 20260301120002_keywright_more.sql"},
		{"00001_tables.sql", 0, "00002_keywright_tables.sql 00003_keywright_more.sql"},
		{"00001_tables.sql=keywright_a", 0, "00002_keywright_more.sql"},
		{"003_keywright_tables.sql 004_posts.sql", 0, "005_keywright_more.sql"},
		{"1_keywright_tables.sql 2_keywright_more.sql", 1, ""},
		{"", 1, "00001_keywright_tables.sql 00002_keywright_more.sql"},
		{"", 0, "has no migration"},
		{"", -1, "give one above 0"},
		{"5_users.sql", 5, "give one above 5"},
		{"5_users.sql", math.MaxInt64, "cannot come next"},
	} {
		dir, folder := filepath.Join(t.TempDir(), "db"), fstest.MapFS{}
		for file := range strings.FieldsSeq(c.has) {
			name, text, _ := strings.Cut(file, "=")
			folder[name] = &fstest.MapFile{Data: []byte(text)}
		}
		if c.has != "" {
			if err := os.CopyFS(dir, folder); err != nil {
				t.Fatal(err)
			}
		}
		written, err := adopt(ours, dir, c.first)
		got := strings.ReplaceAll(strings.Join(written, " "), dir+string(filepath.Separator), "")
		after, _ := os.ReadDir(dir)
		if err == nil && got != c.want || err != nil && (c.want == "" || !strings.Contains(err.Error(), c.want)) || len(after) != len(folder)+len(written) {
			t.Errorf("%q from %d: got %q, %v and %d files, want %q", c.has, c.first, got, err, len(after), c.want)
		}
	}
}
