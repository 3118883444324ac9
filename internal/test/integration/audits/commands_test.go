package audits

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/keywright/keywright/audit"
	"github.com/keywright/keywright/internal/tools/testdb"
)

// traits are what a table may have that bears on a conversion. In them {t} is the
// table, {c} its key or its reference, and {p} the table that has the key.
var traits = map[string][]string{
	"mysql mariadb": {
		"CREATE VIEW {t}_view AS SELECT {c} FROM {t}",
		"CREATE TRIGGER {t}_trigger BEFORE UPDATE ON {t} FOR EACH ROW SET NEW.n = 1",
		"ALTER TABLE {t} ADD computed VARCHAR(50) AS (CONCAT({c}, '')) VIRTUAL",
		"ALTER TABLE {t} ENGINE = MyISAM",
		"ALTER TABLE {t} PARTITION BY KEY () PARTITIONS 2",
		"ALTER TABLE {t} DROP PRIMARY KEY",
		"ALTER TABLE {t} ALTER {c} SET DEFAULT '0'",
		"CREATE INDEX {t}_prefix ON {t} ({c}(5))",
		"ALTER TABLE {p} ADD FOREIGN KEY (n) REFERENCES {t} (n)",
		"ALTER TABLE {t} ADD CHECK (LENGTH({c}) > 3)",
		"ALTER TABLE {t} ADD copied VARCHAR(50) DEFAULT (CONCAT({c}, ''))",
		"ALTER TABLE {t} PARTITION BY KEY ({c}) PARTITIONS 2",
		"ALTER TABLE {t} ADD SYSTEM VERSIONING",
	},
	"postgres": {
		"CREATE VIEW {t}_view AS SELECT {c} FROM {t};\nCREATE VIEW {t}_upper AS TABLE {t}_view",
		"CREATE VIEW {t}_lower AS SELECT {c} FROM {t};\nCREATE MATERIALIZED VIEW {t}_kept AS TABLE {t}_lower",
		"CREATE TRIGGER t BEFORE UPDATE OF {c} ON {t} FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()",
		"CREATE POLICY p ON {t} USING ({c} IS NOT NULL)",
		"CREATE RULE r AS ON UPDATE TO {t} DO ALSO NOTHING",
		"ALTER TABLE {t} ADD computed text GENERATED ALWAYS AS ({c}::text) STORED",
		"CREATE TABLE {t}_heir (PRIMARY KEY (n)) INHERITS ({t})",
		"CREATE TABLE {t}_parted (LIKE {t}, PRIMARY KEY (n)) PARTITION BY HASH (n);\nALTER TABLE {t}_parted ADD FOREIGN KEY ({c}) REFERENCES {p} (id)",
		"CREATE PUBLICATION {t}_out FOR TABLE {t}",
		"ALTER TABLE {t} ALTER {c} SET DEFAULT '0'",
		"ALTER TABLE {t} ADD UNIQUE ({c}, n) DEFERRABLE",
		"ALTER TABLE {t} ALTER {c} TYPE text;\nALTER TABLE {t} ADD CHECK (length({c}) > 3)",
		"ALTER TABLE {t} ADD CHECK (length({c}::text) > 3)",
		"CREATE INDEX ON {t} ({c} varchar_pattern_ops)",
		`CREATE INDEX ON {t} ({c} COLLATE "C")`,
		"CREATE TABLE {t}_history (n int PRIMARY KEY, whole {t})",
	},
	"sqlite": {
		"CREATE VIEW {t}_view AS SELECT {c} FROM {t}",
		"CREATE TRIGGER {t}_trigger AFTER UPDATE ON {t} BEGIN SELECT 1; END",
		"CREATE INDEX {t}_index ON {t} ({c}) WHERE n > 0",
		"ALTER TABLE {t} ADD checked INT CHECK (length({c}) <> 16)",
	},
}

// family returns the statements for a key with a fault, its references, and some traits.
// The server may refuse any of them, and the others still make a schema.
func family(r *rand.Rand, e testdb.Engine, parent string) (statements []string) {
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	keyType, value := pick("INT", "BIGINT", "VARCHAR(38)"), "2000000000"
	key := "id " + keyType + pick(" PRIMARY KEY", " PRIMARY KEY", " NOT NULL UNIQUE")
	switch keyType {
	case "VARCHAR(38)":
		value = pick(v7a, "'{"+strings.Trim(v7a, "'")+"}'", strings.ToUpper(v7a))
	case "INT":
		key = "id " + counterKey(e)
	}
	statements = []string{
		fmt.Sprintf("CREATE TABLE %s (%s, n INT)", parent, key), fmt.Sprintf("INSERT INTO %s (id) VALUES (%s)", parent, value),
		fmt.Sprintf("SELECT setval('%s_id_seq', 2000000000)", parent),
	}
	tables := [][2]string{{parent, "id"}}
	for i := range r.IntN(3) {
		child, column := fmt.Sprintf("%s_child%c", parent, 'a'+i), parent+"_id"
		tables = append(tables, [2]string{child, column})
		statements = append(statements,
			fmt.Sprintf("CREATE TABLE %s (n INT PRIMARY KEY, %s %s)", child, column, pick(keyType, keyType, "INT", "VARCHAR(36)")),
			fmt.Sprintf("INSERT INTO %s VALUES (1, %s)", child, value),
			pick("SELECT 1", fmt.Sprintf("ALTER TABLE %s ADD FOREIGN KEY (%s) REFERENCES %s (id)", child, column, parent)))
	}
	for engines, list := range traits {
		for i := 0; strings.Contains(engines, e.Name) && i < 2; i++ {
			table := tables[r.IntN(len(tables))]
			statements = append(statements, strings.NewReplacer("{t}", table[0], "{c}", table[1], "{p}", parent).Replace(pick(list...)))
		}
	}
	return statements
}

// The rows here are all sound, so convert has no reason to refuse, and each script must run.
func TestConvertAcceptsWhateverTheAuditPrints(t *testing.T) {
	t.Parallel()
	testdb.Each(t, testdb.All(), func(t *testing.T, e testdb.Engine) {
		seeds, commands := map[bool]uint64{false: 6, true: 150}[*long], 0
		for seed := range seeds {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				address := e.DSN(t)
				db := testdb.Connect(t, address)
				db.SetMaxOpenConns(1)
				for _, statement := range family(rand.New(rand.NewPCG(seed, 0)), e, "account") {
					if runScript(t, db, statement) == nil {
						t.Log(statement)
					}
				}
				var script string
				for _, f := range run(t, db, audit.Config{}).Findings {
					if strings.HasPrefix(f.Remedy, "keywright convert") {
						commands++
						if out := shell(t, address, f.Remedy); remedyKind(f) == "sql" {
							script = out
						}
					}
				}
				exec(t, db, script)
			})
		}
		if commands == 0 {
			t.Error("the audit printed no command")
		}
	})
}

func TestARemedyRunsOnATableWithZeroDates(t *testing.T) {
	t.Parallel()
	db := testdb.Connect(t, testdb.MySQL.DSN(t))
	exec(t, db, "SET sql_mode = '';\nCREATE TABLE checks (at timestamp NOT NULL DEFAULT '0000-00-00 00:00:00');\nINSERT INTO checks VALUES ();\nSET sql_mode = DEFAULT")
	for _, f := range run(t, db, audit.Config{}).Findings {
		exec(t, db, f.Remedy)
	}
	exec(t, db, "SELECT id FROM checks")
}
