//go:build unix

package peers_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"testing"

	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/keywright/keywright/gormplugin"
	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/sqltypes"
)

// starting returns a process's start: it opens a new GORM on db's pool, registers
// the plugin unless config is nil, and reads a row for each model.
func starting(db *gorm.DB, config *gormplugin.Config, models ...any) func() error {
	return func() (err error) {
		fresh, err := gorm.Open(db.Dialector, &gorm.Config{Logger: logger.Discard})
		if err == nil && config != nil {
			plugin := gormplugin.New(*config)
			defer func() { err = errors.Join(err, plugin.Close()) }()
			err = fresh.Use(plugin)
		}
		for i := 0; i < len(models) && err == nil; i++ {
			err = fresh.Limit(1).Find(models[i]).Error
		}
		return err
	}
}

// BenchmarkStart compares a start with the plugin with one without it. The pool has its connections already.
func BenchmarkStart(b *testing.B) {
	for _, engine := range testdb.All() {
		b.Run(engine.Name, func(b *testing.B) {
			db := testdb.GORM(b, engine.DSN(b))
			models := manyModels()
			if err := db.AutoMigrate(models[0]); err != nil {
				b.Fatal(err)
			}
			versus := func(config gormplugin.Config, models ...any) func(*testing.B) {
				return func(b *testing.B) { race(b, starting(db, &config, models...), starting(db, nil, models...)) }
			}
			b.Run("use", versus(gormplugin.Config{}))
			b.Run("lease", versus(gormplugin.Config{Lease: true}))
			b.Run("models=1", versus(gormplugin.Config{}, models[0]))
			if err := db.AutoMigrate(models...); err != nil {
				b.Fatal(err)
			}
			b.Run(fmt.Sprint("models=", len(models)), versus(gormplugin.Config{}, models...))
		})
	}
}

// A numbered model has a table of its own for each T.
type numbered[T any] struct {
	ID      sqltypes.UUID
	Name    string
	Balance int64
}

var modelNumbers = map[reflect.Type]int{}

func (numbered[T]) TableName() string { return fmt.Sprint("model", modelNumbers[reflect.TypeFor[T]()]) }

// manyModels returns 256 models. They are declared types, as an application's are, which reflection cannot make.
func manyModels() (models []any) {
	add := func(t reflect.Type, model any) { modelNumbers[t], models = len(models), append(models, model) }
	models64[[1]byte](add)
	models64[[2]byte](add)
	models64[[3]byte](add)
	models64[[4]byte](add)
	return models
}

func models64[T any](add func(reflect.Type, any)) {
	models16[*[1]T](add)
	models16[*[2]T](add)
	models16[*[3]T](add)
	models16[*[4]T](add)
}

func models16[T any](add func(reflect.Type, any)) {
	models4[*[1]T](add)
	models4[*[2]T](add)
	models4[*[3]T](add)
	models4[*[4]T](add)
}

func models4[T any](add func(reflect.Type, any)) {
	add(reflect.TypeFor[*[1]T](), new(numbered[*[1]T]))
	add(reflect.TypeFor[*[2]T](), new(numbered[*[2]T]))
	add(reflect.TypeFor[*[3]T](), new(numbered[*[3]T]))
	add(reflect.TypeFor[*[4]T](), new(numbered[*[4]T]))
}

// BenchmarkCommand compares keywright --version with a Go program that does nothing.
func BenchmarkCommand(b *testing.B) {
	empty := filepath.Join(b.TempDir(), "main.go")
	if err := os.WriteFile(empty, []byte("package main\nfunc main() {}\n"), 0o600); err != nil {
		b.Fatal(err)
	}
	running := func(source string) func() error {
		program := filepath.Join(b.TempDir(), "program")
		build := exec.CommandContext(b.Context(), "go", "build", "-o", program, source)
		build.Dir = filepath.Join(testdb.Root(), "cmd", "keywright")
		if out, err := build.CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, out)
		}
		return func() error { return exec.CommandContext(b.Context(), program, "--version").Run() }
	}
	race(b, running("."), running(empty))
}
