package main

import (
	"io/fs"
	"strings"
)

// upScript joins the up steps of a folder's files, in the order of their names.
// It leaves out goose's annotations, and the down steps, which a SQL client
// would run too.
func upScript(files fs.FS) (string, error) {
	names, err := fs.Glob(files, "*.sql")
	if err != nil {
		return "", err
	}
	var script strings.Builder
	for _, name := range names {
		text, err := fs.ReadFile(files, name)
		if err != nil {
			return "", err
		}
		up, _, _ := strings.Cut(string(text), "-- +goose Down")
		for line := range strings.Lines(up) {
			if !strings.HasPrefix(line, "-- +goose") {
				script.WriteString(line)
			}
		}
	}
	return script.String(), nil
}
