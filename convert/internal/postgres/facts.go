package postgres

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// facts is what a plan needs to know beyond the family. The plan is a pure function of the two.
type facts struct {
	family  *recipe.Family
	version int
	account account
	// tables are the family's members, in their order.
	tables []*member
	// objects has each object after those that it depends on.
	objects []*object
	// relations has every table and view that an object belongs to or refers to, and the counters.
	relations map[int64]*relation
	// unchanged is a condition that holds while no DDL has touched any of this.
	unchanged string
	// mayReorder says that the user has confirmed a swap that changes the order of columns.
	mayReorder bool
}

type account struct {
	// Role and Database are quoted.
	Role, Database                        string
	Standby, MayRehearse, BlindToReplicas bool
	// Silent says that the session starts with session_replication_role = replica.
	Silent bool
	// maySilence says that the role may set session_replication_role.
	maySilence bool
}

type relation struct {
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

func (r *relation) name() schema.Name { return schema.Name{Schema: r.Schema, Name: r.Name} }

type member struct {
	*recipe.Member `json:"-"`
	ID             int64
	Schema, Name   string
	// Key is like an object's.
	Key string
	// Special marks a partitioned, inherited, typed or foreign table.
	Special, MayRead, MayUpdate bool
	Publications, UpdateRules   []string
	// StoredIn lists the columns and types that hold whole rows of the table.
	StoredIn  []string
	Triggers  []trigger
	Generated []generatedColumn
	// Reactions sums up the triggers, rules and generated columns, as reactions does.
	Reactions string
	Checks    []struct {
		Name, Condition string
		// Certain says that every row meets the check: it was validated, and
		// its result depends on nothing but the row.
		Certain bool
	}
}

type trigger struct {
	Name, Enabled, Source string
	OnUpdate              bool
	// Transitions are the names that it has for the old and the new rows as tables.
	Transitions []string
}

// An object is a column to convert, or something that depends on one.
type object struct {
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
	Detail    detail

	// broken is the server's reason why the object cannot take the new type.
	broken string
	// newDefault says that a script drops a column's default, and sets it again.
	newDefault bool
}

// A detail has the fields that only some kinds of object use.
type detail struct {
	Valid bool
	// Needs is a privilege without which the object cannot be created.
	Needs string
	// Visible says that a view is found on the search path.
	Visible bool
	// UnusualTriggers names the tables on which a foreign key's triggers are not plainly enabled.
	UnusualTriggers string

	// A column's. The rehearsal adapts Default to the new type.
	NotNull, Inherited bool
	Default            string

	// An index's. Definition starts at USING, and the rehearsal rewrites it for
	// the shadow columns. Blocking marks one that cannot be built concurrently,
	// and a foreign key from or to a partitioned table.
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

// readRows runs a query and decodes each row into a T, by the names of the columns.
func readRows[T any](ctx context.Context, s *recipe.Session, query string, args ...any) ([]*T, error) {
	texts, err := s.Texts(ctx, "SELECT row_to_json(q)::text FROM ("+query+") AS q", args...)
	rows := make([]*T, len(texts))
	for i := 0; err == nil && i < len(texts); i++ {
		err = json.Unmarshal([]byte(texts[i]), &rows[i])
	}
	return rows, err
}

// aside runs work in a transaction that is always rolled back.
func aside(ctx context.Context, s *recipe.Session, work func() error) error {
	return s.Retry(ctx, func() error {
		defer s.Send(ctx, "ROLLBACK") //nolint:errcheck // if it fails, the connection is gone
		if err := s.Send(ctx, "BEGIN ISOLATION LEVEL REPEATABLE READ"); err != nil {
			return err
		}
		return work()
	})
}

func (pg *converter) readFacts(ctx context.Context, s *recipe.Session, f *recipe.Family) (*facts, error) {
	facts := &facts{family: f, version: pg.version, mayReorder: s.Options.Swap}
	err := aside(ctx, s, func() error {
		if err := s.Send(ctx, "SET LOCAL search_path = ''"); err != nil {
			return err
		}
		if err := facts.read(ctx, s); err != nil {
			return err
		}
		// Hosted services allow this setting in ways that the catalog does not show.
		err := s.Send(ctx, "SET LOCAL session_replication_role = replica")
		if facts.account.maySilence = err == nil; engine.Code(err) == "42501" {
			return nil
		}
		return err
	})
	return facts, err
}

// changedJSON returns the argument of the catalog's queries.
func (x *facts) changedJSON() string {
	changed := []map[string]string{}
	for _, m := range x.family.Members {
		for _, c := range m.Changes {
			changed = append(changed, map[string]string{"schema": m.Table.Name.Schema, "table": m.Table.Name.Name, "column": c.Column.Name})
		}
	}
	text, _ := json.Marshal(changed) // strings always encode
	return string(text)
}

func (x *facts) read(ctx context.Context, s *recipe.Session) error {
	accounts, err := readRows[account](ctx, s, sessionQuery)
	if err != nil {
		return err
	}
	x.account = *accounts[0]
	tables, err := readRows[member](ctx, s, tablesQuery, x.changedJSON())
	if err != nil {
		return err
	}
	x.tables = nil
	for _, m := range x.family.Members {
		i := slices.IndexFunc(tables, func(t *member) bool { return m.Table.Name == schema.Name{Schema: t.Schema, Name: t.Name} })
		if i < 0 {
			return fmt.Errorf("%s changed while it was read", m.Table.Name)
		}
		tables[i].Member = m
		x.tables = append(x.tables, tables[i])
	}
	if x.objects, err = readRows[object](ctx, s, objectsQuery, x.changedJSON()); err != nil {
		return err
	}
	x.objects = slices.DeleteFunc(x.objects, func(o *object) bool { return o.Kind == "check" && o.Name == proofName })

	var related, all []string
	for _, o := range x.objects {
		related = append(related, strconv.FormatInt(o.Rel, 10), strconv.FormatInt(o.Other, 10))
		all = append(all, strconv.FormatInt(o.ID, 10), strconv.FormatInt(o.Rel, 10))
	}
	for _, c := range x.family.Linked {
		if c.Counter != nil {
			ids, err := s.Texts(ctx, "SELECT c.oid::text FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = $1 AND relname = $2",
				c.Counter.Name.Schema, c.Counter.Name.Name)
			if err != nil {
				return err
			}
			related = append(related, ids...)
		}
	}
	relations, err := readRows[relation](ctx, s, relationsQuery, "{"+strings.Join(related, ",")+"}")
	if err != nil {
		return err
	}
	x.relations = map[int64]*relation{}
	for _, r := range relations {
		x.relations[r.ID] = r
	}
	digest := digest("{" + strings.Join(slices.DeleteFunc(all, func(id string) bool { return id == "0" }), ",") + "}")
	now, err := s.Texts(ctx, "SELECT COALESCE("+digest+", '')")
	if err == nil {
		x.unchanged = "COALESCE(" + digest + ", '') = " + recipe.Literal(now[0])
	}
	return err
}

// of returns the objects of the given kinds, one kind after the other.
func (x *facts) of(kinds ...string) []*object {
	var found []*object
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
func (x *facts) on(t *member, kind string) []*object {
	return slices.DeleteFunc(x.of(kind), func(o *object) bool { return o.Rel != t.ID })
}

func (t *member) sql() string { return quoteName(t.Table.Name) }

// shadow returns the name of a column's shadow. No other table has a column of
// that name, which a NATURAL JOIN would compare before it is filled.
func (t *member) shadow(column string) string { return recipe.OwnName("new", column, t.Name, t.Schema) }

// shadowIndex returns the name of the index that will replace another.
func shadowIndex(index *object) string { return recipe.OwnName("index", index.Name) }

// sync returns the name of the function that fills a table's shadows.
func sync(table schema.Name) string {
	return quoteName(schema.Name{Schema: table.Schema, Name: recipe.OwnName("sync", table.Name)}) + "()"
}

// proofName is the name of the constraint that says that each shadow equals its original.
const proofName = recipe.Prefix + "equal"

// cast returns the expression for a column's value in its new type.
func cast(row string, c recipe.Change) string {
	if c.Column.Type.Kind == schema.Text {
		return row + quote(c.Column.Name) + "::text::" + c.Type.SQL
	}
	return row + quote(c.Column.Name) + "::" + c.Type.SQL
}

// converted returns a query for the table's rows, with value in place of each column that changes.
func (t *member) converted(value func(recipe.Change) string) string {
	var columns []string
	for _, c := range t.Table.Columns {
		if change := t.Change(c.Name); change != nil {
			columns = append(columns, value(*change)+" AS "+quote(c.Name))
		} else if !recipe.Ours(c.Name) {
			columns = append(columns, quote(c.Name))
		}
	}
	return "SELECT " + strings.Join(columns, ", ") + " FROM " + t.sql()
}
