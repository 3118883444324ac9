package convert

// The expressions in this file call an original table "o", and its copy "n".

import (
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/schema"
)

// stored returns the columns that an INSERT sets.
func (t *myTable) stored() []*schema.Column {
	var columns []*schema.Column
	for _, c := range t.Table.Columns {
		if !c.Generated {
			columns = append(columns, c)
		}
	}
	return columns
}

func (t *myTable) keyColumns() []*schema.Column {
	var columns []*schema.Column
	for _, name := range t.key.Columns() {
		columns = append(columns, t.Table.Column(name))
	}
	return columns
}

// toBytes reports whether a column changes from text to bytes.
func (t *myTable) toBytes(c *schema.Column) bool {
	return t.Change(c.Name) != nil && c.Type.Kind == schema.Text
}

func myField(row string, c *schema.Column) string { return row + "." + myQuote(c.Name) }

func myJoin(columns []*schema.Column, separator string, text func(*schema.Column) string) string {
	return strings.Join(myMap(columns, text), separator)
}

func myNames(columns []*schema.Column) string {
	return myJoin(columns, ", ", func(c *schema.Column) string { return myQuote(c.Name) })
}

func myDigits(text string) string { return "REPLACE(CONVERT(" + text + " USING ascii), '-', '')" }

// myMalformed is true of text that is not 32 hex digits, bare or with the usual
// dashes. UNHEX alone would accept a short value, which BINARY(16) pads with zeros.
func myMalformed(text string) string {
	return fmt.Sprintf("(%[1]s IS NOT NULL AND NOT (LENGTH(%[2]s) = 32 AND UNHEX(%[2]s) IS NOT NULL AND "+
		"(CHAR_LENGTH(%[1]s) = 32 OR %[1]s LIKE '________-____-____-____-____________')))", text, myDigits(text))
}

// value returns a column of an original row, as the copy stores it.
func (t *myTable) value(row string, c *schema.Column) string {
	field := myField(row, c)
	switch {
	case t.toBytes(c):
		return "UNHEX(" + myDigits(field) + ")"
	case t.inLocalTime(row, c): // text with an offset is exact
		return fmt.Sprintf("IF(UNIX_TIMESTAMP(%[1]s) > 0, "+
			"CONCAT(TIMESTAMP '1970-01-01 00:00:00' + INTERVAL UNIX_TIMESTAMP(%[1]s) SECOND, '+00:00'), %[1]s)", field)
	}
	return field
}

// inLocalTime reports whether the server would read a value by way of the writer's
// local time, as MySQL does with a TIMESTAMP in a trigger. When the clocks go back,
// two instants have the same local time.
func (t *myTable) inLocalTime(row string, c *schema.Column) bool {
	return !t.mariaDB && (row == "NEW" || row == "OLD") && strings.HasPrefix(c.Type.SQL, "timestamp")
}

// mySameInstant compares two TIMESTAMPs exactly, and lets an index find the first.
// The range is a single point, except in the hour that repeats.
func mySameInstant(indexed, given string) string {
	margin := fmt.Sprintf("INTERVAL ABS(UNIX_TIMESTAMP(%[1]s) - UNIX_TIMESTAMP(CONCAT(%[1]s))) SECOND", given)
	return fmt.Sprintf("%[1]s BETWEEN COALESCE(%[2]s - %[3]s, %[2]s) AND COALESCE(%[2]s + %[3]s, %[2]s) "+
		"AND UNIX_TIMESTAMP(%[1]s) <=> UNIX_TIMESTAMP(%[2]s)", indexed, given, margin)
}

func (t *myTable) values(row string) string {
	return myJoin(t.stored(), ", ", func(c *schema.Column) string { return t.value(row, c) })
}

// sameKey is true of the row of the copy that belongs to an original row.
func (t *myTable) sameKey(copied, original string) string {
	return myJoin(t.keyColumns(), " AND ", func(c *schema.Column) string {
		if t.inLocalTime(original, c) {
			return mySameInstant(myField(copied, c), myField(original, c))
		}
		return myField(copied, c) + " = " + t.value(original, c)
	})
}

// hasKeyOf is true of the original row that has the key of a trigger's row.
func (t *myTable) hasKeyOf(row string) string {
	return myJoin(t.keyColumns(), " AND ", func(c *schema.Column) string {
		if t.inLocalTime(row, c) {
			return mySameInstant(myField("o", c), myField(row, c))
		}
		return myField("o", c) + " = " + myField(row, c)
	})
}

