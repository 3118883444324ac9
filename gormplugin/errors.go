package gormplugin

import (
	"errors"

	"github.com/keywright/keywright/gormplugin/internal/check"
)

var (
	// ErrModel means that a field's tag or type cannot work. The message names
	// the model and the field.
	ErrModel = check.ErrModel

	// ErrConflict means that an upsert met an existing row, and would have left
	// a struct or an association with a key that is in no row, or that it met
	// that row by a key which had just been made. On MySQL and MariaDB it also means
	// that Save, or the saving of an association, would have changed a row with another key.
	ErrConflict = errors.New("upsert met another row")

	// ErrSchema marks each problem that [Plugin.Check] finds in the tables.
	// Any statement returns it if its table would give it the wrong rows.
	// A create returns it too, if another registry has leased the same node for its table,
	// if it brings a Snowflake to a table whose keys still come from its counter, or if
	// a second table of its model would count from 1.
	ErrSchema = check.ErrSchema
)
