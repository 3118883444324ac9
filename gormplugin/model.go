package gormplugin

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"gorm.io/gorm/schema"

	"github.com/keywright/keywright/gormplugin/internal/check"
	"github.com/keywright/keywright/internal/gormkey"
	"github.com/keywright/keywright/internal/keytype"
)

// A model is what the plugin knows of one schema. It never changes once built.
type model struct {
	columns    []*gormkey.Column // every field that holds a generator's keys
	unguarded  []*gormkey.Column // those whose type lacks the GORM clauses of sqltypes
	generated  []generated       // those that the plugin fills
	unassigned *gormkey.Column   // a primary key that may have lost its generator; usually nil
	gate       *check.Gate       // nil if there is no key to check
	err        error             // what is wrong with the tags
	relations  int               // how many the schema had; see currentModel
}

// A generated field is one that the plugin fills. Its source is nil for a
// Snowflake when the config has no Snowflake generator.
type generated struct {
	*gormkey.Column
	generator string // its name
	source    source
	counters  *counters // nil unless it is a primary key that takes Snowflakes
}

func (p *Plugin) model(s *schema.Schema) *model {
	if known := p.models.Load(); known != nil {
		if m := (*known)[s]; m != nil {
			return m
		}
	}
	return p.learn(s)
}

// currentModel is like model, but learns the schema again if it has gained a
// relation. That happens when GORM first meets the owner of a has-one, and can
// turn a primary key into a foreign key.
func (p *Plugin) currentModel(s *schema.Schema) *model {
	m := p.model(s)
	if len(m.generated) == 0 && m.unassigned == nil {
		return m
	}
	s.Relationships.Mux.RLock()
	stale := m.relations != len(s.Relationships.Relations)
	s.Relationships.Mux.RUnlock()
	if stale {
		return p.learn(s)
	}
	return m
}

func (p *Plugin) learn(s *schema.Schema) *model {
	relations := check.RelationsOf(s)
	m := &model{relations: len(relations)}
	for _, field := range s.Fields {
		if err := m.add(field, p.generators, &p.origins, isForeignKey(field, relations)); err != nil {
			m.err = errors.Join(m.err, fmt.Errorf("%w: %s.%s %w", ErrModel, s.Name, field.Name, err))
		}
	}
	embeds := func(f *schema.Field) bool { return gormkey.EmbedsKey(f.IndirectFieldType) }
	if len(m.columns) > 0 || m.unassigned != nil || slices.ContainsFunc(s.Fields, embeds) {
		m.gate = new(check.Gate)
	}
	for {
		old, known := p.models.Load(), map[*schema.Schema]*model{}
		if old != nil {
			known = maps.Clone(*old)
		}
		known[s] = m
		if p.models.CompareAndSwap(old, &known) {
			return m
		}
	}
}

// add records a field if it holds keys. Its error continues a sentence that
// starts with the field's name.
func (m *model) add(field *schema.Field, generators []NamedGenerator, origins *origins, foreign bool) error {
	tag := field.Tag.Get(gormkey.Tag)
	// GORM copies the keys' tags into the unnamed struct of a join table.
	tagged := tag != "" && tag != gormkey.OptOut && (!foreign || field.Schema.ModelType.Name() != "")
	stored := field.Schema.FieldsByDBName[field.DBName]
	if stored != field || field.Serializer != nil {
		if hidden := stored != nil && stored != field; tagged && !hidden {
			return errors.New("is tagged, but is not a plain column; remove its keywright tag")
		}
		return nil
	}

	fieldType := field.IndirectFieldType
	found := slices.IndexFunc(generators, func(g NamedGenerator) bool {
		if tagged {
			return g.name == tag
		}
		return g.isDefaultFor(fieldType)
	})
	switch {
	case found < 0 && tagged:
		return fmt.Errorf("names the unknown generator %q; use one of %s, or add it to Config.Generators", tag, strings.Join(names(generators), ", "))
	case found < 0:
		m.noteUnassigned(field, generators, foreign)
		return nil
	}
	g := generators[found]
	if !gormkey.Holds(fieldType, g.key) {
		return fmt.Errorf("is a %s, which cannot hold the keys of %q; declare it as %s (a type defined from that loses its methods, an alias keeps them)", field.FieldType, g.name, g.key)
	}

	column := gormkey.NewColumn(field, g.key)
	m.columns = append(m.columns, column)
	if !fieldType.Implements(reflect.TypeFor[schema.DeleteClausesInterface]()) {
		m.unguarded = append(m.unguarded, column)
	}
	ownKey := tag == "" && field == field.Schema.PrioritizedPrimaryField && !foreign
	if !field.Creatable || !tagged && !ownKey {
		return nil
	}
	if field.AutoIncrement {
		// GORM would overwrite keys with LastInsertId, and shift them between the rows of an upsert.
		return errors.New(`is auto-increment to GORM; tag it gorm:"autoIncrement:false"`)
	}
	own := generated{Column: column, generator: g.name, source: g.source}
	if field.PrimaryKey && g.snowflakes != nil {
		own.counters = &counters{generator: g.snowflakes, column: field.DBName, origins: origins, limits: map[tableAt]int64{}}
	}
	m.generated = append(m.generated, own)
	return nil
}

// isDefaultFor reports whether a field of type t holds g's keys without a tag saying so.
func (g NamedGenerator) isDefaultFor(t reflect.Type) bool {
	if key, ok := keytype.Of(t); ok {
		return key.Generator == g.name
	}
	isBuiltIn := t.PkgPath() == "" // such as int64, which says nothing of what the field is for
	return t == g.key && !isBuiltIn
}

func isForeignKey(field *schema.Field, relations []*schema.Relationship) bool {
	for _, relation := range relations {
		for _, ref := range relation.References {
			if ref.ForeignKey != field || ref.PrimaryKey == nil {
				continue
			}
			// GORM reads a belongs-to whose tags are swapped as a has-one, and calls
			// the parent's own ID its foreign key. That ID must still be assigned.
			swapped := ref.OwnPrimaryKey && !ref.PrimaryKey.PrimaryKey
			if !swapped {
				return true
			}
		}
	}
	return false
}
