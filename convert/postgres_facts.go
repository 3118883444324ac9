package convert

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/keywright/keywright/internal/schema"
)

// pgFacts is what a plan needs to know beyond the family. The plan is a pure function of the two.
type pgFacts struct {
	family  *Family
	version int
	account pgAccount
	// tables are the family's members, in their order.
	tables []*pgTable
	// objects has each object after those that it depends on.
	objects []*pgObject
	// relations has every table and view that an object belongs to or refers to, and the counters.
	relations map[int64]*pgRelation
	// unchanged is a condition that holds while no DDL has touched any of this.
	unchanged string
	// mayReorder says that the user has confirmed a swap that changes the order of columns.
	mayReorder bool
}

type pgAccount struct {
	// Role and Database are quoted.
	Role, Database                        string
	Standby, MayRehearse, BlindToReplicas bool
	// Silent says that the session starts with session_replication_role = replica.
	Silent bool
	// maySilence says that the role may set session_replication_role.
	maySilence bool
}

type pgRelation struct {
	ID           int64
	Schema, Name string
	// Owner is quoted.
	Owner                                                string
	View, Owned, MayCreate, OwnerMayCreate, MayReference bool
	// HidesRows says that row-level security applies to this role.
	HidesRows bool
	// Functions lists those that its triggers call, or whose source mentions it.
	Functions []string
}

func (r *pgRelation) name() schema.Name { return schema.Name{Schema: r.Schema, Name: r.Name} }

type pgTable struct {
	*Member      `json:"-"`
	ID           int64
	Schema, Name string
	// Key is like a pgObject's.
	Key string
	// Special marks a partitioned, inherited, typed or foreign table.
	Special, MayCopy          bool
	Publications, UpdateRules []string
	// StoredIn lists the columns and types that hold whole rows of the table.
	StoredIn  []string
	Triggers  []pgTrigger
	Generated []pgGenerated
	// Reactions sums up the triggers, rules and generated columns, as pgReactions does.
	Reactions string
	Checks    []struct {
		Name, Condition string
		// Certain says that every row meets the check: it was validated, and
		// its result depends on nothing but the row.
		Certain bool
	}
}

type pgTrigger struct {
	Name, Enabled, Source string
	OnUpdate              bool
	// Transitions are the names that it has for the old and the new rows as tables.
	Transitions []string
}

// A pgObject is a column to convert, or something that depends on one.
type pgObject struct {
	Key string
	ID  int64
	// Kind is empty for an object that cannot be rebuilt. A "part" comes and goes
	// with another object.
	Kind string
	// Name is the object's own, or its column's for a default or a sequence.
	Name, Description string
	// Rel is the relation that the object belongs to. Other is a foreign key's parent.
	Rel, Other int64
	// Remove takes the object out of the way, and Restore brings it back. After
	// restores its comment, grants and settings.
	Remove         string
	Restore, After []string
	// Probe is a query that parses only if the object's definition does.
	Probe string
	// Regranted says that someone other than the owner has granted a privilege on it.
	Regranted bool
	Detail    pgDetail

	// broken is the server's reason why the object cannot take the new type.
	broken string
}

// A pgDetail has the fields that only some kinds of object use.
type pgDetail struct {
	Valid bool
	// Needs is a privilege without which the object cannot be created.
	Needs string
	// Visible says that a view is found on the search path.
	Visible bool
	// UnusualTriggers names the tables on which a foreign key's triggers are not plainly enabled.
	UnusualTriggers string

	// A column's. The rehearsal adapts Default to the new type.
	NotNull bool
	Default string

	// An index's. Definition starts at USING, and the rehearsal rewrites it for
	// the shadow columns. Blocking marks one that cannot be built concurrently.
	// Labels maps the table's columns to the names that the index has for them.
	Unique, Blocking                          bool
	Constraint, Tablespace, Definition, Where string
	Keys                                      []string
	Labels                                    map[string]string

	// An identity's or a sequence's.
	Always   bool
	Sequence struct {
		Name, OldName                string
		Start, Step, Min, Max, Cache int64
		Cycles                       bool
	}
}

// pgRows runs a query and decodes each row into a T, by the names of the columns.
func pgRows[T any](ctx context.Context, s *session, query string, args ...any) ([]*T, error) {
	texts, err := s.texts(ctx, "SELECT row_to_json(q)::text FROM ("+query+") AS q", args...)
	rows := make([]*T, len(texts))
	for i := 0; err == nil && i < len(texts); i++ {
		err = json.Unmarshal([]byte(texts[i]), &rows[i])
	}
	return rows, err
}

// pgAside runs work in a transaction that is always rolled back.
func pgAside(ctx context.Context, s *session, work func() error) error {
	return s.retry(ctx, func() error {
		defer s.send(ctx, "ROLLBACK") //nolint:errcheck // if it fails, the connection is gone
		if err := s.send(ctx, "BEGIN ISOLATION LEVEL REPEATABLE READ"); err != nil {
			return err
		}
		return work()
	})
}

