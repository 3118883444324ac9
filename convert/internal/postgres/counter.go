package postgres

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/keywright/keywright/convert/internal/postgres/server"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// boundFor returns a sequence's bound for an integer of so many bytes. Only a bound that
// is the limit of one of the types moves. Any other was chosen by the user.
func boundFor(bytes int, bound int64) int64 {
	switch bound {
	case math.MaxInt16, math.MaxInt32, math.MaxInt64:
		return math.MaxInt64 >> (64 - 8*bytes)
	case math.MinInt16, math.MinInt32, math.MinInt64:
		return math.MinInt64 >> (64 - 8*bytes)
	}
	return bound
}

func widerBound(bound int64) int64 { return boundFor(8, bound) }

// narrow reports whether a counter is a sequence that ends where a narrower type does.
func narrow(c *schema.Counter) bool {
	return c != nil && (widerBound(c.Max.Int64()) != c.Max.Int64() || widerBound(c.Min.Int64()) != c.Min.Int64())
}

// HasWork reports whether a key that is wide already still has a narrow
// sequence. That is what a plain ALTER of a serial column leaves behind.
func (*converter) HasWork(f *recipe.Family) bool {
	return f.To == recipe.BigInt && slices.ContainsFunc(f.Key, func(key *schema.Column) bool { return narrow(key.Counter) })
}

func (x *facts) sequence(name schema.Name) *relation {
	for _, r := range x.Relations {
		if r.name() == name && r.Kind == "S" {
			return r
		}
	}
	return nil
}

// widenSequences returns the statements for the sequences that stay in place.
func (x *facts) widenSequences(p *recipe.Draft) (sql []string) {
	widen := func(r *relation) {
		seq := r.Sequence
		statement := fmt.Sprintf("ALTER SEQUENCE %s AS bigint MINVALUE %d MAXVALUE %d", quoteName(r.name()), widerBound(seq.Min), widerBound(seq.Max))
		if !slices.Contains(sql, statement) {
			sql = append(sql, statement)
			p.Notes = append(p.Notes, recipe.Note{Kind: sequenceNote, Table: r.name(), Names: []string{seq.Type, fmt.Sprint(seq.Min), fmt.Sprint(seq.Max)}})
		}
	}
	for _, c := range x.family.Linked {
		changes := x.family.Member(c.Table.Name).Change(c.Name) != nil
		counter := c.Counter
		if x.family.To == recipe.Binary || counter == nil || !changes && !narrow(counter) || x.sequence(counter.Name) == nil {
			continue
		}
		if !changes || counter.Kind != schema.Identity || x.family.Script { // otherwise the swap makes a new one
			widen(x.sequence(counter.Name))
		}
		x.needOwner(p, x.sequence(counter.Name))
		for _, fed := range counter.Feeds {
			t := x.family.Database.Table(fed.Table)
			if other := (schema.TableColumn{Table: t, Column: t.Column(fed.Column)}); x.family.To.Changes(other.Type) && !slices.Contains(x.family.Linked, other) {
				p.Warn("The sequence %s also feeds %s, which stays narrow.", counter.Name, other.FullName())
			}
		}
		if end := widerBound(counter.Max.Int64()); counter.Step > 0 && end != math.MaxInt64 {
			p.Warn("The sequence %s keeps its own MAXVALUE of %d.", counter.Name, end)
		} else if c.MayHaveWrapped() {
			// This transaction has altered or created the sequence, so a rollback undoes the move too.
			sql = append(sql, engine.Postgres.AdvanceSequence(counter, schema.ColumnName{Table: c.Table.Name, Column: c.Name})...)
			p.Warn("If the sequence %s has started again below the keys, the swap moves it past them. New keys may then need 64 bits at once.", counter.Name)
		}
	}
	// A column may own a sequence that only the application calls.
	for _, o := range x.of(kindSequence) {
		if change := x.tableOf(o.Rel).Change(o.Name); x.family.To != recipe.Binary && change != nil && change.Column.Counter == nil {
			widen(x.Relations[o.Other])
		}
	}
	return sql
}

// narrowSequences returns the statements that undo widenSequences. They fail if a sequence has passed its old end.
func (x *facts) narrowSequences(notes []recipe.Note) (sql []string) {
	for _, n := range notes {
		if len(n.Names) != 3 || !slices.Contains([]string{"smallint", "integer", "bigint"}, n.Names[0]) || x.sequence(n.Table) == nil {
			continue
		}
		least, _ := strconv.ParseInt(n.Names[1], 10, 64) // the server refuses bounds that make no sense
		greatest, _ := strconv.ParseInt(n.Names[2], 10, 64)
		sql = append(sql, fmt.Sprintf("ALTER SEQUENCE %s AS %s MINVALUE %d MAXVALUE %d", quoteName(n.Table), n.Names[0], least, greatest))
	}
	return sql
}

