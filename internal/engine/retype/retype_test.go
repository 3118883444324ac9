package retype

import (
	"strings"
	"testing"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

var (
	int32Type  = schema.Type{SQL: "int", Kind: schema.Integer, Bytes: 4}
	uint32Type = schema.Type{SQL: "int unsigned", Kind: schema.Integer, Bytes: 4, Unsigned: true}
	int64Type  = schema.Type{SQL: "bigint", Kind: schema.Integer, Bytes: 8}
	decimal    = schema.Type{SQL: "numeric(9)", Kind: schema.Decimal, Precision: 9}
	short      = schema.Type{SQL: "varchar(9)", Kind: schema.Text, Length: 9}
	long       = schema.Type{SQL: "varchar(36)", Kind: schema.Text, Length: 36}
	date       = schema.Type{SQL: "date", Kind: schema.Time}
)

func TestPlan(t *testing.T) {
	type edit = func(*schema.Table)
	for _, c := range []struct {
		name           string
		engine         *engine.Engine
		key, reference schema.Type
		to             schema.Target
		edit           edit // of the reference's table
		// want is the new types after "online" or "script", or else part of the script's obstacle.
		want string
	}{
		{"wider", engine.MySQL, uint32Type, uint32Type, schema.ToBigint, nil, "online bigint unsigned, bigint unsigned"},
		{"bytes", engine.Postgres, long, long, schema.ToBinary, nil, "online uuid, uuid"},
		{"whole decimals", engine.Postgres, decimal, int64Type, schema.ToBigint, nil, "script bigint"},
		{"partitions", engine.Postgres, int32Type, int32Type, schema.ToBigint, func(t *schema.Table) { t.Partitions = 2 }, "online bigint, bigint"},
		{"no key to copy by", engine.MySQL, int32Type, int32Type, schema.ToBigint, func(t *schema.Table) { t.Indexes, t.Rows = nil, schema.Estimated(MostUnindexedRows+1) }, "script bigint, bigint"},
		{"the key's sign", engine.MySQL, int32Type, uint32Type, schema.ToMatch, nil, "script int"},
		{"the key's length", engine.MySQL, long, short, schema.ToMatch, nil, "script varchar(36)"},
		{"room to spare", engine.MySQL, short, long, schema.ToMatch, nil, "script "},
		{"never a rowid", engine.SQLite, int64Type, short, schema.ToMatch, nil, "script INT"},
		{"a date", engine.MySQL, int32Type, date, schema.ToMatch, nil, "no sure way"},
		{"a default", engine.MySQL, int32Type, short, schema.ToMatch, func(t *schema.Table) { t.Columns[0].Default = "''" }, "does not suit"},
		{"a default below the key's range", engine.MySQL, uint32Type, int32Type, schema.ToMatch, func(t *schema.Table) { t.Columns[0].Default = "-1" }, "script bigint"},
		{"a default that is too long", engine.MySQL, short, int64Type, schema.ToMatch, func(t *schema.Table) { t.Columns[0].Default = "1234567890" }, "does not suit"},
		{"a check", engine.MySQL, long, long, schema.ToBinary, func(t *schema.Table) { t.Checks = []string{"length(`id`) = 36"} }, "the check"},
		{"a partition key", engine.Postgres, decimal, decimal, schema.ToBigint, func(t *schema.Table) { t.PartitionKey = []string{"id"} }, "partition key"},
		{"a materialized view", engine.Postgres, decimal, decimal, schema.ToBigint, func(t *schema.Table) {
			t.Dependants = []schema.Dependant{{Kind: schema.MaterializedView, Columns: []string{"id"}}}
		}, "materialized view"},
	} {
		table := func(name string, idType schema.Type) *schema.Table {
			return &schema.Table{
				Name: schema.Name{Schema: "s", Name: name}, Storage: "InnoDB", Columns: []*schema.Column{{Name: "id", Type: idType}},
				Indexes: []*schema.Index{{Primary: true, Unique: true, Parts: []schema.IndexPart{{Column: "id"}}}},
			}
		}
		parent, child := table("a", c.key), table("b", c.reference)
		db, key, also := &schema.Database{SearchPath: []string{"s"}, Tables: []*schema.Table{parent, child}}, parent.Key(), child.Key()
		if c.edit != nil {
			c.edit(child)
		}
		request := Request{Engine: c.engine, Database: db, Graph: schema.References(db), To: c.to, Key: key, Also: also}
		p, got := request.Plan(), "online "
		if !p.Online() {
			request.Script = true
			p, got = request.Plan(), "script "
		}
		var types []string
		for _, changed := range p.Changed() {
			types = append(types, p.Types[changed.Column].SQL)
		}
		if got += strings.Join(types, ", "); len(p.Obstacles) == 0 && got != c.want || len(p.Obstacles) > 0 && !strings.Contains(p.Obstacles[0], c.want) {
			t.Errorf("%s: got %q with the obstacles %q, want %q", c.name, got, p.Obstacles, c.want)
		}
	}
}

func TestDoubt(t *testing.T) {
	for check, doubtful := range map[string]bool{
		"(length(id) = 36)": true, "(id <> ''::text)": true,
		"(length((id)::text) = 36)": false, "(id IS NOT NULL)": false, "(name <> 'id'::text)": false,
	} {
		table := &schema.Table{Columns: []*schema.Column{{Name: "id", Type: long}}, Checks: []string{check}}
		db := &schema.Database{Tables: []*schema.Table{table}}
		key := []schema.TableColumn{{Table: table, Column: table.Columns[0]}}
		p := Request{Engine: engine.Postgres, Database: db, Graph: schema.References(db), To: schema.ToBinary, Key: key, Script: true}.Plan()
		if doubt := p.Doubt(); doubt != "" != doubtful || len(p.Obstacles) > 0 {
			t.Errorf("%s: got the doubt %q and the obstacles %q", check, doubt, p.Obstacles)
		}
	}
}
