package bridge

import (
	"database/sql/driver"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/keywright/keywright/gormplugin/internal/meeting"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/sqltypes"
)

// rewrite returns the statement for columns that have the given collations.
func (s Statement) rewrite(collations map[site]string) (string, []any, error) {
	args, checked := slices.Clone(s.Args), map[site]bool{}
	var edits []meeting.Edit
	for i, use := range s.Uses {
		at := use.site()
		binary := collations[at] == "binary"
		if before := s.Uses[max(i-1, 0)]; before.Meeting == use.Meeting && (collations[before.site()] == "binary") != binary {
			return "", nil, Unplaced(at.column)
		}
		for _, v := range use.Meeting.Values {
			given := s.valueOf(v)
			id, isKey := uuidOf(given)
			direct := v.Way == meeting.Unchanged && use.Column.Way == meeting.Unchanged
			switch {
			case given == nil, !direct && !isKey:
				continue
			case !direct, use.Meeting.Kind == meeting.Matched, use.Mixed:
				return "", nil, Unplaced(at.column)
			case !isKey:
				return "", nil, fmt.Errorf("gormplugin: %w: the Bridge has %s.%s, which takes only UUIDs", sqltypes.ErrInvalid, use.Table.Name, at.column)
			}
			text, isText := given.(string) // text keeps its spelling
			switch {
			case v.Arg >= 0 && binary:
				args[v.Arg] = slices.Clone(id[:])
			case v.Arg >= 0 && isText:
				args[v.Arg] = text
			case v.Arg >= 0:
				args[v.Arg] = id.String()
			case binary:
				edits = append(edits, meeting.Edit{Start: v.Start, End: v.End(), Text: fmt.Sprintf("X'%x'", id[:])})
			case !isText:
				edits = append(edits, meeting.Edit{Start: v.Start, End: v.End(), Text: "'" + id.String() + "'"})
			}
			if !checked[at] {
				edits, checked[at] = append(edits, use.check(v, collations[at])...), true
			}
		}
	}
	return meeting.Apply(s.SQL, edits), args, nil
}

// check returns the edits that fail the statement unless the column has the
// collation's character set. They change neither its result nor its plan.
func (u Use) check(v meeting.Value, collation string) []meeting.Edit {
	collate := " COLLATE " + engine.MySQL.Quote(collation)
	column := u.Column.SQL + collate
	if u.Column.SQL == "" {
		column = "(SELECT " + engine.MySQL.Quote(u.Column.Name) + collate + " FROM " + u.site().unread() + ")"
	}
	around := func(start, end int, before, after string) []meeting.Edit {
		return []meeting.Edit{{Start: start, End: start, Text: before}, {Start: end, End: end, Text: after}}
	}
	if m := u.Meeting; m.Kind == meeting.Compared {
		return around(m.Start, m.End, "(", " AND (TRUE OR "+column+" IS NULL))")
	}
	return around(v.Start, v.End(), "COALESCE(", ", "+column+")")
}

// valueOf returns what the server would get for a value. It is nil for NULL and
// for an empty literal, which mean the same to either form.
func (s Statement) valueOf(v meeting.Value) driver.Value {
	if v.Arg < 0 {
		var id sqltypes.UUID
		if hex, ok := strings.CutPrefix(strings.NewReplacer("0X", "X", "'", "").Replace(strings.ToUpper(v.Text)), "X"); ok && id.Scan(hex) == nil {
			return id[:]
		}
		if v.Name() == "" {
			return nil
		}
		return v.Name()
	}
	if v.Arg >= len(s.Args) {
		return nil
	}
	value, _ := driver.DefaultParameterConverter.ConvertValue(s.Args[v.Arg]) // if that fails, so does the driver
	return value
}

func uuidOf(value driver.Value) (id sqltypes.UUID, ok bool) {
	switch value := value.(type) {
	case string:
		id, err := sqltypes.ParseUUID(value)
		return id, err == nil
	case []byte:
		return scanUUID(value)
	}
	return id, false
}

func scanUUID(b []byte) (id sqltypes.UUID, ok bool) {
	if len(b) == len(id) {
		return sqltypes.UUID(b), true
	}
	id, err := sqltypes.ParseUUID(string(b))
	return id, err == nil
}

// IsKey reports whether an argument has a UUID type.
func IsKey(arg any) bool {
	v := reflect.Indirect(reflect.ValueOf(arg))
	return v.Kind() == reflect.Array && v.Type().ConvertibleTo(reflect.TypeFor[sqltypes.UUID]())
}

// Unplaced returns the error for a key that cannot be given its column's form.
func Unplaced(column string) error {
	if column == meeting.AnyColumn {
		column = "id"
	}
	return fmt.Errorf("gormplugin: %w: the Bridge cannot tell which form a value must have; "+
		"compare it with one bare column, as in \"%s = ?\", or name the columns of the INSERT", sqltypes.ErrInvalid, column)
}
