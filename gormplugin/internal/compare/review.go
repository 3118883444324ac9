package compare

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strings"

	"github.com/keywright/keywright/gormplugin/internal/bridge"
	"github.com/keywright/keywright/gormplugin/internal/meeting"
	"github.com/keywright/keywright/internal/keytype"
)

// A review goes through the meetings of one statement.
type review struct {
	conn
	ctx  context.Context
	dry  bool // the database must not be asked
	args []any

	found *meeting.Statement
	known *knowledge
	own   table // of the statement's model

	edits   []meeting.Edit // of literals
	uses    []bridge.Use
	refused meeting.Value // what the review's error is about
	err     error         // from asking the database
}

// A counterpart is a column that a meeting turned out to have.
type counterpart struct {
	*column
	name string
	way  meeting.Way
}

func (t counterpart) holdsText() bool { return t.form == keytype.Text }

func (r *review) statement(found *meeting.Statement) error {
	r.found = found
	if len(found.Meetings) > 0 {
		r.known = r.models.current(r.stmt)
		r.own = r.known.bySchema[r.stmt.Schema]
	}
	for i := range found.Meetings {
		if err := r.meeting(&found.Meetings[i]); err != nil {
			return err
		}
	}
	if len(r.bridged) > 0 && !r.dry {
		return r.checkPlaced()
	}
	return nil
}

func (r *review) meeting(m *meeting.Meeting) error {
	counterparts, firstUse, unbridged := make([]counterpart, 0, 4), len(r.uses), false
	for _, c := range m.Columns {
		known, uses := len(counterparts), len(r.uses)
		counterparts = r.resolve(counterparts, m, c)
		unbridged = unbridged || len(counterparts) > known && len(r.uses) == uses
	}
	for i := firstUse; i < len(r.uses); i++ {
		r.uses[i].Mixed = unbridged
	}
	if r.err != nil {
		return r.err
	}
	if first, spread := r.spreadIn(m); spread && slices.ContainsFunc(counterparts, func(t counterpart) bool { return !t.number && t.way == meeting.Unchanged }) {
		r.refused = first
		return errSpread
	}
	for _, t := range counterparts {
		if t.key == nil {
			if err := r.checkPlain(m, t); err != nil {
				return err
			}
			continue
		}
		// No one value suits both sides of "? IN (id, name)".
		mixed := slices.ContainsFunc(counterparts, func(other counterpart) bool { return other.storedForm() != t.form && other.name != meeting.AnyColumn })
		ownField := r.ownRows && fromStructs(r.stmt) && (r.own[t.name] == nil || r.own[t.name].key != nil)
		for _, v := range m.Values {
			if r.ownRows && m.Kind == meeting.Inserted && r.stmt.Schema != nil && v.Way == meeting.Unchanged &&
				(t.form == keytype.Text || ownField || !r.isText(v)) {
				continue // the model's own checks have seen it
			}
			if t.name == meeting.AnyColumn && isKey(r.arg(v)) && slices.ContainsFunc(counterparts, counterpart.holdsText) {
				continue // it may be meant for that column
			}
			if err := r.value(m.Kind, t, v, mixed); err != nil {
				r.refused = v
				return err
			}
		}
	}
	return nil
}

// resolve adds to counterparts what a column's name stands for, if that is known.
func (r *review) resolve(counterparts []counterpart, m *meeting.Meeting, c meeting.Column) []counterpart {
	if c.Name == meeting.AnyColumn {
		for _, t := range c.Tables {
			r.noteBridged(m, c, t)
			for _, column := range r.known.named(t) {
				counterparts = append(counterparts, counterpart{column, c.Name, c.Way})
			}
		}
		return counterparts
	}
	t, column := r.owner(m, c)
	bridged := r.noteBridged(m, c, t)
	switch {
	case column == nil, bridged:
	case column.disputed:
		column = r.settle(t, c.Name, column)
	case column.key != nil && r.known.borrows(t, c.Name) && r.hasOtherThanKeys(m, column):
		if stored := r.ask(t, c.Name); stored != nil && !stored.bytes && !r.storesAlike(stored, column) {
			column = stored
		}
	case column.bytes && r.hasKeyLike(m):
		column = cmp.Or(r.ask(t, c.Name), column)
	}
	if column == nil {
		return counterparts
	}
	if !bridged && r.sendsUncheckedBytes(m, c, column) {
		r.checkHoldsBytes(t, c.Name)
	}
	return append(counterparts, counterpart{column, c.Name, c.Way})
}

// settle lets the database decide between models that store a column in different forms.
func (r *review) settle(t meeting.Table, name string, strictest *column) *column {
	if r.dry {
		return nil
	}
	stored := r.ask(t, name)
	if stored == nil || stored.empty && strictest.form == keytype.Bytes || r.storesAlike(stored, strictest) {
		return strictest
	}
	return stored
}

