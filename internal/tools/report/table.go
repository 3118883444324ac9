package report

import "slices"

// A Table has Labels columns of words, and then columns of figures. Every row
// has one Cell for each name in Header. A row whose first cell is empty
// continues the row above it.
type Table struct {
	Header []string
	Labels int
	Rows   [][]Cell
}

// A Cell is a figure, and what is said beside it in smaller type.
type Cell struct{ Text, Aside string }

// DropMissing removes the columns in which every cell is Missing.
func (t *Table) DropMissing() {
	for column := len(t.Header) - 1; column > 0; column-- {
		measured := func(row []Cell) bool { return row[column].Text != Missing }
		if slices.ContainsFunc(t.Rows, measured) {
			continue
		}
		t.Header = slices.Delete(t.Header, column, column+1)
		for i, row := range t.Rows {
			t.Rows[i] = slices.Delete(row, column, column+1)
		}
	}
}
