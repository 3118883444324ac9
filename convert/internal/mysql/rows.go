package mysql

// The expressions in this file call an original table "o", and its copy "n".

import (
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/schema"
)

// stored returns the columns that an INSERT sets.
func (t *member) stored() []*schema.Column {
	var columns []*schema.Column
	for _, c := range t.Table.Columns {
		if !c.Generated {
			columns = append(columns, c)
		}
	}
	return columns
}

func (t *member) keyColumns() []*schema.Column {
	var columns []*schema.Column
	for _, name := range t.key.Columns() {
		columns = append(columns, t.Table.Column(name))
	}
	return columns
}

// toBytes reports whether a column changes from text to bytes.
func (t *member) toBytes(c *schema.Column) bool {
	change := t.Change(c.Name)
	return change != nil && c.Type.Kind == schema.Text && change.Type.Kind == schema.Binary
}

func field(row string, c *schema.Column) string { return row + "." + quote(c.Name) }

func joinColumns(columns []*schema.Column, separator string, text func(*schema.Column) string) string {
	return strings.Join(mapTo(columns, text), separator)
}

func columnNames(columns []*schema.Column) string {
	return joinColumns(columns, ", ", func(c *schema.Column) string { return quote(c.Name) })
}

func digits(text string) string {
	return "REPLACE(REPLACE(REPLACE(CONVERT(" + text + " USING ascii), '-', ''), '{', ''), '}', '')"
}

// malformed is true of text that is not 32 hex digits in one of the forms that a
// conversion reads. UNHEX alone would accept a short value, which BINARY(16) pads with zeros.
func malformed(text string) string {
	var forms []string
	for _, form := range schema.ConvertibleForms {
		forms = append(forms, text+" LIKE '"+form.Mask()+"'")
	}
	return fmt.Sprintf("(%s IS NOT NULL AND NOT (LENGTH(%[2]s) = 32 AND UNHEX(%[2]s) IS NOT NULL AND (%s)))", text, digits(text), strings.Join(forms, " OR "))
}

// value returns a column of an original row, as the copy stores it.
func (t *member) value(row string, c *schema.Column) string {
	field := field(row, c)
	switch {
	case t.toBytes(c):
		return "UNHEX(" + digits(field) + ")"
	case t.inLocalTime(row, c): // text with an offset is exact
		return fmt.Sprintf("IF(UNIX_TIMESTAMP(%[1]s) > 0, "+
			"CONCAT(TIMESTAMP '1970-01-01 00:00:00' + INTERVAL UNIX_TIMESTAMP(%[1]s) SECOND, '+00:00'), %[1]s)", field)
	}
	return field
}

// inLocalTime reports whether the server would read a value by way of the writer's
// local time, as MySQL does with a TIMESTAMP in a trigger. When the clocks go back,
// two instants have the same local time.
func (t *member) inLocalTime(row string, c *schema.Column) bool {
	return !t.mariaDB && (row == "NEW" || row == "OLD") && strings.HasPrefix(c.Type.SQL, "timestamp")
}

// sameInstant compares two TIMESTAMPs exactly, and lets an index find the first.
// The range is a single point, except in the hour that repeats.
func sameInstant(indexed, given string) string {
	margin := fmt.Sprintf("INTERVAL ABS(UNIX_TIMESTAMP(%[1]s) - UNIX_TIMESTAMP(CONCAT(%[1]s))) SECOND", given)
	return fmt.Sprintf("%[1]s BETWEEN COALESCE(%[2]s - %[3]s, %[2]s) AND COALESCE(%[2]s + %[3]s, %[2]s) "+
		"AND UNIX_TIMESTAMP(%[1]s) <=> UNIX_TIMESTAMP(%[2]s)", indexed, given, margin)
}

func (t *member) values(row string) string {
	return joinColumns(t.stored(), ", ", func(c *schema.Column) string { return t.value(row, c) })
}

// sameKey is true of the row of the copy that belongs to an original row.
func (t *member) sameKey(copied, original string) string {
	return joinColumns(t.keyColumns(), " AND ", func(c *schema.Column) string {
		if t.inLocalTime(original, c) {
			return sameInstant(field(copied, c), field(original, c))
		}
		return field(copied, c) + " = " + t.value(original, c)
	})
}

