// Package check compares the key fields of GORM models with the tables that
// store them, and says how to mend what does not fit. It only reads.
package check

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/keywright/keywright/gormplugin/internal/target"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/gormkey"
	"github.com/keywright/keywright/internal/keytype"
	live "github.com/keywright/keywright/internal/schema"
	"github.com/keywright/keywright/keys"
)

// The errors that users know by the same names in package gormplugin.
var (
	ErrModel  = errors.New("invalid key field")
	ErrSchema = errors.New("schema does not suit its keys")
)

// A Model is what the plugin knows of a model's keys.
type Model struct {
	Columns    []*gormkey.Column // every field that holds a generator's keys
	Assigned   []*gormkey.Column // those that the plugin fills
	Snowflakes []*gormkey.Column // those that it fills from the generator of Plugin.Snowflakes
	Unassigned *gormkey.Column   // a primary key that may have lost its generator; usually nil
	Problems   []error           // what is wrong whatever the tables are; some may be nil
	Gate       *Gate             // nil if the model has no key
}

// stored returns the fields whose columns are checked.
func (m Model) stored() []*gormkey.Column {
	all := slices.Clone(m.Columns)
	if m.Unassigned != nil && m.Unassigned.Stored().Form == keytype.Bytes {
		all = append(all, m.Unassigned)
	}
	return slices.DeleteFunc(all, func(field *gormkey.Column) bool { return !isStored(field) })
}

// A Plugin is what a check asks of the plugin.
type Plugin struct {
	Model func(*schema.Schema) Model
	// Bridged reports whether a column may hold its UUIDs as text or as bytes.
	Bridged func(table, column string) bool
	// Rival returns an ErrSchema if the session's database has leased the node
	// of the model's keys to another process.
	Rival func(session *gorm.DB, e *engine.Engine, model *schema.Schema) error
	// Snowflakes returns the generator of Snowflakes, or nil if its layout is
	// unknown, and the lease, or nil if the plugin does not lease.
	Snowflakes func() (*keys.Snowflake, *Lease)
}

// Models checks the models, their join tables, and the columns that refer to
// their keys. It returns every problem, one to a line.
func (p *Plugin) Models(db *gorm.DB, models []*schema.Schema) error {
	databases, err := readDatabases(db, withRelated(models))
	if err != nil {
		return fmt.Errorf("gormplugin: check: %w", err)
	}
	c := checker{plugin: p, databases: databases, seen: map[*live.Column]bool{}}
	for _, s := range models {
		if err := c.model(s); err != nil {
			return fmt.Errorf("gormplugin: check %s: %w", s.Name, err)
		}
	}
	for _, key := range c.keys {
		c.referrers(key, key.table, key.column)
	}
	for _, s := range models {
		if gate := p.Model(s).Gate; gate != nil && len(c.problems) == 0 && !c.partial {
			gate.pass(databases[s].session, s)
		}
	}
	return errors.Join(c.problems...)
}

// withRelated returns the models, and those that hold their foreign keys or links.
func withRelated(models []*schema.Schema) []*schema.Schema {
	all := slices.Clone(models)
	for _, s := range models {
		for _, relation := range RelationsOf(s) {
			for _, ref := range relation.References {
				all = append(all, ref.ForeignKey.Schema)
			}
			if relation.JoinTable != nil {
				all = append(all, relation.JoinTable)
			}
		}
	}
	return all
}

// A checker is one run of Check.
type checker struct {
	plugin    *Plugin
	databases map[*schema.Schema]*database
	keys      []storedKey           // the fields whose columns exist
	seen      map[*live.Column]bool // the columns that have been judged
	problems  []error
	partial   bool // something is left for the first use
}

func (c *checker) add(problem error) {
	if problem != nil && !slices.ContainsFunc(c.problems, func(e error) bool { return e.Error() == problem.Error() }) {
		c.problems = append(c.problems, problem)
	}
}

func (c *checker) report(format string, args ...any) {
	c.add(fmt.Errorf("%w: %s", ErrSchema, fmt.Sprintf(format, args...)))
}

// table returns the model's database, and its table or nil.
func (c *checker) table(s *schema.Schema) (*database, *live.Table) {
	d := c.databases[s]
	return d, d.tables.Table(target.SplitName(s.Table))
}

