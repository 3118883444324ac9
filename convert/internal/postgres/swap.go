package postgres

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/postgres/mirror"
	"github.com/keywright/keywright/convert/internal/postgres/server"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
)

// behindState is the SQLSTATE with which the swap says that a copy has missed a write.
const behindState = "KW001"

// swapTask returns the transaction that puts the copies in place of the originals.
func (x *facts) swapTask(p *recipe.Draft, counters []string) recipe.Task {
	sql := slices.Concat(x.detach(), x.exchange(), x.moveIdentities(p), counters)
	for _, o := range x.Objects {
		sql = append(sql, x.attach(o)...)
	}
	for _, o := range x.where(x.attached) {
		// A partitioned table gets its foreign keys later.
		if !x.isKey(o) || x.Relations[o.Rel].Kind != "p" {
			sql = append(sql, o.After...)
		}
	}
	// A statement that is under way keeps the old function, and one with BEGIN ATOMIC is bound to the old tables.
	if len(x.of(kindFunction)) > 0 {
		sql = append(sql, recipe.Map(x.mirrors(x.layout), (*mirror.Table).Retire)...)
	}
	if x.keepsOld {
		for _, m := range x.mirrors(x.reversed()) {
			sql = append(sql, m.StartLogging()...)
		}
	}
	// Any change to a schema makes every session plan its statements again. Otherwise PL/pgSQL would
	// keep the old type of a record's field, and a function that reads it would fail until its connection ends.
	sql = append(sql, "ALTER SCHEMA "+string(x.home())+" RENAME TO "+x.doneHome())

	locking := &server.Locking{Claims: x.claims(), Statements: sql}
	for _, t := range x.Tables {
		locking.Own = append(locking.Own, x.in(x.copies(), t.SQL)...)
	}
	return recipe.Task{Phase: recipe.Swap, Title: "Swap the tables", SQL: locking.Shown(), Run: func(ctx context.Context, s *recipe.Session) error {
		note, unchanged, compare := x.compareDefinitions()
		strangers := server.Do(x.retired().refuseStrangers("has come to depend on the old tables, so nothing was swapped: run the command again"))
		locking.Before, locking.Statements = note, slices.Concat([]string{x.guard(s.Journal, unchanged)}, sql, compare, []string{strangers, x.raiseFences()})
		err := x.pg.Run(ctx, s, locking)
		if engine.Code(err) == behindState {
			return fmt.Errorf("%w: %w", recipe.ErrBehind, err)
		}
		return server.Unfit(err)
	}}
}

// guard returns the statement that, under the swap's locks, checks what the swap relies on.
func (x *facts) guard(j *recipe.Journal, unchanged string) string {
	checks := []string{server.Require(unchanged, "55P03", "a privilege or a function changed just before the swap")}
	for _, m := range x.mirrors(x.layout) {
		checks = append(checks, server.Require(m.Current()+" AND "+m.Stamp()+" = "+recipe.Literal(j.Proofs[m.Title()]), behindState, "that of "+m.Title()))
	}
	return server.Do(checks...)
}

func (*facts) isKey(o *object) bool { return o.Kind == kindForeignKey || o.Kind == kindInheritedKey }

// isReplaced reports whether a relation leaves with the swap.
func (x *facts) isReplaced(id int64) bool {
	return slices.ContainsFunc(x.Objects, func(o *object) bool {
		return o.Rel == id && (o.Kind == kindTable || o.Kind == kindView || o.Kind == kindMaterialized)
	})
}

// detach returns the statements that part the old tables from the rest of the database.
// If they are kept, it also takes off all that a copy does not have.
func (x *facts) detach() (sql []string) {
	for _, o := range slices.Backward(x.where(x.attached)) {
		inside := x.isReplaced(o.Rel) && (o.Kind != kindForeignKey || x.isReplaced(o.Other))
		switch {
		case o.Kind == kindPart || o.Kind == kindInheritedKey || o.Kind == kindIdentity:
		case (o.Kind == kindCheck || o.Kind == kindNotNull) && !o.Detail.Local:
		case !inside || x.keepsOld || o.Kind == kindSequence || o.Kind == kindPublication || o.Kind == kindDefault:
			sql = append(sql, o.Remove)
		}
	}
	return sql
}

