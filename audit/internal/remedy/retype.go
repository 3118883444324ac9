package remedy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// A plan gives new types to a family of columns, which have to change together.
type plan struct {
	columns []schema.TableColumn
	types   map[schema.TableColumn]schema.Type
}

// Match gives a reference the type of its key.
func (m Maker) Match(link schema.Reference) Remedy {
	p, from, key := m.plan(link.To.Type, link.From), link.From.Type, link.To.Type
	if schema.ToBigint.Changes(from) && schema.ToBigint.Keeps(key) && from.Unsigned == key.Unsigned { // a conversion keeps the sign
		if online, ok := m.convert(link.To, schema.ToBigint, p.columns...); ok {
			return online
		}
	}
	r := m.retype(p)
	if link.Inferred() && link.From.Type.Kind != link.To.Type.Kind {
		r = r.after("Make sure first that the column does refer to that key.")
	}
	return r
}

// plan starts from the given columns. It adds each column that a foreign key
// ties to one that changes, and each that seems by its name to refer to one.
func (m Maker) plan(target schema.Type, first ...schema.TableColumn) plan {
	p := plan{types: map[schema.TableColumn]schema.Type{}}
	add := func(c schema.TableColumn) {
		if _, planned := p.types[c]; !planned {
			if next, changes := m.adapt(c.Type, target); changes {
				p.columns, p.types[c] = append(p.columns, c), next
			}
		}
	}
	for _, c := range first {
		add(c)
	}
	for i := 0; i < len(p.columns); i++ {
		c := p.columns[i]
		for _, l := range m.Links.To(c) {
			if !l.Inferred() || l.From.Type.Kind == c.Type.Kind {
				add(l.From)
			}
		}
		for _, l := range m.Links.From(c) {
			if !l.Inferred() {
				add(l.To)
			}
		}
		for _, relative := range m.inheritance(c) {
			add(relative)
		}
	}
	return p
}

// adapt returns the type that a column needs to hold and to join with values of
// the target type. A column that is longer than it need be keeps its length.
func (m Maker) adapt(old, target schema.Type) (next schema.Type, changes bool) {
	next = target
	if old.Kind != target.Kind {
		return next, true
	}
	switch old.Kind {
	case schema.Integer:
		if before, zerofill := strings.CutSuffix(old.SQL, " unsigned zerofill"); zerofill && target.Unsigned {
			next.SQL = integerName.FindString(target.SQL) + integerName.ReplaceAllString(before, "") + " unsigned zerofill"
		}
		return next, old.Bytes < target.Bytes || old.Bytes == target.Bytes && old.Unsigned != target.Unsigned
	case schema.Text, schema.Binary:
		longEnough := old.Length == 0 || target.Length != 0 && old.Length >= target.Length
		if longEnough && (!m.postgres() || old.Padded == target.Padded) {
			next = old
			next.Charset, next.Collation = target.Charset, target.Collation
		}
	}
	return next, next.SQL != old.SQL || next.Collation != old.Collation
}

var integerName = regexp.MustCompile(`^\w+`)

// retype returns the SQL for a plan. Any more statements follow the change of types.
func (m Maker) retype(p plan, more ...string) Remedy {
	if len(p.columns) == 0 {
		return none("the column needs a type that holds both its own values and the key's")
	}
	if refusal, refused := m.refuseChange(p.columns); refused {
		return refusal
	}
	for _, c := range p.columns {
		if !convertible(c.Type, p.types[c]) {
			return none("there is no sure way to turn each %s value of %s into %s", c.Type.SQL, c, p.types[c].SQL)
		}
		if c.Type.Kind != p.types[c].Kind && (c.Counter != nil || strings.HasPrefix(c.Default, "''")) {
			return none("the default of %s does not suit the type %s", c, p.types[c].SQL)
		}
	}
	switch {
	case m.postgres():
		return m.retypePostgres(p, more)
	case m.sqlite():
		return m.retypeSQLite(p)
	}
	return m.retypeMySQL(p, more)
}

