package remedy

import (
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/keywright/keywright/internal/schema"
)

// Widen gives a column 64 bits, with all that refers to it, and lifts
// its sequence's own limit.
func (m Maker) Widen(key schema.TableColumn) Remedy {
	if key.Type.Kind == schema.Integer && key.Type.Bytes == 8 || m.sqlite() {
		return none("%s already has 64 bits: find what made its counter jump", key)
	}
	if key.Type.Kind == schema.Decimal && key.Type.Precision > 18 {
		return none("%s already holds more than a bigint does", key)
	}
	if key.Counter == nil {
		return m.convert(key, schema.ToBigint)
	}
	var columns []schema.TableColumn
	for _, fed := range key.Counter.Feeds { // they would overflow in its place
		if t := m.Links.Table(fed.Table); t != nil && t.Column(fed.Column) != nil && t.Column(fed.Column).Type.Kind == schema.Integer {
			columns = append(columns, schema.TableColumn{Table: t, Column: t.Column(fed.Column)})
		}
	}
	r := m.convert(key, schema.ToBigint, columns...)
	if m.conversionUnlimits(key.Counter) || r.Text == "" {
		return r
	}
	// The conversion keeps the sequence's own limit, so the script gets more statements.
	p := m.plan(key, schema.ToBigint, true, columns)
	more := []string{m.unlimit(key.Counter)}
	if key.MayHaveWrapped() {
		more = append(more, m.advance(key)...)
	}
	return Remedy{
		Text: m.command(p, slices.Equal(key.Table.Key(), p.Key)) + " && printf '%s\\n' " + schema.ShellWord(script("", more...).Text),
		Note: fmt.Sprintf("The command prints a script, which locks %s while it runs, and lifts the sequence's own limit.", tableNames(p.Changed())),
	}
}

// conversionUnlimits reports whether keywright convert leaves the counter with
// 64 bits. It keeps a bound that is not merely the end of a type.
func (m Maker) conversionUnlimits(counter *schema.Counter) bool {
	end := counter.Max
	if counter.Descending() {
		end = new(big.Int).Not(counter.Min) // -32768 becomes 32767
	}
	return counter.Kind == schema.AutoIncrement || end.BitLen() >= 63 ||
		m.postgres() && (end.Int64() == math.MaxInt16 || end.Int64() == math.MaxInt32)
}

// Unlimit lifts a sequence's own limit, for a column that still has room.
func (m Maker) Unlimit(counter *schema.Counter) Remedy {
	note := "The SQL lifts the sequence's limit, and rewrites no table. Do not run it if that limit keeps this range apart from another server's."
	return script(note, m.unlimit(counter))
}

// UnlimitAndAdvance lifts a sequence's own limit, and then moves it past the last key.
func (m Maker) UnlimitAndAdvance(key schema.TableColumn) Remedy {
	first, second := m.Unlimit(key.Counter), m.Advance(key)
	return Remedy{Text: first.Text + "\n" + second.Text, Note: first.Note + " It then moves the sequence past the last key."}
}

func (m Maker) unlimit(counter *schema.Counter) string {
	statement := "ALTER SEQUENCE " + m.Engine.QuoteName(counter.Name)
	if m.postgres() {
		statement += " AS bigint"
	}
	if counter.Descending() {
		return statement + " NO MINVALUE"
	}
	return statement + " NO MAXVALUE"
}

// Advance moves a sequence past the last key in its column.
func (m Maker) Advance(key schema.TableColumn) Remedy {
	return script("The SQL moves the sequence past the last key, and locks nothing.", m.advance(key)...)
}

func (m Maker) advance(key schema.TableColumn) []string {
	return m.Engine.AdvanceSequence(key.Counter, schema.ColumnName{Table: key.Table.Name, Column: key.Name})
}

// DropCounter stops the database from numbering the column's rows.
func (m Maker) DropCounter(key schema.TableColumn) Remedy {
	return m.convert(key, schema.ToSnowflake).after("Make sure first that every writer supplies the key, since an INSERT without one will fail.")
}