// exchange returns the statements that move the old objects out, and the new ones in.
func (x *facts) exchange() []string {
	var out, in, bare []string
	// A function comes first, while the types in its signature still have their names.
	for _, o := range append(x.of(kindFunction), x.of(kindTable, kindView, kindMaterialized, kindStatistics)...) {
		alter := "ALTER " + o.Noun + " " + o.Identity + " SET SCHEMA "
		out, in = append(out, alter+x.retired().schema(o.Schema)), append(in, x.in(x.copies(), alter)[0]+quote(o.Schema))
	}
	for _, t := range x.Tables {
		byPlace := x.byPlace(t)
		if byPlace && len(t.Parents) == 0 {
			bare = append(bare, "ALTER TABLE "+t.SQL+" DROP "+mirror.Place)
		}
		if byPlace || len(x.Account.AllTables) > 0 || t.ReplicaIdentity != "DEFAULT" || x.back {
			bare = append(bare, "ALTER TABLE ONLY "+t.SQL+" REPLICA IDENTITY "+t.ReplicaIdentity)
		}
	}
	return slices.Concat(out, in, bare)
}

// attach returns the statements that create an object in the swap, if it is created there.
// A foreign key is not checked yet, because that reads every row.
func (x *facts) attach(o *object) []string {
	switch {
	case !x.attached(o) || o.Kind == kindPart || (o.Kind == kindCheck || o.Kind == kindNotNull) && !o.Detail.Local:
		return nil
	case !x.isKey(o):
		return o.Restore
	case x.Relations[o.Rel].Kind != "p":
		return []string{strings.TrimSuffix(o.Restore[0], " NOT VALID") + " NOT VALID"}
	case o.Kind == kindForeignKey && x.leafKey(o) == nil: // there are no rows
		return slices.Concat(o.Restore, o.After)
	}
	return nil
}

// leafKey returns a part of a partitioned table's foreign key that is on a table with rows, or nil.
func (x *facts) leafKey(key *object) *object {
	if x.Relations[key.Rel].Kind != "p" {
		return key
	}
	for _, o := range x.of(kindInheritedKey) {
		if o.Detail.Parent == key.ID && x.leafKey(o) != nil {
			return x.leafKey(o)
		}
	}
	return nil
}

// claims returns what the swap alters, in the order that a query is likely to lock it.
func (x *facts) claims() (claims []server.Claim) {
	for _, view := range slices.Backward(x.of(kindView, kindMaterialized)) {
		claims = append(claims, server.Claim{Name: view.Identity, Owner: x.owner(view)})
	}
	for _, t := range x.Tables {
		claims = append(claims, server.Claim{Name: t.SQL})
	}
	for _, id := range slices.Sorted(maps.Keys(x.Relations)) {
		switch r := x.Relations[id]; {
		case x.isReplaced(id):
		case r.MayLock:
			claims = append(claims, server.Claim{Name: quoteName(r.name())})
		case r.Owned:
			claims = append(claims, server.Claim{Name: quoteName(r.name()), Owner: r.Owner})
		}
	}
	return claims
}

// Swapped looks for the old tables. A conversion that only takes an identity away has none.
func (*converter) Swapped(ctx context.Context, s *recipe.Session, j *recipe.Journal) (bool, error) {
	if always := j.NotesOf(alwaysNote); len(always) > 0 {
		return recipe.Ask[bool](ctx, s, "SELECT NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = to_regclass($1) AND attname = $2 AND attidentity <> '')",
			quoteName(always[0].Table), strings.Join(always[0].Names, ""))
	}
	return recipe.Ask[bool](ctx, s, "SELECT EXISTS (SELECT FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = $1 AND relname = $2)",
		layoutOf(j).retired().schema(j.Members[0].Schema), j.Members[0].Name)
}