// convertible reports whether each value either converts exactly or fails the statement.
func convertible(from, to schema.Type) bool {
	whole := from.Kind == schema.Integer || from.Kind == schema.Decimal && from.Precision > 0 && from.Scale == 0
	switch {
	case from.Kind == to.Kind:
		return true
	case to.Kind == schema.Integer, to.Kind == schema.Decimal:
		return whole || from.Kind == schema.Text
	case to.Kind == schema.Text:
		return whole || from.Kind == schema.UUID
	}
	return from.Kind == schema.Text && (to.Kind == schema.UUID || to.Kind == schema.Binary && to.Length == 16)
}

// refuseChange finds what forbids a change to the columns on any engine.
func (m Maker) refuseChange(columns []schema.TableColumn) (Remedy, bool) {
	for _, c := range columns {
		// MariaDB shows them only to a user with a privilege on the whole database.
		partly := func(g schema.Gap) bool {
			return g.Subject == schema.Structure && g.Object == schema.Name{Schema: c.Table.Name.Schema}
		}
		if m.Engine == engine.MariaDB && (m.Checks == nil || slices.ContainsFunc(m.DB.Gaps, partly)) {
			return none("this user could not read the CHECK clauses of %s, which would be lost", c), true
		}
		if c.Generated {
			return none("%s is a generated column", c), true
		}
		for _, fk := range foreignKeysOn([]schema.TableColumn{c}) {
			for _, name := range []schema.Name{fk.Table, fk.Parent} {
				if m.Links.Table(name) == nil {
					return none("a foreign key ties %s to %s, which could not be read", c, name), true
				}
			}
		}
	}
	return Remedy{}, false
}

// foreignKeysOn returns the foreign keys that have one of the columns at either end.
func foreignKeysOn(columns []schema.TableColumn) []*schema.ForeignKey {
	var found []*schema.ForeignKey
	add := func(c schema.TableColumn, fk *schema.ForeignKey, names []string) {
		involved := slices.ContainsFunc(names, func(name string) bool { return c.Table.Column(name) == c.Column })
		known := slices.ContainsFunc(found, func(f *schema.ForeignKey) bool { return f.Table == fk.Table && f.Name == fk.Name })
		if involved && !known {
			found = append(found, fk)
		}
	}
	for _, c := range columns {
		for _, fk := range c.Table.ForeignKeys {
			add(c, fk, fk.Columns)
		}
		for _, fk := range c.Table.ReferencedBy {
			add(c, fk, fk.ParentColumns)
		}
	}
	return found
}

// computedFrom returns a generated column whose expression names c, or nil.
func computedFrom(c schema.TableColumn) *schema.Column {
	for _, other := range c.Table.Columns {
		if other.Generated && regexp.MustCompile(`(?i)(^|\W)`+regexp.QuoteMeta(c.Name)+`($|\W)`).MatchString(other.Expression) {
			return other
		}
	}
	return nil
}

// changingKind returns the planned columns whose values are converted, not merely given more room.
func (p plan) changingKind() []schema.TableColumn {
	return slices.DeleteFunc(slices.Clone(p.columns), func(c schema.TableColumn) bool { return c.Type.Kind == p.types[c].Kind })
}

// of returns the planned columns of one table.
func (p plan) of(t *schema.Table) []schema.TableColumn {
	return slices.DeleteFunc(slices.Clone(p.columns), func(c schema.TableColumn) bool { return c.Table != t })
}

func (m Maker) addForeignKey(fk *schema.ForeignKey) string {
	e := m.Engine
	actions := "ON DELETE " + fk.OnDelete + " ON UPDATE " + fk.OnUpdate
	options, matchFull := strings.CutPrefix(fk.Options, "MATCH FULL")
	if matchFull {
		actions = "MATCH FULL " + actions
	}
	return strings.TrimSpace(fmt.Sprintf("ALTER TABLE %s ADD CONSTRAINT %s FOREIGN KEY (%s)\n  REFERENCES %s (%s) %s %s",
		e.QuoteName(fk.Table), e.Quote(fk.Name), e.QuoteList(fk.Columns),
		e.QuoteName(fk.Parent), e.QuoteList(fk.ParentColumns), actions, strings.TrimSpace(options)))
}
