package compare

import (
	"maps"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/keywright/keywright/gormplugin/internal/meeting"
	"github.com/keywright/keywright/internal/gormkey"
	"github.com/keywright/keywright/internal/keytype"
)

// A column is what is known of one. The zero column holds something other than keys or numbers.
type column struct {
	key    *gormkey.Column // nil unless it holds keys
	form   keytype.Form    // of the keys
	number bool
	bytes  bool // of which only the database can tell whether they are keys
	empty  bool // so that not even the database can, as on SQLite
	// guessed says that only its type suggests keys, so that only what looks like a key is taken for one.
	guessed bool
	// disputed says that another model of the table stores the column in another form.
	disputed bool
}

// A table has its columns by their names in lower case.
type table map[string]*column

func (t table) hasKeys() bool {
	for _, c := range t {
		if c.key != nil {
			return true
		}
	}
	return false
}

// knowledge is what the models say. Only keyless changes once it is shared.
type knowledge struct {
	bySchema map[*schema.Schema]table
	byName   map[string]table                 // by the table's name in lower case, from all its models
	typed    map[reflect.Type]*gormkey.Column // a column of each entity's keys
	// The glance looks for these names of the tables and columns that hold keys, or are bridged.
	keyTables, keyColumns names
	hasCodec, hasDispute  bool // of any column
	// keyless has the hashes of recent SQL in which the glance saw no key.
	keyless *[1024]atomic.Uint64

	parsed int64 // what gormkey.Parsed was when GORM's models were last gone through
}

// models learns the tables of every model that GORM has parsed for one gorm.DB.
type models struct {
	keysOf  func(*schema.Schema) []*gormkey.Column
	bridged []string // each as TABLE.COLUMN
	known   atomic.Pointer[knowledge]
	mu      sync.Mutex // held while learning
}

// current returns knowledge that takes in the statement's model, and every one that has a key type.
func (m *models) current(stmt *gorm.Statement) *knowledge {
	k := m.known.Load()
	if k == nil || k.parsed != gormkey.Parsed() || stmt.Schema != nil && k.bySchema[stmt.Schema] == nil {
		return m.learn(stmt)
	}
	return k
}

func (m *models) learn(stmt *gorm.Statement) *knowledge {
	k := &knowledge{bySchema: map[*schema.Schema]table{}, byName: map[string]table{}, typed: map[reflect.Type]*gormkey.Column{}}
	parsed := gormkey.Parsed()
	schemas := m.parsedBy(stmt.DB)
	m.mu.Lock()
	defer m.mu.Unlock()
	if old := m.known.Load(); old != nil {
		*k = *old
		k.bySchema, k.byName, k.typed = maps.Clone(old.bySchema), maps.Clone(old.byName), maps.Clone(old.typed)
	}
	k.parsed, k.keyless = parsed, new([1024]atomic.Uint64)
	for _, name := range m.bridged {
		table, column, _ := strings.Cut(name, ".")
		k.noteKey(table, column)
	}
	for _, s := range append([]*schema.Schema{stmt.Schema}, schemas...) {
		m.add(k, s)
	}
	m.known.Store(k)
	return k
}

// parsedBy returns the models that GORM has met and that are not known yet, as in AutoMigrate. It offers no
// list of them, so this reads its cache. Were that to change, models would still
// be learnt from their statements, and from the relations of those.
func (m *models) parsedBy(db *gorm.DB) (schemas []*schema.Schema) {
	field := reflect.ValueOf(db.Config).Elem().FieldByName("cacheStore")
	if !field.IsValid() || field.Type() != reflect.TypeFor[*sync.Map]() || field.IsNil() {
		return nil
	}
	cache := (*sync.Map)(field.UnsafePointer())
	known := m.known.Load()
	for key, cached := range cache.Range {
		if s, _ := cached.(*schema.Schema); known != nil && known.bySchema[s] != nil {
			continue
		}
		if t, ok := key.(reflect.Type); ok && t.Name() != "" { // a join table has no name, and comes with its relation
			if s, err := schema.Parse(reflect.New(t).Interface(), cache, db.NamingStrategy); err == nil { // which waits until it is whole
				schemas = append(schemas, s)
			}
		}
	}
	return schemas
}

func (m *models) add(k *knowledge, s *schema.Schema) {
	if s == nil || k.bySchema[s] != nil {
		return
	}
	own := m.tableOf(s)
	k.bySchema[s] = own
	for _, name := range s.DBNames {
		key := own[strings.ToLower(name)].key
		if key == nil {
			continue
		}
		k.noteKey(s.Table, name)
		if entity := keytype.EntityOf(key.FieldType); entity != nil {
			k.typed[entity], k.hasCodec = key, k.hasCodec || key.HasCodec()
		}
	}
	if name := strings.ToLower(s.Table); name != "" {
		k.byName[name] = merged(k.byName[name], own)
		for _, c := range k.byName[name] {
			k.hasDispute = k.hasDispute || c.disputed
		}
	}
	for _, relation := range s.Relationships.Many2Many {
		m.add(k, relation.JoinTable)
	}
}

