package convert_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/keywright/keywright/convert"
	"github.com/keywright/keywright/internal/tools/testdb"
)

// branches returns a family of users, orders and posts. Items, tags and their notes lie outside it.
func branches(tb testing.TB, server testdb.Engine) (*database, convert.Request) {
	tb.Helper()
	d := newDatabase(tb, server, "CREATE TABLE users (id int PRIMARY KEY, v int)", "INSERT INTO users VALUES (1, 0)")
	for _, pair := range [][2]string{{"orders", "users"}, {"posts", "users"}, {"items", "orders"}, {"tags", "posts"}, {"notes", "tags"}} {
		d.exec(tb, fmt.Sprintf("CREATE TABLE %s (id int PRIMARY KEY, v int, up int, FOREIGN KEY (up) REFERENCES %s (id))", pair[0], pair[1]),
			"INSERT INTO "+pair[0]+" VALUES (1, 0, 1)")
	}
	return d, convert.Request{Table: "users", To: convert.BigInt}
}

// wantBranchesConverted checks that the six tables are all there is, and that the family is wide.
func (d *database) wantBranchesConverted(tb testing.TB) {
	tb.Helper()
	d.want(tb, "SELECT GROUP_CONCAT(table_name ORDER BY table_name) FROM information_schema.tables WHERE table_schema = DATABASE()",
		"items,notes,orders,posts,tags,users")
	d.exec(tb, "INSERT INTO users VALUES (4000000000, 0)", "INSERT INTO orders VALUES (9, 0, 4000000000)", "INSERT INTO posts VALUES (9, 0, 4000000000)",
		"INSERT INTO items VALUES (9, 0, 9)", "INSERT INTO tags VALUES (9, 0, 9)")
}

// own returns the name of the table that a conversion has added in a role, such as "new_orders".
func (d *database) own(tb testing.TB, role string) string {
	tb.Helper()
	return d.value(tb, `SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name LIKE '\_kw\_`+role+`%'`)
}

// Each transaction holds a table outside the family, and then asks for one inside it.
func TestMySQLSwapsUnderWritersOutsideTheFamily(t *testing.T) {
	eachMySQL(t, func(t *testing.T, server testdb.Engine) {
		items := []string{"UPDATE items SET v = v + 1", "SELECT * FROM orders"}
		t.Run("children", func(t *testing.T) {
			swapUnder(t, server, items, []string{"UPDATE tags SET v = v + 1", "SELECT * FROM posts"})
		})
		t.Run("grandchildren", func(t *testing.T) {
			swapUnder(t, server, items, []string{"INSERT INTO notes SELECT MAX(id) + 1, 1, 1 FROM notes", "SELECT * FROM posts"})
		})
	})
}

// swapUnder swaps the branches while one writer repeats each transaction, which adds 1 to the sum of v.
func swapUnder(t *testing.T, server testdb.Engine, transactions ...[]string) {
	d, request := branches(t, server)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var group errgroup.Group
	var commits atomic.Int64
	for _, statements := range transactions {
		group.Go(func() error {
			for ctx.Err() == nil {
				if err := d.transact(t.Context(), statements...); err == nil {
					commits.Add(1)
				} else if !mayRetry.MatchString(err.Error()) {
					return err
				}
			}
			return nil
		})
	}
	_, err := convert.Execute(t.Context(), d.DB, request, convert.Options{Patience: time.Minute})
	stop()
	if err := errors.Join(err, group.Wait()); err != nil {
		t.Error(err)
	}
	d.want(t, "SELECT (SELECT SUM(v) FROM items) + (SELECT SUM(v) FROM tags) + (SELECT SUM(v) FROM notes)", fmt.Sprint(commits.Load()))
	d.wantBranchesConverted(t)
}

