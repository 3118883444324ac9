// Package orders has the model from which gorm.io/gen makes queries.
package orders

import (
	"github.com/keywright/keywright/internal/test/integration/recipes/gormgen/ids"
	"github.com/keywright/keywright/sqltypes"
)

// An Order has a key of each kind.
type Order struct {
	sqltypes.Model[ids.Order]
	PublicID sqltypes.UUID `keywright:"uuidv4"`
}
