// Package auditformat prints the report of an audit, and reads a saved one.
package auditformat

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/keywright/keywright/audit"
)

// Formats returns the formats that [Write] takes.
func Formats() []string { return []string{"table", "json", "markdown", "prometheus", "html"} }

// Write writes the report in one of the [Formats]. A large report is cut short
// as a table or as Markdown, unless whole is true. The other formats hold all of it.
func Write(w io.Writer, result *audit.Report, format string, whole bool) error {
	r := newView(result)
	switch format {
	case "table":
		return r.document(whole).WriteText(w)
	case "markdown":
		return r.document(whole).WriteMarkdown(w)
	case "html":
		return r.writePage(w)
	case "prometheus":
		return r.writePrometheus(w)
	case "json":
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false) // remedies have < and >
		return encoder.Encode(result)
	}
	return fmt.Errorf("there is no format %.24q; choose from %s", format, strings.Join(Formats(), ", "))
}
