package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/postgres/server"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// The kinds of note that the recipe keeps.
const (
	// validateNote names a foreign key that was valid before the swap.
	validateNote = "validate"
	// partitionedKeyNote is about a partitioned table's foreign key. Its names are the
	// key's own, its comment, and the schema, table and name of one of its parts.
	partitionedKeyNote = "partitioned key"
	// alwaysNote names an identity column that was GENERATED ALWAYS.
	alwaysNote = "always"
	// sequenceNote has the type and the bounds of a sequence that the swap widens.
	sequenceNote = "sequence"
	// copiesNote says that the conversion makes copies.
	copiesNote = "copies"
	// functionsNote says that the swap replaces functions.
	functionsNote = "functions"
)

// notes returns what the Finish phase has to do.
func (x *facts) notes() []recipe.Note {
	notes := []recipe.Note{{Kind: copiesNote}}
	if len(x.of(kindFunction)) > 0 {
		notes = append(notes, recipe.Note{Kind: functionsNote})
	}
	// A partition's key comes before that of its table.
	for _, o := range slices.Backward(x.of(kindForeignKey, kindInheritedKey)) {
		switch leaf, table := x.leafKey(o), x.Relations[o.Rel].name(); {
		case leaf == o && o.Detail.Valid:
			notes = append(notes, recipe.Note{Kind: validateNote, Table: table, Names: []string{o.Name}})
		case leaf != o && leaf != nil:
			part := x.Relations[leaf.Rel]
			notes = append(notes, recipe.Note{Kind: partitionedKeyNote, Table: table, Names: []string{o.Name, o.Detail.Comment, part.Schema, part.Name, leaf.Name}})
		}
	}
	return notes
}

// Finish validates the foreign keys, and drops what is left. There is no abort by
// then, so a table or a constraint that has since been dropped must not stop it.
func (pg *converter) Finish(j *recipe.Journal) (tasks []recipe.Task) {
	if len(j.NotesOf(copiesNote)) == 0 {
		return nil
	}
	if notes := j.NotesOf(validateNote); len(notes) > 0 {
		tasks = append(tasks, validateTask(notes))
	}
	for _, n := range j.NotesOf(partitionedKeyNote) {
		if len(n.Names) == 5 {
			tasks = append(tasks, pg.partitionedKeyTask(n))
		}
	}
	l := layoutOf(j)
	last := patientTask(recipe.Finish, "Drop the logs", dropHome(l), l.copies().drop())
	if !j.KeepsOld {
		last = patientTask(recipe.Finish, "Drop the old tables", append(last.SQL, dropHome(l.reversed()), l.retired().drop())...)
	} else if len(j.NotesOf(functionsNote)) > 0 { // the triggers that refuse their writes go with the logs
		tasks = append(tasks, recipe.Task{Phase: recipe.Finish, Title: "Wait for statements that may call the old functions", SQL: []string{}, Run: server.Outlast})
	}
	drop, keepsOld := last.Run, j.KeepsOld
	last.Run = func(ctx context.Context, s *recipe.Session) error {
		err := pg.dropFences(ctx, s, l)
		if err == nil && !keepsOld { // the swap may have prepared a way back that is no longer wanted
			err = pg.stopLoggingTask(recipe.Finish, l.reversed()).Run(ctx, s)
		}
		if err != nil {
			return err
		}
		return drop(ctx, s)
	}
	return append(tasks, last)
}

// dropHome drops the logs and their functions, and with those any trigger that still calls one.
func dropHome(l layout) string {
	return fmt.Sprintf("DROP SCHEMA IF EXISTS %s, %s CASCADE", l.home(), l.doneHome())
}

func patientTask(phase recipe.Phase, title string, sql ...string) recipe.Task {
	return recipe.Task{Phase: phase, Title: title, SQL: sql, Run: func(ctx context.Context, s *recipe.Session) error { return server.Patiently(ctx, s, sql...) }}
}

// validateTask validates foreign keys, which blocks no write. Those of one table have to take turns.
func validateTask(notes []recipe.Note) recipe.Task {
	task := recipe.Task{Phase: recipe.Finish, Title: "Validate the foreign keys"}
	var tables []schema.Name
	byTable := map[schema.Name][]string{}
	for _, n := range notes {
		validate := "ALTER TABLE " + quoteName(n.Table) + " VALIDATE CONSTRAINT " + quote(strings.Join(n.Names, ""))
		recipe.AddOnce(&tables, n.Table)
		task.SQL, byTable[n.Table] = append(task.SQL, validate), append(byTable[n.Table], validate)
	}
	var jobs []recipe.Job
	for _, table := range tables {
		jobs = append(jobs, func(ctx context.Context, s *recipe.Session) error {
			for _, validate := range byTable[table] {
				switch err := server.Patiently(ctx, s, validate); {
				case engine.Code(err) == "23503":
					return fmt.Errorf("the swap is done, but some rows break a constraint that counted as valid, so mend or delete them: %w", err)
				case err != nil && !isGone(err):
					return err
				}
			}
			return nil
		})
	}
	task.Run = func(ctx context.Context, s *recipe.Session) error { return s.Each(ctx, jobs) }
	return task
}

