package mysql

import (
	"context"
	"math/big"
	"slices"

	"github.com/keywright/keywright/convert/internal/mysql/server"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/schema"
)

func (f *family) swapTasks() []recipe.Task {
	tasks := []recipe.Task{f.sealTask()}
	for _, t := range f.tables {
		if len(t.triggers) > 0 {
			tasks = append(tasks, f.standInTask(t))
		}
		if slices.ContainsFunc(t.Table.Columns, func(c *schema.Column) bool { return c.Counter != nil && !f.losesCounter(c) }) {
			tasks = append(tasks, f.counterTask(t))
		}
	}
	if f.keepsOld {
		tasks = append(tasks, recipe.Task{Phase: recipe.Swap, Title: "Log the writes to the copies, for the way back", SQL: []string{},
			Run: func(ctx context.Context, s *recipe.Session) error { return f.startLogging(ctx, s, !f.way) }})
	}
	for _, n := range f.neighbours {
		tasks = append(tasks, f.repointTask(n))
	}
	return append(tasks, f.renameTask())
}

// counterTask carries AUTO_INCREMENT over, so that no deleted row's key is used again.
func (f *family) counterTask(t *member) recipe.Task {
	set := func(next string) string { return alter(t.Copy, "AUTO_INCREMENT = "+next, "ALGORITHM=INPLACE") }
	return recipe.Task{Phase: recipe.Swap, Title: "Carry over the counter of " + t.Name, SQL: []string{set("<the original's>")},
		Run: func(ctx context.Context, s *recipe.Session) error {
			var next *big.Int
			behind := func() (err error) {
				next, err = counterAhead(ctx, s, t)
				return err
			}
			if err := s.Retry(ctx, behind); next == nil || err != nil {
				return err
			}
			return f.UnderLock(ctx, s, []string{t.Name, t.Copy}, func() error {
				if err := behind(); next == nil || err != nil {
					return err
				}
				return s.Send(ctx, set(next.String()))
			})
		}}
}

// counterAhead returns the original's counter, or nil if the copy's has reached it.
func counterAhead(ctx context.Context, s *recipe.Session, t *member) (*big.Int, error) {
	var counters [2]big.Int
	for i, table := range []string{t.Name, t.Copy} {
		d, err := readDefinition(ctx, s, table)
		if err != nil {
			return nil, err
		}
		counters[i].SetString("0"+d.Counter, 10)
	}
	if counters[0].Cmp(&counters[1]) <= 0 {
		return nil, nil
	}
	return &counters[0], nil
}

// repointTask makes a neighbour refer to the copies. A foreign key follows its
// parent through a rename, so it would otherwise end up on the old table.
func (f *family) repointTask(n *neighbour) recipe.Task {
	name := n.table.Name.Name
	var clauses []string
	for i, key := range f.toCopies(name, n.keys) {
		clauses = append(clauses, "DROP FOREIGN KEY "+quote(n.keys[i].Name), addKey(key, key.Name, key.Parent))
	}
	var statements []string
	if keep := keepIndexes(n.table); len(keep) > 0 {
		statements = append(statements, alter(name, append(keep, inPlace)...))
	}
	statements = append(statements, alter(name, append(clauses, inPlace)...))
	return recipe.Task{Phase: recipe.Swap, Title: "Point the foreign keys of " + name + " at the copies", SQL: statements,
		Run: func(ctx context.Context, s *recipe.Session) error {
			return f.Ensure(ctx, s, func() ([]string, error) {
				d, err := readDefinition(ctx, s, name)
				if err != nil || hasKey(d.ForeignKeys, f.toCopies(name, n.keys)[0].Name) {
					return nil, err
				}
				return statements, nil
			})
		}}
}

// readChildren returns the tables of this database that have a foreign key to a table.
func readChildren(ctx context.Context, s *recipe.Session, table string) ([]string, error) {
	return s.Texts(ctx, "SELECT DISTINCT table_name FROM information_schema.referential_constraints WHERE constraint_schema = DATABASE() "+
		"AND unique_constraint_schema = DATABASE() AND CAST(referenced_table_name AS BINARY) = "+server.HexText(table))
}
