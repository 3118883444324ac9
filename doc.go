// Package keywright is the place to start. It has no code: import the packages below.
//
// Keywright makes primary keys for Go applications on MySQL, MariaDB, PostgreSQL and
// SQLite. With GORM, put a key type in your struct and register the plugin:
//
//	type Order struct {
//		ID         sqltypes.Snowflake // a BIGINT, assigned on create
//		CustomerID sqltypes.UUID      // a foreign key: never assigned
//	}
//
//	plugin := gormplugin.New(gormplugin.Config{Lease: true})
//	if err := db.Use(plugin); err != nil {
//		return err
//	}
//	defer plugin.Close()
//
//	err := db.Create(&Order{CustomerID: customer.ID}).Error
//
// Without GORM, make the key yourself and pass it to any driver:
//
//	id := keys.NewUUIDv7()
//	_, err := db.ExecContext(ctx, "INSERT INTO customers (id) VALUES (?)", id)
//
// # Making keys
//
//   - [github.com/keywright/keywright/sqltypes] has the key types.
//   - [github.com/keywright/keywright/gormplugin] assigns them in GORM.
//   - [github.com/keywright/keywright/keys] makes UUIDs and Snowflakes.
//   - [github.com/keywright/keywright/keys/sequence] counts in your database.
//   - [github.com/keywright/keywright/keys/opaque] hides a key behind a public ID.
//   - [github.com/keywright/keywright/keys/keystest] has keys for tests.
//
// # The keys that you have
//
// The command keywright does these jobs, and so can your own program:
//
//   - [github.com/keywright/keywright/audit] finds keys that will run out or waste
//     space.
//   - [github.com/keywright/keywright/benchmarks] measures what each kind of key costs.
//   - [github.com/keywright/keywright/convert] changes a key's type while the
//     application runs.
//
// The README lists the manual's pages, which walk through each job.
package keywright
