package auditformat

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/keywright/keywright/audit"
	"github.com/keywright/keywright/internal/tools/report"
	"github.com/keywright/keywright/internal/words"
)

// The measures of a picture, in pixels.
const (
	boxHeight   = 42
	rowPitch    = 50
	columnGap   = 56
	boxPadding  = 12
	letterWidth = 7.3 // of the monospaced font in page.css
	mostLetters = 54
	mostBoxes   = 8 // for columns; one more counts the rest
)

// A picture draws a family as a tree, with the key on the left and each column
// to the right of the one that it refers to.
type picture struct {
	Width, Height int
	Boxes         []box
}

// A box is one column, or stands for those that there is no room for.
type box struct {
	Name, Detail string
	FullName     string
	Severity     audit.Severity
	Certainty    string
	X, Y, Width  int
	Used         int    // the length of the bar along its foot
	Line         string // an SVG path from its parent

	used   int // percent
	parent int // among the boxes, or -1
	depth  int
}

// picture returns nil for a key that nothing refers to.
func (r view) picture(family []audit.Member) *picture {
	if len(family) < 2 {
		return nil
	}
	p, boxOf := &picture{}, map[int]int{-1: -1}
	for _, i := range chooseMembers(family) {
		m := family[i]
		b := box{FullName: r.name(m.Schema, m.Table, m.Column), Severity: m.Severity, Certainty: m.Certainty, used: barLength(m.Used), parent: boxOf[m.Parent]}
		b.Name, b.Detail = shorten(b.FullName), m.Type
		if m.Schema == family[0].Schema { // the finding has said which
			b.Name = shorten(m.Table + "." + m.Column)
		}
		if b.used > 0 {
			b.Detail += " · " + words.Share(*m.Used) + " used"
		}
		b.Detail = shorten(b.Detail)
		boxOf[i] = len(p.Boxes)
		p.Boxes = append(p.Boxes, b)
	}
	if rest := len(family) - len(p.Boxes); rest > 0 {
		atFault := count(family, func(m audit.Member) bool { return m.Severity != "" }) - count(p.Boxes, func(b box) bool { return b.Severity != "" })
		more := box{Name: "and " + words.Plural(rest, "more column"), Detail: "listed below", Certainty: "rest"}
		if atFault > 0 {
			more.Detail = words.Whole(atFault) + " of them at fault"
		}
		p.Boxes = append(p.Boxes, more)
	}
	p.layOut()
	return p
}

// chooseMembers returns the places in the family of the columns to draw, in order.
// The fullest of those at fault come first, and possible references last. A
// column brings with it those through which it reaches the key.
func chooseMembers(family []audit.Member) []int {
	weight := func(i int) int {
		switch m := family[i]; {
		case m.Severity != "":
			return 100*(len(severities)-slices.Index(severities, m.Severity)) + barLength(m.Used)
		case m.Certainty == possible:
			return -1
		}
		return 0
	}
	order := make([]int, len(family))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(weight(b), weight(a)) })
	chosen := []int{0}
	for _, i := range order {
		if len(chosen) >= mostBoxes && len(family) > mostBoxes+1 {
			break
		}
		for ; i >= 0 && !slices.Contains(chosen, i); i = family[i].Parent {
			chosen = append(chosen, i)
		}
	}
	slices.Sort(chosen)
	return chosen
}

// shorten cuts the middle out of a long name, since both its ends tell it from others.
func shorten(name string) string {
	letters := []rune(report.Printable(name))
	if len(letters) <= mostLetters {
		return string(letters)
	}
	return string(letters[:mostLetters/2]) + "…" + string(letters[len(letters)-mostLetters/2+1:])
}

// layOut gives each leaf a row of its own, and centres each parent on its children.
func (p *picture) layOut() {
	widths := make([]int, len(p.Boxes)) // by depth
	for i := range p.Boxes {
		b := &p.Boxes[i]
		if b.parent >= 0 {
			b.depth = p.Boxes[b.parent].depth + 1
		}
		letters := max(text.StringWidthWithoutEscSequences(b.Name), text.StringWidthWithoutEscSequences(b.Detail))
		widths[b.depth] = max(widths[b.depth], 2*boxPadding+int(letterWidth*float64(letters)))
	}
	rows := 0
	var place func(i, x int)
	place = func(i, x int) {
		b, firstRow := &p.Boxes[i], rows
		b.X, b.Width = x, widths[b.depth]
		b.Used = b.used * (b.Width - 2*boxPadding) / 100
		for child := range p.Boxes {
			if p.Boxes[child].parent == i {
				place(child, x+b.Width+columnGap)
			}
		}
		rows = max(rows, firstRow+1)
		b.Y = 1 + (firstRow+rows-1)*rowPitch/2
		p.Width, p.Height = max(p.Width, b.X+b.Width+1), max(p.Height, b.Y+boxHeight+1)
	}
	place(0, 1)
	for i, b := range p.Boxes[1:] {
		from := p.Boxes[b.parent]
		startY, endY := from.Y+boxHeight/2, b.Y+boxHeight/2
		p.Boxes[i+1].Line = fmt.Sprintf("M%d %dC%d %[2]d %[3]d %d %d %[4]d", b.X-columnGap, startY, b.X-columnGap/2, endY, b.X)
	}
}
