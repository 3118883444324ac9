package gormplugin_test

import (
	"database/sql/driver"
	"errors"
	"slices"
	"testing"

	"gorm.io/gorm"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/sqltypes"
)

func refusesToBind(result *gorm.DB) bool {
	return slices.ContainsFunc(result.Statement.Vars, func(v any) bool {
		_, err := driver.DefaultParameterConverter.ConvertValue(v)
		return errors.Is(err, sqltypes.ErrInvalid)
	})
}

func TestASpreadKeyIsJudgedByItsColumn(t *testing.T) {
	type Reading struct {
		ID    uint
		Level int
		Hash  []byte
		Label string
	}
	db := using(t)
	statements := func(column string, list any) []*gorm.DB {
		return []*gorm.DB{
			db.Select(column+" IN (?)", list).Find(&[]Reading{}),
			db.Exec("DELETE FROM readings WHERE level = ? AND "+column+" in (?) AND level = ?", uint8(1), list, uint8(2)),
			db.Joins("JOIN readings r ON r."+column+" IN (?)", list).Find(&[]Reading{}),
			db.Model(&Reading{ID: 1}).Update("id", db.Raw("SELECT max(id) FROM readings WHERE "+column+" NOT IN (?)", list)),
		}
	}
	ascending := [16]byte{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}
	for _, key := range [][16]byte{keys.NewUUIDv7(), keys.NewUUIDv4(), {}, ascending} {
		for _, result := range slices.Concat(statements("hash", key), statements("label", key), []*gorm.DB{db.Delete(&Reading{}, key)}) {
			if !refusesToBind(result) {
				t.Errorf("%x is spread in %s", key, result.Statement.SQL.String())
			}
		}
		lists := []*gorm.DB{db.Delete(&Reading{}, key[:15]), db.Delete(&Reading{}, make([]int, 16)), db.Exec("INSERT INTO readings VALUES (?)", key[:])}
		for _, result := range slices.Concat(statements("level", key[:]), statements("id", key[:]), lists) {
			if refusesToBind(result) {
				t.Errorf("the numbers %v are refused in %s", key, result.Statement.SQL.String())
			}
		}
	}
}
