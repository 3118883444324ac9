package sqltypes

import (
	"time"

	"gorm.io/gorm"
)

// Model takes the place of [gorm.Model]. It has the same fields, columns and
// index, with a key of type K:
//
//	type Order struct {
//		sqltypes.Model[sqltypes.Snowflake]
//		Item string
//	}
type Model[K Key] struct {
	ID        K `gorm:"primarykey"`
	CreatedAt time.Time
	UpdatedAt time.Time
	DeletedAt gorm.DeletedAt `gorm:"index"`
}
