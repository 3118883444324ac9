// Package report turns results into something to read. The text, Markdown and
// HTML forms all draw one outline, so they cannot disagree.
package report

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/keywright/keywright/benchmarks/internal/results"
)

// Formats returns the names that Write accepts.
func Formats() []string { return []string{"table", "json", "csv", "markdown", "html"} }

// Write writes the results in one of the Formats.
func Write(w io.Writer, file *results.File, format string) error {
	switch format {
	case "table":
		return writeText(w, file, terminal)
	case "markdown":
		return writeText(w, file, markdown)
	case "html":
		return writeHTML(w, file)
	case "csv":
		return writeCSV(w, file)
	case "json":
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(file)
	}
	return fmt.Errorf("%.24q is no format; choose from %s", format, strings.Join(Formats(), ", "))
}
