package mirror

import (
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/schema"
)

func field(row string, c *schema.Column) string {
	if row == "l" {
		return "l." + logColumn(c)
	}
	return row + "." + quote(c.Name)
}

// Recodes reports whether a column changes from text to bytes, or back.
func (t *Table) Recodes(c *schema.Column) bool {
	change := t.Change(c.Name)
	return change != nil && (c.Type.Kind == schema.Text && change.Type.Kind == schema.Binary || c.Type.Kind == schema.Binary && change.Type.Kind == schema.Text)
}

// ToBytes reports whether a column changes from text to bytes.
func (t *Table) ToBytes(c *schema.Column) bool { return t.Recodes(c) && c.Type.Kind == schema.Text }

func digits(text string) string {
	return "REPLACE(REPLACE(REPLACE(CONVERT(" + text + " USING ascii), '-', ''), '{', ''), '}', '')"
}

// dashed spells 16 bytes as a UUID, in capitals.
const dashed = "INSERT(INSERT(INSERT(INSERT(HEX(%s), 21, 0, '-'), 17, 0, '-'), 13, 0, '-'), 9, 0, '-')"

// recode returns bytes as a UUID's text in lower case, or text as bytes.
func recode(value string, to schema.Type) string {
	if to.Kind == schema.Binary {
		return "UNHEX(" + digits(value) + ")"
	}
	return spell("LOWER("+dashed+")", value, to)
}