// renameBetweenWriters has one writer hold up the RENAME of posts. Another then
// takes items, which holds up undoing that of orders.
func (d *database) renameBetweenWriters(tb testing.TB, rename func() error) (renamed, written error) {
	tb.Helper()
	first, err := d.BeginTx(tb.Context(), &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	must(tb, err)
	_, err = first.ExecContext(tb.Context(), "UPDATE tags SET v = 1")
	must(tb, err)
	var group errgroup.Group
	group.Go(rename)
	eventually(tb, "the RENAME waits", func() bool {
		return d.value(tb, "SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE() AND id <> CONNECTION_ID() AND info LIKE '%RENAME TABLE%' AND time_ms > 50") == "1"
	})
	time.Sleep(300 * time.Millisecond)
	written = d.transact(tb.Context(), "UPDATE items SET v = 1", "SELECT * FROM orders")
	must(tb, first.Commit())
	return group.Wait(), written
}

func TestMariaDBLosesNoTableToAFailedRename(t *testing.T) {
	t.Parallel()
	d, request := branches(t, testdb.MariaDB)
	d.runUntil(t, request, "Swap the tables")
	converted, written := d.renameBetweenWriters(t, func() error {
		_, err := convert.Execute(t.Context(), d.DB, request, convert.Options{})
		return err
	})
	if converted != nil || written != nil && !mayRetry.MatchString(written.Error()) {
		t.Errorf("the conversion gave %v, and the writer %v", converted, written)
	}
	d.want(t, "SELECT CONCAT(orders.v, tags.v) FROM orders, tags", "01")
	d.wantBranchesConverted(t)
}

// The test sends the RENAME without the locks that prevent this, which parts the copy of orders from its rows.
func TestMariaDBFinishesARenameThatFailedHalfWay(t *testing.T) {
	t.Parallel()
	d, request := branches(t, testdb.MariaDB)
	d.exec(t, "CREATE TRIGGER counts BEFORE INSERT ON orders FOR EACH ROW SET NEW.v = 5")
	d.runUntil(t, request, "Swap the tables")
	rename, copied := "RENAME TABLE "+strings.Join(d.renames(t), ", "), d.own(t, "new_orders")
	if failed, _ := d.renameBetweenWriters(t, func() error {
		_, err := d.ExecContext(t.Context(), "SET STATEMENT innodb_lock_wait_timeout = 2 FOR "+rename)
		return err
	}); failed == nil {
		t.Fatal("the RENAME succeeded")
	}
	if _, err := d.ExecContext(t.Context(), "SELECT * FROM "+copied); err == nil || !strings.Contains(err.Error(), "1932") {
		t.Fatalf("the copy is not torn: %v", err)
	}
	d.runToEnd(t, request, convert.Options{})
	d.wantBranchesConverted(t)
	d.want(t, "SELECT GROUP_CONCAT(v ORDER BY id) FROM orders", "0,5")
}

func TestMariaDBTakesNoOriginalForItsCopy(t *testing.T) {
	t.Parallel()
	d, request := branches(t, testdb.MariaDB)
	d.runUntil(t, request, "Swap the tables")
	copied := d.own(t, "new_posts")
	d.halfSwap(t)
	d.script(t, "SET foreign_key_checks = 0", "DROP TABLE "+copied)
	if _, err := convert.Execute(t.Context(), d.DB, request, convert.Options{}); err == nil || !strings.Contains(err.Error(), "posts or its copy was removed") {
		t.Fatalf("got %v", err)
	}
}

// The RENAME could not lock these tables.
func TestMariaDBSwapsBesideNoUnknownWriters(t *testing.T) {
	t.Parallel()
	d, request := branches(t, testdb.MariaDB)
	d.failsAtSwap(t, request, "late has gained a foreign key", func() {
		d.exec(t, "CREATE TABLE late (up int, FOREIGN KEY (up) REFERENCES items (id))")
	})
	newDatabase(t, testdb.MariaDB, "CREATE TABLE far (up int, FOREIGN KEY (up) REFERENCES "+d.value(t, "SELECT DATABASE()")+".items (id))")
	d.refuses(t, request, "items from another database")
}

// transact runs statements in one transaction.
func (d *database) transact(ctx context.Context, statements ...string) error {
	tx, err := d.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails after a commit
	for _, statement := range statements {
		if _, err := tx.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	return tx.Commit()
}

// halfSwap leaves what a RENAME on MariaDB can: users is swapped, orders is
// missing, and posts is as it was. Like a failed statement, it is in no binary log.
func (d *database) halfSwap(tb testing.TB) {
	tb.Helper()
	pairs := d.renames(tb)
	d.script(tb, "SET sql_log_bin = 0", "RENAME TABLE "+strings.Join(pairs[:3], ", "), "UPDATE users SET v = 7", "UPDATE posts SET v = 8")
}

// renames returns the six "a TO b" that swap the branches: those of users, then of orders, then of posts.
func (d *database) renames(tb testing.TB) []string {
	tb.Helper()
	plan, err := convert.Preview(tb.Context(), d.DB, convert.Request{Table: "users", To: convert.BigInt}, convert.Options{})
	must(tb, err)
	swap := plan.Steps[slices.IndexFunc(plan.Steps, func(s convert.Step) bool { return s.Title == "Swap the tables" })]
	return regexp.MustCompile("`\\w+` TO `\\w+`").FindAllString(swap.SQL[0], 6)
}

func TestMariaDBFinishesAHalfSwap(t *testing.T) {
	t.Parallel()
	t.Run("in the same run", func(t *testing.T) {
		d, request := branches(t, testdb.MariaDB)
		d.runToEnd(t, request, convert.Options{Observe: func(e convert.Event) {
			if e.Title == "Swap the tables" && e.Kind == convert.Started {
				d.halfSwap(t)
			}
		}})
		d.want(t, "SELECT CONCAT(users.v, posts.v, orders.v) FROM users, posts, orders", "780")
		d.wantBranchesConverted(t)
	})
	t.Run("in the next run", func(t *testing.T) {
		d, request := branches(t, testdb.MariaDB)
		d.runUntil(t, request, "Swap the tables")
		d.halfSwap(t)
		if _, err := convert.Abort(t.Context(), d.DB, request, convert.Options{}); !errors.Is(err, convert.ErrSwapped) {
			t.Fatalf("Abort returned %v", err)
		}
		// An application that misses its table may well create it.
		d.exec(t, "CREATE TABLE orders (id int)")
		if _, err := convert.Execute(t.Context(), d.DB, request, convert.Options{}); err == nil || !strings.Contains(err.Error(), "nothing was dropped") {
			t.Fatalf("got %v", err)
		}
		d.exec(t, "DROP TABLE orders")
		d.runToEnd(t, request, convert.Options{})
		d.want(t, "SELECT CONCAT(users.v, posts.v, orders.v) FROM users, posts, orders", "780")
		d.wantBranchesConverted(t)
	})
}

func TestMariaDBSaysThatReplicasMissedAHalfSwap(t *testing.T) {
	t.Parallel()
	d, request := branches(t, testdb.PrivatePair(t, "mariadb").Primary.Engine())
	d.runUntil(t, request, "Swap the tables")
	d.halfSwap(t)
	if _, err := convert.Execute(t.Context(), d.DB, request, convert.Options{}); err == nil || !strings.Contains(err.Error(), "replica") {
		t.Fatalf("got %v", err)
	}
	d.want(t, "SELECT COUNT(*) FROM orders", "1")
	d.runToEnd(t, request, convert.Options{})
	d.wantBranchesConverted(t)
}
