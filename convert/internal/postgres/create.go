package postgres

import (
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/postgres/mirror"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/schema"
)

// A piece is statements that make one object.
type piece struct {
	of  *object
	sql []string
}

func statements(pieces []piece) (sql []string) {
	for _, p := range pieces {
		sql = append(sql, p.sql...)
	}
	return sql
}

// byPlace reports whether a table's rows are told apart by their place. A column
// can be added only to a whole tree, so it holds for all tables of one or for none.
func (x *facts) byPlace(t *table) bool {
	relatives := []*table{t}
	for i := 0; i < len(relatives); i++ {
		for _, other := range x.Tables {
			if slices.Contains(other.Parents, relatives[i].ID) || slices.Contains(relatives[i].Parents, other.ID) {
				recipe.AddOnce(&relatives, other)
			}
		}
	}
	return slices.ContainsFunc(relatives, func(t *table) bool {
		// In a publication, a table with a generated column allows no DELETE until it has an index as its replica identity.
		generated := func(c *object) bool { return c.Detail.Generated != "" }
		return !t.Partitioned && (t.RowKey == nil || len(x.Account.AllTables) > 0 && slices.ContainsFunc(x.on(t, kindColumn), generated))
	})
}

// createTables returns the pieces of the empty copies, without their indexes. They name the originals.
func (x *facts) createTables() (pieces []piece) {
	for _, t := range x.Tables {
		pieces = append(pieces, piece{x.on(t, kindTable)[0], x.createTable(t)})
	}
	// An heir comes first, so that a constraint which it has of its own keeps its name.
	for _, t := range slices.Backward(x.Tables) {
		for _, c := range x.on(t, kindColumn) {
			pieces = append(pieces, piece{c, x.setUpColumn(t, c)})
		}
		for _, o := range x.on(t, kindNotNull, kindCheck) {
			if !x.attached(o) && (o.Detail.Local || t.Bound != "") {
				pieces = append(pieces, piece{o, o.Restore})
			}
		}
	}
	for _, t := range x.Tables {
		if t.Bound != "" {
			pieces = append(pieces, piece{x.on(t, kindTable)[0], []string{"ALTER TABLE " + x.tableOf(t.Parents[0]).SQL + " ATTACH PARTITION " + t.SQL + " " + t.Bound}})
		}
	}
	return pieces
}

func (x *facts) createTable(t *table) []string {
	columns := x.on(t, kindColumn)
	parents := recipe.Map(t.Parents, func(id int64) string { return x.tableOf(id).SQL })
	// An heir whose columns are all its own was given its parents later.
	inherits := t.Bound == "" && slices.ContainsFunc(columns, func(c *object) bool { return !c.Detail.Local })
	var definitions []string
	for _, c := range columns {
		definition := quote(c.Name) + " " + c.Detail.Type
		if change := t.Change(c.Name); change != nil {
			definition = quote(c.Name) + " " + change.Type.SQL
		} else if c.Detail.Collation != "" {
			definition += " COLLATE " + c.Detail.Collation
		}
		if c.Detail.Generated != "" && (!inherits || !c.Detail.Inherited) {
			definition += " GENERATED ALWAYS AS (" + c.Detail.Default + ") " + c.Detail.Generated
		}
		if c.Detail.Local || !inherits {
			definitions = append(definitions, definition)
		}
	}
	create := fmt.Sprintf("CREATE %sTABLE %s (%s)", map[bool]string{true: "UNLOGGED "}[t.Unlogged], t.SQL, strings.Join(definitions, ", "))
	if inherits {
		create += " INHERITS (" + strings.Join(parents, ", ") + ")"
	}
	sql := []string{create + t.Options, "ALTER TABLE " + t.SQL + " OWNER TO " + x.Relations[t.ID].Owner}
	for _, parent := range parents {
		if t.Bound == "" && !inherits {
			sql = append(sql, "ALTER TABLE "+t.SQL+" INHERIT "+parent)
		}
	}
	return sql
}

func (x *facts) setUpColumn(t *table, c *object) (sql []string) {
	alter := "ALTER TABLE ONLY " + t.SQL + " ALTER " + quote(c.Name) + " SET "
	late := slices.ContainsFunc(x.on(t, kindDefault), func(o *object) bool { return o.Name == c.Name })
	if c.Detail.Default != "" && c.Detail.Generated == "" && !late {
		sql = append(sql, alter+"DEFAULT "+c.Detail.Default)
	}
	if c.Detail.NotNull && x.Version < 180000 { // from then on it is a constraint with a name
		sql = append(sql, alter+"NOT NULL")
	}
	for _, setting := range c.Detail.Settings {
		if t.Change(c.Name) == nil { // neither bigint nor uuid has a choice of storage
			sql = append(sql, alter+setting)
		}
	}
	return sql
}

// placeIndex names the index on the column mirror.Place.
func placeIndex(t *table) string { return recipe.OwnName("place", t.Name) }