func (pg *postgres) readFacts(ctx context.Context, s *session, f *Family) (*pgFacts, error) {
	facts := &pgFacts{family: f, version: pg.version, mayReorder: s.options.Swap}
	err := pgAside(ctx, s, func() error {
		if err := s.send(ctx, "SET LOCAL search_path = ''"); err != nil {
			return err
		}
		if err := facts.read(ctx, s); err != nil {
			return err
		}
		// Hosted services allow this setting in ways that the catalog does not show.
		err := s.send(ctx, "SET LOCAL session_replication_role = replica")
		if facts.account.maySilence = err == nil; pgState(err) == "42501" {
			return nil
		}
		return err
	})
	return facts, err
}

// changedJSON returns the argument of the catalog's queries.
func (x *pgFacts) changedJSON() string {
	changed := []map[string]string{}
	for _, m := range x.family.Members {
		for _, c := range m.Changes {
			changed = append(changed, map[string]string{"schema": m.Table.Name.Schema, "table": m.Table.Name.Name, "column": c.Column.Name})
		}
	}
	text, _ := json.Marshal(changed) // strings always encode
	return string(text)
}

func (x *pgFacts) read(ctx context.Context, s *session) error {
	accounts, err := pgRows[pgAccount](ctx, s, pgSessionQuery)
	if err != nil {
		return err
	}
	x.account = *accounts[0]
	tables, err := pgRows[pgTable](ctx, s, pgTablesQuery, x.changedJSON())
	if err != nil {
		return err
	}
	x.tables = nil
	for _, m := range x.family.Members {
		i := slices.IndexFunc(tables, func(t *pgTable) bool { return m.Table.Name == schema.Name{Schema: t.Schema, Name: t.Name} })
		if i < 0 {
			return fmt.Errorf("%s changed while it was read", m.Table.Name)
		}
		tables[i].Member = m
		x.tables = append(x.tables, tables[i])
	}
	if x.objects, err = pgRows[pgObject](ctx, s, pgObjectsQuery, x.changedJSON()); err != nil {
		return err
	}
	x.objects = slices.DeleteFunc(x.objects, func(o *pgObject) bool { return o.Kind == "check" && o.Name == pgProof })

	var related, all []string
	for _, o := range x.objects {
		related = append(related, strconv.FormatInt(o.Rel, 10), strconv.FormatInt(o.Other, 10))
		all = append(all, strconv.FormatInt(o.ID, 10), strconv.FormatInt(o.Rel, 10))
	}
	for _, c := range x.family.linked {
		if c.Counter != nil {
			ids, err := s.texts(ctx, "SELECT c.oid::text FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = $1 AND relname = $2",
				c.Counter.Name.Schema, c.Counter.Name.Name)
			if err != nil {
				return err
			}
			related = append(related, ids...)
		}
	}
	relations, err := pgRows[pgRelation](ctx, s, pgRelationsQuery, "{"+strings.Join(related, ",")+"}")
	if err != nil {
		return err
	}
	x.relations = map[int64]*pgRelation{}
	for _, r := range relations {
		x.relations[r.ID] = r
	}
	digest := pgDigest("{" + strings.Join(slices.DeleteFunc(all, func(id string) bool { return id == "0" }), ",") + "}")
	now, err := s.texts(ctx, "SELECT COALESCE("+digest+", '')")
	if err == nil {
		x.unchanged = "COALESCE(" + digest + ", '') = " + literal(now[0])
	}
	return err
}

// of returns the objects of the given kinds, one kind after the other.
func (x *pgFacts) of(kinds ...string) []*pgObject {
	var found []*pgObject
	for _, kind := range kinds {
		for _, o := range x.objects {
			if o.Kind == kind {
				found = append(found, o)
			}
		}
	}
	return found
}

// on returns a table's objects of one kind.
func (x *pgFacts) on(t *pgTable, kind string) []*pgObject {
	return slices.DeleteFunc(x.of(kind), func(o *pgObject) bool { return o.Rel != t.ID })
}

func (t *pgTable) sql() string { return pgName(t.Table.Name) }

// shadow returns the name of a column's shadow. No other table has a column of
// that name, which a NATURAL JOIN would compare before it is filled.
func (t *pgTable) shadow(column string) string { return ownName("new", column, t.Name, t.Schema) }

// pgShadowIndex returns the name of the index that will replace another.
func pgShadowIndex(index *pgObject) string { return ownName("index", index.Name) }

// pgSync returns the name of the function that fills a table's shadows.
func pgSync(table schema.Name) string {
	return pgName(schema.Name{Schema: table.Schema, Name: ownName("sync", table.Name)}) + "()"
}

// pgProof is the name of the constraint that says that each shadow equals its original.
const pgProof = prefix + "equal"

// pgCast returns the expression for a column's value in its new type.
func pgCast(row string, c Change) string {
	if c.Column.Type.Kind == schema.Text {
		return row + pgQuote(c.Column.Name) + "::text::" + c.To
	}
	return row + pgQuote(c.Column.Name) + "::" + c.To
}

// converted returns a query for the table's rows, with value in place of each column that changes.
func (t *pgTable) converted(value func(Change) string) string {
	var columns []string
	for _, c := range t.Table.Columns {
		if change := t.Change(c.Name); change != nil {
			columns = append(columns, value(*change)+" AS "+pgQuote(c.Name))
		} else if !ours(c.Name) {
			columns = append(columns, pgQuote(c.Name))
		}
	}
	return "SELECT " + strings.Join(columns, ", ") + " FROM " + t.sql()
}
