package schema

import "slices"

// Family returns the references that lead to the keys: those to the keys, those
// to the columns of these, and so on, nearest first. It goes only along the
// references that follow accepts, and reaches each column once.
func (g *Graph) Family(follow func(Reference) bool, keys ...TableColumn) []Reference {
	var family []Reference
	reached := map[TableColumn]bool{}
	for _, key := range keys {
		reached[key] = true
	}
	for queue := slices.Clone(keys); len(queue) > 0; queue = queue[1:] {
		for _, r := range g.to[queue[0]] {
			if !reached[r.From] && follow(r) {
				reached[r.From], family, queue = true, append(family, r), append(queue, r.From)
			}
		}
	}
	return family
}

func (g *Graph) columns(follow func(Reference) bool, keys ...TableColumn) []TableColumn {
	var columns []TableColumn
	for _, key := range keys {
		if !slices.Contains(columns, key) {
			columns = append(columns, key)
		}
	}
	for _, r := range g.Family(follow, keys...) {
		columns = append(columns, r.From)
	}
	return columns
}

// Copies returns the key, and then the columns of its family that have its kind of type.
func (g *Graph) Copies(key TableColumn) []TableColumn {
	return g.columns(func(r Reference) bool { return r.From.Type.Kind == key.Type.Kind }, key)
}

// Tied returns the columns, and then those of their family that foreign keys tie to them.
func (g *Graph) Tied(columns ...TableColumn) []TableColumn {
	return g.columns(func(r Reference) bool { return !r.Inferred() }, columns...)
}

// Root returns the key at which the column's values begin, which may be the column itself.
func (g *Graph) Root(c TableColumn) TableColumn {
	for seen := map[TableColumn]bool{}; !seen[c] && len(g.from[c]) > 0; c = g.from[c][0].To {
		seen[c] = true
	}
	return c
}

// A Target is what a key is converted to: a value of keywright convert --to.
type Target string

// The targets.
const (
	ToBigint    Target = "bigint"
	ToBinary    Target = "binary"
	ToSnowflake Target = "snowflake"
	// ToMatch gives the references the key's own type, whatever that is.
	ToMatch Target = "match"
)

// Changes reports whether a conversion gives a column of this type another.
func (to Target) Changes(t Type) bool {
	if to == ToBinary {
		return t.Kind == Text
	}
	return to != ToMatch && t.Kind == Integer && t.Bytes < 8
}

// Keeps reports whether a column of this type is already what a conversion would make it.
func (to Target) Keeps(t Type) bool {
	if to == ToBinary {
		return t.Kind == UUID || t.Kind == Binary && (t.Length == 16 || t.Length == 0)
	}
	return to != ToMatch && t.Kind == Integer && t.Bytes == 8
}

// KeyToConvert returns the columns that a conversion of the table starts from. Of
// a composite key, they are the column with a counter, or else each suitable
// column without a foreign key to another table, or else each suitable column.
func (g *Graph) KeyToConvert(t *Table, to Target) []TableColumn {
	var counted, own, suitable []TableColumn
	key := t.Key()
	for _, c := range key {
		if len(key) > 1 && !to.Changes(c.Type) && !to.Keeps(c.Type) {
			continue
		}
		suitable = append(suitable, c)
		if !slices.ContainsFunc(g.from[c], func(r Reference) bool { return !r.Inferred() && r.To.Table != t }) {
			own = append(own, c)
		}
		if c.Counter != nil {
			counted = append(counted, c)
		}
	}
	switch {
	case counted != nil:
		return counted
	case own != nil:
		return own
	}
	return suitable
}

// Undecided returns the likely references that a conversion of the columns would
// leave behind with their old type. It goes around each column that dismissed
// reports to be no reference.
func (g *Graph) Undecided(to Target, dismissed func(TableColumn) bool, columns ...TableColumn) []Reference {
	tied := g.Tied(columns...)
	family := g.Family(func(r Reference) bool {
		return (to.Changes(r.From.Type) || to.Keeps(r.From.Type)) && (!r.Inferred() || !dismissed(r.From))
	}, tied...)
	var undecided []Reference
	for _, r := range family {
		// A column that needs no change itself still brings those that are tied to it.
		brought := g.Tied(r.From)
		if !slices.Contains(tied, r.From) && slices.ContainsFunc(brought, func(c TableColumn) bool { return to.Changes(c.Type) }) {
			undecided, tied = append(undecided, r), append(tied, brought...)
		}
	}
	return undecided
}

// Named returns the columns that a command must name to convert the key, its
// likely references and the other columns. The key comes first.
func (g *Graph) Named(key TableColumn, to Target, others ...TableColumn) []TableColumn {
	named := []TableColumn{key}
	for {
		for _, r := range g.Undecided(to, func(TableColumn) bool { return false }, named...) {
			named = append(named, r.From)
		}
		covered := g.Tied(named...)
		i := slices.IndexFunc(others, func(c TableColumn) bool { return !slices.Contains(covered, c) })
		if i < 0 {
			return named
		}
		named = append(named, others[i])
	}
}

// ConvertCommand returns the command for the columns that [Graph.Named] gives. It
// returns "" if a conversion of the key's table would not start from that key alone.
func (g *Graph) ConvertCommand(key TableColumn, to Target, others ...TableColumn) string {
	if !slices.Equal(g.KeyToConvert(key.Table, to), []TableColumn{key}) {
		return ""
	}
	var also []string
	for _, c := range g.Named(key, to, others...)[1:] {
		also = append(also, "--also", g.ShortName(c.Table)+"."+c.Name)
	}
	return ConvertCommand(g.ShortName(key.Table), string(to), also...)
}

// ShortName names a table for a command, with its schema only if it needs one.
func (g *Graph) ShortName(t *Table) string {
	for _, path := range g.db.SearchPath {
		if found := g.tables[Name{path, t.Name.Name}]; found == t {
			return t.Name.Name
		} else if found != nil || !slices.Contains(g.db.Schemas, path) { // one that was not read may have the name too
			break
		}
	}
	return t.Name.String()
}