func (k *knowledge) noteKey(table, column string) {
	k.keyTables.add(table[strings.LastIndexByte(table, '.')+1:])
	k.keyColumns.add(column)
}

func (m *models) tableOf(s *schema.Schema) table {
	t := make(table, len(s.DBNames))
	for name, field := range s.FieldsByDBName {
		t[strings.ToLower(name)] = columnOf(field)
	}
	for _, key := range m.keysOf(s) {
		if key.IndirectFieldType.Kind() != reflect.String { // a string takes any text
			t[strings.ToLower(key.DBName)] = &column{key: key, form: key.Stored().Form}
		}
	}
	return t
}

// columnOf describes a field that no generator fills. It may still hold a key in a
// wrapper such as sql.Null, or 16 bytes in a type of the application's own.
func columnOf(field *schema.Field) *column {
	held := keytype.Held(field.FieldType)
	_, isKey := keytype.Of(held)
	form := keytype.Form("")
	if field.Serializer == nil && (isKey || keytype.IsByteArray(held) && held.Len() == keytype.UUIDLen) {
		form = keytype.Stored(held, held).Form
	}
	if form == "" || !isKey && form != keytype.Bytes {
		return &column{number: isNumber(field), bytes: field.GORMDataType == schema.Bytes}
	}
	if gormkey.Holds(field.IndirectFieldType, held) {
		return &column{key: gormkey.NewColumn(field, held), form: form, guessed: !isKey}
	}
	return &column{key: keyColumn(field.Schema.Name, field.Name, held), form: form, guessed: !isKey}
}

// keyColumn returns a column of keys that is no model's field.
func keyColumn(owner, name string, key reflect.Type) *gormkey.Column {
	return gormkey.NewColumn(&schema.Field{Name: name, FieldType: key, IndirectFieldType: key, Schema: &schema.Schema{Name: owner}}, key)
}

// merged returns what two models say of one table. Of two fields for a column, the stricter counts.
func merged(a, b table) table {
	all := maps.Clone(b)
	for name, first := range a {
		second := b[name]
		if second == nil {
			all[name] = first
			continue
		}
		stricter := *first
		if second.strictness() > first.strictness() {
			stricter = *second
		}
		stricter.disputed = first.disputed || first.storedForm() != second.storedForm()
		all[name] = &stricter
	}
	return all
}

func (c *column) strictness() int {
	switch {
	case c.key == nil:
		return 0
	case c.guessed:
		return 1
	case keytype.EntityOf(c.key.FieldType) == nil:
		return 2
	}
	return 3
}

func (c *column) storedForm() keytype.Form {
	switch {
	case c.key != nil:
		return c.form
	case c.number:
		return keytype.Integer
	}
	return keytype.Text
}

// isTypedKey reports whether text is that of some entity's key.
func (k *knowledge) isTypedKey(text string) bool {
	for _, c := range k.typed {
		key, changed := c.Coerce(text)
		if _, refused := key.(gormkey.Refusal); changed && !refused {
			return true
		}
	}
	return false
}

// contradicts reports whether the statement's model has a plain field where another model of its table has a key.
func (k *knowledge) contradicts(stmt *gorm.Statement) bool {
	if stmt.Schema == nil || !k.hasDispute && stmt.Table == stmt.Schema.Table {
		return false
	}
	own := k.bySchema[stmt.Schema]
	for _, table := range [...]string{stmt.Table, stmt.Schema.Table} {
		for name, c := range k.byName[strings.ToLower(table)] {
			if field := own[name]; c.key != nil && field != nil && field.key == nil && field.storedForm() != c.form {
				return true
			}
		}
	}
	return false
}

// borrows reports whether a column is known for a key only from another table's
// model: one that has the same name in another schema, or that Table has replaced.
func (k *knowledge) borrows(t meeting.Table, name string) bool {
	full := t.Name
	if t.Schema != "" {
		full = t.Schema + "." + t.Name
	}
	c := k.byName[full][name]
	return c == nil || c.key == nil
}

// named returns the table of a name in a statement, or nil if no model has it.
func (k *knowledge) named(t meeting.Table) table {
	if t.Schema != "" {
		if found := k.byName[t.Schema+"."+t.Name]; found != nil {
			return found
		}
	}
	return k.byName[t.Name]
}
