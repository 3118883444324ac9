package convert_test

import (
	"testing"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/tools/testdb"
)

const (
	postgresPrices = `
		CREATE FUNCTION taxed(numeric) RETURNS numeric IMMUTABLE LANGUAGE sql AS 'SELECT $1 * 1.19';
		CREATE TEXT SEARCH CONFIGURATION words (COPY = english);
		CREATE TABLE prices (id int PRIMARY KEY, net numeric, name text,
			gross numeric(10, 2) GENERATED ALWAYS AS (taxed(net)) STORED,
			found tsvector GENERATED ALWAYS AS (to_tsvector('words', name)) STORED,
			shown json GENERATED ALWAYS AS (name::json) STORED);
		INSERT INTO prices SELECT n, 100, '"running"' FROM generate_series(1, 2000) n;
		INSERT INTO prices VALUES (0, NULL, NULL)`
	postgresTax = "CREATE OR REPLACE FUNCTION taxed(numeric) RETURNS numeric IMMUTABLE LANGUAGE sql AS 'SELECT $1 * "
)

func TestPostgresRefusesGeneratedValuesThatWouldChange(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.Postgres, postgresPrices, postgresTax+"1.21'",
		"ALTER TEXT SEARCH CONFIGURATION words ALTER MAPPING FOR asciiword WITH simple")
	db.refuses(t, widening("prices"), "public.prices.gross", "public.prices.found")
	db.exec(t, "UPDATE prices SET net = net, name = name") // as the refusal advises
	db.run(t, widening("prices"), convert.Options{Swap: true}, convert.Converted)
}

func TestPostgresKeepsGeneratedValuesWhenTheirFunctionIsReplacedMeanwhile(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.Postgres, postgresPrices)
	const rows = "SELECT id, gross, found, shown FROM prices"
	before := db.lines(t, rows)
	db.fails(t, widening("prices"), convert.Options{Swap: true, Observe: func(e convert.Event) {
		if e.Kind == convert.Advanced {
			db.exec(t, postgresTax+"1.21'")
		}
	}}, "generated", "gross")
	db.fails(t, widening("prices"), convert.Options{Swap: true}, "generated", "gross")
	equalLines(t, "the rows after a stop", db.lines(t, rows), before)
	db.exec(t, postgresTax+"1.19'")
	db.run(t, widening("prices"), convert.Options{Swap: true}, convert.Converted)
	equalLines(t, "the rows", db.lines(t, rows), before)
}

func TestPostgresKeepsAGeneratedColumnThatIsAddedMeanwhile(t *testing.T) {
	t.Parallel()
	db := newDatabase(t, testdb.Postgres, postgresPair, postgresTax+"1.19'")
	db.fails(t, widening("a"), at("Copy the rows of public.b", func() {
		db.exec(t, "ALTER TABLE b ADD gross numeric GENERATED ALWAYS AS (taxed(100)) STORED", postgresTax+"1.21'")
	}), "the copy is out of date")
	if got := db.value(t, "SELECT max(gross) FROM b"); got != "119.00" {
		t.Errorf("got %s", got)
	}
}

// The role may not change session_replication_role, and its sessions start as a replica's.
func TestPostgresFiresNoReplicaTriggerForTheCopy(t *testing.T) {
	t.Parallel()
	role := newPostgresRole(t)
	db := newDatabase(t, testdb.Postgres, "ALTER ROLE "+role+" SET session_replication_role = replica").asPostgresOwner(t, role)
	db.exec(t, `CREATE TABLE a (n int, id int PRIMARY KEY); INSERT INTO a VALUES (1, 1);
		CREATE FUNCTION spoil() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.n := 0; RETURN NEW; END';
		CREATE TRIGGER spoil BEFORE UPDATE ON a FOR EACH ROW EXECUTE FUNCTION spoil(); ALTER TABLE a ENABLE REPLICA TRIGGER spoil`)
	db.run(t, widening("a"), convert.Options{}, convert.Converted)
	if got := db.value(t, "SELECT n FROM a"); got != "1" {
		t.Errorf("the trigger has set n to %s", got)
	}
}
