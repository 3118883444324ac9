package postgres

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/keywright/keywright/convert/internal/postgres/calls"
	"github.com/keywright/keywright/convert/internal/postgres/server"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/schema"
)

// facts is what a plan needs to know beyond the family. The plan is a pure function of the two.
type facts struct {
	Version int
	Account account
	// Tables has each table after those that it inherits from or is a partition of.
	Tables []*table
	// Objects has each object after those that it depends on.
	Objects []*object
	// Relations has every table and view that an object belongs to or refers to, and the counters.
	Relations   map[int64]*relation
	Functions   []*calls.Function
	Subscribers []*subscription

	pg     *converter
	family *recipe.Family
	layout
	// keepsOld says that the swap is to prepare the way back.
	keepsOld bool
	// replaced is what [facts.replaces] returns.
	replaced map[schema.Name]bool
}

type account struct {
	// Role and Database are quoted.
	Role, Database                                               string
	Standby, MayRehearse, MayCreate, BlindToReplicas, QuickProbe bool
	// ClosedSchemas are those that get new objects, and in which the role may create none.
	ClosedSchemas []string
	// AllTables names the publications of all tables.
	AllTables []string
	// Slots are the database's logical replication slots.
	Slots []struct {
		Name, Plugin string
		// Subscribed says that its reader looks like a subscription of PostgreSQL.
		Subscribed bool
	}
}

type relation struct {
	ID           int64
	Schema, Name string
	// Owner is quoted, and Kind is pg_class.relkind.
	Owner, Kind                                string
	Owned, MayReference, MayLock, MayUseSchema bool
	// HidesRows says that row-level security applies to this role.
	HidesRows bool
	Sequence  struct {
		Type                         string
		Start, Step, Min, Max, Cache int64
		Cycles, Unlogged             bool
	}
}

func (r *relation) name() schema.Name { return schema.Name{Schema: r.Schema, Name: r.Name} }

// A table is a table of the family, one of its partitions, or related to it by inheritance.
type table struct {
	// Member is nil if none of its columns changes. A partition has that of its root.
	*recipe.Member `json:"-"`
	ID, Root       int64
	Parents        []int64
	// Key is like an object's, and SQL is the quoted name.
	Key, Schema, Name, SQL string
	Partitioned, Unlogged  bool
	// Bound is a partition's FOR VALUES. Options follow the columns in CREATE TABLE.
	Bound, Options, ReplicaIdentity string
	// Security has the statements that turn row-level security on.
	Security          []string
	RowKey            []struct{ Name, Equals string }
	Bytes, IndexBytes int64
	// Unfit says why the table cannot be copied, if it cannot.
	Unfit                                    string
	MayRead, MayWrite, Subscribed, Published bool
}

func (t *table) name() schema.Name { return schema.Name{Schema: t.Schema, Name: t.Name} }

// A kind is a kind of object.
type kind string

const (
	kindTable, kindColumn, kindIndex, kindStatistics kind = "table", "column", "index", "statistics"
	kindNotNull, kindCheck, kindForeignKey           kind = "not null", "check", "foreign key"
	kindView, kindMaterialized, kindFunction         kind = "view", "materialized view", "function"
	kindTrigger, kindRule, kindPolicy                kind = "trigger", "rule", "policy"
	kindIdentity, kindSequence, kindPublication      kind = "identity", "sequence", "publication"
	// kindDefault is a default that names something which is replaced, or that of a view's column.
	kindDefault kind = "default"
	// kindInheritedKey is a partition's part of its table's foreign key.
	kindInheritedKey kind = "inherited key"
	// kindPart comes and goes with another object.
	kindPart kind = "part"
)

// An object is a table or a column to convert, or something that depends on one.
type object struct {
	Key string
	ID  int64
	// Kind is empty for an object that cannot be rebuilt.
	Kind kind
	// Name is the object's own, or its column's for a default or a sequence.
	Schema, Name, Description string
	// Noun and Identity name it in SQL.
	Noun, Identity string
	// Rel is the relation that the object belongs to. Other is a foreign key's parent, or a sequence.
	Rel, Other int64
	// Remove takes the object out of the way, and Restore creates it. After
	// restores its comment, grants and settings.
	Remove         string
	Restore, After []string
	// Regranted says that someone other than the owner has granted a privilege on it.
	Regranted bool
	Detail    detail

	// Broken is the server's reason why the object cannot take the new type. The rehearsal sets it.
	Broken string
}

// A detail has the fields that only some kinds of object use.
type detail struct {
	// Needs is a role or a privilege without which the object cannot be created.
	Needs string
	// Owner is that of a function or a statistics object.
	Owner string
	// Local says that a column or a constraint is the table's own, and not only inherited.
	Valid, Local bool
	// Condition is that of a check or of a partial index.
	Condition string
	// AfterAlter mends what ALTER TYPE does to the object, and Refind comes before any of that.
	AfterAlter []string
	Refind     string

	// A column's. Default is also a generated column's expression. The rehearsal adapts it to the new type.
	Number                              int
	Type, Collation, Default, Generated string
	Settings                            []string
	NotNull, Inherited                  bool

	// A constraint's. Certain says that a check depends on nothing but the row. UnusualTriggers
	// names the tables on which a foreign key's triggers are not plainly enabled.
	Enforced, Certain        bool
	Parent                   int64
	Comment, UnusualTriggers string

	// An index's. Alone says that it cannot be built beside others. Adopt makes it
	// a constraint's, and Attach a part of its table's parent's.
	Unique, Deferred, Alone bool
	Adopt, Attach           string
	Keys                    []string

	// Always is an identity's, and Populated a materialized view's.
	Always, Populated bool
}

