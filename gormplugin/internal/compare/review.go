package compare

import (
	"context"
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

// A target is a column that a meeting turned out to have.
type target struct {
	*column
	name string
	way  meeting.Way
}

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
	targets, firstUse, unbridged := make([]target, 0, 4), len(r.uses), false
	for _, c := range m.Columns {
		known, uses := len(targets), len(r.uses)
		targets = r.resolve(targets, m, c)
		unbridged = unbridged || len(targets) > known && len(r.uses) == uses
	}
	for i := firstUse; i < len(r.uses); i++ {
		r.uses[i].Mixed = unbridged
	}
	if r.err != nil {
		return r.err
	}
	if first, spread := r.spreadIn(m); spread && slices.ContainsFunc(targets, func(t target) bool { return !t.number && t.way == meeting.Unchanged }) {
		r.refused = first
		return errSpread
	}
	for _, t := range targets {
		if t.key == nil {
			continue
		}
		// No one value suits both sides of "? IN (id, name)".
		mixed := slices.ContainsFunc(targets, func(other target) bool { return other.storedForm() != t.form && other.name != meeting.AnyColumn })
		for _, v := range m.Values {
			if r.ownRows && m.Kind == meeting.Inserted && r.stmt.Schema != nil && v.Way == meeting.Unchanged {
				continue // the model's own checks have seen it
			}
			if err := r.value(m.Kind, t, v, mixed); err != nil {
				r.refused = v
				return err
			}
		}
	}
	return nil
}

// resolve adds to targets what a column's name stands for, if that is known.
func (r *review) resolve(targets []target, m *meeting.Meeting, c meeting.Column) []target {
	if c.Name == meeting.AnyColumn {
		for _, t := range c.Tables {
			r.noteBridged(m, c, t)
			for _, column := range r.known.named(t) {
				targets = append(targets, target{column, c.Name, c.Way})
			}
		}
		return targets
	}
	t, column := r.owner(m, c)
	if bridged := r.noteBridged(m, c, t); column != nil && column.disputed && !bridged {
		column = r.settle(t, c.Name, column)
	}
	if column == nil {
		return targets
	}
	return append(targets, target{column, c.Name, c.Way})
}

// settle lets the database decide between models that store a column in different forms.
func (r *review) settle(t meeting.Table, name string, strictest *column) *column {
	if r.dry {
		return nil
	}
	stored := r.ask(t, name)
	if stored == nil || stored.storedForm() == strictest.storedForm() || stored.form == keytype.Bytes && r.hasNativeUUID() {
		return strictest
	}
	return stored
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
	if r.dry || !r.hasKeyLike(m) {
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
	if v.Arg < 0 || v.Arg >= len(r.args) {
		return nil
	}
	return r.args[v.Arg]
}
