package check

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/logger"
	"gorm.io/gorm/schema"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/gormkey"
	"github.com/keywright/keywright/internal/keytype"
	live "github.com/keywright/keywright/internal/schema"
)

// A storedKey is a field that holds keys, with the column that stores it.
type storedKey struct {
	field  *gormkey.Column
	form   form
	db     *database
	table  *live.Table
	column *live.Column
}

// name returns table.column, for a message.
func (d *database) name(table *live.Table, column *live.Column) string {
	return d.shortName(table).String() + "." + column.Name
}

// isStored is false for a field that is no key, or that a query fills.
func isStored(field *gormkey.Column) bool {
	return field.Stored().Form != "" && (!field.IgnoreMigration || field.Creatable)
}

// column checks the column of one of the model's fields. Assigned says that the plugin fills the field.
func (c *checker) column(model *schema.Schema, field *gormkey.Column, assigned bool) error {
	if !isStored(field) {
		return nil
	}
	f := formOf(field)
	d, table := c.table(model)
	if table == nil || table.Column(field.DBName) == nil {
		if field.Creatable {
			c.missing(model, field)
		}
		return nil
	}
	column := table.Column(field.DBName)
	key := storedKey{field, f, d, table, column}
	c.keys, c.seen[column] = append(c.keys, key), true

	switch {
	case c.isBridged(key):
		return nil
	case !f.fits(d.engine, column.Type):
		if kept, err := key.keepsTextInBytes(); err != nil {
			return err
		} else if !kept {
			c.misfit(key, assigned)
			return nil
		}
	case column.Counter != nil && assigned:
		c.report("%s is auto-increment, and a counter is not safe beside Snowflakes; %s",
			d.name(table, column), d.dropCounter(table, column))
	}
	err := c.contents(key, slices.Contains(c.plugin.Model(model).Snowflakes, field))
	if errors.Is(err, errNoLease) { // as on a database that is read-only for now
		c.partial, err = true, nil
	}
	return err
}

// isBridged reports whether both text and bytes will do in the column.
func (c *checker) isBridged(key storedKey) bool {
	return key.form.UUID && key.db.engine.Name == engine.MySQL.Name && c.plugin.Bridged(key.table.Name.Name, key.column.Name)
}

func (c *checker) misfit(key storedKey, assigned bool) {
	d, table, column := key.db, key.table, key.column
	c.report("%s is %s, but %s is stored as %s; %s",
		d.name(table, column), strings.ToLower(column.Type.SQL), key.field, key.form.columnType(d.engine), d.retype(table, column, key.form, assigned))
}

func (c *checker) missing(model *schema.Schema, field *gormkey.Column) {
	d, table := c.table(model)
	if table == nil {
		c.report("the table %s does not exist; run your migrations first", model.Table)
		return
	}
	remedy := "add it as " + formOf(field).columnType(d.engine)
	for _, other := range table.Columns {
		if strings.EqualFold(other.Name, field.DBName) {
			remedy = "the table has " + d.engine.Quote(other.Name) + `, which differs in case, so tag the field gorm:"column:` + other.Name + `"`
		}
	}
	c.report("the column %s.%s of %s does not exist; %s", model.Table, field.DBName, field, remedy)
}

// referrers follows the database's own foreign keys from a column that holds
// the key, and checks that each column on the way is wide enough for it.
func (c *checker) referrers(key storedKey, parent *live.Table, parentColumn *live.Column) {
	d := key.db
	for _, reference := range parent.ReferencedBy {
		pair, table := slices.Index(reference.ParentColumns, parentColumn.Name), d.tables.Table(reference.Table)
		if pair < 0 || table == nil {
			continue
		}
		column := table.Column(reference.Columns[pair])
		if column == nil || c.seen[column] {
			continue
		}
		c.seen[column] = true
		if key.form.overflows(column.Type) {
			c.report("%s is %s, but refers to %s, which holds %s and needs %s; %s", d.name(table, column), strings.ToLower(column.Type.SQL),
				d.name(parent, parentColumn), key.field, key.form.columnType(d.engine), d.retype(table, column, key.form, false))
		}
		c.referrers(key, table, column)
	}
}

// binding checks a key of bytes on PostgreSQL, where a uuid and a bytea can both
// hold it. The types of sqltypes always suit a uuid, and other types a bytea.
// Whether they suit the other depends on the driver's mode, so the server is asked.
func (c *checker) binding(key storedKey) error {
	d, name := key.db, key.db.name(key.table, key.column)
	table, column := d.engine.QuoteName(d.shortName(key.table)), d.engine.Quote(key.column.Name)
	isOurs, isUUID := key.form.Generator != "", key.column.Type.Kind == live.UUID
	if isOurs == isUUID {
		return nil
	}
	sample := reflect.New(valueType(key.field)).Elem()
	if keytype.IsByteArray(sample.Type()) {
		sample.Index(0).SetUint(1) // some types send a zero key as NULL
	}
	question := "SELECT octet_length(CAST(? AS bytea))"
	if isUUID {
		question = "SELECT octet_length(uuid_send(CAST(? AS uuid)))"
	}
	var size int
	// A refusal is an answer. So it is not logged, and it must not abort the caller's transaction.
	quiet := d.session.Session(&gorm.Session{NewDB: true, Logger: logger.Discard})
	quiet.DisableNestedTransaction = false
	err := quiet.Transaction(func(tx *gorm.DB) error {
		q := &gorm.Statement{DB: tx, Context: tx.Statement.Context} // around the callbacks, which could send it to a replica
		gorm.Expr(question, sample.Interface()).Build(q)
		return tx.Statement.ConnPool.QueryRowContext(q.Context, q.SQL.String(), q.Vars...).Scan(&size)
	})
	switch {
	case isUUID && engine.BadValue(err):
		c.report("%s is uuid, to which this connection sends %s as bytes that it refuses; use pgx's default mode, or declare the field as sqltypes.UUID", name, key.field)
	case err != nil:
		return err
	case size != keytype.UUIDLen:
		c.report("%s is bytea, to which this connection sends %s as text; use pgx's default mode, or run: ALTER TABLE %s ALTER COLUMN %s TYPE uuid USING encode(%[4]s, 'hex')::uuid",
			name, key.field, table, column)
	}
	return nil
}
