package compare

// Reading a statement costs several times what GORM took to build it. Most have
// nothing to do with keys, and a glance at their arguments and words shows that.

import (
	"database/sql"
	"database/sql/driver"
	"hash/maphash"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"gorm.io/gorm"

	"github.com/keywright/keywright/internal/engine/sqltext"
)

// hasNoKey reports whether a review is certain to find nothing: no value looks
// like a key, and no key column is within the statement's reach.
func (c *conn) hasNoKey(query string, args []any) bool {
	k := c.models.current(c.stmt)
	for _, arg := range args {
		if k.mayBeKey(arg) {
			return false
		}
	}
	if s := c.stmt.Schema; s != nil && c.stmt.Table != s.Table && k.bySchema[s].hasKeys() {
		return !k.reachesKey(c.dialect, query, true) // its model makes keys of another table's columns
	}
	hash := maphash.String(seed, query)
	slot := &k.keyless[hash%uint64(len(k.keyless))]
	if slot.Load() != hash {
		if k.reachesKey(c.dialect, query, false) {
			return false
		}
		slot.Store(hash)
	}
	return true
}

var seed = maphash.MakeSeed()

// reachesKey reports whether SQL has a literal that looks like a key, or has a table with keys and may use one of them.
func (k *knowledge) reachesKey(dialect sqltext.Dialect, query string, table bool) bool {
	column, first := false, true
	for t := range dialect.Words(query) {
		name := t.Text
		if t.Kind != sqltext.Word {
			// How a backslash reads depends on the session.
			if name = t.Name(); t.Text[0] != '`' && (k.mayBeKeyText(name) || strings.Contains(name, `\`)) {
				return true
			}
		}
		// An INSERT or an inner query can reach a column by its position.
		byPosition := first && !t.Is("SELECT", "UPDATE", "DELETE") || !first && t.Is("SELECT", "INSERT", "REPLACE", "TABLE")
		table, column, first = table || k.keyTables.has(name), column || byPosition || k.keyColumns.has(name), false
		if table && column {
			return true
		}
	}
	return false
}

// mayBeKey is false of an argument that only a known key column could object to. It calls no Value method.
func (k *knowledge) mayBeKey(arg any) bool {
	switch arg := arg.(type) {
	case string:
		return k.mayBeKeyText(arg)
	case nil, int, int64, uint, bool, time.Time, *time.Time, sql.NullTime, gorm.DeletedAt:
		return false
	case byte, driver.Valuer: // a byte may be part of a spread key
		return true
	}
	switch v := reflect.Indirect(reflect.ValueOf(arg)); v.Kind() {
	case reflect.String:
		return k.mayBeKeyText(v.String())
	default:
		return v.Kind() > reflect.Float64 // so neither nil, a truth value nor a number
	}
}

func (k *knowledge) mayBeKeyText(text string) bool {
	if len(text) < fewestDigits && strings.IndexByte(text, '_') < 0 {
		return false
	}
	return looksLikeKey(text) || k.hasCodec && strings.Contains(text, "_") // a codec may write its tokens in any way
}

// names is a set that ignores case, sorted by initial. Adding to a copy leaves the original as it is.
type names [32][]string

func initial(name string) byte {
	if name == "" || name[0] >= utf8.RuneSelf {
		return 0
	}
	return name[0] % 32 // which is the same for either case
}

func (n *names) add(name string) {
	if i := initial(name); !n.has(name) {
		n[i] = append(slices.Clip(n[i]), name)
	}
}

func (n *names) has(name string) bool {
	for _, other := range n[initial(name)] {
		if strings.EqualFold(other, name) {
			return true
		}
	}
	return false
}