// hasKeyOf is true of the original row that has the key of a trigger's row.
func (t *member) hasKeyOf(row string) string {
	return joinColumns(t.keyColumns(), " AND ", func(c *schema.Column) string {
		if t.inLocalTime(row, c) {
			return sameInstant(field("o", c), field(row, c))
		}
		return field("o", c) + " = " + field(row, c)
	})
}

// sameRow is true if n holds exactly what o does.
func (t *member) sameRow() string {
	same := []string{t.sameInputs()}
	for _, c := range t.computed() {
		same = append(same, identical("n", "o", c))
	}
	return strings.Join(same, " AND ")
}

// computed returns the generated columns that are stored. A copy computes them again.
func (t *member) computed() []*schema.Column {
	return slices.DeleteFunc(slices.Clone(t.Table.Columns), func(c *schema.Column) bool { return !c.Generated || c.Virtual })
}

// sameInputs is like sameRow, but leaves the generated columns out.
func (t *member) sameInputs() string {
	return t.present() + " AND " + joinColumns(t.stored(), " AND ", func(c *schema.Column) string {
		if t.toBytes(c) {
			return field("n", c) + " <=> " + t.value("o", c) + " AND NOT " + malformed(field("o", c))
		}
		return identical("n", "o", c)
	})
}

// identical is true if two rows have the same value in a column. A collation
// would call 'a' and 'A' equal, so text is compared as bytes too.
func identical(row, other string, c *schema.Column) string {
	a, b := field(row, c), field(other, c)
	if c.Type.Kind == schema.Text || c.Type.Kind == schema.JSON {
		return fmt.Sprintf("%[1]s <=> %[2]s AND CAST(%[1]s AS BINARY) <=> CAST(%[2]s AS BINARY)", a, b)
	}
	return a + " <=> " + b
}

// present is true if the join in pairs found a row of the copy.
func (t *member) present() string { return field("n", t.keyColumns()[0]) + " IS NOT NULL" }

// original and copied name the tables for a FROM. They force the index, because
// the statistics of a table that is being filled are far out.
func (t *member) original() string { return quote(t.name) + " o" + t.byKey() }
func (t *member) copied() string   { return quote(t.copy) + " n" + t.byKey() }
func (t *member) byKey() string    { return " FORCE INDEX (" + quote(t.key.Name) + ")" }

// pairs joins each original row to its copy.
func (t *member) pairs() string {
	return t.original() + " LEFT JOIN " + t.copied() + " ON " + t.sameKey("n", "o")
}

// surplus is true of a row of the copy that has no original. Bytes do not say how
// their text was spelled, so each spelling is looked up.
func (t *member) surplus(copied, lock string) string {
	var lookups []string
	dashed := "INSERT(INSERT(INSERT(INSERT(HEX(%s), 21, 0, '-'), 17, 0, '-'), 13, 0, '-'), 9, 0, '-')"
	for _, spelling := range []string{"LOWER(" + dashed + ")", dashed, "LOWER(HEX(%s))", "HEX(%s)"} {
		match := joinColumns(t.keyColumns(), " AND ", func(c *schema.Column) string {
			value := field(copied, c)
			if t.toBytes(c) {
				value = fmt.Sprintf("CONVERT(%s USING %s) COLLATE %s", fmt.Sprintf(spelling, value), c.Type.Charset, c.Type.Collation)
			}
			return field("o", c) + " = " + value
		})
		recipe.AddOnce(&lookups, "NOT EXISTS (SELECT 1 FROM "+t.original()+" WHERE "+match+lock+")")
	}
	return strings.Join(lookups, " AND ")
}

// shareLock makes a SELECT read the latest rows and keep them as they are. It
// never waits, so that the application never loses a deadlock to it.
func (t *member) shareLock() string {
	if t.mariaDB {
		return " LOCK IN SHARE MODE NOWAIT"
	}
	return " FOR SHARE NOWAIT"
}

// keepExisting ends an INSERT into the copy that leaves an existing row alone.
func (t *member) keepExisting() string {
	column := field(quote(t.copy), t.stored()[0])
	return " ON DUPLICATE KEY UPDATE " + column + " = " + column
}

// insertSelect returns the statement that copies the original rows that meet a condition.
func (t *member) insertSelect(verb, where string) string {
	return fmt.Sprintf("%s INTO %s (%s) SELECT %s FROM %s WHERE %s%s",
		verb, quote(t.copy), columnNames(t.stored()), t.values("o"), t.original(), where, t.shareLock())
}
