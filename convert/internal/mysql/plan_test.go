package mysql

import (
	"strings"
	"testing"

	"github.com/keywright/keywright/convert/internal/golden"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/engine/ddl"
)

// These are as SHOW CREATE TABLE gives them, with ' for each backquote.
var shopTables = []string{
	"CREATE TABLE 'orders' ('id' int NOT NULL AUTO_INCREMENT, 'note' varchar(9) DEFAULT NULL, PRIMARY KEY ('id'), KEY 'note' ('note'), " +
		"CONSTRAINT 'said' CHECK ((length('note') > 0))) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4",
	"CREATE TABLE 'lines' ('order_id' int DEFAULT NULL, 'n' int DEFAULT NULL, KEY 'order_id' ('order_id'), " +
		"CONSTRAINT 'lines_ibfk_1' FOREIGN KEY ('order_id') REFERENCES 'orders' ('id') ON DELETE CASCADE) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4",
}

func TestGoldenPlans(t *testing.T) {
	for name, e := range map[string]*engine.Engine{"mysql": engine.MySQL, "mariadb_kept_and_replicated": engine.MariaDB} {
		r := &converter{mariaDB: e == engine.MariaDB}
		f, p := r.newFamily(golden.Shop(t, e, "shop")), &recipe.Draft{Plan: new(recipe.Plan)}
		f.keepsOld, f.replicated = r.mariaDB, r.mariaDB
		for i, m := range f.Members {
			f.add(m, &definition{ddl.ParseMySQL(strings.ReplaceAll(shopTables[i], "'", "`"))}, nil)
		}
		f.nameStandIns()
		f.plan(p)
		j := recipe.NewJournal(recipe.Request{}, f.Family, p)
		j.KeepsOld = f.keepsOld
		p.Add(r.Finish(j)...)
		golden.Check(t, name, p.Plan)
	}
}
