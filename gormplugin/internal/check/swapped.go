package check

import (
	"time"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/keytype"
	live "github.com/keywright/keywright/internal/schema"
)

// mayBeSwapped reports whether UUID_TO_BIN's swap flag could have filled the column of one of
// our own types. Another type may put the bytes back in order, and is the remedy.
func (k storedKey) mayBeSwapped() bool {
	return k.db.engine.Name == engine.MySQL.Name && k.form.UUID && k.form.Form == keytype.Bytes &&
		k.form.Generator != "" && k.column.Type.Kind == live.Binary
}

// swappedRows looks for rows that the field would read as other UUIDs than were stored.
// The swap puts the version first, so in an index they come after any UUIDv7 of ours.
func (c *checker) swappedRows(key storedKey) error {
	sample := "WHERE %[1]s IS NOT NULL LIMIT 64"
	if key.isIndexed() {
		sample = "WHERE %[1]s IS NOT NULL ORDER BY %[1]s DESC LIMIT 64"
	}
	values, err := readColumn[[]byte](key.db, key.selectKeys(sample))
	if err == nil && areSwapped(key.column.Type, values, time.Now()) {
		c.report("%s has rows that were stored with UUID_TO_BIN(u, 1), which %s would read as other UUIDs; "+
			"give the field a type of your own whose Value and Scan swap the bytes, or see what keywright audit advises",
			key.db.name(key.table, key.column), key.field)
	}
	return err
}

// areSwapped wants more proof than the audit does, since a wrong yes stops a service. A hash
// has one chance in 16 to look like a swapped version 4, and under one in 256 to have a
// believable time. So it asks for most of the rows, and for odds of one in 2^32.
func areSwapped(column live.Type, values [][]byte, now time.Time) bool {
	var distinct [][]byte
	seen := map[[8]byte]bool{}
	for _, v := range values {
		if len(v) == keytype.UUIDLen && !seen[[8]byte(v)] { // fixtures that count in their last digits are one sign
			seen[[8]byte(v)], distinct = true, append(distinct, v)
		}
	}
	keys := live.Judge(column, distinct, now)
	swapped, random := keys.Swapped(), keys.Versions[live.Version{Number: 4, Swapped: true}]
	others := keys.Count - swapped - keys.Versions[live.Version{Number: 7}]
	return swapped > others && 4*random+8*(swapped-random) >= 32
}
