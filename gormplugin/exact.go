package gormplugin

// A SELECT for each row lets the server say which stored row it met, whatever the
// collation, but takes several times as long as the upsert did. Most rows have
// exactly the stored row's values, and one list finds all of those.

import (
	"database/sql/driver"
	"reflect"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/keywright/keywright/internal/keytype"
)

// The sizes of such a list. Below the first it saves little. MariaDB turns a list of 1,000 into a join.
const shortestList, longestList = 16, 999

// uniqueValues are a row's values in a unique key of up to four columns.
type uniqueValues [4]keyValue

// findExact finds the stored rows that have exactly the given rows' values in a
// unique key. It also returns the rows that may yet have met one in that key.
func (u *upsert) findExact(stmt *gorm.Statement, sent insertedValues, rows []int, key uniqueKey) (matches []match, unsure []int, err error) {
	fields, read := comparableFields(stmt.Schema, key.columns), dialectOf(stmt).LatestRead
	// Unless the index holds all that is read, the server may prefer to scan the table, and so lock every row.
	locksTooMuch := read != "" && slices.ContainsFunc(u.fields, func(g generated) bool { return !g.PrimaryKey })
	if fields == nil || locksTooMuch {
		return nil, rows, nil
	}
	met, selected := search{primary: key.isPrimary(stmt.Schema)}, append(u.schemaFields(), fields...)
	for batch := range slices.Chunk(rows, longestList) {
		if len(batch) < shortestList {
			unsure = append(unsure, batch...)
			continue
		}
		where := append(sent.oneOf(batch, key.columns), key.where...)
		found, err := find(stmt, []search{{where: where}}, selected, read)
		if err != nil {
			return nil, nil, err
		}
		stored := make(map[uniqueValues]rowKeys, len(found))
		for _, m := range found {
			var values uniqueValues
			copy(values[:], m.keys[len(u.fields):])
			stored[values] = m.keys[:len(u.fields)]
		}
		for _, met.row = range batch {
			switch keys := stored[sent.uniqueValues(met.row, fields)]; {
			case keys != nil && len(stored) == len(found): // otherwise the table lacks the index
				matches = append(matches, match{met, keys})
			case len(found) > 0:
				unsure = append(unsure, met.row)
			}
		}
	}
	return matches, unsure, nil
}

// comparableFields returns the columns' fields if values that are equal in Go are so in SQL, and otherwise nil.
func comparableFields(s *schema.Schema, columns []string) (fields []*schema.Field) {
	for _, name := range columns {
		field := s.FieldsByDBName[name]
		if field == nil || field.Serializer != nil || len(fields) == len(uniqueValues{}) {
			return nil
		}
		t := field.IndirectFieldType
		_, isKey := keytype.Of(t)
		if isPlain := t.Kind() == reflect.String || keytype.IsInteger(t); !isKey && (!isPlain || hasOwnForm(t)) {
			return nil
		}
		fields = append(fields, field)
	}
	return fields
}

// hasOwnForm reports whether a type chooses what it sends to the database.
func hasOwnForm(t reflect.Type) bool {
	t = reflect.PointerTo(t)
	return t.Implements(reflect.TypeFor[driver.Valuer]()) || t.Implements(reflect.TypeFor[gorm.Valuer]())
}

// uniqueValues returns what row i sent for the fields. It leaves out a value of another type, as a map can have.
func (in insertedValues) uniqueValues(i int, fields []*schema.Field) (values uniqueValues) {
	for f, field := range fields {
		v, _ := in.value(i, field.DBName)
		if value := reflect.Indirect(reflect.ValueOf(v)); value.IsValid() && value.Type() == field.IndirectFieldType {
			values[f] = keyValueOf(value)
		}
	}
	return values
}
