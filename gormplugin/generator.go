package gormplugin

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/keywright/keywright/internal/gormkey"
	"github.com/keywright/keywright/internal/keytype"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/sqltypes"
)

// A NamedGenerator is a source of keys with a name, for [Config.Generators].
type NamedGenerator struct {
	name   string
	key    reflect.Type
	source source // nil where there is no generator behind the name
	// snowflakes is the same generator, if its keys are Snowflakes.
	snowflakes keys.Generator[sqltypes.Snowflake]
}

// Named makes g fill the fields that are tagged `keywright:"name"`. It is called
// with the statement's context.
//
// If K is a declared type such as ulid.ULID, rather than int64 or string, a
// primary key of that type needs no tag: it takes the first generator of K.
// The types of sqltypes are the exception. Without a tag they take [Config.UUID]
// or the Snowflake generator, and never one from Named.
//
// K must be an integer, a string, or an array with Value and Scan methods.
func Named[K comparable](name string, g keys.Generator[K]) NamedGenerator {
	named := NamedGenerator{name: name, key: reflect.TypeFor[K]()}
	if g != nil {
		named.source = &typedSource[K]{generator: g}
		named.snowflakes, _ = g.(keys.Generator[sqltypes.Snowflake])
	}
	return named
}

// NamedFunc is [Named] for a function that returns a new key, such as ulid.Make.
func NamedFunc[K comparable](name string, next func() K) NamedGenerator {
	if next == nil {
		return Named[K](name, nil)
	}
	return Named(name, funcGenerator[K](next))
}

type funcGenerator[K any] func() K

func (f funcGenerator[K]) Next(context.Context) (K, error) { return f(), nil }

func (f funcGenerator[K]) Fill(_ context.Context, dst []K) error {
	for i := range dst {
		dst[i] = f()
	}
	return nil
}

const uuidv4Generator = "uuidv4"

// settings has the field of Config that replaces each built-in generator.
var settings = map[string]string{keytype.UUIDv7Generator: "UUID", uuidv4Generator: "UUIDv4", keytype.SnowflakeGenerator: "Snowflake"}

func (c Config) builtIn(snowflake keys.Generator[sqltypes.Snowflake]) []NamedGenerator {
	return []NamedGenerator{
		Named(keytype.UUIDv7Generator, cmp.Or(c.UUID, keys.UUIDv7())),
		Named(uuidv4Generator, cmp.Or(c.UUIDv4, keys.UUIDv4())),
		Named(keytype.SnowflakeGenerator, snowflake),
	}
}

func validate(generators []NamedGenerator) error {
	taken := []string{"", gormkey.OptOut}
	for _, g := range generators {
		switch {
		case settings[g.name] != "":
			return fmt.Errorf("the generator name %q is reserved; set Config.%s to replace that generator, or choose another name", g.name, settings[g.name])
		case slices.Contains(taken, g.name):
			return fmt.Errorf("the generator name %q is reserved or in use; choose another", g.name)
		case g.source == nil:
			return fmt.Errorf("the generator %q is nil", g.name)
		case !gormkey.Holds(g.key, g.key):
			// Given a slice of structs, Find drops the condition and returns every row.
			return fmt.Errorf("the generator %q makes %s, which GORM cannot use as a key; "+
				"use an integer, a string, or an array with Value and Scan methods", g.name, g.key)
		}
		taken = append(taken, g.name)
	}
	return nil
}

func names(generators []NamedGenerator) []string {
	all := make([]string, len(generators))
	for i, g := range generators {
		all[i] = g.name
	}
	return all
}
