// Package report draws a document of tables, charts and prose for a terminal,
// as Markdown, or as one HTML page. All three draw the same Document, so they
// cannot disagree. It also reads back the JSON that a command has saved.
//
// Every string in a Document is plain text. Each form escapes it.
package report

// A Document is a whole report. The fields other than Chapters are shown on
// the HTML page only.
type Document struct {
	Kicker   string // a small line above the title
	Title    string
	Chapters []Chapter
	Command  string // the command that makes the report again
	Footer   string
}

// A Chapter is all that is said about one subject, such as a server.
type Chapter struct {
	Title, Subtitle string
	Setup           string // one sentence on what was examined

	// Summary is the conclusion, most important sentence first. The HTML page
	// opens with it. The text forms end with it, under SummaryTitle, because
	// the end is what stays on the screen.
	SummaryTitle string
	Summary      []string

	Sections []Section
	Notes    []string
	Details  []Details // HTML only
}

// A Section has a heading, and whichever of its other parts are not empty.
type Section struct {
	Title, Intro string
	Bars         []BarChart  // HTML only
	Lines        []LineChart // HTML only
	Table        Table
	Items        []Item // text forms only
}

// An Item is an entry that is too long for a table's row.
type Item struct {
	Title string
	Text  string
	Code  string // shown as it is, with its line breaks, for copying
}

// Details is reference material that stays folded until the reader opens it.
type Details struct {
	Title string
	Terms map[string][]string // names and what each means, shown in order of name
	Code  []string
}

// A Colour is one of the Okabe-Ito colours, which colour-blind readers can
// tell apart. The zero Colour is grey.
type Colour string

// The colours.
const (
	Blue    Colour = "blue"
	SkyBlue Colour = "sky"
	Green   Colour = "green"
	Red     Colour = "red"
	Pink    Colour = "pink"
	Orange  Colour = "orange"
)
