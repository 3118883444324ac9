package like

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// classifyKey finds the kind of key that the table has today, from its hundred highest keys.
func (r *reader) classifyKey(ctx context.Context) error {
	column := r.varied()
	if column == nil {
		return nil
	}
	// The order is the primary key's own, so that its index serves.
	var order []string
	for _, name := range r.table.PrimaryKey().Columns() {
		order = append(order, r.engine.Quote(name)+" DESC")
	}
	query := fmt.Sprintf("SELECT %s FROM %s WHERE %[1]s IS NOT NULL ORDER BY %[3]s LIMIT 100",
		r.engine.Quote(column.Name), r.engine.QuoteName(r.table.Name), strings.Join(order, ", "))
	var values [][]byte
	err := r.engine.ReadOnly(ctx, r.db, statementLimit, func(tx *engine.ReadTx) (err error) {
		values, err = engine.Values[[]byte](ctx, tx, query)
		return err
	})
	if r.Key = nearestKind(column, schema.Judge(column.Type, values, time.Now())); r.Key != "" {
		r.keyColumn, r.KeyType = column, column.Type
	}
	return err
}

// nearestKind returns the benchmark's kind of key that behaves most like these, or
// "" for keys that mean something, such as names.
func nearestKind(column *schema.Column, keys schema.Keys) string {
	switch {
	case keys.Snowflakes && column.Counter == nil:
		return "snowflake"
	case keys.Count > 0 && column.Type.Kind == schema.Integer:
		return "autoinc"
	case 2*keys.UUIDs() <= keys.Count:
		return ""
	}
	kind := "uuidv4"
	if 2*(keys.Versions[schema.Version{Number: 6}]+keys.Versions[schema.Version{Number: 7}]) > keys.UUIDs() {
		kind = "uuidv7"
	}
	if 2*keys.TextUUIDs() > keys.UUIDs() {
		kind += "-text"
	}
	return kind
}
