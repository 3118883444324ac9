package remedy

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/schema"
)

// Widen gives a counter's column 64 bits, with all that refers to it, and lifts
// the sequence's own limit.
func (m Maker) Widen(key schema.TableColumn) Remedy {
	if key.Type.Kind == schema.Integer && key.Type.Bytes == 8 || m.sqlite() {
		return none("%s already has 64 bits: find what made its counter jump", key)
	}
	if key.Type.Kind == schema.Decimal && key.Type.Precision > 18 {
		return none("%s already holds more than a bigint does", key)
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
	// The conversion keeps the sequence's own limit, so the script gets one more statement.
	p := m.plan(key, schema.ToBigint, true, columns)
	return Remedy{
		Text: m.command(p, slices.Equal(key.Table.Key(), p.Key)) + " && printf '%s\\n' " + schema.ShellWord(m.unlimit(key.Counter)+";"),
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
func (m Maker) Unlimit(key schema.TableColumn) Remedy {
	note := "The SQL lifts the sequence's limit, and rewrites no table. Do not run it if that limit keeps this range apart from another server's."
	return script(note, m.unlimit(key.Counter))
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

// Advance moves a sequence past the last key in its column. It never moves it
// back, and moves it by whole steps, so that interleaved counters stay apart.
func (m Maker) Advance(key schema.TableColumn) Remedy {
	counter, e := key.Counter, m.Engine
	sequence, table := e.QuoteName(counter.Name), e.QuoteName(key.Table.Name)
	last, beyond := "MAX", ">="
	if counter.Descending() {
		last, beyond = "MIN", "<="
	}
	const note = "The SQL moves the sequence past the last key, and locks nothing."
	if !m.postgres() { // MariaDB's SETVAL takes only a literal, and never goes back
		return script(note,
			fmt.Sprintf("SET @advance = (SELECT CONCAT(%s, %s(%s), ')') FROM %s)", "'DO SETVAL("+strings.NewReplacer(`'`, `''`, `\`, `\\`).Replace(sequence)+", '", last, m.name(key), table),
			"EXECUTE IMMEDIATE @advance")
	}
	literal := "'" + strings.ReplaceAll(sequence, "'", "''") + "'"
	value := "k.last"
	if counter.Step != 1 && counter.Step != -1 {
		value = fmt.Sprintf("s.last_value + ceil((k.last - s.last_value) / %d.0)::bigint * %[1]d", counter.Step)
	}
	return script(note, fmt.Sprintf("SELECT setval(%s, %s)\n  FROM %s AS s, (SELECT %s(%s)::bigint AS last FROM %s) AS k\n  WHERE k.last %s s.last_value",
		literal, value, sequence, last, m.name(key), table, beyond))
}

// DropCounter stops the database from numbering the column's rows.
func (m Maker) DropCounter(key schema.TableColumn) Remedy {
	return m.convert(key, schema.ToSnowflake).after("Make sure first that every writer supplies the key, since an INSERT without one will fail.")
}
