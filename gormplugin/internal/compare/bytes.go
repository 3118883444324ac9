package compare

// A binary key equals no text and no number, so "id <> ?" would match every row of a table that
// still has those. The plugin checks a model's table at its first use, but Raw, Exec, a
// subquery or a join that is written in SQL can reach a table without that.

import (
	"fmt"
	"slices"

	"github.com/keywright/keywright/gormplugin/internal/meeting"
	"github.com/keywright/keywright/internal/gormkey"
	"github.com/keywright/keywright/internal/keytype"
)

// hasBinaryKey reports whether a meeting has a key that is sent as 16 bytes.
func (r *review) hasBinaryKey(m *meeting.Meeting) bool {
	return !r.hasNativeUUID() && slices.ContainsFunc(m.Values, func(v meeting.Value) bool {
		_, is := r.arg(v).(gormkey.Parameter)
		return is && v.Way == meeting.Unchanged
	})
}

// sendsUncheckedBytes reports whether a column will get keys as bytes, and is not one of the statement's own model.
func (r *review) sendsUncheckedBytes(m *meeting.Meeting, c meeting.Column, known *column) bool {
	switch {
	case c.Way != meeting.Unchanged || r.hasNativeUUID():
		return false
	case known.key == nil || known.guessed:
		return r.hasBinaryKey(m)
	}
	checked := r.built && known == r.own[c.Name]
	return known.form == keytype.Bytes && !checked
}

// checkHoldsBytes asks the database whether a column can equal a binary key.
func (r *review) checkHoldsBytes(t meeting.Table, name string) {
	if stored := r.ask(t, name); stored != nil && !stored.bytes && stored.form != keytype.Bytes {
		r.live.answers.Delete(question{t.SQL, name}) // so that a mended table passes at once
		r.err = fmt.Errorf("%w: a key of 16 bytes meets %s.%s, which holds text or numbers; "+
			"for UUIDs in text, give the value and the model's field the type sqltypes.UUIDText", keytype.ErrInvalid, t.Name, name)
	}
}
