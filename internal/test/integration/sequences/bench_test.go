package sequences_test

import (
	"fmt"
	"testing"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys/sequence"
)

// BenchmarkBlocks takes numbers one call at a time, first with one statement
// each and then from blocks. "x-ticket" is the rate over that of Block 1.
func BenchmarkBlocks(b *testing.B) {
	for _, e := range []testdb.Engine{
		testdb.SQLite, testdb.Postgres,
		// Preparing each statement, or encrypting it, would flatter blocks.
		testdb.MySQL.With("mysql", "interpolateParams=true&sslmode=disable"), testdb.MariaDB.With("mariadb", "interpolateParams=true"),
	} {
		b.Run(e.Name, func(b *testing.B) {
			db := migrated(b, e.DSN(b))
			var ticketRate float64
			for _, block := range []int64{1, 1000} {
				b.Run(fmt.Sprint("block=", block), func(b *testing.B) {
					s, ctx := open(b, db, sequence.Config{Name: "t", Block: block}), b.Context()
					for b.Loop() {
						if _, err := s.Next(ctx); err != nil {
							b.Fatal(err)
						}
					}
					rate := float64(b.N) / b.Elapsed().Seconds()
					if block == 1 {
						ticketRate = rate
					} else if ticketRate > 0 {
						b.ReportMetric(rate/ticketRate, "x-ticket")
					}
				})
			}
		})
	}
}
