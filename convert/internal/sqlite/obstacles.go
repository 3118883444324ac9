package sqlite

import (
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/schema"
)

// check adds the obstacles, the scans and the advice.
func check(f *recipe.Family, p *recipe.Draft) {
	p.Warn("Other writers wait until the transaction ends.")
	if f.DropsCounter {
		p.Warn("The key of %s will no longer be its rowid. It gets an index of its own, and last_insert_rowid() will not return it.", f.Table.Name.Name)
		return
	}
	if f.To == recipe.Match {
		checkCasts(f, p)
		return
	}
	p.NeedsConfirmation = true
	p.Application = append(p.Application,
		"Stop the application. After the swap, its lookups by text would find nothing, and SQLite would accept its text beside the bytes.",
		"Run this command with --execute --swap.",
		recipe.Lasting(p.Plan, "Start a release that binds the keys as 16 bytes, as sqltypes.UUID does."))
	for _, c := range f.Linked {
		table, name := quote(c.Table.Name.Name), quote(c.Name)
		wrong := fmt.Sprintf("typeof(%s) <> 'text' OR length(%s) IS NOT 16", name, asBytes(c.Name))
		problem := fmt.Sprintf("%s has values that are not UUIDs in text", c.FullName())
		switch {
		case f.Member(c.Table.Name).Change(c.Name) == nil:
			wrong, problem = "typeof("+name+") = 'text'", fmt.Sprintf("%s is declared as bytes, but holds text", c.FullName())
		case c.Generated:
			p.Refuse("%s is a generated column, so its values cannot be converted", c.FullName())
		case c.Default != "" && !strings.EqualFold(c.Default, "NULL"):
			p.Refuse("%s has the default %s, which would put text among the bytes: remove it first", c.FullName(), c.Default)
		}
		p.Scans = append(p.Scans, recipe.Scan{Query: fmt.Sprintf("SELECT CAST(%s AS text) FROM %s WHERE %[1]s IS NOT NULL AND (%[3]s) LIMIT 3", name, table, wrong), Problem: problem})
	}
	for _, m := range f.Members {
		for _, d := range m.Table.Dependants {
			p.Warn("The %s %s is left as it is. Check that it does not compare or fill a converted column with text.", d.Kind, d.Name.Name)
		}
		for _, index := range m.Table.Indexes {
			if index.Unique && slices.ContainsFunc(index.Columns(), func(name string) bool { return m.Change(name) != nil }) {
				p.Scans = append(p.Scans, duplicates(m, index))
			}
		}
	}
}

// checkCasts adds the scans for values that a cast would not give back as they were.
func checkCasts(f *recipe.Family, p *recipe.Draft) {
	for _, m := range f.Members {
		for _, c := range m.Changes {
			name := quote(c.Column.Name)
			wrong := fmt.Sprintf("CAST(CAST(%s AS INT) AS TEXT) <> CAST(%[1]s AS TEXT)", name)
			if c.Type.Kind == schema.Text { // a column of integers may hold the key's text already
				wrong = "typeof(" + name + ") IN ('real', 'blob')"
			}
			p.Scans = append(p.Scans, recipe.Scan{
				Query:   fmt.Sprintf("SELECT CAST(%s AS text) FROM %s WHERE %s LIMIT 3", name, quote(m.Table.Name.Name), wrong),
				Problem: fmt.Sprintf("%s.%s has values that are not whole numbers", m.Table.Name, c.Column.Name),
			})
		}
	}
}

func duplicates(m *recipe.Member, index *schema.Index) recipe.Scan {
	var keys, conditions []string
	var sample string
	for _, name := range index.Columns() {
		key := quote(name)
		if m.Change(name) != nil {
			sample, key = key, asBytes(name)
		}
		keys, conditions = append(keys, key), append(conditions, key+" IS NOT NULL")
	}
	if index.Where != "" {
		conditions = append(conditions, "("+index.Where+")")
	}
	return recipe.Scan{
		Query: fmt.Sprintf("SELECT min(%s) FROM %s WHERE %s GROUP BY %s HAVING count(*) > 1 LIMIT 3",
			sample, quote(m.Table.Name.Name), strings.Join(conditions, " AND "), strings.Join(keys, ", ")),
		Problem: fmt.Sprintf("%s has one UUID in several spellings, which its index %s would reject", m.Table.Name, index.Name),
	}
}