func isGone(err error) bool { return engine.Code(err) == "42P01" || engine.Code(err) == "42704" }

// partitionedKeyTask gives a partitioned table a foreign key that all its partitions have.
// The server takes theirs as its parts, and reads no rows.
func (pg *converter) partitionedKeyTask(n recipe.Note) recipe.Task {
	table, name := quoteName(n.Table), quote(n.Names[0])
	add := "ALTER TABLE " + table + " ADD CONSTRAINT " + name + " "
	return recipe.Task{Phase: recipe.Finish, Title: fmt.Sprintf("Give %s its foreign key %s", n.Table, n.Names[0]), SQL: []string{add + "<as its partitions have it>"},
		Run: func(ctx context.Context, s *recipe.Session) error {
			found, err := server.ReadRows[struct {
				Definition string
				Tables     []string
			}](ctx, s.Conn, `SELECT pg_get_constraintdef(oid) AS definition, ARRAY(SELECT relid::text FROM pg_partition_tree(to_regclass($1))
					UNION SELECT confrelid::regclass::text WHERE has_table_privilege(confrelid, 'UPDATE, DELETE, TRUNCATE')) AS tables
				FROM pg_constraint WHERE conrelid = to_regclass($3) AND conname = $4
					AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = to_regclass($1) AND conname = $2)`,
				table, n.Names[0], quoteName(schema.Name{Schema: n.Names[2], Name: n.Names[3]}), n.Names[4])
			if len(found) == 0 || err != nil {
				return err
			}
			locking := &server.Locking{Statements: []string{add + found[0].Definition, "COMMENT ON CONSTRAINT " + name + " ON " + table + " IS " + recipe.Literal(n.Names[1])}}
			for _, table := range found[0].Tables {
				locking.Claims = append(locking.Claims, server.Claim{Name: table})
			}
			return pg.Run(ctx, s, locking)
		}}
}

// stopLoggingTask drops the triggers on the originals.
func (pg *converter) stopLoggingTask(phase recipe.Phase, l layout) recipe.Task {
	return recipe.Task{Phase: phase, Title: "Stop logging", SQL: []string{"DROP TRIGGER _kw_log ON <each table>"}, Run: func(ctx context.Context, s *recipe.Session) error {
		drops, err := triggerDrops(ctx, s, "_kw_log", string(l.home()))
		if err != nil {
			return err
		}
		return pg.runAll(ctx, s, drops)
	}}
}

// triggerDrops finds the triggers of one name by the schema of their functions, so a table that was renamed meanwhile is found too.
func triggerDrops(ctx context.Context, s *recipe.Session, trigger, home string) (drops []*server.Locking, err error) {
	tables, err := s.Texts(ctx, "SELECT tgrelid::regclass::text FROM pg_trigger JOIN pg_proc p ON p.oid = tgfoid WHERE tgname = $1 AND pronamespace = to_regnamespace($2)", trigger, home)
	for _, table := range tables {
		drops = append(drops, &server.Locking{Claims: []server.Claim{{Name: table}}, Statements: []string{"DROP TRIGGER " + trigger + " ON " + table}})
	}
	return drops, err
}

// Undo takes the triggers off, and drops the copies.
func (pg *converter) Undo(_ context.Context, _ *recipe.Session, j *recipe.Journal) (tasks []recipe.Task, err error) {
	if l := layoutOf(j); len(j.NotesOf(alwaysNote)) == 0 {
		tasks = []recipe.Task{pg.stopLoggingTask(recipe.Undo, l),
			patientTask(recipe.Undo, "Drop the copies and the logs", dropHome(l), dropHome(l.reversed()), l.copies().drop(), l.retired().drop())}
	}
	for _, n := range j.NotesOf(alwaysNote) {
		tasks = append(tasks, pg.lockedTask(recipe.Undo, "Make the identity refuse writers' keys again", []server.Claim{{Name: quoteName(n.Table)}},
			"ALTER TABLE "+quoteName(n.Table)+" ALTER "+quote(strings.Join(n.Names, ""))+" SET GENERATED ALWAYS"))
	}
	return tasks, nil
}

// lockedTask returns a task that runs statements in one transaction, under locks that keep everyone else out.
func (pg *converter) lockedTask(phase recipe.Phase, title string, claims []server.Claim, sql ...string) recipe.Task {
	l := &server.Locking{Claims: claims, Statements: sql}
	return recipe.Task{Phase: phase, Title: title, SQL: l.Shown(), Run: func(ctx context.Context, s *recipe.Session) error { return pg.Run(ctx, s, l) }}
}
