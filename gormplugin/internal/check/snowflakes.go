package check

// A table may hold Snowflakes that another library made. In another layout they
// can lie above every new key. In the same layout, their makers lease no node,
// and may be using ours.

import (
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/keywright/keywright/gormplugin/internal/target"
	"github.com/keywright/keywright/internal/engine"
	live "github.com/keywright/keywright/internal/schema"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/sqltypes"
)

var errNoLease = errors.New("the plugin holds no node yet")

// A Lease is the plugin's hold on a node. Its Token is empty before the first.
type Lease struct {
	keys.Lease
	Namespace string
	Nodes     keys.NodeRange // those that it may hold
	Began     time.Time      // by this process's clock
}

const (
	// day is further than any lead or clock's error takes a key ahead. It is also how
	// long a node counts as in use after its last key.
	day = 24 * time.Hour
	// newest is how many keys are asked for their nodes.
	newest = 1000
)

func (c *checker) snowflakes(key storedKey) error {
	generator, lease := c.plugin.Snowflakes()
	if generator == nil {
		return nil
	}
	layout, now := generator.Layout(), time.Now()
	_, horizon := layout.Range(now, now.Add(day))
	latest, err := key.newestUpTo(math.MaxInt64)
	if err != nil || len(latest) == 0 {
		return err
	}
	if latest[0] > horizon {
		// The generator may have a clock of its own.
		next, err := generator.Next(key.db.session.Statement.Context)
		if err != nil {
			return errors.Join(errNoLease, err)
		}
		if next < latest[0] {
			c.report("%s has keys so great that new ones would sort before them, where Last and paging by key never see them; "+
				"give the generator the layout that they were made in%s, and Config.Nodes that their makers do not use",
				key.db.name(key.table, key.column), likelyLayout(latest[0], now))
			return nil
		}
	}
	switch {
	case lease == nil:
		return nil
	case lease.Token == "":
		return errNoLease
	}
	return c.strangers(key, generator, lease, latest)
}

// newestUpTo returns the column's greatest keys up to last, the greatest first.
func (k storedKey) newestUpTo(last sqltypes.Snowflake) ([]sqltypes.Snowflake, error) {
	return readColumn[sqltypes.Snowflake](k.db, k.selectKeys(fmt.Sprintf("WHERE %%[1]s BETWEEN 1 AND %d ORDER BY %%[1]s DESC LIMIT %d", last, newest)))
}

// likelyLayout names the preset in which a key is of the past year, if there is one.
func likelyLayout(key sqltypes.Snowflake, now time.Time) string {
	for _, name := range []string{"Twitter", "Discord", "Instagram", "Sonyflake"} {
		layout, _ := keys.ParseLayout(strings.ToLower(name))
		if age := now.Sub(layout.Decode(key).Time); -day < age && age < 300*day {
			return fmt.Sprintf(" (the greatest suits keys.Layout%s)", name)
		}
	}
	return ""
}

// strangers reports the nodes that the plugin may lease, and on which somebody
// has lately made keys without a lease. A leased key never lies beyond its node's mark.
func (c *checker) strangers(key storedKey, generator *keys.Snowflake, lease *Lease, latest []sqltypes.Snowflake) error {
	layout := generator.Layout()
	// Our own keys hide a stranger's on the same node, but none of them is older than the lease.
	ours, _ := layout.Range(lease.Began, lease.Began.Add(day))
	earlier, err := key.newestUpTo(ours - 1)
	if err != nil {
		return err
	}
	if generator.Stats().Issued == 0 {
		ours = math.MaxInt64
	}
	marks, err := readMarks(key, lease) // after the keys, so that it covers them
	if err != nil {
		return err
	}
	found := map[int]bool{}
	for _, id := range slices.Concat(latest, earlier) {
		p := layout.Decode(id)
		leased := !p.Time.After(marks.floor) || !p.Time.After(marks.byNode[p.Node])
		if p.Node == lease.Node {
			leased = leased || id >= ours || !p.Time.After(lease.Floor)
		} else if !marks.complete || p.Node == layout.Nodes()-1 { // imports use the last node
			continue
		}
		mayHold := p.Node >= lease.Nodes.First && (lease.Nodes.Count == 0 || p.Node < lease.Nodes.First+lease.Nodes.Count)
		if !leased && mayHold && time.Since(p.Time) < day && p.Time.Sub(layout.Epoch) > day { // a counter's keys are of the first day
			found[p.Node] = true
		}
	}
	if nodes := slices.Sorted(maps.Keys(found)); len(nodes) > 0 {
		c.report("%s has keys of the past day that were made on the nodes %v with no lease from this registry, so a new key could repeat one; "+
			"set Config.Nodes to a range that no other generator uses", key.db.name(key.table, key.column), nodes)
	}
	return nil
}

// marks says up to when each node has been leased, leaving out the plugin's own lease.
type marks struct {
	floor    time.Time // of every node
	byNode   map[int]time.Time
	complete bool // the plugin's own registry is among those that were read
}

// readMarks reads every registry that can be seen from the key's table.
func readMarks(key storedKey, lease *Lease) (marks, error) {
	const nodes, namespaces = "keywright_nodes", "keywright_namespaces"
	d, m := key.db, marks{byNode: map[int]time.Time{}}
	ctx, conn := d.session.Statement.Context, target.Conn(d.session.Statement)
	registries, err := d.engine.OtherCopies(ctx, conn, nodes)
	if err != nil {
		return m, err
	}
	for _, registry := range append(registries, live.Name{Name: nodes}, live.Name{Schema: d.shortName(key.table).Schema, Name: nodes}) {
		may, err := d.mayRead(registry)
		if may {
			query := "SELECT n.node, n.token, n.mark_us, s.floor_us FROM " + d.engine.QuoteName(registry) + " n JOIN " +
				d.engine.QuoteName(live.Name{Schema: registry.Schema, Name: namespaces}) + " s ON s.namespace = n.namespace WHERE n.namespace = ?"
			err = engine.EachRow(ctx, conn, d.engine.Bind(query), []any{lease.Namespace}, func(rows *sql.Rows) error { return m.add(rows, lease.Token) })
		}
		if err != nil {
			return m, err
		}
	}
	return m, nil
}

func (m *marks) add(rows *sql.Rows, ownToken string) error {
	var node int
	var token string
	var mark, floor int64
	if err := rows.Scan(&node, &token, &mark, &floor); err != nil {
		return err
	}
	if token == ownToken {
		m.complete, m.floor = true, time.UnixMicro(floor)
	} else if t := time.UnixMicro(mark); t.After(m.byNode[node]) {
		m.byNode[node] = t
	}
	return nil
}
