package mysql

// One RENAME TABLE swaps a whole family. On MySQL it is atomic. MariaDB renames
// one table after another, and when one fails, it can fail to undo the others too.
// So only the catalog says what a RENAME did.
//
// Half a swap is always finished, never undone: the application may have written
// to the new tables, and triggers still keep the other copies in step.

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/mysql/mirror"
	"github.com/keywright/keywright/convert/internal/mysql/server"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// unloggedNote is the kind of note for a table whose swap is in no binary log.
const unloggedNote = "unlogged"

// notInEngine is the error of a table that the server lists, and InnoDB does not have.
const notInEngine = "1932"

func (*converter) Swapped(ctx context.Context, s *recipe.Session, j *recipe.Journal) (bool, error) {
	return swapBegun(ctx, s, way(j.Back), memberNames(j))
}

// swapBegun reports whether any member has been renamed.
func swapBegun(ctx context.Context, s *recipe.Session, w way, members []string) (bool, error) {
	for _, name := range members {
		if exists, err := exists(ctx, s, w.old(name)); exists || err != nil {
			return exists, err
		}
	}
	return false, nil
}

// finishSwap returns nil once the catalog shows each copy under its member's name.
func (r *converter) finishSwap(ctx context.Context, s *recipe.Session, w way, members []string) error {
	return s.Retry(ctx, func() error {
		if err := r.mendTornCopies(ctx, s, w, members); err != nil {
			return err
		}
		left, err := unswapped(ctx, s, w, members)
		if len(left) == 0 || err != nil {
			return err
		}
		if begun, err := swapBegun(ctx, s, w, members); err != nil {
			return err
		} else if !begun {
			return fmt.Errorf("%s has not been swapped, so nothing was dropped", left[0])
		}
		if err := noteUnlogged(ctx, s, members, left); err != nil {
			return err
		}
		if err := r.Together(ctx, s, r.renameStatement(w, left, noted(s.Journal, bystanderNote))); err != nil {
			return fmt.Errorf("the swap is half done, and the application may not find %s until this command has finished it: %w",
				strings.Join(left, " and "), err)
		}
		if left, err = unswapped(ctx, s, w, members); len(left) > 0 {
			return fmt.Errorf("the server did not swap %s, so nothing was dropped", left[0])
		}
		return err
	})
}

// unswapped returns the members whose copies do not have their names yet.
func unswapped(ctx context.Context, s *recipe.Session, w way, members []string) ([]string, error) {
	var left []string
	for _, name := range members {
		var present []string
		for _, table := range []string{name, w.copy(name), w.old(name)} {
			if exists, err := exists(ctx, s, table); err != nil {
				return nil, err
			} else if exists {
				present = append(present, table)
			}
		}
		triggers, err := server.TriggerNames(ctx, s, name)
		if err != nil {
			return nil, err
		}
		isOriginal := slices.Contains(triggers, mirror.StepTriggers(name)[0])
		switch hasCopy := slices.Contains(present, w.copy(name)); {
		case hasCopy && len(present) == 2:
			left = append(left, name)
		case len(present) == 3:
			return nil, fmt.Errorf("another table has taken the name %s in the middle of the swap, so nothing was dropped: "+
				"rename that one, and run this command again", name)
		case hasCopy || isOriginal || !slices.Contains(present, name):
			return nil, fmt.Errorf("%s or its copy was removed in the middle of the swap, and only %q is left, so nothing was dropped: "+
				"give that table the name %[1]s, the new types and its foreign keys, drop its triggers that start with %[3]s, and run this command again", name, present, recipe.Prefix)
		}
	}
	return left, nil
}

// mendTornCopies reunites each copy with its rows. Where MariaDB fails to undo a
// rename, it moves the definition back to the copy's name, and leaves the rows under
// the member's. The same rename then fails again, and undoing that one moves the rows.
func (r *converter) mendTornCopies(ctx context.Context, s *recipe.Session, w way, members []string) error {
	for _, name := range members {
		if _, err := exists(ctx, s, w.copy(name)); engine.Code(err) != notInEngine {
			continue
		}
		failed := r.Together(ctx, s, r.renameAmong([]string{rename(w.copy(name), name)}, noted(s.Journal, bystanderNote)))
		if _, err := exists(ctx, s, w.copy(name)); err != nil {
			return fmt.Errorf("the swap is half done, and the application will not find %s until this command has finished it: %w", name, cmp.Or(failed, err))
		}
	}
	return nil
}

// noteUnlogged records the members that a failed RENAME has swapped, since the binary log has no failed statements.
func noteUnlogged(ctx context.Context, s *recipe.Session, members, left []string) error {
	if logging, err := recipe.Ask[bool](ctx, s, "SELECT @@log_bin"); !logging {
		return err
	}
	for _, name := range members {
		if !slices.Contains(left, name) {
			s.Journal.Notes = append(s.Journal.Notes, recipe.Note{Kind: unloggedNote, Table: schema.Name{Name: name}})
		}
	}
	return s.Save(ctx)
}

// reportUnlogged returns an error, once, if the replicas have missed a part of the swap.
func reportUnlogged(ctx context.Context, s *recipe.Session) error {
	tables := noted(s.Journal, unloggedNote)
	if len(tables) == 0 {
		return nil
	}
	s.Journal.Forget(unloggedNote)
	if err := s.Save(ctx); err != nil {
		return err
	}
	return fmt.Errorf("the swap is complete on this server, but the binary log lacks that of %s, because a RENAME failed half-way: "+
		"run this command again, then take a new backup, and make each replica again", strings.Join(tables, " and "))
}

func exists(ctx context.Context, s *recipe.Session, table string) (bool, error) {
	_, err := server.Rows(ctx, s, "SHOW CREATE TABLE "+quote(table))
	if engine.MissingTable(err) {
		return false, nil
	}
	return err == nil, err
}