// sameRow is true if n holds exactly what o does.
func (t *myTable) sameRow() string {
	same := []string{t.sameInputs()}
	for _, c := range t.computed() {
		same = append(same, myIdentical("n", "o", c))
	}
	return strings.Join(same, " AND ")
}

// computed returns the generated columns that are stored. A copy computes them again.
func (t *myTable) computed() []*schema.Column {
	return slices.DeleteFunc(slices.Clone(t.Table.Columns), func(c *schema.Column) bool { return !c.Generated || c.Virtual })
}

// sameInputs is like sameRow, but leaves the generated columns out.
func (t *myTable) sameInputs() string {
	return t.present() + " AND " + myJoin(t.stored(), " AND ", func(c *schema.Column) string {
		if t.toBytes(c) {
			return myField("n", c) + " <=> " + t.value("o", c) + " AND NOT " + myMalformed(myField("o", c))
		}
		return myIdentical("n", "o", c)
	})
}

// myIdentical is true if two rows have the same value in a column. A collation
// would call 'a' and 'A' equal, so text is compared as bytes too.
func myIdentical(row, other string, c *schema.Column) string {
	a, b := myField(row, c), myField(other, c)
	if c.Type.Kind == schema.Text || c.Type.Kind == schema.JSON {
		return fmt.Sprintf("%[1]s <=> %[2]s AND CAST(%[1]s AS BINARY) <=> CAST(%[2]s AS BINARY)", a, b)
	}
	return a + " <=> " + b
}

// present is true if the join in pairs found a row of the copy.
func (t *myTable) present() string { return myField("n", t.keyColumns()[0]) + " IS NOT NULL" }

// original and copied name the tables for a FROM. They force the index, because
// the statistics of a table that is being filled are far out.
func (t *myTable) original() string { return myQuote(t.name) + " o" + t.byKey() }
func (t *myTable) copied() string   { return myQuote(t.copy) + " n" + t.byKey() }
func (t *myTable) byKey() string    { return " FORCE INDEX (" + myQuote(t.key.Name) + ")" }

// pairs joins each original row to its copy.
func (t *myTable) pairs() string {
	return t.original() + " LEFT JOIN " + t.copied() + " ON " + t.sameKey("n", "o")
}

// surplus is true of a row of the copy that has no original. Bytes do not say how
// their text was spelled, so each spelling is looked up.
func (t *myTable) surplus(copied, lock string) string {
	var lookups []string
	dashed := "INSERT(INSERT(INSERT(INSERT(HEX(%s), 21, 0, '-'), 17, 0, '-'), 13, 0, '-'), 9, 0, '-')"
	for _, spelling := range []string{"LOWER(" + dashed + ")", dashed, "LOWER(HEX(%s))", "HEX(%s)"} {
		match := myJoin(t.keyColumns(), " AND ", func(c *schema.Column) string {
			value := myField(copied, c)
			if t.toBytes(c) {
				value = fmt.Sprintf("CONVERT(%s USING %s) COLLATE %s", fmt.Sprintf(spelling, value), c.Type.Charset, c.Type.Collation)
			}
			return myField("o", c) + " = " + value
		})
		addOnce(&lookups, "NOT EXISTS (SELECT 1 FROM "+t.original()+" WHERE "+match+lock+")")
	}
	return strings.Join(lookups, " AND ")
}

// shareLock makes a SELECT read the latest rows and keep them as they are. It
// never waits, so that the application never loses a deadlock to it.
func (t *myTable) shareLock() string {
	if t.mariaDB {
		return " LOCK IN SHARE MODE NOWAIT"
	}
	return " FOR SHARE NOWAIT"
}

// keepExisting ends an INSERT into the copy that leaves an existing row alone.
func (t *myTable) keepExisting() string {
	column := myField(myQuote(t.copy), t.stored()[0])
	return " ON DUPLICATE KEY UPDATE " + column + " = " + column
}

// insertSelect returns the statement that copies the original rows that meet a condition.
func (t *myTable) insertSelect(verb, where string) string {
	return fmt.Sprintf("%s INTO %s (%s) SELECT %s FROM %s WHERE %s%s",
		verb, myQuote(t.copy), myNames(t.stored()), t.values("o"), t.original(), where, t.shareLock())
}
