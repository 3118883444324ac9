package report

import (
	"embed"
	"html/template"
	"io"

	"github.com/keywright/keywright/benchmarks/internal/results"
)

//go:embed page.html page.css
var files embed.FS

func writeHTML(w io.Writer, file *results.File) error {
	page, err := template.ParseFS(files, "page.html", "page.css")
	if err != nil {
		return err
	}
	return page.Execute(w, struct {
		*results.File
		Chapters []*Chapter
	}{file, outline(file)})
}
