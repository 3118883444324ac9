// Generate runs the generators of gorm.io/gen, ent and gqlgen. One program holds
// them all, so that only one is linked.
package main

import (
	"errors"
	"log"
	"os"

	"entgo.io/ent/entc"
	"entgo.io/ent/entc/gen"
	"github.com/99designs/gqlgen/api"
	"github.com/99designs/gqlgen/codegen/config"
	gormgen "gorm.io/gen"

	"github.com/keywright/keywright/internal/test/integration/recipes/gormgen/orders"
)

func main() {
	queries := gormgen.NewGenerator(gormgen.Config{OutPath: "gormgen/query"})
	queries.ApplyBasic(orders.Order{})
	queries.Execute() // it panics on an error
	if err := errors.Join(entc.Generate("./ent/schema", &gen.Config{}), gqlgen("graph")); err != nil {
		log.Fatal(err)
	}
}

func gqlgen(dir string) error {
	if err := os.Chdir(dir); err != nil {
		return err
	}
	settings, err := config.LoadConfig("gqlgen.yml")
	if err != nil {
		return err
	}
	return api.Generate(settings)
}
