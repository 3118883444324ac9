package benchmarks_test

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/keywright/keywright/benchmarks"
	"github.com/keywright/keywright/benchmarks/internal/results"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/tools/testdb"
)

// createAwkward makes a table with hard names and many types. Every value in it
// that could be recognised contains "secret".
func createAwkward(t *testing.T, e testdb.Engine, address string, rows int) {
	t.Helper()
	key, typed, values := "integer", ", made datetime, price decimal(8,2), data blob", ", '2024-01-01', 1.5, 'secret'"
	setup := []string{`CREATE INDEX partial ON "Order's ?" (customer) WHERE "a ""b" IS NOT NULL`, `CREATE INDEX lowered ON "Order's ?" (lower(email))`}
	var before []string
	switch {
	case isInnoDB(address):
		key, setup = "int unsigned AUTO_INCREMENT", []string{`CREATE INDEX prefix ON "Order's ?" (email(5) DESC)`, `CREATE FULLTEXT INDEX words ON "Order's ?" (email)`}
		typed = `, state enum('secret') DEFAULT 'secret', tags set('secret'), doc json, made timestamp(3) NULL, day date, hour time, y year,
			price decimal(4,2), ratio float(4,2), yes boolean, bits bit(3), raw binary(4), wide char(2), twice int AS (customer * 2)`
		values = `, 'secret', 'secret', '["secret"]', '2024-01-01', '2024-01-01', '10:00', 2024, 1.5, 1.5, true, 1, 'abcd', '日本', DEFAULT`
	case e == testdb.Postgres:
		key, before = "serial", []string{"CREATE TYPE state AS ENUM ('secret')", "CREATE DOMAIN code AS text CHECK (VALUE = 'secret')"}
		setup = append(setup, `CREATE INDEX words ON "Order's ?" USING gin (doc)`, `CREATE INDEX inside ON "Order's ?" ((doc->>'k'))`,
			`CREATE INDEX shard ON "Order's ?" (("ID" % 16))`)
		typed = `, state state DEFAULT 'secret', code code, doc jsonb, list int[], made timestamptz, day date, hour time, span interval,
			price numeric(4,2), amount numeric, ratio real, yes boolean, other uuid, host inet, raw bytea, wide char(2)`
		values = `, 'secret', 'secret', '["secret"]', '{1}', now(), '2024-01-01', '10:00', '1 day', 1.5, 1.25, 1.5, true, gen_random_uuid(), '::1', 'secret', '日本'`
	}
	var tuples []string
	for n := 1; n <= rows; n++ {
		note, parent := "NULL", "NULL"
		if n%4 == 0 {
			note, parent = "'secret"+strings.Repeat("x", 34)+"'", fmt.Sprint(n-1)
		}
		tuples = append(tuples, fmt.Sprintf("(%d, %s, %d, %d, 'secret%04d@example.com', %s%s)", n, parent, n*7%20, n/3, n*7919%10_000, note, values))
	}
	db := testdb.Connect(t, address)
	for _, statement := range slices.Concat(before, []string{
		`CREATE TABLE "Order's ?" ("ID" ` + key + ` PRIMARY KEY, parent ` + map[bool]string{true: "int unsigned", false: "integer"}[isInnoDB(address)] + `,
			customer integer NOT NULL, "select" bigint NOT NULL, email varchar(40) NOT NULL, "a ""b" text` + typed + `,
			FOREIGN KEY (parent) REFERENCES "Order's ?" ("ID"))`,
		`CREATE UNIQUE INDEX by_email ON "Order's ?" (email)`, `CREATE INDEX "By Customer" ON "Order's ?" (customer, "select")`,
	}, setup) {
		if isInnoDB(address) {
			statement = strings.ReplaceAll(strings.ReplaceAll(statement, `"`, "`"), "``", `"`)
		}
		exec(t, db, statement)
	}
	exec(t, db, "INSERT INTO "+engine.Named(e.Name).Quote("Order's ?")+" VALUES "+strings.Join(tuples, ","))
}