func (c *checker) model(s *schema.Schema) error {
	m, d := c.plugin.Model(s), c.databases[s]
	for _, problem := range append(m.Problems, embeddedKeys(s)...) {
		c.add(problem)
	}
	if err := c.plugin.Rival(d.session, d.engine, s); errors.Is(err, ErrSchema) {
		c.add(err)
	} else if err != nil {
		return err
	}
	for _, column := range m.stored() {
		c.add(checkText(column))
		if err := c.column(s, column, slices.Contains(m.Assigned, column)); err != nil {
			return err
		}
	}
	for _, relation := range RelationsOf(s) {
		for _, ref := range relation.References {
			if err := c.reference(ref); err != nil {
				return err
			}
		}
		if relation.JoinTable != nil {
			if err := c.joinTable(relation); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkText finds a typed key whose entity has a faulty KeyPrefix or KeyCodec.
func checkText(column *gormkey.Column) error {
	key, ok := reflect.TypeAssert[encoding.TextMarshaler](reflect.Zero(column.IndirectFieldType))
	if !ok || column.Stored().Entity == nil {
		return nil
	}
	if _, err := key.MarshalText(); err != nil {
		return fmt.Errorf("%w: %s has no text: %w", ErrModel, column, err)
	}
	return nil
}

// reference checks a foreign key against the key that it refers to.
func (c *checker) reference(ref *schema.Reference) error {
	if ref.PrimaryKey == nil { // a polymorphic relation's type name
		return nil
	}
	key, ours := c.keyType(ref.PrimaryKey)
	if !ours {
		if key, ours = c.keyType(ref.ForeignKey); !ours {
			return nil
		}
	}
	primary, foreign := gormkey.NewColumn(ref.PrimaryKey, key), gormkey.NewColumn(ref.ForeignKey, key)
	want, got := primary.Stored(), foreign.Stored()
	otherEntity := want.Entity != nil && got.Entity != nil && got.Entity != want.Entity
	if got.Form != want.Form || got.Width < want.Width || otherEntity {
		c.report("%s is a %s, but refers to %s, a %s; declare it with that type", foreign, foreign.FieldType, primary, primary.IndirectFieldType)
		return nil
	}
	return c.column(foreign.Schema, foreign, false)
}

func (c *checker) keyType(field *schema.Field) (reflect.Type, bool) {
	for _, column := range c.plugin.Model(field.Schema).Columns {
		if column.Field == field {
			return column.Key, true
		}
	}
	return nil, false
}

// joinTable checks that saving a link again conflicts. A join model's own key is new each time.
func (c *checker) joinTable(relation *schema.Relationship) error {
	join := relation.JoinTable
	ownKeys := c.plugin.Model(join).Assigned
	if len(ownKeys) == 0 {
		return nil
	}
	var link []string
	for _, ref := range relation.References {
		link = append(link, ref.ForeignKey.DBName)
	}
	slices.Sort(link) // both sides of the relation then report the same
	if d, table := c.table(join); table != nil && !isUniqueOn(table, link) {
		c.report("the join model %s has a key of its own, so each Save stores its links again; remove repeated links, then run: CREATE UNIQUE INDEX %s ON %s (%s)",
			join.Name, d.engine.Quote(table.Name.Name+"_link"), d.engine.QuoteName(d.shortName(table)), d.engine.QuoteList(link))
	}
	for _, key := range ownKeys {
		if err := c.column(join, key, true); err != nil {
			return err
		}
	}
	return nil
}

// isUniqueOn reports whether some of these columns have a unique index. A
// partial one counts, since soft deletes need that.
func isUniqueOn(table *live.Table, columns []string) bool {
	isOther := func(indexed string) bool {
		return !slices.ContainsFunc(columns, func(name string) bool { return table.Column(name) == table.Column(indexed) })
	}
	return slices.ContainsFunc(table.Indexes, func(index *live.Index) bool {
		return index.Unique && !index.Invalid && index.Columns() != nil && !slices.ContainsFunc(index.Columns(), isOther)
	})
}

// RelationsOf returns a schema's own relations and those that point at it, by name.
func RelationsOf(s *schema.Schema) []*schema.Relationship {
	s.Relationships.Mux.RLock()
	defer s.Relationships.Mux.RUnlock()
	all := make([]*schema.Relationship, 0, len(s.Relationships.Relations))
	for _, relation := range s.Relationships.Relations {
		all = append(all, relation)
	}
	slices.SortFunc(all, func(a, b *schema.Relationship) int { return strings.Compare(a.Name, b.Name) })
	return all
}
