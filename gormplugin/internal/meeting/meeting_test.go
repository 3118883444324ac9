package meeting

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/keywright/keywright/internal/engine/sqltext"
)

// describe lists what each placeholder meets, as tables.column. A / stands before
// the tables of an outer query, and a ~ after what is changed on the way.
func describe(s *Statement) string {
	met := make([]string, s.Args)
	for _, m := range s.Meetings {
		for _, v := range m.Values {
			for _, c := range m.Columns {
				if v.Arg < 0 {
					continue
				}
				name := ""
				for i, t := range c.Tables {
					if i > 0 {
						name += map[bool]string{true: "|", false: "/"}[t.Depth == c.Tables[i-1].Depth]
					}
					name += t.Name
				}
				if name += "." + c.Name; c.Way != Unchanged || v.Way != Unchanged {
					name += "~"
				}
				if !slices.Contains(strings.Split(met[v.Arg], "+"), name) {
					met[v.Arg] = strings.TrimPrefix(met[v.Arg]+"+"+name, "+")
				}
			}
		}
	}
	for i := range met {
		if met[i] == "" {
			met[i] = "-"
		}
	}
	return strings.Join(met, " ")
}

const my, pg, lite = sqltext.MySQL, sqltext.Postgres, sqltext.SQLite

var statements = []struct {
	dialect   sqltext.Dialect
	sql, want string
}{
	{my, "SELECT * FROM `o` WHERE `o`.`ID` = ? AND n<>? OR NOT ? <=> o.id LIMIT ?", "o.id o.n o.id -"},
	{my, "SELECT * FROM o WHERE id NOT IN (?,?) AND id NOT BETWEEN ? AND ? AND n = (?) FOR UPDATE", "o.id o.id o.id o.id o.n"},
	{my, "SELECT * FROM o WHERE note = 'id = ?' /* ? */ AND id = ? IS TRUE -- ?", "o.id"},
	{my, "SELECT * FROM shop.o AS a, u b USE INDEX (i) WHERE a.id > ? AND b.id = ? AND id = ? AND shop.a.id = ?", "o.id u.id o|u.id o.id"},
	{my, "SELECT * FROM u o WHERE o.id = ?", "u.id"},
	{my, "SELECT * FROM (o, u) LEFT JOIN i ON i.id = ? LEFT JOIN j USING (id) JOIN k ON k.end = ? WHERE j.label = ?", "i.id k.end j.label"},
	{my, "SELECT * FROM o WHERE EXISTS (SELECT 1 FROM u WHERE id = ? AND o.id <> ?) AND id = ?", "u/o.id o.id o.id"},
	{my, "(SELECT id FROM o WHERE id = ?) UNION ALL SELECT id FROM u WHERE id = ?", "o.id u.id"},
	{my, "SELECT * FROM o WHERE (a,b) IN ((?,?),(?,?)) OR ROW(b, a) > ROW(?, ?)", "o.a o.b o.a o.b o.b o.a"},
	{my, "SELECT * FROM o WHERE ? IN (a, b) OR ? IN (SELECT id FROM u) OR id IN (SELECT ? UNION SELECT ?)", "o.a+o.b u/o.id o.id o.id"},
	{my, "SELECT * FROM o WHERE COALESCE(a, ?) = ? OR id = IF(n = ?, ?, NULL) OR BINARY id = ? COLLATE x", "o.a o.a o.n o.id o.id"},
	{my, "SELECT CASE id WHEN ? THEN ? END, CASE WHEN a = ? THEN b ELSE ? END = ? FROM o ORDER BY FIELD(id, ?) DESC, a = ? DESC", "o.id - o.a o.b o.b o.id o.a"},
	{my, "SELECT MAX(id) m, HEX(a) AS h FROM o GROUP BY n HAVING m > ? AND MIN(a) < ? AND COUNT(id) > ?", "o.id o.a -"},
	{my, "SELECT HEX(id) AS id FROM o WHERE id = ? HAVING id = ?", "o.id -"},
	{my, "SELECT * FROM o WHERE id = lower(?) OR id + 1 = ? OR id = UNHEX(REPLACE(?, '-', '')) OR HEX(id) = ? OR FIND_IN_SET(id, ?)", "o.id~ o.id~ - - o.id~"},
	{my, "SELECT * FROM (SELECT id AS k, o.* FROM o) d JOIN (SELECT ? AS k) v ON v.k = d.a WHERE d.k = ?", "o.a o.id+o.k"},
	{my, "WITH RECURSIVE t (k) AS (SELECT id FROM o UNION SELECT o.p FROM o, t WHERE t.k <> ?) SELECT * FROM t WHERE k = ?", "o.id o.id+o.p"},
	{my, "WITH o AS (SELECT a AS id FROM o WHERE id = ?) SELECT * FROM o WHERE id = ?", "o.id o.a"},
	{my, "INSERT IGNORE INTO o (`id`,`a`,n) VALUES (?,?,f(1,?)),(?,?,DEFAULT) ON DUPLICATE KEY UPDATE a=?,id=IF(n=?,id,VALUES(id))", "o.id o.a o.n~ o.id o.a o.a o/o.n"},
	{my, "INSERT o SET id = ?; REPLACE o VALUES (?); INSERT INTO o (id, a) SELECT ?, id FROM u WHERE id = ?", "o.id o.*~ o.id u.id"},
	{my, "UPDATE o JOIN u ON u.id = ? SET o.a = ?, n = COALESCE(?, u.id) WHERE o.id = ?", "u.id o.a o|u.n o.id"},
	{my, `DELETE a FROM "o" a WHERE "id" = ? || "a"."b" = ? ORDER BY id LIMIT 1`, "o.id o.b"},
	{my, "SELECT * FROM o WHERE id = ? AND x IN (SELECT * FROM (", "o.id"},
	{pg, `UPDATE "o" SET a = $2 FROM u WHERE u.id IS NOT DISTINCT FROM $1 RETURNING o.id = $3`, "u.id o.a o.id"},
	{pg, `DELETE FROM ONLY o USING u WHERE u.id = ANY($1) AND o.id = ANY(ARRAY[$2]) AND o.id::text = $3 AND o.a = $4::uuid AND doc ? 'k'`, "u.id~ o.id o.id~ o.a~"},
	{pg, `INSERT INTO o AS x (id) VALUES ($1) ON CONFLICT (id) WHERE a = $2 DO UPDATE SET a = $3 WHERE excluded.id <> $4 AND x.b = $5`, "o.id o/o.a o.a o.id o.b"},
	{pg, `WITH gone AS (DELETE FROM o WHERE id = $1 RETURNING a) SELECT * FROM gone, (VALUES ($2)) v (k) WHERE a = v.k OFFSET $3`, "o.id o.a -"},
	{lite, "SELECT id AS k FROM [o] WHERE k IS ?2 AND a IN (SELECT value FROM json_each(?1)) AND b = :x AND c = :x", "o.a~+o.value~ o.id+o.k o.b+o.c"},
	{lite, "WITH v AS (VALUES (?)) SELECT id FROM o WHERE id IN v EXCEPT SELECT ?", "o.id o.id"},
	{lite, "UPDATE OR IGNORE o SET (a, b) = (?, ?) WHERE offset = ? AND id LIKE ? ESCAPE ?", "o.a o.b o.offset o.id o.*~"},
	{lite, "SELECT count(*) FILTER (WHERE member.id = ?) OVER (PARTITION BY a = ?) FROM o member WHERE partition NOT IN (?)", "o.id o.a o.partition"},
	{my, "SELECT * FROM o JOIN (SELECT ? AS id, ? AS a) v USING (id) WHERE ? MEMBER OF (b) LOCK IN SHARE MODE", "o.id - o.b~"},
	{my, "SELECT * FROM o FOR SYSTEM_TIME AS OF ? WHERE id = ?", "o.*~ o.id"}, // which it does not understand
}

