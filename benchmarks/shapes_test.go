package benchmarks_test

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/keywright/keywright/internal/tools/testdb"
)

// A realTable is a table as a user might have it. The server fills it from SQL
// of its own, so it shares no code with the benchmark's copies.
type realTable struct {
	name, today string
	columns     string   // after the key
	indexes     []string // each has a %s for the table's name
	insert      string   // the columns, and a SELECT of their values for the row number n
}

var realTables = []realTable{{
	name: "orders", today: "autoinc",
	columns: "customer_id bigint NOT NULL, status varchar(12) NOT NULL, total decimal(10,2) NOT NULL, note varchar(200), created_at {time} NOT NULL",
	indexes: []string{"INDEX %s_customer ON %[1]s (customer_id)", "INDEX %s_status ON %[1]s (status, created_at)"},
	insert: `customer_id, status, total, note, created_at) SELECT {key} FLOOR({random} * 1000),
		CASE WHEN {random} < 0.7 THEN 'delivered' WHEN {random} < 0.5 THEN 'open' ELSE 'cancelled' END, {random} * 500,
		CASE WHEN {random} < 0.3 THEN LEFT(REPEAT({hex}, 6), CAST(10 + {random} * 150 AS {int})) END, {nth second}`,
}, {
	name: "users", today: "uuidv4",
	columns: "email varchar(100) NOT NULL, name varchar(60) NOT NULL, country char(2) NOT NULL, bio text, created_at {time} NOT NULL",
	indexes: []string{"UNIQUE INDEX %s_email ON %[1]s (email)", "INDEX %s_country ON %[1]s (country)", "INDEX %s_created ON %[1]s (created_at)"},
	insert: `email, name, country, bio, created_at) SELECT {key} CONCAT(LEFT({hex}, CAST(6 + {random} * 10 AS {int})), '.', n, '@example.com'),
		LEFT({hex}, CAST(8 + {random} * 16 AS {int})), CONCAT(10 + FLOOR({random} * 40)),
		CASE WHEN {random} < 0.5 THEN LEFT(REPEAT({hex}, 16), CAST({random} * 500 AS {int})) END, {nth second}`,
}, {
	name: "order_lines", today: "autoinc",
	columns: "order_id bigint NOT NULL, line smallint NOT NULL, product_id integer NOT NULL, quantity integer NOT NULL",
	indexes: []string{"UNIQUE INDEX %s_line ON %[1]s (order_id, line)", "INDEX %s_product ON %[1]s (product_id)"},
	insert:  "order_id, line, product_id, quantity) SELECT {key} FLOOR(n / 4), n % 4, FLOOR({random} * 5000), 1 + FLOOR({random} * 5)",
}}

const chunk = 1000 // rows in one INSERT

// inDialect fills in the placeholders of a statement for a table with one kind of key.
func inDialect(e testdb.Engine, key, statement string) string {
	words := map[string]string{
		"{time}": "datetime(6)", "{random}": "RAND()", "{hex}": "MD5(RAND())", "{int}": "SIGNED",
		"{nth second}": "'2024-01-01 00:00:00' + INTERVAL n SECOND", "{id}": "bigint AUTO_INCREMENT", "{key}": "",
	}
	random := map[string]string{"{id}": "binary(16)", "{key}": "RANDOM_BYTES(16),"}
	if e == testdb.Postgres {
		words = map[string]string{
			"{time}": "timestamptz", "{random}": "random()", "{hex}": "md5(random()::text)", "{int}": "integer",
			"{nth second}": "timestamptz '2024-01-01' + n * interval '1 second'", "{id}": "bigserial", "{key}": "",
		}
		random = map[string]string{"{id}": "uuid", "{key}": "gen_random_uuid(),"}
	}
	for word, text := range words {
		if other, ok := random[word]; ok && key == "uuidv4" {
			text = other
		}
		statement = strings.ReplaceAll(statement, word, text)
	}
	return statement
}

func createNumbers(t *testing.T, db *sql.DB) {
	t.Helper()
	var values []string
	for i := range chunk {
		values = append(values, fmt.Sprintf("(%d)", i))
	}
	exec(t, db, "CREATE TABLE numbers (i integer PRIMARY KEY)", "INSERT INTO numbers VALUES "+strings.Join(values, ","))
}

func (r realTable) create(t *testing.T, db *sql.DB, e testdb.Engine, key string) {
	t.Helper()
	exec(t, db, inDialect(e, key, "CREATE TABLE "+r.name+"_"+key+" (id {id} PRIMARY KEY, "+r.columns+")"))
	for _, index := range r.indexes {
		exec(t, db, "CREATE "+fmt.Sprintf(index, r.name+"_"+key))
	}
}

// grow adds the rows numbered from first up to end, and returns the size that a run's total_bytes counts.
func (r realTable) grow(t *testing.T, db *sql.DB, e testdb.Engine, key string, first, end int) int64 {
	t.Helper()
	table, id := r.name+"_"+key, map[string]string{"uuidv4": "id, "}[key]
	for ; first < end; first += chunk {
		exec(t, db, inDialect(e, key, fmt.Sprintf("INSERT INTO %s (%s%s FROM (SELECT i + %d AS n FROM numbers) numbered ORDER BY n", table, id, r.insert, first)))
	}
	if e == testdb.Postgres {
		exec(t, db, "ANALYZE "+table)
		return ask[int64](t, db, fmt.Sprintf("SELECT (pg_relation_size('%s') + sum(pg_relation_size(indexrelid)))::bigint FROM pg_index WHERE indrelid = '%[1]s'::regclass", table))
	}
	exec(t, db, "ANALYZE TABLE "+table)
	return ask[int64](t, db, `SELECT SUM(stat_value) * @@innodb_page_size FROM mysql.innodb_index_stats
		WHERE database_name = DATABASE() AND stat_name = 'n_leaf_pages' AND table_name = '`+table+"'")
}
