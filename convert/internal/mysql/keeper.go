package mysql

import (
	"context"

	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/copier"
	"github.com/keywright/keywright/convert/internal/mysql/mirror"
	"github.com/keywright/keywright/convert/internal/mysql/server"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// A family is the [copier.Family] of its tables.

func (f *family) Stamps(ctx context.Context, s *recipe.Session) (map[string]string, error) {
	found, err := f.stamps(ctx, s, f.names())
	stamps := map[string]string{}
	for _, t := range f.tables {
		stamps[t.Title()] = found[t.Name]
	}
	return stamps, err
}

func (*family) Outlast(ctx context.Context, s *recipe.Session) error {
	return server.OutlastSnapshots(ctx, s)
}

// Reaches reports whether one copy's writes cascade to another.
func (f *family) Reaches(from, to copier.Table) bool {
	child := f.tables[slices.IndexFunc(f.tables, func(t *member) bool { return t.Title() == to.Title() })]
	return slices.ContainsFunc(child.Table.ForeignKeys, func(k *schema.ForeignKey) bool {
		return k.Parent.String() == from.Title() && (acts(k.OnDelete) || acts(k.OnUpdate))
	})
}

// acts reports whether a foreign key's action changes the child.
func acts(action string) bool { return action != "RESTRICT" && action != "NO ACTION" }

// Loosen undoes what the Swap phase has done, if that has begun. Once the copies are
// in step, it gives them the foreign keys that repeat the cascades.
func (f *family) Loosen(ctx context.Context, s *recipe.Session, joined bool) error {
	sealed, err := recipe.Ask[bool](ctx, s, "SELECT sealed FROM "+quote(f.flag))
	if err != nil || !sealed && !joined {
		return err
	}
	if sealed { // no neighbour may rely on a copy that can be wrong
		err = f.pointBack(ctx, s, f.way, f.names())
	}
	for _, t := range f.tables {
		if err == nil {
			err = f.setForeignKeys(ctx, s, t.Copy, f.lenientKeys(t))
		}
	}
	if err != nil {
		return err
	}
	return s.Exec(ctx, mirror.SetFlag(f.flag, false))
}

// lenientKeys returns a copy's foreign keys until it is sealed. A row that the original
// no longer has must not keep the application from deleting a parent outside the family.
func (f *family) lenientKeys(t *member) (keys []foreignKey) {
	for i, key := range f.toCopies(t.Name, t.definition.ForeignKeys) {
		original := t.definition.ForeignKeys[i]
		key.Rest = defaultAction.ReplaceAllString(key.Rest, "")
		switch {
		case original.Database == "" && f.table(original.Parent) != nil, strings.Contains(key.Rest, ") ON DELETE "):
			keys = append(keys, f.toCopies(t.Name, t.definition.ForeignKeys)[i])
		case strings.Contains(key.Rest, ") ON UPDATE "):
			key.Name, key.Rest = key.Name+"_lenient", key.Rest+" ON DELETE CASCADE"
			keys = append(keys, key)
		}
	}
	return keys
}

// setForeignKeys leaves one of our own tables, if it exists, with just some foreign keys. It goes by their names.
func (r *converter) setForeignKeys(ctx context.Context, s *recipe.Session, table string, keys []foreignKey) error {
	return r.Ensure(ctx, s, func() ([]string, error) {
		d, err := readDefinition(ctx, s, table)
		if engine.MissingTable(err) && keys == nil {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		return changeKeys(table, d.ForeignKeys, keys), nil
	})
}

func changeKeys(table string, have, want []foreignKey) []string {
	var clauses []string
	for _, key := range have {
		if !hasKey(want, key.Name) {
			clauses = append(clauses, "DROP FOREIGN KEY "+quote(key.Name))
		}
	}
	for _, key := range want {
		if !hasKey(have, key.Name) {
			clauses = append(clauses, addKey(key, key.Name, key.Parent))
		}
	}
	if clauses == nil {
		return nil
	}
	return []string{alter(table, append(clauses, inPlace)...)}
}

// sealTask makes sure that the copies miss no write from now on, and gives them their true foreign keys.
func (f *family) sealTask() recipe.Task {
	task := recipe.Task{Phase: recipe.Swap, Title: "Seal the copies", SQL: []string{mirror.SetFlag(f.flag, true)}}
	for _, t := range f.tables {
		task.SQL = slices.Concat(task.SQL, []string{t.AwaitMisses()}, changeKeys(t.Copy, f.lenientKeys(t), f.toCopies(t.Name, t.definition.ForeignKeys)))
	}
	task.Run = func(ctx context.Context, s *recipe.Session) error {
		err := s.Exec(ctx, task.SQL[0])
		for _, t := range f.tables {
			if err == nil {
				err = s.Retry(ctx, func() error { return t.CheckSealed(ctx, s) })
			}
		}
		for _, t := range f.tables {
			if err == nil {
				err = f.setForeignKeys(ctx, s, t.Copy, f.toCopies(t.Name, t.definition.ForeignKeys))
			}
		}
		return err
	}
	return task
}
