// Package auditformat prints the report of an audit, and reads a saved one.
package auditformat

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/keywright/keywright/audit"
)

// A view is a report that is being printed.
type view struct{ *audit.Report }

// Formats returns the formats that [Write] takes.
func Formats() []string { return []string{"table", "json", "markdown", "prometheus", "html"} }

// Write writes the report in one of the [Formats]. The HTML is one page that
// needs no network.
func Write(w io.Writer, result *audit.Report, format string) error {
	r := view{result}
	switch format {
	case "table":
		return r.document(false).WriteText(w)
	case "markdown":
		return r.document(false).WriteMarkdown(w)
	case "html":
		return r.document(true).WriteHTML(w)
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
