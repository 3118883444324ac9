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

// Reaches reports whether one copy's writes cascade to another, or the other's proof covers it.
func (f *family) Reaches(from, to copier.Table) bool {
	child := f.tables[slices.IndexFunc(f.tables, func(t *member) bool { return t.Title() == to.Title() })]
	return cascadesTo(from.Title(), child) || slices.ContainsFunc(child.Loop, func(t *mirror.Table) bool { return t.Title() == from.Title() })
}

// acts reports whether a foreign key's action changes the child.
func acts(action string) bool { return action != "RESTRICT" && action != "NO ACTION" }

// Loosen undoes what the Swap phase has done, if that has begun. Once the copies are
// in step, it gives them the foreign keys that repeat the cascades. Each write
// that those and the triggers came too late for has then ended, so the proof sees it.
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
	if err == nil {
		err = s.Exec(ctx, mirror.SetFlag(f.flag, false))
	}
	if err == nil && joined && f.mariaDB {
		err = server.OutlastPrepared(ctx, s)
	}
	return err
}

// cascades reports whether a foreign key changes the child on any event.
func cascades(k *schema.ForeignKey) bool { return acts(k.OnDelete) || acts(k.OnUpdate) }

// lenientKeys returns a copy's foreign keys until it is sealed. A row that the original no longer
// has must not keep the application from changing a parent. A trigger catches that error. But none
// is there for a parent outside the family, or for a cascade, so there the copy's row gives way.
func (f *family) lenientKeys(t *member) (keys []foreignKey) {
	for i, key := range f.toCopies(t.Name, t.definition.ForeignKeys) {
		at := slices.IndexFunc(t.Table.ForeignKeys, func(k *schema.ForeignKey) bool { return k.Name == t.definition.ForeignKeys[i].Name })
		if at < 0 { // it is newer than the catalog that was read
			keys = append(keys, key)
			continue
		}
		k := t.Table.ForeignKeys[at]
		deleted, updated := f.changesUnseen(k)
		onDelete, onUpdate := deleted && !acts(k.OnDelete), updated && !acts(k.OnUpdate)
		if !cascades(k) && (onDelete || onUpdate) {
			continue
		}
		// The servers let no cascade set a column that is generated, or that an expression uses.
		onUpdate = onUpdate && !slices.ContainsFunc(k.Columns, func(name string) bool {
			c := t.Table.Column(name)
			return c.Generated || t.users(c) != nil || slices.ContainsFunc(t.Table.Columns, func(g *schema.Column) bool { return strings.Contains(g.Expression, quote(name)) })
		})
		if onDelete || onUpdate {
			key.Name += "_lenient"
			key.Rest = defaultAction.ReplaceAllString(key.Rest, "") + map[bool]string{false: " ON UPDATE CASCADE", true: " ON DELETE CASCADE"}[onDelete]
		}
		keys = append(keys, key)
	}
	return keys
}

// changesUnseen reports whether the row that a copy refers to can be deleted, and whether its key can be updated, outside our triggers.
func (f *family) changesUnseen(k *schema.ForeignKey) (deleted, updated bool) {
	parent := f.Member(k.Parent)
	if parent == nil {
		return true, true
	}
	return slices.ContainsFunc(parent.Table.ForeignKeys, cascades), slices.ContainsFunc(parent.Table.ForeignKeys, func(above *schema.ForeignKey) bool {
		return cascades(above) && overlap(above.Columns, k.ParentColumns)
	})
}

func overlap(columns, others []string) bool {
	return slices.ContainsFunc(columns, func(name string) bool { return slices.Contains(others, name) })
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