// equip returns the statements that give the copies what only a copy has. They name the originals.
func (x *facts) equip() (sql []string) {
	for _, t := range x.Tables {
		switch byPlace := x.byPlace(t); {
		case byPlace && len(t.Parents) == 0:
			// On the way back the copy has rows, whose places are unknown.
			sql = append(sql, "TRUNCATE "+t.SQL, fmt.Sprintf("ALTER TABLE %s ADD %s tid%s NOT NULL", t.SQL, mirror.Place,
				map[bool]string{true: " CONSTRAINT " + mirror.Place}[x.Version >= 180000]))
		case !byPlace && !t.Partitioned && len(x.Account.AllTables) > 0:
			sql = append(sql, "ALTER TABLE "+t.SQL+" REPLICA IDENTITY FULL")
		}
	}
	for _, t := range x.Tables {
		sql = append(sql, t.Security...) // without policies, it hides every row
		if !t.Partitioned && x.byPlace(t) {
			sql = append(sql, fmt.Sprintf("CREATE UNIQUE INDEX %s ON %s (%s)", placeIndex(t), t.SQL, mirror.Place),
				"ALTER TABLE "+t.SQL+" REPLICA IDENTITY USING INDEX "+placeIndex(t))
		}
	}
	return sql
}

// builds returns the indexes of the tables that can be built side by side, the largest tables' first.
func (x *facts) builds() []*object {
	indexes := x.where(func(o *object) bool { return o.Kind == kindIndex && !o.Detail.Alone && x.tableOf(o.Rel) != nil })
	slices.SortStableFunc(indexes, func(a, b *object) int { return int(x.tableOf(b.Rel).Bytes>>20 - x.tableOf(a.Rel).Bytes>>20) })
	return indexes
}

// completeTables returns the pieces that follow the builds.
func (x *facts) completeTables() (pieces []piece) {
	var attachments []piece
	for _, t := range slices.Backward(x.Tables) {
		for _, o := range x.on(t, kindIndex, kindStatistics) {
			switch {
			case o.Kind == kindStatistics || o.Detail.Alone:
				pieces = append(pieces, piece{o, o.Restore})
			case o.Detail.Adopt != "":
				pieces = append(pieces, piece{o, []string{o.Detail.Adopt}})
			}
			if o.Detail.Attach != "" {
				attachments = append(attachments, piece{o, []string{o.Detail.Attach}})
			}
		}
	}
	return append(pieces, attachments...)
}

// createViews returns the pieces of the views and functions, and of what the materialized views have.
func (x *facts) createViews() (pieces []piece) {
	for _, o := range x.where(x.viewLike) {
		pieces = append(pieces, piece{o, o.Restore})
	}
	return pieces
}

func (x *facts) viewLike(o *object) bool {
	return o.Kind == kindView || o.Kind == kindMaterialized || o.Kind == kindFunction || (o.Kind == kindIndex || o.Kind == kindStatistics) && x.tableOf(o.Rel) == nil
}

// attached reports whether the swap itself moves an object from the old table to the new.
// It does so with whatever would act on the copy's own writes, or could refuse them.
func (*facts) attached(o *object) bool {
	switch o.Kind {
	case kindCheck, kindNotNull:
		return !o.Detail.Valid
	case kindTable, kindColumn, kindIndex, kindStatistics, kindView, kindMaterialized, kindFunction:
		return false
	default:
		return true
	}
}

// adorn returns the statements that give the copies their grants, comments and settings. They can be repeated.
func (x *facts) adorn(views bool) []string {
	sql := []string{x.copies().revokeAll()}
	for _, o := range x.Objects {
		if !x.attached(o) && (views || !x.viewLike(o)) {
			sql = append(sql, x.in(x.copies(), o.After...)...)
		}
	}
	return sql
}

// mirrors returns the tables that hold rows, each as a mirror on one of the two ways.
func (x *facts) mirrors(l layout) (mirrors []*mirror.Table) {
	path := append(recipe.Map(slices.DeleteFunc(slices.Clone(x.family.Database.SearchPath), func(name string) bool { return strings.HasPrefix(name, "pg_temp") }), quote), "pg_temp")
	for _, t := range x.Tables {
		if t.Partitioned {
			continue
		}
		m := &mirror.Table{Server: &x.pg.Server, Name: t.name(), Copy: l.copies().name(t.name()), Home: string(l.home()), Path: strings.Join(path, ", "), Size: t.Bytes,
			HidesRows: len(t.Security) > 0}
		for _, c := range x.on(t, kindColumn) {
			column := mirror.Column{Name: c.Name, Type: c.Detail.Type, Generated: c.Detail.Generated != "", Change: t.Change(c.Name)}
			if change := column.Change; change != nil && l != x.layout {
				column.Type, column.Change = change.Type.SQL, &recipe.Change{Column: &schema.Column{Type: change.Type}, Type: change.Column.Type}
			}
			if c.Detail.Generated != "VIRTUAL" {
				m.Columns = append(m.Columns, column)
			}
		}
		if !x.byPlace(t) {
			m.Filled = l.back
			for _, part := range t.RowKey {
				column := m.Columns[slices.IndexFunc(m.Columns, func(c mirror.Column) bool { return c.Name == part.Name })]
				if column.Equals = part.Equals; column.Change != nil && l.back {
					column.Equals = mirror.Equals
				}
				m.Key = append(m.Key, column)
			}
		}
		for _, index := range x.on(t, kindIndex) {
			if index.Detail.Deferred {
				m.Deferred = append(m.Deferred, index.Name)
			}
		}
		mirrors = append(mirrors, m)
	}
	return mirrors
}

// createLogs returns the statements that create the logs of one of the two ways. They can be repeated.
func (x *facts) createLogs(l layout) []string {
	sql := []string{"CREATE SCHEMA IF NOT EXISTS " + string(l.home()), mirror.CreateCopied(string(l.home()))}
	for _, m := range x.mirrors(l) {
		sql = append(sql, m.CreateLog()...)
	}
	return append(sql, l.home().revokeAll())
}