func spell(spelling, bytes string, to schema.Type) string {
	return fmt.Sprintf("CONVERT(%s USING %s) COLLATE %s", fmt.Sprintf(spelling, bytes), to.Charset, to.Collation)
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

// misfit is true of a value that the copy cannot hold. It is "" if the copy holds any.
// The server would cut such a value down without an error.
func (t *Table) misfit(row string, c *schema.Column) string {
	switch change := t.Change(c.Name); {
	case t.ToBytes(c):
		return malformed(field(row, c))
	case change != nil && change.Type.Kind == schema.Integer && change.Type.Bytes < c.Type.Bytes:
		least, greatest, _ := change.Type.Range()
		return fmt.Sprintf("%s NOT BETWEEN %d AND %d", field(row, c), least, greatest)
	}
	return ""
}

// Value returns a column of an original row, as the copy stores it.
func (t *Table) Value(row string, c *schema.Column) string {
	if t.Recodes(c) {
		return recode(field(row, c), t.Change(c.Name).Type)
	}
	return t.exact(row, c)
}

// exact returns a column in a form that loses nothing when it is stored. For a TIMESTAMP that is text with an offset.
func (t *Table) exact(row string, c *schema.Column) string {
	if t.inLocalTime(row, c) {
		return fmt.Sprintf("IF(UNIX_TIMESTAMP(%[1]s) > 0, "+
			"CONCAT(TIMESTAMP '1970-01-01 00:00:00' + INTERVAL UNIX_TIMESTAMP(%[1]s) SECOND, '+00:00'), %[1]s)", field(row, c))
	}
	return field(row, c)
}

// inLocalTime reports whether the server would read a value by way of the writer's
// local time, as MySQL does with a TIMESTAMP in a trigger. When the clocks go back,
// two instants have the same local time.
func (t *Table) inLocalTime(row string, c *schema.Column) bool {
	return !t.MariaDB && (row == "NEW" || row == "OLD") && strings.HasPrefix(c.Type.SQL, "timestamp")
}

// sameInstant compares two TIMESTAMPs exactly, and lets an index find the first.
// The range is a single point, except in the hour that repeats.
func sameInstant(indexed, given string) string {
	margin := fmt.Sprintf("INTERVAL ABS(UNIX_TIMESTAMP(%[1]s) - UNIX_TIMESTAMP(CONCAT(%[1]s))) SECOND", given)
	return fmt.Sprintf("%[1]s BETWEEN COALESCE(%[2]s - %[3]s, %[2]s) AND COALESCE(%[2]s + %[3]s, %[2]s) "+
		"AND UNIX_TIMESTAMP(%[1]s) <=> UNIX_TIMESTAMP(%[2]s)", indexed, given, margin)
}

func (t *Table) values(row string) string {
	return joinColumns(t.stored(), ", ", func(c *schema.Column) string { return t.Value(row, c) })
}

// sameKey is true of the rows of the copy that have the key of an original row.
func (t *Table) sameKey(copied, original string) string {
	return t.matchKey(copied, original, t.Value)
}

// hasKeyOf is true of the original rows that have the key of another row.
func (t *Table) hasKeyOf(row string) string { return t.matchKey("o", row, field) }

func (t *Table) matchKey(sought, row string, value func(string, *schema.Column) string) string {
	return all(t.key(), func(c *schema.Column) string {
		if t.inLocalTime(row, c) {
			return sameInstant(field(sought, c), field(row, c))
		}
		return field(sought, c) + map[bool]string{false: " = ", true: " <=> "}[c.Nullable] + value(row, c)
	})
}

// holds is true if some columns of a row of the copy are exactly those of an original row.
func (t *Table) holds(copied, original string, columns []*schema.Column) string {
	return all(columns, func(c *schema.Column) string {
		switch {
		case t.ToBytes(c):
			return field(copied, c) + " <=> " + t.Value(original, c) + " AND NOT " + malformed(field(original, c))
		case t.Recodes(c):
			return "CAST(" + field(copied, c) + " AS BINARY) <=> CAST(" + t.Value(original, c) + " AS BINARY)"
		}
		return t.identical(copied, original, c)
	})
}

// identical is true if two rows have the same value in a column. A collation
// would call 'a' and 'A' equal, so text is compared as bytes too.
func (t *Table) identical(row, other string, c *schema.Column) string {
	a, b := field(row, c), field(other, c)
	switch {
	case c.Type.Kind == schema.JSON:
		return fmt.Sprintf("%[1]s <=> %[2]s AND CAST(%[1]s AS BINARY) <=> CAST(%[2]s AS BINARY)", a, b)
	case c.Type.Kind == schema.Text:
		return fmt.Sprintf("CAST(%s AS BINARY) <=> CAST(%s AS BINARY)", a, b)
	case t.inLocalTime(row, c) || t.inLocalTime(other, c):
		return fmt.Sprintf("UNIX_TIMESTAMP(%s) <=> UNIX_TIMESTAMP(%s)", a, b)
	}
	return a + " <=> " + b
}

// original and copied name the tables for a FROM. They force the index, because
// the statistics of a table that is being filled are far out.
func (t *Table) original() string { return quote(t.Name) + " o" + t.byKey() }
func (t *Table) copied() string   { return quote(t.Copy) + " n" + t.byKey() }

func (t *Table) byKey() string {
	if t.keyless() {
		return ""
	}
	return " FORCE INDEX (" + quote(t.Table.RowKey().Name) + ")"
}

// pairs joins each original row to its copy.
func (t *Table) pairs() string {
	return t.original() + " LEFT JOIN " + t.copied() + " ON " + t.sameKey("n", "o")
}

// paired is true if pairs found a row of the copy, and that has the original's values in some columns.
func (t *Table) paired(columns ...[]*schema.Column) string {
	return field("n", t.key()[0]) + " IS NOT NULL AND " + t.holds("n", "o", slices.Concat(columns...))
}

// Scans look for text that is no UUID, and for one UUID in two spellings where it must
// be unique. If plain is set, they look for any spelling but the one that a way back would give.
func (t *Table) Scans(plain bool) (scans []recipe.Scan) {
	table := quote(t.Name) + " o"
	for _, c := range t.Table.Columns {
		find := func(problem, condition string) {
			scans = append(scans, recipe.Scan{
				Query: fmt.Sprintf("SELECT %s FROM %s WHERE %s LIMIT 3", field("o", c), table, condition), Problem: fmt.Sprintf(problem, t.Table.Name, c.Name),
			})
		}
		if t.ToBytes(c) {
			find("%s.%s has values that are not UUIDs", t.misfit("o", c))
		}
		if t.ToBytes(c) && plain {
			find("--revert would write UUIDs in lower case with hyphens, so --keep-old needs them so, but %s.%s has others",
				"CAST("+field("o", c)+" AS BINARY) <> CAST("+recode(t.Value("o", c), c.Type)+" AS BINARY)")
		}
	}
	for _, index := range t.Table.Indexes {
		var columns []*schema.Column
		for _, name := range index.Columns() {
			columns = append(columns, t.Table.Column(name))
		}
		if i := slices.IndexFunc(columns, t.ToBytes); i >= 0 && index.Unique {
			value := func(c *schema.Column) string { return t.Value("o", c) }
			scans = append(scans, recipe.Scan{
				Query: fmt.Sprintf("SELECT MIN(%s) FROM %s WHERE %s IS NOT NULL GROUP BY %s HAVING COUNT(*) > 1 LIMIT 3",
					field("o", columns[i]), table, joinColumns(columns, " IS NOT NULL AND ", value), joinColumns(columns, ", ", value)),
				Problem: fmt.Sprintf("%s.%s has duplicate UUIDs, in different spellings", t.Table.Name, columns[i].Name),
			})
		}
	}
	return scans
}
