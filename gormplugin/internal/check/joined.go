package check

// Joins("Owner") reads another model's table with no statement on that model, so
// it counts as a use of that model too.

import (
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/schema"
)

// joinedBy returns a statement on each model that Joins names by its relation.
// They have the connection of stmt, and are never run.
func joinedBy(stmt *gorm.Statement) (joined []*gorm.Statement) {
	for _, join := range stmt.Joins {
		model := stmt.Schema
		for name := range strings.SplitSeq(join.Name, ".") {
			if model = related(model, name); model == nil { // the join is SQL
				break
			}
			joined = append(joined, &gorm.Statement{DB: stmt.DB, ConnPool: stmt.ConnPool, Context: stmt.Context, Schema: model, Table: model.Table})
		}
	}
	return joined
}

// related returns the model at the other end of a relation, or nil.
func related(model *schema.Schema, name string) *schema.Schema {
	model.Relationships.Mux.RLock()
	defer model.Relationships.Mux.RUnlock()
	if relation := model.Relationships.Relations[name]; relation != nil {
		return relation.FieldSchema
	}
	return nil
}
