package ddl

import (
	"regexp"
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/schema"
)

// A MySQLColumn is the words of a column's definition: its name, its type, and
// its attributes. A string, or an expression in parentheses, is one word.
type MySQLColumn []string

// String returns the definition as MODIFY takes it.
func (c MySQLColumn) String() string { return strings.Join(c, " ") }

// WithoutCounter returns the column without AUTO_INCREMENT, and without a default from MariaDB's sequences.
func (c MySQLColumn) WithoutCounter() MySQLColumn {
	plain := slices.DeleteFunc(slices.Clone(c), func(word string) bool { return word == "AUTO_INCREMENT" })
	if at := slices.Index(plain, "DEFAULT"); at > 0 && at+1 < len(plain) && strings.HasPrefix(plain[at+1], "nextval(") {
		return slices.Delete(plain, at, at+2)
	}
	return plain
}

// Retype returns the column with another type, and all else kept. From is the kind
// of its present type. Text keeps its collation unless the new type has one. It
// reports false if the column's default has no equal in the new type.
func (c MySQLColumn) Retype(from schema.Kind, to schema.Type) (retyped MySQLColumn, ok bool) {
	name, sign, _ := strings.Cut(strings.TrimSuffix(to.SQL, " zerofill"), " ")
	padded := to.Kind == schema.Integer && to.Unsigned && slices.Contains(c, "zerofill")
	if _, width, found := strings.Cut(c[1], "("); padded && found { // how far it is padded
		name, _, _ = strings.Cut(name, "(")
		name += "(" + width
	}
	retyped, ok = MySQLColumn{c[0], name}, true
	add := func(wanted bool, words ...string) {
		if wanted {
			retyped = append(retyped, words...)
		}
	}
	add(sign != "", sign)
	add(padded, "zerofill")
	add(to.Charset != "", "CHARACTER", "SET", to.Charset)
	add(to.Collation != "", "COLLATE", to.Collation)
	keepsCollation := to.Kind == schema.Text && to.Collation == ""
	for i := 2; i < len(c); i++ {
		switch word := c[i]; {
		case word == "unsigned" || word == "zerofill":
		case word == "CHARACTER" && !keepsCollation:
			i += 2
		case word == "COLLATE" && !keepsCollation:
			i++
		case c[i-1] == "DEFAULT" && word != "NULL" && from != to.Kind:
			value := ConvertDefault(word, to.Kind)
			retyped, ok = append(retyped, value), value != ""
		default:
			retyped = append(retyped, word)
		}
	}
	return retyped, ok
}

var (
	uuidLiteral  = regexp.MustCompile(`^'([[:xdigit:]]{8})-?([[:xdigit:]]{4})-?([[:xdigit:]]{4})-?([[:xdigit:]]{4})-?([[:xdigit:]]{12})'$`)
	wholeLiteral = regexp.MustCompile(`^'?-?\d+'?$`)
)

// ConvertDefault returns a default for another kind of type, or "" if there is none.
func ConvertDefault(value string, to schema.Kind) string {
	makesUUID := strings.Contains(value, "uuid") && strings.HasSuffix(value, ")")
	switch {
	case to == schema.Binary && uuidLiteral.MatchString(value):
		return uuidLiteral.ReplaceAllString(value, "X'$1$2$3$4$5'")
	case to == schema.Binary && makesUUID:
		return "(unhex(replace(" + value + ", '-', '')))"
	case to == schema.Text,
		to == schema.UUID && (makesUUID || uuidLiteral.MatchString(value)),
		(to == schema.Integer || to == schema.Decimal) && wholeLiteral.MatchString(value):
		return value
	}
	return ""
}