// moveIdentities returns the statements that give the new tables identities like the old
// ones'. The swap has locked the old sequences, and drops them, so none gives another number.
func (x *facts) moveIdentities(p *recipe.Draft) (sql []string) {
	for _, o := range x.of(kindIdentity) {
		t, r, when := x.tableOf(o.Rel), x.Relations[o.Other], "BY DEFAULT"
		seq, change := r.Sequence, t.Change(o.Name)
		if change != nil {
			seq.Min, seq.Max = boundFor(change.Type.Bytes, seq.Min), boundFor(change.Type.Bytes, seq.Max)
		}
		switch {
		case x.letsWritersIn(o):
			p.Warn("%s.%s becomes GENERATED BY DEFAULT, so that writers can bring their own keys.", t.name(), o.Name)
		case o.Detail.Always:
			when = "ALWAYS"
		}
		sql = append(sql,
			fmt.Sprintf("ALTER TABLE %s ALTER %s ADD GENERATED %s AS IDENTITY (SEQUENCE NAME %s START %d INCREMENT %d MINVALUE %d MAXVALUE %d CACHE %d %s)",
				t.SQL, quote(o.Name), when, o.Identity, seq.Start, seq.Step, seq.Min, seq.Max, seq.Cache, map[bool]string{true: "CYCLE", false: "NO CYCLE"}[seq.Cycles]),
			fmt.Sprintf("SELECT setval(%s, last_value, is_called) FROM %s", recipe.Literal(o.Identity), quoteName(x.retired().name(r.name()))),
			"ALTER TABLE "+quoteName(x.retired().name(t.name()))+" ALTER "+quote(o.Name)+" DROP IDENTITY")
		if seq.Unlogged != t.Unlogged && x.Version >= 150000 { // from then on a new one is like its table
			sql = append(sql, "ALTER SEQUENCE "+o.Identity+" SET "+map[bool]string{true: "UNLOGGED", false: "LOGGED"}[seq.Unlogged])
		}
	}
	return sql
}

// letsWritersIn reports whether an identity loses its ALWAYS.
func (x *facts) letsWritersIn(identity *object) bool {
	return identity.Detail.Always && x.family.To == recipe.Snowflake && x.tableOf(identity.Rel).Change(identity.Name) != nil
}

// members returns the tables that the family lists, and so no partitions.
func (x *facts) members() []*table {
	return slices.DeleteFunc(slices.Clone(x.Tables), func(t *table) bool { return t.Member == nil || t.Bound != "" })
}

// planWithoutCounter plans the second round of a conversion to Snowflake. It copies nothing.
func (x *facts) planWithoutCounter(p *recipe.Draft, begun *recipe.Journal) {
	var claims []server.Claim
	var open []string
	for _, t := range x.members() {
		claims = append(claims, server.Claim{Name: t.SQL})
		x.needOwner(p, x.Relations[t.ID])
		for _, c := range t.Changes {
			was := func(n recipe.Note) bool { return n.Table == t.name() }
			if c.Column.Counter.Always || slices.ContainsFunc(begun.NotesOf(alwaysNote), was) {
				p.Notes = append(p.Notes, recipe.Note{Kind: alwaysNote, Table: t.name(), Names: []string{c.Column.Name}})
				open = append(open, "ALTER TABLE "+t.SQL+" ALTER "+quote(c.Column.Name)+" SET GENERATED BY DEFAULT")
			}
		}
	}
	if p.PreparesDeploy = open != nil; p.PreparesDeploy {
		x.needSchemas(p)
		p.Setup = x.prepareSubscribers(nil)
		p.Add(x.pg.lockedTask(recipe.Prepare, "Let writers bring their own keys", claims, open...))
	}
	p.Add(x.pg.lockedTask(recipe.Swap, "Take the counter away", claims, x.dropCounter(p)...))
}

// dropCounter returns the statements after which the keys have no counter.
func (x *facts) dropCounter(p *recipe.Draft) (sql []string) {
	for _, t := range x.members() {
		for _, column := range x.on(t, kindColumn) {
			c := t.Change(column.Name).Column
			alter, counter := "ALTER TABLE "+t.SQL+" ALTER "+quote(c.Name), c.Counter
			switch {
			case c.Type.Domain.Name != "" && column.Detail.Default == "":
				p.Refuse("%s.%s takes its counter from the domain %s: drop the default there", t.name(), c.Name, c.Type.Domain)
			case counter.Kind == schema.Identity:
				sql = append(sql, alter+" DROP IDENTITY")
			case len(counter.Feeds) == 1 && counter.Owner == counter.Feeds[0]:
				sql = append(sql, alter+" DROP DEFAULT", "DROP SEQUENCE "+quoteName(counter.Name))
			default:
				sql = append(sql, alter+" DROP DEFAULT")
				p.Warn("The sequence %s stays, because it is not this column's alone.", counter.Name)
			}
		}
	}
	return sql
}