func TestACopyHasTheShapeAndNoneOfTheValues(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		const rows = 300
		address := e.DSN(t)
		createAwkward(t, e, address, rows)
		c := small(address, rows, "uuidv7")
		c.Like, c.Keep, c.Project = "Order's ?", true, 3000
		file := measure(t, c)
		saved, _ := json.Marshal(file)
		server := file.Servers[0]
		if strings.Contains(string(saved), "secret") || !strings.Contains(file.Command, `--like 'Order'\''s ?'`) {
			t.Errorf("the results are %s", saved)
		}
		if len(file.Runs) != 2 || file.Runs[1].Key != "autoinc" || server.Like.Key != "autoinc" ||
			*file.Runs[0].Projected.SavesBytes != file.Runs[1].Projected.TotalBytes-file.Runs[0].Projected.TotalBytes {
			t.Fatalf("today's key was not measured and compared with: %s", saved)
		}

		var patterns []string
		for _, column := range server.Like.Columns[:5] {
			patterns = append(patterns, fmt.Sprintf("%s %d %.0f", column.Values, column.Distinct, column.RowsPerValue))
		}
		if want := []string{"key 0 0", "reference 0 0", "pooled 20 0", "rising 0 3", "scattered 0 0"}; !slices.Equal(patterns, want) {
			t.Errorf("the columns are %q, want %q", patterns, want)
		}
		want, scaled := []string{"By Customer", "by_email", "partial", "lowered"}, map[string][]string{"postgres": {"words", "inside", "shard"}}[e.Name]
		if isInnoDB(address) {
			if want = []string{"By Customer", "by_email", "prefix"}; !noted(server.Evidence, "The index words is left out") {
				t.Errorf("no note names the full-text index: %q", server.Notes)
			}
		}
		for _, name := range scaled {
			if !noted(server.Evidence, "The index "+name+" is not built") {
				t.Errorf("no note names the index %s: %q", name, server.Notes)
			}
		}
		db, note := testdb.Connect(t, address), engine.Named(e.Name).Quote(`a "b`)
		for _, run := range file.Runs {
			for _, name := range want {
				if !slices.ContainsFunc(run.Indexes, func(x results.Index) bool { return x.Like == name && *x.Bytes > 0 && x.LeafPages != nil }) {
					t.Errorf("%s lacks the index %s; notes %q %q", run.Key, name, server.Notes, run.Notes)
				}
			}
			var customers, emails, notes, noteBytes, copied int
			err := db.QueryRow(fmt.Sprintf(`SELECT COUNT(DISTINCT customer), COUNT(DISTINCT email), COUNT(%s), MAX(LENGTH(%[1]s)),
				COUNT(CASE WHEN email LIKE '%%secret%%' OR %[1]s LIKE '%%secret%%' THEN 1 END) FROM %s`, note, run.Table)).
				Scan(&customers, &emails, &notes, &noteBytes, &copied)
			if err != nil || customers != 20 || emails != rows || math.Abs(float64(notes)/rows-0.25) > 0.08 || noteBytes != 40 || copied > 0 {
				t.Errorf("%s: %d customers, %d emails, %d notes of %d bytes, %d copied (%v)", run.Key, customers, emails, notes, noteBytes, copied, err)
			}
		}
	})
}

func TestLikeTellsTodaysKey(t *testing.T) {
	t.Parallel()
	address := testdb.SQLite.DSN(t)
	db := testdb.Connect(t, address)
	for i, c := range []struct{ columns, row, want string }{
		{"id bigint PRIMARY KEY", "(400000000123 << 22) + (5 << 12)", "snowflake"},
		{"id blob PRIMARY KEY", "x'0190a6f2c1d27b3e8f00112233445566'", "uuidv7"},
		{"id text PRIMARY KEY", "'9b2f1c1e-52aa-4c0e-8f00-112233445566'", "uuidv4-text"},
		{"id text PRIMARY KEY", "'sixteen letters!'", ""},
		{"a int, b int, PRIMARY KEY (a, b)", "1, 2", ""},
		{"a int, id blob, PRIMARY KEY (a, id)", "1, x'0190a6f2c1d27b3e8f00112233445566'", "uuidv7"},
		{"keywright_id int", "1", ""},
	} {
		exec(t, db, fmt.Sprintf("CREATE TABLE t%d (%s)", i, c.columns), fmt.Sprintf("INSERT INTO t%d VALUES (%s)", i, c.row))
		config := small(address, 10, "autoinc")
		config.Like = fmt.Sprint("main.t", i)
		if server := measure(t, config).Servers[0]; server.Like.Key != c.want || noted(server.Evidence, "gains one") != (c.want == "") {
			t.Errorf("%s: today's key is %q; notes %q", c.columns, server.Like.Key, server.Notes)
		}
	}
}

func TestLikeNeedsOnlyToReadAndWaitsForNoWriter(t *testing.T) {
	testdb.Each(t, servers, func(t *testing.T, e testdb.Engine) {
		address := e.DSN(t)
		db := testdb.Connect(t, address)
		exec(t, db, "CREATE TABLE orders (id integer PRIMARY KEY, n integer)", "CREATE INDEX n ON orders (n)", "INSERT INTO orders VALUES (1, 1), (2, 2)",
			"CREATE TABLE nothing (id integer PRIMARY KEY)", "CREATE VIEW recent AS SELECT * FROM orders")
		c := small(limitedUser(t, address, true), 50, "uuidv7")
		refusals := map[string]string{"order": "sees no table", "recent": "is a view", "nothing": "no rows"}
		if e == testdb.Postgres {
			exec(t, db, "CREATE TABLE closed (id integer PRIMARY KEY)", "GRANT SELECT ON orders, nothing TO PUBLIC")
			refusals["closed"] = "grant it SELECT"
		}
		for name, want := range refusals {
			c.Like = name
			if _, err := benchmarks.Run(t.Context(), c); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("--like %s: got %v, want %q", name, err, want)
			}
		}

		writer, err := db.Begin()
		if err != nil {
			t.Fatal(err)
		}
		defer writer.Rollback() //nolint:errcheck // the database is dropped anyway
		if _, err := writer.Exec("UPDATE orders SET n = n + 1"); err != nil {
			t.Fatal(err)
		}
		c.Like, c.Project = "orders", 1000
		if run := measure(t, c).Runs[0]; run.Projected.TotalBytes <= *run.TotalBytes || *run.ServerNsPerRow <= 0 || run.ClientCPUNsPerRow == nil {
			t.Errorf("got %+v", run)
		}
	})
}

