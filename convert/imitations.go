package convert

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/keywright/keywright/internal/engine"
)

// imitations are products that speak MySQL's or PostgreSQL's protocol, each with
// a mark in what it says of itself. A conversion relies on how the real engines
// lock, cascade and fire triggers.
var imitations = []struct{ mark, product string }{
	{"tidb", "TiDB"}, {"vitess", "Vitess"}, {"planetscale", "Vitess"}, {"oceanbase", "OceanBase"},
	{"singlestore", "SingleStore"}, {"memsql", "SingleStore"}, {"dolt", "Dolt"}, {"doris", "Doris"}, {"starrocks", "StarRocks"},
	{"cockroachdb", "CockroachDB"}, {"-yb-", "YugabyteDB"}, {"redshift", "Redshift"}, {"greenplum", "Greenplum"},
	{"cloudberry", "Cloudberry"}, {"materialize", "Materialize"}, {"risingwave", "RisingWave"}, {"cratedb", "CrateDB"}, {"questdb", "QuestDB"},
}

// refuseImitation returns an error if the server is not the engine whose protocol it speaks.
func refuseImitation(ctx context.Context, db *sql.DB, e *engine.Engine) error {
	if e == engine.SQLite {
		return nil
	}
	said, err := engine.Values[string](ctx, db, "SELECT version()")
	if err != nil {
		return err
	}
	if e != engine.Postgres {
		comment, _ := engine.Values[string](ctx, db, "SELECT @@version_comment") // not every imitation has one
		said = append(said, comment...)
	}
	text := strings.ToLower(strings.Join(said, " "))
	for _, imitation := range imitations {
		if strings.Contains(text, imitation.mark) {
			return fmt.Errorf("keys cannot be converted on %s, which only speaks the protocol of %s: use its own ALTER TABLE", imitation.product, e.Title)
		}
	}
	return nil
}
