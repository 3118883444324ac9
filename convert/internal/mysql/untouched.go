package mysql

// TRUNCATE and ALTER fire no triggers, so a copy would miss them. Each table's
// state is noted before the proof, and checked before the swap. One of them can
// still slip in ahead of the RENAME, so the old tables are checked once more.

import (
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// stateNote is the kind of note whose names are the states of its table.
const stateNote = "state"

// states returns a digest of each table's definition, triggers and InnoDB ID. A
// TRUNCATE changes that ID, and a RENAME keeps it. A table that does not exist has
// no digest, and one with an unusual name has one for each ID that may be its own.
func (r *converter) states(ctx context.Context, s *recipe.Session, tables []string) (map[string][]string, error) {
	database, err := recipe.Ask[string](ctx, s, "SELECT DATABASE()")
	if err != nil {
		return nil, err
	}
	view := map[bool]string{false: "innodb_tables", true: "innodb_sys_tables"}[r.mariaDB]
	ids, err := readRows(ctx, s, "SELECT name, table_id FROM information_schema."+view)
	if err != nil {
		return nil, err
	}
	states := map[string][]string{}
	for _, table := range tables {
		d, err := readDefinition(ctx, s, table)
		if engine.MissingTable(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		triggers, err := triggerNames(ctx, s, table)
		if err != nil {
			return nil, err
		}
		slices.Sort(triggers)
		file := regexp.MustCompile("(?i)^" + filePattern(database) + "/" + filePattern(table) + "$")
		for _, id := range ids {
			if file.MatchString(id[0]) {
				sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", id[1], d.shape(), triggers))
				states[table] = append(states[table], fmt.Sprintf("%x", sum[:8]))
			}
		}
		if states[table] == nil {
			return nil, fmt.Errorf("information_schema.%s does not list %s", view, table)
		}
	}
	return states, nil
}

// noteStates records the members' states in the journal.
func (f *family) noteStates(ctx context.Context, s *recipe.Session) error {
	var states map[string][]string
	err := s.Retry(ctx, func() (err error) {
		states, err = f.states(ctx, s, f.names())
		return err
	})
	if err != nil {
		return err
	}
	j := s.Journal
	j.Forget(stateNote)
	for _, t := range f.tables {
		j.Notes = append(j.Notes, recipe.Note{Kind: stateNote, Table: schema.Name{Name: t.name}, Names: states[t.name]})
	}
	return s.Save(ctx)
}

// firstTouched returns a member that has left its noted state, or "". Now gives a member's present name.
func (r *converter) firstTouched(ctx context.Context, s *recipe.Session, members []string, now func(string) string) (string, error) {
	states, err := r.states(ctx, s, mapTo(members, now))
	for _, n := range s.Journal.NotesOf(stateNote) {
		present := states[now(n.Table.Name)]
		if present != nil && !slices.ContainsFunc(present, func(state string) bool { return slices.Contains(n.Names, state) }) {
			return n.Table.Name, nil
		}
	}
	return "", err
}

// checkOldTables keeps the old tables if one has a change that the new one lacks.
func (r *converter) checkOldTables(ctx context.Context, s *recipe.Session, members []string) error {
	table, err := r.firstTouched(ctx, s, members, oldName)
	if table != "" {
		return fmt.Errorf("%s was altered or truncated just as it was swapped, and the new table lacks that change. "+
			"The old one is kept as %s: repeat the change, drop the old table, and run this command again", table, oldName(table))
	}
	return err
}

// checkUntouched looks for what no trigger sees, and may have happened since the proof.
func (f *family) checkUntouched(ctx context.Context, s *recipe.Session) error {
	for _, t := range f.tables {
		if err := f.checkTable(ctx, s, t); err != nil {
			return err
		}
	}
	if err := f.checkShapes(ctx, s); err != nil {
		return err
	}
	if err := f.checkAttached(ctx, s); err != nil {
		return err
	}
	if err := f.checkBystanders(ctx, s); err != nil {
		return err
	}
	table, err := f.firstTouched(ctx, s, f.names(), func(name string) string { return name })
	if table != "" {
		return fmt.Errorf("%s has been truncated or rebuilt since the proof, so nothing was swapped: run this command again", table)
	}
	return err
}

func (f *family) checkTable(ctx context.Context, s *recipe.Session, t *member) error {
	original, err := readDefinition(ctx, s, t.name)
	if err != nil {
		return err
	}
	triggers, err := f.readTriggers(ctx, s, t.name)
	if err != nil {
		return err
	}
	all := len(triggers)
	triggers = slices.DeleteFunc(triggers, func(g trigger) bool { return recipe.Ours(g.name) })
	children, err := readChildren(ctx, s, t.name)
	if err != nil {
		return err
	}
	if original.text() != t.definition.text() || !slices.Equal(triggers, t.triggers) || all != len(triggers)+len(triggerEvents) ||
		slices.ContainsFunc(children, func(child string) bool { return f.table(child) == nil }) {
		return fmt.Errorf("%s, its triggers or the foreign keys to it have changed, so nothing was swapped: %s", t.name, startAgain)
	}
	return nil
}