func TestEveryKindOfIndexCountsInTheSize(t *testing.T) {
	t.Parallel()
	const rows = 3000
	address := testdb.Postgres.DSN(t)
	db := testdb.Connect(t, address)
	exec(t, db, "CREATE TABLE posts (id bigserial PRIMARY KEY, tags int[], body text, place point, made timestamptz, hidden boolean)",
		"CREATE INDEX ON posts USING gin (tags)", "CREATE INDEX ON posts USING gin (to_tsvector('simple', body))", "CREATE INDEX ON posts USING gist (place)",
		"CREATE INDEX ON posts USING hash (body)", "CREATE INDEX ON posts USING brin (made)", "CREATE INDEX empty ON posts (made) WHERE hidden",
		fmt.Sprintf(`INSERT INTO posts (tags, body, place, made, hidden) SELECT ARRAY[n %% 7, n %% 101, n], concat_ws(' ', md5(n::text), n %% 50, n),
			point(n %% 97, n %% 89), now(), false FROM generate_series(1, %d) n`, rows))
	actual := ask[float64](t, db, "SELECT pg_relation_size('posts') + pg_indexes_size('posts')")

	c := small(address, rows, "autoinc")
	c.Like, c.Project, c.Rebuild = "posts", 10*rows, true
	run := measure(t, c).Runs[0]
	for name, ratio := range map[string]float64{"copy": float64(*run.TotalBytes) / actual, "projection": float64(run.Projected.TotalBytes) / actual / 10} {
		if math.Abs(ratio-1) > 0.05 {
			t.Errorf("the %s has %.2f times the table's bytes for each row", name, ratio)
		}
	}
	if len(run.Indexes) != 7 || len(run.Projected.Indexes) != 7 || len(run.Rebuilt.Indexes) != 7 {
		t.Fatalf("got %+v", run)
	}
	for i, index := range run.Indexes {
		if index.Scaled != (i > 1) || index.Like == "empty" && *index.LeafSplits != 0 {
			t.Errorf("got %+v", index)
		}
	}
}

func TestACompositeKeyVariesItsCounter(t *testing.T) {
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		address := e.DSN(t)
		db := testdb.Connect(t, address)
		tables := map[string]string{"id": "id integer NOT NULL"} // which the application numbers
		if isInnoDB(address) {
			tables["n"] = "n integer AUTO_INCREMENT UNIQUE"
		} else if e == testdb.Postgres {
			tables["n"] = "n serial"
		}
		for key, definition := range tables {
			exec(t, db, fmt.Sprintf(`CREATE TABLE by_%s (tenant integer NOT NULL, %s, parent integer,
				PRIMARY KEY (tenant, %[1]s), FOREIGN KEY (tenant, parent) REFERENCES by_%[1]s (tenant, %[1]s))`, key, definition))
			var rows []string
			for n := range 60 {
				rows = append(rows, fmt.Sprintf("(%d, %d, NULL)", n%5, n+1))
			}
			exec(t, db, "INSERT INTO by_"+key+" VALUES "+strings.Join(rows, ","))
			c := small(address, 200, "autoinc", "uuidv7")
			c.Like, c.Keep, c.Project = "by_"+key, true, 1000
			file := measure(t, c)
			like := file.Servers[0].Like
			if like.Key != "autoinc" || len(like.Columns) != 3 || like.Columns[1].Values != "key" || like.Columns[2].Values != "reference" {
				t.Fatalf("got %+v", like)
			}
			for _, run := range file.Runs {
				ddl := strings.NewReplacer("`", "", `"`, "").Replace(run.DDL[0])
				counted := strings.Contains(ddl, "AUTO_INCREMENT") || strings.Contains(ddl, "IDENTITY")
				if !strings.Contains(ddl, "PRIMARY KEY (tenant, "+key+")") || key == "n" && counted != (run.Key == "autoinc") {
					t.Errorf("%s has the table %s", run.Key, ddl)
				}
				if keys := ask[int](t, db, "SELECT COUNT(DISTINCT "+key+") FROM "+run.Table); keys != 200 {
					t.Errorf("%s has %d keys", run.Key, keys)
				}
			}
		}
	})
}
