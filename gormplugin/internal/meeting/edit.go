package meeting

import (
	"cmp"
	"slices"
	"strings"
)

// An Edit puts text in place of the SQL between two offsets, which may be equal.
type Edit struct {
	Start, End int
	Text       string
}

// Apply returns the SQL after the edits. Of two that replace the same text, the first counts.
func Apply(sql string, edits []Edit) string {
	if len(edits) == 0 {
		return sql
	}
	slices.SortStableFunc(edits, func(a, b Edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	var out strings.Builder
	done := 0
	for _, e := range edits {
		if e.Start >= done {
			out.WriteString(sql[done:e.Start])
			out.WriteString(e.Text)
			done = e.End
		}
	}
	out.WriteString(sql[done:])
	return out.String()
}
