package gormplugin

import (
	"context"
	"database/sql/driver"
	"fmt"
	"reflect"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/logger"
)

// SQLLogger wraps a GORM logger so that it prints binary keys as their text,
// not as '<binary>'. A logger that hides parameters still hides them.
func SQLLogger(inner logger.Interface) logger.Interface { return sqlLogger{inner} }

type sqlLogger struct{ logger.Interface }

// LogMode keeps the wrapper in place for db.Debug.
func (l sqlLogger) LogMode(level logger.LogLevel) logger.Interface {
	return sqlLogger{l.Interface.LogMode(level)}
}

func (l sqlLogger) ParamsFilter(ctx context.Context, sql string, params ...any) (string, []any) {
	if filter, ok := l.Interface.(gorm.ParamsFilter); ok {
		sql, params = filter.ParamsFilter(ctx, sql, params...)
	}
	params = slices.Clone(params) // they are the statement's own
	for i, param := range params {
		key, ok := param.(interface {
			driver.Valuer
			fmt.Stringer
		})
		if !ok || reflect.Indirect(reflect.ValueOf(param)).Kind() != reflect.Array {
			continue
		}
		if v, _ := key.Value(); reflect.TypeOf(v) == reflect.TypeFor[[]byte]() {
			params[i] = key.String()
		}
	}
	return sql, params
}

// explain returns a statement as GORM would log it.
func explain(stmt *gorm.Statement) string {
	sql, params := stmt.SQL.String(), stmt.Vars
	if filter, ok := stmt.Logger.(gorm.ParamsFilter); ok {
		sql, params = filter.ParamsFilter(stmt.Context, sql, params...)
	}
	return stmt.Explain(sql, params...)
}
