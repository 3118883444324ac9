package check

import (
	"database/sql"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/keywright/keywright/gormplugin/internal/target"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/keytype"
	live "github.com/keywright/keywright/internal/schema"
	"github.com/keywright/keywright/sqltypes"
)

// contents checks what a column's type cannot show. It reads a bounded number of
// rows, and none if the role may not.
func (c *checker) contents(key storedKey, takesSnowflakes bool) error {
	d, t := key.db, key.column.Type
	if key.form.Form == keytype.Bytes && d.engine.Keys.NativeUUID && (t.Kind == live.UUID || t.Kind == live.Binary) {
		if err := c.binding(key); err != nil {
			return err
		}
	}
	oneForm := t.Kind == live.UUID || t.Kind == live.Binary && t.Length == keytype.UUIDLen
	// A string finds its row again in whatever form it was read.
	hasForms := key.form.UUID && !oneForm && valueType(key.field).Kind() != reflect.String
	takesSnowflakes = takesSnowflakes && t.Kind == live.Integer && key.isIndexed()
	if !hasForms && !takesSnowflakes && !key.mayBeSwapped() {
		return nil
	}
	may, err := d.mayRead(d.shortName(key.table))
	switch {
	case may && hasForms:
		err = c.uuidForms(key)
	case may && takesSnowflakes:
		err = c.snowflakes(key)
	case may:
		err = c.swappedRows(key)
	}
	if engine.Denied(err) { // the role's grants name other columns
		return nil
	}
	return err
}

// keepsTextInBytes reports whether a field of UUIDs' text has a binary column
// that holds such text, as the one does that GORM makes for google/uuid's
// NullUUID. Where it has no key yet, a type: tag shows that this is meant.
func (k storedKey) keepsTextInBytes() (bool, error) {
	t := k.column.Type
	if !k.form.UUID || k.form.Form != keytype.Text || t.Kind != live.Binary || k.form.misses(k.db.engine, t) {
		return false, nil
	}
	_, tagged := k.field.TagSettings["TYPE"]
	may, err := k.db.mayRead(k.db.shortName(k.table))
	if !may {
		return tagged, err
	}
	values, err := readColumn[[]byte](k.db, k.selectKeys("WHERE %[1]s IS NOT NULL LIMIT 1"))
	switch {
	case engine.Denied(err), err == nil && len(values) == 0:
		return tagged, nil
	case err != nil:
		return false, err
	}
	return len(values[0]) == uuidTextLen, nil
}

// isIndexed reports whether the column's least and greatest values can be read without a scan.
func (k storedKey) isIndexed() bool {
	return slices.ContainsFunc(k.table.Indexes, func(index *live.Index) bool {
		first := index.Parts[0]
		isTree := index.Method == "" || index.Method == "btree"
		return isTree && !index.Invalid && index.Where == "" && first.Prefix == 0 && k.table.Column(first.Column) == k.column
	})
}

// selectKeys returns a query for the column. In rest, %[1]s stands for the column.
func (k storedKey) selectKeys(rest string) string {
	e := k.db.engine
	return fmt.Sprintf("SELECT %[1]s FROM %[2]s "+rest, e.Quote(k.column.Name), e.QuoteName(k.db.shortName(k.table)))
}

// uuidForms looks for rows that the field can read, and would not find again by
// their keys. SQLite sorts all text before all bytes, so the two ends of an
// index show whether a column has either.
func (c *checker) uuidForms(key storedKey) error {
	samples := []string{"LIMIT 64"}
	if key.isIndexed() {
		samples = []string{"WHERE %[1]s IS NOT NULL ORDER BY %[1]s LIMIT 32", "WHERE %[1]s IS NOT NULL ORDER BY %[1]s DESC LIMIT 32"}
	}
	for _, sample := range samples {
		values, err := readColumn[any](key.db, key.selectKeys(sample))
		if err != nil {
			return err
		}
		for _, value := range values {
			if problem := key.otherForm(value); problem != "" {
				c.report("%s has rows that %s would not find by their keys: %s", key.db.name(key.table, key.column), key.field, problem)
				return nil
			}
		}
	}
	return nil
}

// otherForm says what to do about a stored UUID that differs from what the field
// sends for it. It returns "" if it does not, or if the value is no UUID.
func (k storedKey) otherForm(value any) string {
	text, isText := value.(string)
	if b, ok := value.([]byte); ok {
		text = string(b)
	}
	t, d := k.column.Type, k.db
	sendsText := k.form.Form == keytype.Text || t.Kind == live.Text && k.form.travelsAsText(d.engine)
	isBytes := !isText && len(text) == keytype.UUIDLen && (t.Kind != live.Text || d.engine.Keys.Sizeless)
	text = strings.TrimRight(text, " ") // a CHAR's padding
	id, err := sqltypes.ParseUUID(text)
	switch {
	case isBytes && sendsText:
		return "they hold 16 bytes, and it sends text; declare the field as sqltypes.UUID"
	case err != nil:
		return ""
	case !sendsText:
		return "they hold text, and it sends 16 bytes; " + d.keepOrConvertText(k.table, k.column)
	case text != id.String() && (!t.IgnoresCase || !strings.EqualFold(text, id.String())):
		return "it sends lower case with hyphens, and they are written otherwise; " +
			`rewrite them and all that refers to them in that form, or declare the field as a string with the tag keywright:"uuidv7"`
	}
	return ""
}

func readColumn[T any](d *database, query string, args ...any) (values []T, err error) {
	stmt := d.session.Statement
	err = engine.EachRow(stmt.Context, target.Conn(stmt), query, args, func(rows *sql.Rows) error {
		values = append(values, *new(T))
		return rows.Scan(&values[len(values)-1])
	})
	return values, err
}

func (d *database) mayRead(table live.Name) (bool, error) {
	stmt := d.session.Statement
	return d.engine.MayRead(stmt.Context, target.Conn(stmt), table)
}
