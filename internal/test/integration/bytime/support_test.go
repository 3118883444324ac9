// Package bytime runs the manual's ways to import rows and to find them by time.
package bytime

import (
	"slices"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/keywright/keywright/internal/tools/testdb"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A row has a key of type K, and the time at which it was made.
type row[K any] struct {
	ID   K `gorm:"autoIncrement:false"`
	Made time.Time
}

// open returns a session on an empty table of rows.
func open[K any](t *testing.T, e testdb.Engine) *gorm.DB {
	t.Helper()
	db := testdb.GORM(t, e.DSN(t)).Table("orders").Session(&gorm.Session{})
	must(t, db.AutoMigrate(&row[K]{}))
	return db
}

func date(year int) time.Time { return time.Date(year, time.January, 1, 0, 0, 0, 0, time.UTC) }

// aroundNewYear returns rows without keys, oldest first: for each year, one just
// before it, two at its start, and one just after.
func aroundNewYear[K any](years ...int) (rows []row[K]) {
	for _, year := range years {
		for _, off := range []time.Duration{-time.Millisecond, 0, 0, time.Millisecond} {
			rows = append(rows, row[K]{Made: date(year).Add(off)})
		}
	}
	return rows
}

// wantEverySpan checks a query from each of the times to each other, against the rows' own times.
func wantEverySpan[K comparable](t *testing.T, rows []row[K], times []time.Time, query func(from, to time.Time) *gorm.DB) {
	t.Helper()
	for _, from := range times {
		for _, to := range times {
			var got, want []K
			for _, r := range rows {
				if !r.Made.Before(from) && r.Made.Before(to) {
					want = append(want, r.ID)
				}
			}
			must(t, query(from, to).Order("id").Pluck("id", &got).Error)
			if !slices.Equal(got, want) {
				t.Fatalf("from %v to %v: got %v, want %v", from, to, got, want)
			}
		}
	}
}
