package gormplugin

// This file has one create on a table that takes its keys from its counter; see
// counter.go. After the hooks its rows get Snowflakes as usual, so that all else
// treats them as rows with new keys. The counter's keys then replace those.

import (
	"cmp"
	"fmt"
	"reflect"
	"strconv"

	"gorm.io/gorm"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/sqltypes"
)

// A counted is what an upsert record holds of the table's counter.
type counted struct {
	field int   // among the record's fields
	limit int64 // see counters.limits; 0 if the create does not use the counter
	draws bool  // the server gives the keys as it inserts
}

// counterOf finds the key, if any, that the statement must take from a counter.
func (m *model) counterOf(stmt *gorm.Statement) (counted, error) {
	for f, field := range m.generated {
		if field.counters == nil {
			continue
		}
		if _, omitted := field.Chosen(stmt); omitted {
			continue
		}
		if limit, err := field.counters.limit(stmt); limit != 0 || err != nil {
			return counted{field: f, limit: limit}, err
		}
	}
	return counted{}, nil
}

// assignCounted gives the rows their keys, just before the insert.
func (u *upsert) assignCounted(stmt *gorm.Statement) error {
	f, field := u.counted.field, u.fields[u.counted.field]
	var greatest int64 // of the keys that are set
	for i := range u.rows.Len {
		greatest = max(greatest, numberOf(u.current(i, f)))
	}
	if greatest < u.counted.limit && !lacksKey(field.Column, u.rows) {
		return nil
	}
	if open, err := u.begin(stmt); !open {
		return cmp.Or(err, fmt.Errorf("%w: the column of %s is still auto-increment, and its keys need a connection that has transactions", ErrSchema, field))
	}
	next, err := field.counters.look(stmt)
	switch {
	case err != nil:
		return err
	case next == 0 || next >= u.counted.limit:
		u.counted.limit = 0
		field.counters.remember(stmt, next, 0)
		return u.fill(stmt, f)
	case greatest >= u.counted.limit:
		return snowflakeBesideCounter(stmt, field, greatest)
	case next == 1:
		if err := field.counters.origins.start(stmt); err != nil {
			return err
		}
	}
	if err := u.fill(stmt, f); err != nil {
		return err
	}
	if u.counted.draws = engine.Named(stmt.Name()).Following.Draw != ""; u.counted.draws {
		return nil
	}
	return u.putCounted(stmt, 0, u.rows.Len, max(next, greatest+1), 1)
}

// numberOf returns the integer in a key field of any type, or 0.
func numberOf(key keyValue) int64 {
	if v := reflect.ValueOf(key.value); v.CanInt() {
		return v.Int()
	}
	n, _ := strconv.ParseInt(fmt.Sprint(key.value), 10, 64)
	return n
}

// putCounted replaces the new keys in the rows from first up to end.
func (u *upsert) putCounted(stmt *gorm.Statement, first, end int, key, step int64) error {
	f, field := u.counted.field, u.fields[u.counted.field]
	for i := first; i < end; i++ {
		if !u.assigned[i][f].exists() {
			continue
		}
		if now := u.current(i, f); now != u.assigned[i][f] { // the struct is an earlier row too
			u.assigned[i][f], key = now, key+step
			continue
		}
		v, err := field.Convert(reflect.ValueOf(sqltypes.Snowflake(key)))
		if err == nil {
			err = field.Put(stmt, &u.rows, i, v)
		}
		if err != nil {
			return err
		}
		u.assigned[i][f], key = keyValueOf(v), key+step
	}
	return nil
}

// clearCounted takes the new keys out of rows that were not stored, so that they can be created again.
func (u *upsert) clearCounted(stmt *gorm.Statement) {
	f := u.counted.field
	for i := range u.rows.Len {
		if u.assigned[i][f].exists() {
			_ = u.fields[f].Put(stmt, &u.rows, i, reflect.Value{}) // it took a key before
		}
	}
}
