package report

import (
	"embed"
	"html/template"
	"io"
)

//go:embed page.html page.css
var files embed.FS

// Style is the page's style sheet, for pages that are laid out elsewhere.
//
//go:embed page.css
var Style string

// WriteHTML writes the document as one page that needs no script and no other file.
func (d Document) WriteHTML(w io.Writer) error {
	page, err := template.New("page.html").
		Funcs(template.FuncMap{"drawBar": drawBar, "drawLines": drawLines}).
		ParseFS(files, "page.html", "page.css")
	if err != nil {
		return err
	}
	return page.Execute(w, d)
}
