package dsn

import (
	"context"
	"database/sql/driver"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

func (c postgresConfig) connector(unprepared bool) driver.Connector {
	cfg := *c.ConnConfig
	cfg.DialFunc = observed(cfg.DialFunc)
	if unprepared && !c.choseMode {
		cfg.DefaultQueryExecMode = pgx.QueryExecModeExec
	}
	if c.schema == "" {
		return stdlib.GetConnector(cfg)
	}
	check := stdlib.OptionAfterConnect(c.checkSchema)
	withPath := cfg.Copy()
	withPath.RuntimeParams["search_path"] = pgx.Identifier{c.schema}.Sanitize()
	return schemaConnector{stdlib.GetConnector(*withPath, check), stdlib.GetConnector(cfg, check)}
}

// A schemaConnector asks for a search_path when it connects. A pooler may refuse
// that, and then it connects without: the schema may well be the role's default.
type schemaConnector struct {
	driver.Connector
	withoutPath driver.Connector
}

func (c schemaConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil && strings.Contains(err.Error(), "unsupported startup parameter") {
		return c.withoutPath.Connect(ctx)
	}
	return conn, err
}

// checkSchema refuses a connection that would work in another schema. Tables that
// were created there would be a second registry.
func (c postgresConfig) checkSchema(ctx context.Context, conn *pgx.Conn) error {
	var current string
	err := conn.QueryRow(ctx, "SELECT COALESCE(current_schema(), '')", pgx.QueryExecModeExec).Scan(&current)
	if err == nil && current != c.schema {
		err = fmt.Errorf("the schema %.64q cannot be selected; check that it exists and that this user may use it, "+
			"and behind a pooler make it the user's default with ALTER ROLE … SET search_path", c.schema)
	}
	if err != nil {
		_ = conn.Close(ctx)
	}
	return err
}
