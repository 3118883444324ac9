package report

import (
	"io"
	"strings"
	"unicode"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/keywright/keywright/benchmarks/internal/results"
)

// A textStyle is what differs between a terminal and Markdown.
type textStyle struct {
	chapter, section string // what a heading starts with
	escape           func(string) string
	paragraph        func(string) string
	table            func(table.Writer) string
}

var terminal = textStyle{
	escape:    printable,
	paragraph: func(s string) string { return trimLines(text.WrapSoft(s, 100)) },
	table: func(t table.Writer) string {
		t.Style().Options = table.OptionsNoBordersAndSeparators
		return trimLines(t.Render())
	},
}

var markdown = textStyle{
	chapter: "## ", section: "### ",
	escape:    func(s string) string { return markdownEscaper.Replace(printable(s)) },
	paragraph: func(s string) string { return s },
	table:     table.Writer.RenderMarkdown, // which escapes | itself
}

var markdownEscaper = strings.NewReplacer(`\`, `\\`, "`", "\\`", "*", `\*`, "[", `\[`, "<", "&lt;", "&", "&amp;")

// printable keeps a saved file's text from steering the terminal.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, s)
}

func trimLines(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, " ")
	}
	return strings.Join(lines, "\n")
}

func writeText(w io.Writer, file *results.File, style textStyle) error {
	prose := func(s string) string { return style.paragraph(style.escape(s)) }
	var blocks []string
	for _, c := range outline(file) {
		blocks = append(blocks, style.chapter+style.escape(c.Title+" ("+c.Name+")"), prose(c.Setup+"."))
		for _, s := range c.Sections {
			blocks = append(blocks, style.section+style.escape(s.Title)+"\n"+prose(s.Intro), style.table(style.layOut(s.Table)))
		}
		if len(c.AllNotes) > 0 {
			notes := style.section + "Notes"
			for _, note := range c.AllNotes {
				notes += "\n- " + strings.ReplaceAll(prose(note), "\n", "\n  ")
			}
			blocks = append(blocks, notes)
		}
		blocks = append(blocks, style.section+"Which key?\n"+prose(strings.Join(c.Verdict, " ")))
	}
	_, err := io.WriteString(w, strings.Join(blocks, "\n\n")+"\n")
	return err
}

func (style textStyle) layOut(t Table) table.Writer {
	out := table.NewWriter()
	out.Style().Format.Header = text.FormatDefault
	var header table.Row
	var columns []table.ColumnConfig
	for i, name := range t.Header {
		header = append(header, style.escape(name))
		if i >= t.Labels {
			columns = append(columns, table.ColumnConfig{Number: i + 1, Align: text.AlignRight, AlignHeader: text.AlignRight})
		}
	}
	out.AppendHeader(header)
	out.SetColumnConfigs(columns)
	for _, cells := range t.Rows {
		var row table.Row
		for _, cell := range cells {
			if cell.Aside != "" {
				cell.Text += " (" + cell.Aside + ")"
			}
			row = append(row, style.escape(cell.Text))
		}
		out.AppendRow(row)
	}
	return out
}
