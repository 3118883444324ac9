package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/recipe"
)

// bystanderNote is the kind of note for a table that the RENAME locks, and leaves as it is.
const bystanderNote = "bystander"

// bystanders returns the tables outside the family whose writers can make a RENAME
// fail half-way. To rename a table, MariaDB takes InnoDB's lock on each of its
// children, which the writers of that child and of its own children hold.
func (f *family) bystanders() []string {
	if !f.mariaDB {
		return nil
	}
	var tables []string
	for _, n := range f.neighbours {
		recipe.AddOnce(&tables, n.table.Name.Name)
		for _, key := range n.table.ReferencedBy {
			if key.Table.Schema == n.table.Name.Schema && f.original(key.Table.Name) == nil {
				recipe.AddOnce(&tables, key.Table.Name)
			}
		}
	}
	return tables
}

// checkBystanders makes sure that no table has come to refer to a neighbour since the plan was made.
func (f *family) checkBystanders(ctx context.Context, s *recipe.Session) error {
	known := f.bystanders()
	if len(known) == 0 {
		return nil
	}
	for _, n := range f.neighbours {
		children, err := readChildren(ctx, s, n.table.Name.Name)
		if err != nil {
			return err
		}
		for _, child := range children {
			if !slices.Contains(known, child) && f.original(child) == nil {
				return fmt.Errorf("%s has gained a foreign key to %s, so nothing was swapped: run this command again", child, n.table.Name.Name)
			}
		}
	}
	return nil
}

func rename(from, to string) string { return quote(from) + " TO " + quote(to) }

// renameStatement swaps some members with their copies.
func (r *converter) renameStatement(w way, members, bystanders []string) string {
	var renames []string
	for _, name := range members {
		renames = append(renames, rename(name, w.old(name)), rename(w.copy(name), name))
	}
	return r.renameAmong(renames, bystanders)
}

// renameAmong returns one statement for some renames. On MariaDB it passes over a table
// that does not exist. It also renames such a table to each bystander, which does
// nothing but take the bystander's metadata lock before the first real rename.
func (r *converter) renameAmong(renames, bystanders []string) string {
	if !r.mariaDB {
		return "RENAME TABLE " + strings.Join(renames, ", ")
	}
	for _, name := range bystanders {
		renames = append(renames, rename(recipe.OwnName("absent", name), name))
	}
	return "RENAME TABLE IF EXISTS " + strings.Join(renames, ", ")
}

// renameTask swaps the tables. The old ones lose their foreign keys to other
// tables in the same packet, or their stale rows would keep parents from being deleted.
func (f *family) renameTask() recipe.Task {
	statements := []string{f.renameStatement(f.way, f.names(), f.bystanders())}
	for _, t := range f.tables {
		var drops []string
		for _, key := range t.definition.ForeignKeys {
			names := []string{key.Name}
			if number, ok := strings.CutPrefix(key.Name, t.Name+"_ibfk_"); ok { // a server renames these with their table, but MariaDB only before 12.1
				names = append(names, t.old+"_ibfk_"+number)
			}
			switch {
			case key.Database == "" && f.table(key.Parent) != nil:
			case f.mariaDB:
				drops = append(drops, recipe.Map(names, func(name string) string { return "DROP FOREIGN KEY IF EXISTS " + quote(name) })...)
			default:
				drops = append(drops, "DROP FOREIGN KEY "+quote(names[len(names)-1]))
			}
		}
		if len(drops) > 0 {
			statements = append(statements, alter(t.old, append(drops, inPlace)...))
		}
	}
	return recipe.Task{Phase: recipe.Swap, Title: "Swap the tables", SQL: statements, Run: func(ctx context.Context, s *recipe.Session) error {
		err := s.Retry(ctx, func() error {
			if begun, err := swapBegun(ctx, s, f.way, f.names()); begun || err != nil {
				return err
			}
			if err := f.checkUntouched(ctx, s); err != nil {
				return err
			}
			err := f.Together(ctx, s, statements...)
			if begun, _ := swapBegun(ctx, s, f.way, f.names()); begun {
				return nil // a foreign key that is left goes with its old table
			}
			return err
		})
		if err != nil {
			return err
		}
		return f.finishSwap(ctx, s, f.way, f.names())
	}}
}
