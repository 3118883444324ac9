package mysql

import (
	"context"
	"fmt"
	"slices"

	"github.com/keywright/keywright/convert/internal/mysql/mirror"
	"github.com/keywright/keywright/convert/internal/mysql/server"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

func memberNames(j *recipe.Journal) []string {
	return recipe.Map(j.Members, func(name schema.Name) string { return name.Name })
}

// noted returns the tables that have a note of one kind.
func noted(j *recipe.Journal, kind string) []string {
	var tables []string
	for _, n := range j.NotesOf(kind) {
		recipe.AddOnce(&tables, n.Table.Name)
	}
	return tables
}

func (r *converter) Finish(j *recipe.Journal) []recipe.Task {
	tasks := r.tidyTasks(j, memberNames(j))
	for _, n := range j.NotesOf(sequenceNote) {
		if len(n.Names) == 3 {
			tasks = append(tasks, recipe.Task{Phase: recipe.Finish, Title: "Move the sequence " + n.Names[2] + " past the keys", SQL: moveSequence(n)})
		}
	}
	for _, table := range noted(j, checkNote) {
		if j.KeepsOld { // the old tables have those names
			break
		}
		tasks = append(tasks, recipe.Task{Phase: recipe.Finish, Title: "Copy " + table + " once more, to give its checks their names",
			SQL: []string{"-- the steps above, for this table alone and with no change of type"},
			Run: func(ctx context.Context, s *recipe.Session) error { return r.restoreChecks(ctx, s, table) }})
	}
	return tasks
}

// moveSequence returns the statements for a sequenceNote.
func moveSequence(n recipe.Note) []string {
	sequence := &schema.Counter{Name: schema.Name{Schema: n.Names[1], Name: n.Names[2]}}
	return engine.MariaDB.AdvanceSequence(sequence, schema.ColumnName{Table: n.Table, Column: n.Names[0]})
}

// tidyTasks drops the old tables once the swap is whole, or strips them if they are kept. That frees the names, which it gives back.
func (r *converter) tidyTasks(j *recipe.Journal, members []string) []recipe.Task {
	w, flag := way(j.Back), flagName(j.Table.Name)
	old, logs := recipe.Map(members, w.old), recipe.Map(members, w.log)
	title, sql := "Take the foreign keys and triggers off the old tables", []string{mirror.SetFlag(flag, false), "DROP TABLE IF EXISTS " + engine.MySQL.QuoteList(logs)}
	if !j.KeepsOld {
		slices.Reverse(old)
		// With checks on, a table that anything still refers to is not dropped.
		title, sql = "Drop the old tables", []string{"SET foreign_key_checks = 1",
			"DROP TABLE IF EXISTS " + engine.MySQL.QuoteList(slices.Concat(old, logs, recipe.Map(members, (!w).log), []string{flag}))}
	}
	tasks := []recipe.Task{{Phase: recipe.Finish, Title: title, SQL: sql, Run: func(ctx context.Context, s *recipe.Session) error {
		if err := r.finishSwap(ctx, s, w, members); err != nil {
			return err
		}
		if err := reportUnlogged(ctx, s); err != nil {
			return err
		}
		if err := r.checkOldTables(ctx, s, w, members); err != nil {
			return err
		}
		// A server may not drop tables that refer to each other.
		if err := r.dropForeignKeys(ctx, s, recipe.Map(members, w.old)); err != nil {
			return err
		}
		return r.Ensure(ctx, s, func() (drops []string, err error) {
			for _, table := range members {
				names := mirror.LogTriggers(table) // of a way back that is no longer wanted
				if j.KeepsOld && err == nil {
					names, err = server.TriggerNames(ctx, s, w.old(table))
				}
				drops = append(drops, dropTriggers(names)...)
			}
			return append(drops, sql...), err
		})
	}}}
	for _, table := range noted(j, triggerNote) {
		tasks = append(tasks, recipe.Task{Phase: recipe.Finish, Title: "Give the triggers of " + table + " their names",
			SQL: showRenames(j, triggerNote, table, "CREATE TRIGGER %s <as it was>; DROP TRIGGER %s"),
			Run: func(ctx context.Context, s *recipe.Session) error { return r.restoreTriggers(ctx, s, table) }})
	}
	for _, table := range noted(j, foreignKeyNote) {
		clauses := showRenames(j, foreignKeyNote, table, "DROP FOREIGN KEY %[2]s, ADD CONSTRAINT %[1]s <as it was>")
		tasks = append(tasks, recipe.Task{Phase: recipe.Finish, Title: "Give the foreign keys of " + table + " their names",
			SQL: []string{alter(table, append(clauses, inPlace)...)},
			Run: func(ctx context.Context, s *recipe.Session) error { return r.restoreForeignKeys(ctx, s, table, w, nil) }})
	}
	return tasks
}

// showRenames fills a format with each real name and its stand-in.
func showRenames(j *recipe.Journal, kind, table, format string) []string {
	var shown []string
	for _, n := range j.NotesOf(kind) {
		if n.Table.Name == table && len(n.Names) == 2 {
			shown = append(shown, fmt.Sprintf(format, quote(n.Names[0]), quote(n.Names[1])))
		}
	}
	return shown
}

// restoreForeignKeys gives a table's foreign keys their real names. One that
// refers to the copy of one of the originals is pointed back at that original.
func (r *converter) restoreForeignKeys(ctx context.Context, s *recipe.Session, table string, w way, originals []string) error {
	return r.Ensure(ctx, s, func() ([]string, error) {
		d, err := readDefinition(ctx, s, table)
		if err != nil {
			return nil, err
		}
		var clauses []string
		for _, key := range d.ForeignKeys {
			name, parent := realName(s.Journal, foreignKeyNote, key.Name), key.Parent
			if i := slices.Index(recipe.Map(originals, w.copy), parent); i >= 0 {
				parent = originals[i]
			}
			if name != key.Name {
				clauses = append(clauses, "DROP FOREIGN KEY "+quote(key.Name), addKey(key, name, parent))
			}
		}
		if len(clauses) == 0 {
			return nil, nil
		}
		return []string{alter(table, append(clauses, inPlace)...)}, nil
	})
}
