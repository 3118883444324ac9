package gormplugin

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"

	"github.com/keywright/keywright/gormplugin/internal/check"
	"github.com/keywright/keywright/gormplugin/internal/leasing"
	"github.com/keywright/keywright/gormplugin/internal/target"
	"github.com/keywright/keywright/internal/keytype"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/sqlregistry"
	"github.com/keywright/keywright/sqltypes"
)

// Config says where keys come from. The zero Config assigns UUIDs and touches no table.
type Config struct {
	// Lease makes db.Use create Keywright's tables and lease a Snowflake node
	// from that database. Keys are unique only among those who lease from the
	// same database, so shards must share one Plugin or one generator.
	// A create that goes to another database fails with [ErrSchema] while a
	// registry there has leased the same node to another process.
	// If the database is down or read-only, db.Use still succeeds: creates that need
	// a Snowflake fail until there is a lease, and the generator's Health says why.
	// Default: no lease.
	Lease bool
	// Namespace is the set of nodes to lease from. Default "default".
	Namespace string
	// Nodes are the nodes that may be leased. Leave out those that another library's
	// generators still use. Default: all.
	Nodes keys.NodeRange
	// Layout is the leased generator's layout. Default: the default layout.
	Layout keys.Layout
	// Logger hears of trouble with the lease. Default: nothing is logged.
	Logger *slog.Logger

	// Snowflake is a generator of your own, instead of Lease. You close it.
	// Default: none, and creating a row whose Snowflake is zero fails.
	Snowflake keys.Generator[sqltypes.Snowflake]
	// UUID fills UUID primary keys that have no tag, and fields that are tagged
	// uuidv7. It may be a [keys.Snowflake128], which you close, or a generator of
	// package keystest. Default [keys.UUIDv7].
	UUID keys.Generator[sqltypes.UUID]
	// UUIDv4 fills fields that are tagged uuidv4. Default [keys.UUIDv4].
	UUIDv4 keys.Generator[sqltypes.UUID]

	// Generators are further generators, from [Named]. Default: none.
	Generators []NamedGenerator

	// Bridge lists, as "table.column", the columns that keywright convert is
	// changing from text UUIDs to BINARY(16) on MySQL or MariaDB. Each statement
	// then works on either type, so the swap needs no stop. AutoMigrate leaves
	// these columns as they are. Default: none.
	Bridge []string
}

// A Plugin is a [gorm.Plugin]. It may be registered with several databases,
// which then share its generators.
type Plugin struct {
	config Config
	models atomic.Pointer[map[*schema.Schema]*model] // copied on write: every statement reads it

	origins origins
	checker atomic.Pointer[check.Plugin]
	unsure  atomic.Bool // some table could not be looked at; see afterUse
	guards  sync.Map    // from a gorm.DB's callbacks to its *compare.Guard

	mu         sync.Mutex
	generators []NamedGenerator // nil until the first Initialize
	leased     *keys.Snowflake
	closed     bool
}

// New returns a plugin to pass to db.Use, which reports any error in the config.
func New(config Config) *Plugin { return &Plugin{config: config} }

// Name returns "keywright".
func (*Plugin) Name() string { return "keywright" }

// Initialize is called by db.Use. The context of db.WithContext(ctx).Use bounds
// its wait for the migration and for a node, which takes 30 s at most.
func (p *Plugin) Initialize(db *gorm.DB) error {
	if err := p.bridge().Validate(); err != nil {
		return fmt.Errorf("gormplugin: %w", err)
	}
	if err := p.start(db); err != nil {
		return fmt.Errorf("gormplugin: %w", err)
	}
	failOnTakenKeys(db)
	on := db.Callback()
	return errors.Join(
		p.guard(db),
		drawKeys(db),
		p.checkAtFirstUse(db),
		on.Update().Before("gorm:update").Register("keywright:keep_keys", p.keepStoredKeys),
		on.Create().Before(firstToFollowAssign(db)).Register("keywright:assign", p.assign),
		on.Create().Before("gorm:create").Register("keywright:before_insert", p.beforeInsert),
		on.Create().Before("gorm:save_after_associations").Register("keywright:after_insert", afterInsert),
		on.Query().Before("gorm:query").Register("keywright:conditions", p.repairWhere),
		on.Row().Before("gorm:row").Register("keywright:conditions", p.repairWhere),
		on.Delete().Before("gorm:delete").Register("keywright:conditions", p.repairWhere),
		on.Update().Before("gorm:update").Register("keywright:conditions", p.repairUpdate),
	)
}

// firstToFollowAssign names the callback before which keys are assigned. That is
// before a transaction begins, and after dbresolver has chosen the database.
func firstToFollowAssign(db *gorm.DB) string {
	switch create := db.Callback().Create(); {
	case create.Get(target.ResolverCallback) == nil:
		return "*" // a resolver that is registered later goes ahead of this
	case create.Get("gorm:begin_transaction") != nil:
		return "gorm:begin_transaction"
	}
	return "gorm:before_create" // SkipDefaultTransaction is set
}

func (p *Plugin) start(db *gorm.DB) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	config := p.config
	switch {
	case p.closed:
		return fmt.Errorf("%w; make a new plugin", keys.ErrClosed)
	case p.generators != nil:
		return nil
	case config.Lease && config.Snowflake != nil:
		return errors.New("both Lease and Snowflake are set; choose one")
	case !config.Lease && (config.Namespace != "" || config.Nodes != keys.NodeRange{} || config.Layout != keys.Layout{} || config.Logger != nil):
		return errors.New("a Namespace, Nodes, a Layout or a Logger needs Lease; set it, or configure your own generator")
	}
	if err := validate(config.Generators); err != nil {
		return err
	}
	if !config.Lease {
		p.generators = append(config.builtIn(config.Snowflake), config.Generators...)
		return nil
	}
	pool, err := db.DB()
	if err != nil {
		return fmt.Errorf("find the *sql.DB to lease from: %w; pass a generator as Config.Snowflake instead", err)
	}
	registry := leasing.New(pool, sqlregistry.Config{Namespace: config.Namespace, Nodes: config.Nodes})
	p.leased, err = keys.NewSnowflake(db.Statement.Context, keys.SnowflakeConfig{
		Registry: registry, Layout: config.Layout, Logger: config.Logger, StartInOutage: true,
	})
	if err != nil {
		return err
	}
	generators := config.builtIn(p.leased)
	for i, g := range generators {
		if g.name == keytype.SnowflakeGenerator {
			generators[i].source = guardedSource{g.source, registry}
		}
	}
	p.generators = slices.Concat(generators, config.Generators)
	return nil
}

// Snowflake returns the generator that [Config.Lease] started, for its health,
// its statistics, or keys outside GORM. It is nil before db.Use and without Lease.
func (p *Plugin) Snowflake() *keys.Snowflake {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.leased
}

// Close gives back the leased node, if any. Call it before closing the
// database. Generators that the config supplied stay open.
func (p *Plugin) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	if p.leased == nil {
		return nil
	}
	return p.leased.Close()
}
