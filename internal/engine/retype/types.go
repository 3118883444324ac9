package retype

import (
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// newType returns the type that a column is to have, which may be its own. If
// it can have none, the refusal is a clause that says why.
func (p *Plan) newType(c schema.TableColumn) (next schema.Type, refusal string) {
	old, types := c.Type, p.Engine.Keys
	switch {
	case p.To == schema.ToMatch:
		return p.match(old, p.keyType(old))
	case p.To.Keeps(old):
		return old, ""
	case p.To == schema.ToBinary && !p.To.Changes(old):
		return old, "--to binary converts UUIDs that are stored as text"
	case p.To == schema.ToBinary && types.NativeUUID:
		return schema.Type{SQL: types.UUID, Kind: schema.UUID, Bytes: 16}, ""
	case p.To == schema.ToBinary:
		return schema.Type{SQL: types.UUID, Kind: schema.Binary, Length: 16}, ""
	case p.Script && isWhole(old) && old.Precision > 18:
		return old, "" // it holds every bigint
	case !p.To.Changes(old) && (!p.Script || !isWhole(old)):
		return old, fmt.Sprintf("--to %s converts integers", p.To)
	case old.Unsigned:
		return schema.Type{SQL: types.Integer + " unsigned", Kind: schema.Integer, Bytes: 8, Unsigned: true}, ""
	}
	return schema.Type{SQL: types.Integer, Kind: schema.Integer, Bytes: 8}, ""
}

// keyType returns the type that a reference is to match. A negative default, such as -1 for
// "none", does not fit an unsigned key's type. A bigint holds both that and the keys.
func (p *Plan) keyType(reference schema.Type) schema.Type {
	key := p.Key[0].Type
	negative := func(c schema.TableColumn) bool { return strings.HasPrefix(strings.TrimPrefix(c.Default, "'"), "-") }
	if key.Kind == schema.Integer && key.Unsigned && key.Bytes < 8 &&
		reference.Kind == schema.Integer && !reference.Unsigned && reference.Bytes <= key.Bytes && slices.ContainsFunc(p.Linked, negative) {
		return schema.Type{SQL: p.Engine.Keys.Integer, Kind: schema.Integer, Bytes: 8}
	}
	return key
}

// match returns the type that a column needs to hold the key's values and to join
// with them. A column that is longer than it need be keeps its length.
func (p *Plan) match(old, key schema.Type) (next schema.Type, refusal string) {
	key.Domain, key.DomainRules = schema.Name{}, false
	switch {
	case p.Engine == engine.SQLite:
		return matchOnSQLite(old, key)
	case old.Kind != key.Kind && !convertible(old, key):
		return old, "there is no sure way to turn each such value into " + key.SQL
	case old.Kind != key.Kind:
		return key, ""
	case old.Kind == schema.Integer:
		if old.Bytes < key.Bytes || old.Bytes == key.Bytes && old.Unsigned != key.Unsigned {
			return key, ""
		}
	case old.Kind == schema.Decimal:
		if isWhole(old) && (key.Precision == 0 || key.Precision-key.Scale > old.Precision) {
			return key, ""
		}
	case old.Kind == schema.Text || old.Kind == schema.Binary:
		longEnough := old.Length == 0 || key.Length != 0 && old.Length >= key.Length
		if !longEnough || p.Engine == engine.Postgres && old.Padded != key.Padded {
			return key, ""
		}
		if old.Collation != key.Collation {
			old.Charset, old.Collation = key.Charset, key.Collation
		}
	}
	return old, ""
}

// matchOnSQLite is match where types have no widths, and only text and numbers compare differently.
func matchOnSQLite(old, key schema.Type) (next schema.Type, refusal string) {
	switch {
	case old.Kind == schema.Text && key.Kind == schema.Integer:
		return schema.Type{SQL: "INT", Kind: schema.Integer, Bytes: 8}, "" // unlike INTEGER, it never makes the column the rowid
	case old.Kind == schema.Integer && old.SQL != "" && key.Kind == schema.Text:
		return schema.Type{SQL: "TEXT", Kind: schema.Text, Collation: key.Collation}, ""
	}
	return old, ""
}

func isWhole(t schema.Type) bool {
	return t.Kind == schema.Integer || t.Kind == schema.Decimal && t.Precision > 0 && t.Scale == 0
}

// convertible reports whether each value either becomes one of another kind exactly, or fails the statement.
func convertible(from, to schema.Type) bool {
	switch to.Kind {
	case schema.Integer, schema.Decimal:
		return isWhole(from) || from.Kind == schema.Text
	case schema.Text:
		return isWhole(from) || from.Kind == schema.UUID
	}
	return from.Kind == schema.Text && (to.Kind == schema.UUID || to.Kind == schema.Binary && to.Length == 16)
}
