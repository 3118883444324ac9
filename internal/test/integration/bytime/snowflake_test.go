package bytime

import (
	"errors"
	"slices"
	"testing"
	"time"

	"gorm.io/gorm"

	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/sqltypes"
)

type snowflakeRow = row[sqltypes.Snowflake]

// giveSnowflakes takes rows that are sorted by time.
func giveSnowflakes(layout keys.Layout, rows []snowflakeRow) (err error) {
	next := keys.Parts{Node: layout.Nodes() - 1}
	for i, row := range rows {
		if row.Made.Sub(next.Time) >= layout.Tick {
			next.Time, next.Sequence = row.Made.Truncate(layout.Tick), 0
		}
		if rows[i].ID, err = layout.Encode(next); err != nil {
			return err
		}
		if next.Sequence++; next.Sequence == 1<<layout.SequenceBits {
			next.Time, next.Sequence = next.Time.Add(layout.Tick), 0
		}
	}
	return nil
}

func earlyLayout(t *testing.T) keys.Layout {
	t.Helper()
	layout, err := keys.ParseLayout("epoch=2005-01-01T00:00:00Z,tick=1ms,bits=41/10/12")
	must(t, err)
	return layout
}

// withNewRow adds a row whose key is leased.
func withNewRow(t *testing.T, db *gorm.DB, layout keys.Layout, rows []snowflakeRow) []snowflakeRow {
	t.Helper()
	plugin := gormplugin.New(gormplugin.Config{Lease: true, Layout: layout})
	must(t, db.Use(plugin))
	defer plugin.Close()
	r := snowflakeRow{Made: time.Now().UTC()}
	must(t, db.Create(&r).Error)
	return append(rows, r)
}

var spans = []time.Time{date(1990), date(2009), date(2024), date(2025), date(2200)}

func TestSnowflakesWithAnEarlierEpoch(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		db, layout, rows := open[sqltypes.Snowflake](t, e), earlyLayout(t), aroundNewYear[sqltypes.Snowflake](2009, 2024, 2025)
		must(t, giveSnowflakes(layout, rows))
		must(t, db.Create(rows).Error)
		wantEverySpan(t, withNewRow(t, db, layout, rows), spans, func(from, to time.Time) *gorm.DB {
			first, last := layout.Range(from, to)
			return db.Where("id BETWEEN ? AND ?", first, last)
		})
	})
}

// Rows that have only a date all share a millisecond.
func TestImportingMoreRowsThanATickHolds(t *testing.T) {
	layout := earlyLayout(t)
	rows := slices.Repeat([]snowflakeRow{{Made: date(2009).Add(time.Microsecond)}}, 10_000)
	rows = append(rows, snowflakeRow{Made: date(2009).Add(time.Millisecond)}, snowflakeRow{Made: date(2010)})
	must(t, giveSnowflakes(layout, rows))
	for i, r := range rows {
		if late := layout.Decode(r.ID).Time.Sub(r.Made); i > 0 && r.ID <= rows[i-1].ID || late.Abs() > 2*time.Millisecond {
			t.Fatalf("row %d has the key %v, which is %v late", i, r.ID, late)
		}
	}
	if err := giveSnowflakes(layout, []snowflakeRow{{Made: date(2004)}}); !errors.Is(err, keys.ErrOutsideLayout) {
		t.Errorf("a row from before the epoch gave %v", err)
	}
}

func TestSnowflakesBesideSmallNumbers(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		db, layout, rows := open[sqltypes.Snowflake](t, e), keys.Layout{}, aroundNewYear[sqltypes.Snowflake](2009, 2024, 2025)
		for i := range rows {
			rows[i].ID = sqltypes.Snowflake(i + 1)
		}
		lastOld := rows[len(rows)-1].ID
		must(t, db.Create(rows).Error)
		wantEverySpan(t, withNewRow(t, db, layout, rows), spans, func(from, to time.Time) *gorm.DB {
			first, last := layout.Range(from, to)
			query := db.Where("id BETWEEN ? AND ?", max(first, lastOld+1), last).
				Or("id <= ? AND made >= ? AND made < ?", lastOld, from, to)
			return db.Where(query).Where("id > 0")
		})
	})
}
