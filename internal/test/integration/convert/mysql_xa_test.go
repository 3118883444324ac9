package convert_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/tools/testdb"
)

// A prepared transaction loses its shared locks: on MariaDB at once, and on MySQL
// in a restart. This one has a row that the copy refused, because of a stale one.
func TestMySQLWaitsForAPreparedWriteThatTheCopyMissed(t *testing.T) {
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		private := testdb.Private(t, server.Name)
		d := newDatabase(t, private.Engine(), "CREATE TABLE t (id int PRIMARY KEY, name int UNIQUE)", "INSERT INTO t VALUES (1, 1)")
		request := convert.Request{Table: "t", To: convert.BigInt}
		d.runToEnd(t, request, convert.Options{NoSwap: true})
		copied := d.own(t, "new")
		d.exec(t, "INSERT INTO "+copied+" VALUES (2, 2)")
		d.script(t, "XA START 'x'", "INSERT INTO t VALUES (3, 2)", "XA END 'x'", "XA PREPARE 'x'")
		if server.Name == "mysql" {
			private.Restart(t)
			d.reconnect()
		}
		d.exec(t, "DELETE FROM "+copied+" WHERE id = 2") // as the mending does

		committed := false
		d.runToEnd(t, request, convert.Options{Observe: func(e convert.Event) {
			if !committed && strings.HasPrefix(e.Title, "Seal") && (e.Kind == convert.Waiting || e.Kind == convert.Ended) {
				d.exec(t, "XA COMMIT 'x'")
				committed = true
			}
		}})
		d.want(t, "SELECT GROUP_CONCAT(id ORDER BY id) FROM t", "1,3")
	})
}

// On MariaDB a prepared transaction holds no trigger's creation back, once its connection
// has gone. No trigger has seen these writes, and no proof sees them until they commit.
func TestMariaDBWaitsForAPreparedWriteThatNoTriggerSaw(t *testing.T) {
	t.Parallel()
	d := newDatabase(t, testdb.MariaDB, "CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)")
	id := "'" + d.value(t, "SELECT DATABASE()") + "'"
	d.script(t, "XA START "+id, "INSERT INTO t VALUES (2)", "XA END "+id, "XA PREPARE "+id)
	commit := sync.OnceFunc(func() { d.exec(t, "XA COMMIT "+id) })
	defer commit()
	d.runToEnd(t, widening("t"), convert.Options{Observe: func(e convert.Event) {
		if strings.Contains(e.Reason, id) || e.Kind == convert.Waiting && e.Phase == convert.Swap {
			commit()
		}
	}})
	d.want(t, "SELECT GROUP_CONCAT(id ORDER BY id) FROM t", "1,2")
}
