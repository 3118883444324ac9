// Package ids declares typed keys for models that lie in other packages.
package ids

import "github.com/keywright/keywright/sqltypes"

type order struct{}

func (order) KeyPrefix() string { return "ord" }

// Order is the key of an order.
type Order = sqltypes.SnowflakeOf[order]