func TestFind(t *testing.T) {
	for _, c := range statements {
		if got := describe(Find(c.dialect, c.sql)); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.sql, got, c.want)
		}
	}
}

func TestAMeetingSaysWhereItIs(t *testing.T) {
	const sql = "SELECT 1 FROM o WHERE NOT o.id NOT IN ('a', 7) AND MAX(id) BETWEEN ? AND ? OR id LIKE ?; INSERT INTO s.o (id) VALUES (?)"
	var got []string
	s := Find(my, sql)
	for _, m := range s.Meetings {
		got = append(got, fmt.Sprintf("%d|%s|%s|%d", m.Kind, sql[m.Start:m.End], m.Columns[0].SQL, len(m.Values)))
	}
	want := []string{"0|o.id NOT IN ('a', 7)|o.id|2", "0|MAX(id) BETWEEN ? AND ?||2", "2|id LIKE ?|id|1", "4||s.o.id|1"}
	if !slices.Equal(got, want) || !s.Several {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzFind(f *testing.F) {
	for _, c := range statements {
		f.Add(c.sql)
	}
	f.Fuzz(func(t *testing.T, sql string) {
		for _, dialect := range []sqltext.Dialect{my, pg, lite} {
			s := Find(dialect, sql)
			for _, m := range s.Meetings {
				for _, v := range m.Values {
					if v.Arg >= s.Args || sql[v.Start:v.End()] != v.Text || m.Start > m.End || m.End > len(sql) {
						t.Fatalf("%+v is not in the statement", m)
					}
				}
			}
		}
	})
}
