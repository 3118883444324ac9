package workload

import (
	"context"
	"fmt"
	"time"

	"gorm.io/gorm"

	"github.com/keywright/keywright/benchmarks/internal/results"
)

const (
	keyLookups     = 1000
	newestQueries  = 100
	newestRows     = 100
	accountLookups = 200
)

func (l *load[K]) Read(ctx context.Context, reads *results.Reads, e *results.Evidence) error {
	random := seeded(l.Seed, readStream)
	order := random.Perm(len(l.lookups))
	const anyNumber = -1
	for _, kind := range []struct {
		samples     *results.Samples
		times, rows int
		narrow      func(db *gorm.DB, i int) *gorm.DB
	}{
		// The newest rows come first, while the cache is as the inserts left it.
		{&reads.NewestMs, newestQueries, min(newestRows, l.stored), func(db *gorm.DB, _ int) *gorm.DB {
			return db.Order(l.Kind.newest() + " DESC").Limit(newestRows)
		}},
		{&reads.ByKeyMs, len(order), 1, func(db *gorm.DB, i int) *gorm.DB {
			return db.Where("id = ?", l.lookups[order[i]])
		}},
		{&reads.SecondaryMs, accountLookups, anyNumber, func(db *gorm.DB, _ int) *gorm.DB {
			return db.Where("account_id = ?", 1+random.Int64N(accounts))
		}},
	} {
		start := time.Now()
		for i := range kind.times {
			var found []row[K]
			if err := kind.narrow(l.query(ctx, l.writers[0]), i).Select("id", "payload").Find(&found).Error; err != nil {
				return err
			}
			if kind.rows != anyNumber && len(found) != kind.rows {
				return fmt.Errorf("a query found %d rows where %d were inserted; is something else changing the table?", len(found), kind.rows)
			}
		}
		*kind.samples = append(*kind.samples, results.Ms(time.Since(start))/float64(kind.times))
	}
	e.Sources["reads"] = fmt.Sprintf("the mean of %d lookups by key, %d queries for the newest %d rows, and %d for one account's rows; one scan",
		len(order), newestQueries, newestRows, accountLookups)
	e.Sources["newest_ms"] = "ORDER BY " + l.Kind.newest() + " DESC"

	ms, err := l.Scan(ctx)
	reads.ScanMs = append(reads.ScanMs, ms)
	return err
}

func (l *load[K]) Scan(ctx context.Context) (float64, error) {
	var bytes int64
	start := time.Now()
	if err := l.query(ctx, l.writers[0]).Select("SUM(LENGTH(payload))").Scan(&bytes).Error; err != nil {
		return 0, err
	}
	elapsed := time.Since(start)
	if rows := bytes / payloadBytes; rows != int64(l.stored) {
		return 0, fmt.Errorf("a scan found %d rows where %d were inserted; is something else changing the table?", rows, l.stored)
	}
	return results.Ms(elapsed), nil
}

func (l *load[K]) Delete(ctx context.Context, round int) (deleted int, err error) {
	const share, accountsAtOnce = 5, 250 // which keeps each transaction small
	for first := 1; first <= accounts; first += accountsAtOnce {
		done := l.query(ctx, l.writers[0]).
			Where("account_id BETWEEN ? AND ? AND account_id % ? = ?", first, first+accountsAtOnce-1, share, round%share).
			Delete(&row[K]{})
		if done.Error != nil {
			return 0, done.Error
		}
		deleted += int(done.RowsAffected)
	}
	l.stored -= deleted
	return deleted, nil
}
