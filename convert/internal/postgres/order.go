package postgres

import (
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/recipe"
)

// columnOrders returns the names of the table's columns now, and after the swap.
// A converted column takes the place of its shadow, which is added at the end.
func (t *member) columnOrders() (before, after []string) {
	places := make([]string, len(t.Table.Columns))
	for i, c := range t.Table.Columns {
		places[i] = c.Name
	}
	before = slices.DeleteFunc(slices.Clone(places), isShadow)
	for _, c := range t.Changes {
		name := c.Column.Name
		recipe.AddOnce(&places, t.shadow(name))
		places = slices.DeleteFunc(places, func(place string) bool { return place == name })
		places[slices.Index(places, t.shadow(name))] = name
	}
	return before, slices.DeleteFunc(places, isShadow)
}

func isShadow(column string) bool { return strings.HasPrefix(column, recipe.Prefix+"new_") }

// checkOrder asks for confirmation if the swap changes the order of the table's columns.
func (t *member) checkOrder(p *recipe.Plan) {
	before, after := t.columnOrders()
	if slices.Equal(before, after) {
		return
	}
	p.NeedsConfirmation = true
	p.Notes = append(p.Notes, recipe.Note{Kind: recipe.ConfirmationNote, Table: t.Table.Name})
	p.Warn("The swap changes the order of the columns of %s to (%s), so it needs --swap.", t.Table.Name, strings.Join(after, ", "))
	recipe.AddOnce(&p.Application, "Before you give --swap, name the columns in every INSERT and COPY, and do not read SELECT * by position. "+
		"After the swap, an INSERT without a column list would put values in the WRONG COLUMNS, with no error.")
}
