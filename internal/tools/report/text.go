package report

import (
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
)

// A textStyle is what differs between a terminal and Markdown.
type textStyle struct {
	chapter, section, item string // what a heading starts with
	escape                 func(string) string
	paragraph              func(string) string
	code                   func(string) string
	table                  func(table.Writer) string
}

var terminal = textStyle{
	escape:    Printable,
	paragraph: func(s string) string { return trimLines(text.WrapSoft(s, 100)) },
	code:      indented,
	table: func(t table.Writer) string {
		t.Style().Options = table.OptionsNoBordersAndSeparators
		return trimLines(t.Render())
	},
}

var markdown = textStyle{
	chapter: "## ", section: "### ", item: "#### ",
	escape:    escapeMarkdown,
	paragraph: func(s string) string { return s },
	code:      func(s string) string { return "\n" + indented(s) },
	table:     table.Writer.RenderMarkdown, // which escapes | itself
}

// escapeMarkdown escapes whatever could be more than text in GitHub's Markdown.
// It leaves alone what cannot, as in order_items, so that the source stays readable.
func escapeMarkdown(s string) string {
	s = strings.TrimSpace(Printable(s)) // four spaces would start code
	inWord := func(r rune, _ int) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	var out strings.Builder
	for i, r := range s {
		before, after := s[:i], s[i+1:] // for a character of one byte
		special := false
		switch r {
		case '<':
			out.WriteString("&lt;")
			continue
		case '&':
			out.WriteString("&amp;")
			continue
		case '\\', '`', '*', '~', '[', '$', '#', '@':
			special = true
		case '_': // emphasis
			special = !inWord(utf8.DecodeLastRuneInString(before)) || !inWord(utf8.DecodeRuneInString(after))
		case '-', '+', '>', '=': // a list, a quote or a rule
			special = i == 0
		case ':': // an address that becomes a link
			special = strings.HasPrefix(after, "//")
		case '.', ')': // such an address, or a numbered list
			special = strings.HasSuffix(before, "www") || (after == "" || after[0] == ' ') && i > 0 && strings.TrimLeft(before, "0123456789") == ""
		}
		if special {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// Printable replaces control characters, so that text cannot steer a terminal.
func Printable(s string) string {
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

// indented returns code with four spaces before each line, which is also a
// Markdown code block that no content can close.
func indented(code string) string {
	lines := strings.Split(code, "\n")
	for i, line := range lines {
		lines[i] = "    " + Printable(line)
	}
	return trimLines(strings.Join(lines, "\n"))
}

// WriteText writes the document for a terminal.
func (d Document) WriteText(w io.Writer) error { return terminal.write(w, d) }

// WriteMarkdown writes the document as GitHub's Markdown.
func (d Document) WriteMarkdown(w io.Writer) error { return markdown.write(w, d) }

func (style textStyle) write(w io.Writer, d Document) error {
	var blocks []string
	for _, c := range d.Chapters {
		title := c.Title
		if c.Subtitle != "" {
			title += " (" + c.Subtitle + ")"
		}
		blocks = append(blocks, style.chapter+style.escape(title), style.prose(c.Setup))
		for _, s := range c.Sections {
			blocks = append(blocks, style.sectionBlocks(s)...)
		}
		if len(c.Notes) > 0 {
			notes := style.section + "Notes"
			for _, note := range c.Notes {
				notes += "\n- " + strings.ReplaceAll(style.prose(note), "\n", "\n  ")
			}
			blocks = append(blocks, notes)
		}
		if len(c.Summary) > 0 {
			blocks = append(blocks, style.headed(c.SummaryTitle, c.Summary[0]))
			for _, paragraph := range c.Summary[1:] {
				blocks = append(blocks, style.prose(paragraph))
			}
		}
	}
	blocks = slices.DeleteFunc(blocks, func(block string) bool { return block == "" })
	_, err := io.WriteString(w, strings.Join(blocks, "\n\n")+"\n")
	return err
}

func (style textStyle) prose(s string) string { return style.paragraph(style.escape(s)) }

func (style textStyle) headed(title, paragraph string) string {
	return strings.TrimSpace(style.section + style.escape(title) + "\n" + style.prose(paragraph))
}

func (style textStyle) sectionBlocks(s Section) []string {
	blocks := []string{style.headed(s.Title, s.Intro)}
	if len(s.Table.Rows) > 0 {
		blocks = append(blocks, style.table(style.layOut(s.Table)))
	}
	for _, item := range s.Items {
		block := strings.TrimSpace(style.item + style.escape(item.Title) + "\n" + style.prose(item.Text))
		if item.Code != "" {
			block += "\n" + style.code(item.Code)
		}
		blocks = append(blocks, block)
	}
	return blocks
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