// readFacts reads the facts for a conversion, or with whole unset those for a change of the columns in place.
func (pg *converter) readFacts(ctx context.Context, s *recipe.Session, f *recipe.Family, whole bool) (*facts, error) {
	x := &facts{pg: pg, family: f, layout: layout{f.Table.Name, f.Back}, keepsOld: s.KeepsOld()}
	var err error
	if x.Version, err = recipe.Ask[int](ctx, s, "SELECT current_setting('server_version_num')::int"); err != nil {
		return nil, err
	} else if x.Version < 140000 {
		return nil, fmt.Errorf("PostgreSQL %d is too old: a conversion needs version 14", x.Version/10000)
	}
	if err := server.Aside(ctx, s, func() error { return x.read(ctx, s, whole) }); err != nil {
		return nil, err
	}
	if _, x.Account.QuickProbe, err = server.ProbeTime(ctx, s); err != nil {
		return nil, err
	}
	return x, x.link()
}

func asJSON[T any](list []T) string {
	text, _ := json.Marshal(append([]T{}, list...)) // the callers' types always encode
	return string(text)
}

func (x *facts) read(ctx context.Context, s *recipe.Session, whole bool) (err error) {
	if err := s.Send(ctx, "SET LOCAL search_path = ''"); err != nil {
		return err
	}
	var changed []map[string]string
	for _, m := range x.family.Members {
		for _, c := range m.Changes {
			changed = append(changed, map[string]string{"schema": m.Table.Name.Schema, "table": m.Table.Name.Name, "column": c.Column.Name})
		}
	}
	if x.Tables, err = server.ReadRows[table](ctx, s.Conn, expand(tablesQuery, x.Version), asJSON(changed)); err != nil {
		return err
	}
	if x.Objects, err = server.ReadRows[object](ctx, s.Conn, expand(objectsQuery, x.Version), asJSON(changed), whole); err != nil {
		return err
	}
	accounts, err := server.ReadRows[account](ctx, s.Conn, accountQuery, asJSON(x.schemas()))
	if err != nil {
		return err
	}
	x.Account = *accounts[0]
	if err := x.readRelations(ctx, s); err != nil {
		return err
	}
	if x.Functions, err = server.ReadRows[calls.Function](ctx, s.Conn, functionsQuery, ""); err != nil || len(x.Functions) == 0 {
		return err
	}
	called, err := server.ReadRows[calls.Function](ctx, s.Conn, functionsQuery, asJSON(calls.Names(x.Functions)))
	x.Functions = append(x.Functions, called...)
	return err
}

func (x *facts) readRelations(ctx context.Context, s *recipe.Session) error {
	var related []int64
	var counters []schema.Name
	for _, t := range x.Tables {
		related = append(related, t.ID)
	}
	for _, o := range x.Objects {
		recipe.AddOnce(&related, o.Rel, o.Other)
	}
	for _, c := range x.family.Linked {
		if c.Counter != nil {
			counters = append(counters, c.Counter.Name)
		}
	}
	for _, n := range s.Journal.EarlierNotesOf(sequenceNote) {
		counters = append(counters, n.Table)
	}
	relations, err := server.ReadRows[relation](ctx, s.Conn, relationsQuery, server.IDs(related), asJSON(counters))
	x.Relations = map[int64]*relation{}
	for _, r := range relations {
		x.Relations[r.ID] = r
	}
	return err
}

// link gives each table its changes, and puts parents first.
func (x *facts) link() error {
	for _, m := range x.family.Members {
		if !slices.ContainsFunc(x.Tables, func(t *table) bool { return t.name() == m.Table.Name }) {
			return fmt.Errorf("%s changed while it was read", m.Table.Name)
		}
	}
	var depth func(*table) int
	depth = func(t *table) (d int) {
		for _, parent := range t.Parents {
			d = max(d, 1+depth(x.tableOf(parent)))
		}
		return d
	}
	depths := map[*table]int{}
	for _, t := range x.Tables {
		t.Member, depths[t] = x.family.Member(x.tableOf(t.Root).name()), depth(t)
	}
	// Another table's check or index can depend on a function that is replaced. Making it again would read that table.
	for _, o := range x.of(kindCheck, kindIndex, kindStatistics) {
		if x.tableOf(o.Rel) == nil && !x.isReplaced(o.Rel) && !x.attached(o) {
			o.Kind = ""
		}
	}
	slices.SortStableFunc(x.Tables, func(a, b *table) int { return cmp.Compare(depths[a], depths[b]) })
	return nil
}

// tableOf returns the table with this OID, or nil.
func (x *facts) tableOf(id int64) *table {
	if i := slices.IndexFunc(x.Tables, func(t *table) bool { return t.ID == id }); i >= 0 {
		return x.Tables[i]
	}
	return nil
}

// where returns the objects that meet a condition, each after those that it depends on.
func (x *facts) where(wanted func(*object) bool) (found []*object) {
	for _, o := range x.Objects {
		if wanted(o) {
			found = append(found, o)
		}
	}
	return found
}

// of returns the objects of some kinds.
func (x *facts) of(kinds ...kind) []*object {
	return x.where(func(o *object) bool { return slices.Contains(kinds, o.Kind) })
}

// on returns a table's objects of some kinds.
func (x *facts) on(t *table, kinds ...kind) []*object {
	return x.where(func(o *object) bool { return o.Rel == t.ID && slices.Contains(kinds, o.Kind) })
}

func (x *facts) owner(o *object) string {
	if o.Detail.Owner != "" {
		return o.Detail.Owner
	}
	return x.Relations[o.Rel].Owner
}