// storesAlike reports whether the database's column suits a model's. PostgreSQL's uuid takes text too.
func (r *review) storesAlike(stored, modelled *column) bool {
	form := modelled.storedForm()
	return stored.storedForm() == form || stored.form == keytype.Bytes && form == keytype.Text && r.hasNativeUUID()
}

// owner returns the table that a column belongs to. The column is nil if nothing is known of it.
func (r *review) owner(m *meeting.Meeting, c meeting.Column) (meeting.Table, *column) {
	for i, t := range c.Tables {
		column := r.modelled(t, c.Name)
		bridged := r.bridged.Has(t.Name, c.Name)
		if column == nil && !bridged {
			continue
		}
		for _, nearer := range c.Tables[:i] { // whose model, if it has one, may leave the column out
			if nearer.Depth == t.Depth || !bridged && column.key == nil && !r.hasKeyLike(m) {
				break
			}
			if stored := r.ask(nearer, c.Name); stored != nil || r.dry {
				return nearer, stored
			}
		}
		return t, column
	}
	if r.dry || !r.hasKeyLike(m) && !r.hasBinaryKey(m) {
		return meeting.Table{}, nil
	}
	for _, t := range c.Tables {
		if stored := r.ask(t, c.Name); stored != nil {
			return t, stored
		}
	}
	return meeting.Table{}, nil
}

// modelled returns what the models say of a column, or nil. The statement's model has the last
// word on its own keys, also where Table has put another table in the place of its own,
// unless the keys are plain and that table has a model.
func (r *review) modelled(t meeting.Table, name string) *column {
	named := r.known.named(t)
	own := r.own[name]
	if own == nil || own.key == nil {
		return named[name]
	}
	if r.isOwn(t) {
		return own
	}
	replaces := strings.EqualFold(t.Name, r.stmt.Table) || r.stmt.TableExpr != nil && strings.HasPrefix(r.stmt.TableExpr.SQL, t.SQL+" ")
	typed := keytype.EntityOf(own.key.FieldType) != nil
	if (named == nil || typed) && replaces && !slices.ContainsFunc(r.found.Tables, r.isOwn) {
		return own
	}
	return named[name]
}

// isOwn reports whether a table is that of the statement's model.
func (r *review) isOwn(t meeting.Table) bool {
	if schema, name, qualified := strings.Cut(r.stmt.Schema.Table, "."); qualified {
		return strings.EqualFold(t.Name, name) && strings.EqualFold(t.Schema, schema)
	}
	return strings.EqualFold(t.Name, r.stmt.Schema.Table)
}

func (r *review) noteBridged(m *meeting.Meeting, c meeting.Column, t meeting.Table) bool {
	bridged := r.bridged.Has(t.Name, c.Name)
	if bridged && !r.dry {
		r.uses = append(r.uses, bridge.Use{Meeting: m, Column: c, Table: t})
	}
	return bridged
}

// checkPlaced fails a statement on a bridged table if it has a key that meets no column.
func (r *review) checkPlaced() error {
	if !slices.ContainsFunc(r.found.Tables, func(t meeting.Table) bool { return r.bridged.Has(t.Name, meeting.AnyColumn) }) {
		return nil
	}
	placed := make([]bool, max(r.found.Args, len(r.args)))
	for _, m := range r.found.Meetings {
		for _, v := range m.Values {
			if v.Arg >= 0 {
				placed[v.Arg] = true
			}
		}
	}
	for i, arg := range r.args {
		if !placed[i] && bridge.IsKey(arg) {
			return bridge.Unplaced(meeting.AnyColumn)
		}
	}
	return nil
}

// arg returns a placeholder's argument. It is nil for a literal.
func (r *review) arg(v meeting.Value) any {
	i := r.indexOf(v)
	if i < 0 {
		return nil
	}
	if named, ok := r.args[i].(sql.NamedArg); ok {
		return named.Value
	}
	return r.args[i]
}

// setArg replaces a placeholder's argument.
func (r *review) setArg(v meeting.Value, arg any) {
	i := r.indexOf(v)
	if i < 0 {
		return
	}
	if named, ok := r.args[i].(sql.NamedArg); ok {
		arg = sql.Named(named.Name, arg)
	}
	r.args[i] = arg
}

// indexOf returns the index of a placeholder's argument, or -1. SQLite's drivers match :name to sql.Named.
func (r *review) indexOf(v meeting.Value) int {
	if v.Arg >= 0 && len(v.Text) > 1 && v.Text[1] > '9' {
		for i, arg := range r.args {
			if named, ok := arg.(sql.NamedArg); ok && named.Name == v.Text[1:] {
				return i
			}
		}
	}
	if v.Arg >= len(r.args) {
		return -1
	}
	return v.Arg
}
