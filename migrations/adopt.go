package migrations

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Adopt writes Keywright's migrations into the folder of an application's own
// goose history, and returns the paths of the new files. It leaves out those that
// the folder has already, so call it again after an upgrade. The engine is as for [SQL].
//
// The files take consecutive versions from first on, which must be above the
// folder's last, or goose would skip or refuse them. Zero means the next after
// the folder's last, and is an error for a folder that has no migration.
func Adopt(dir, engine string, first int64) ([]string, error) {
	ours, err := SQL(engine)
	if err != nil {
		return nil, err
	}
	written, err := adopt(ours, dir, first)
	if err != nil {
		err = fmt.Errorf("migrations: %w", err)
	}
	return written, err
}

func adopt(ours fs.FS, dir string, first int64) (written []string, _ error) {
	wanted, err := readHistory(ours)
	if err != nil {
		return nil, err
	}
	theirs, err := readHistory(os.DirFS(dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("read %s: %w", dir, err)
	}
	wanted = slices.DeleteFunc(wanted, func(m gooseFile) bool { return slices.ContainsFunc(theirs, m.isCopiedAs) })
	if len(wanted) == 0 {
		return nil, nil
	}
	var last gooseFile
	if len(theirs) > 0 {
		last = theirs[len(theirs)-1]
	}
	switch {
	case first == 0 && len(theirs) == 0:
		return nil, fmt.Errorf("%s has no migration, and goose skips a version that your database has from another folder; "+
			"name the folder of your own migrations, or give --first-version (1 suits a new history, or a goose table of its own)", dir)
	case first == 0:
		first = last.version + 1
	}
	if first <= last.version || first > math.MaxInt64-int64(len(wanted)) {
		return nil, fmt.Errorf("the version %d cannot come next in %s; give one above %d", first, dir, last.version)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil { //nolint:gosec // source files, under the umask
		return nil, err
	}
	for i, m := range wanted {
		// As many digits as the folder's files have, so that they list in order.
		path := filepath.Join(dir, fmt.Sprintf("%0*d_%s", cmp.Or(last.digits, m.digits), first+int64(i), m.adoptedTitle()))
		if err := os.WriteFile(path, m.text, 0o666); err != nil { //nolint:gosec // the same
			return written, err
		}
		written = append(written, path)
	}
	return written, nil
}

// A gooseFile is a migration, whose name is VERSION_TITLE.
type gooseFile struct {
	version int64
	digits  int
	title   string
	text    []byte
}

func (m gooseFile) adoptedTitle() string { return "keywright_" + m.title }

// isCopiedAs goes by the title, which goose keeps when it renumbers a file. A
// copy from [SQL] has our own title, which an application may have chosen too.
func (m gooseFile) isCopiedAs(other gooseFile) bool {
	return other.title == m.adoptedTitle() || other.title == m.title && bytes.Contains(other.text, []byte("keywright_"))
}

// readHistory returns a folder's migrations in the order of their versions.
func readHistory(folder fs.FS) (history []gooseFile, _ error) {
	entries, err := fs.ReadDir(folder, ".")
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		number, title, _ := strings.Cut(entry.Name(), "_")
		version, err := strconv.ParseInt(number, 10, 64)
		if kind := filepath.Ext(title); err != nil || version < 1 || entry.IsDir() || kind != ".sql" && kind != ".go" {
			continue
		}
		text, err := fs.ReadFile(folder, entry.Name())
		if err != nil {
			return nil, err
		}
		history = append(history, gooseFile{version, len(number), title, text})
	}
	slices.SortFunc(history, func(a, b gooseFile) int { return cmp.Compare(a.version, b.version) })
	return history, nil
}
