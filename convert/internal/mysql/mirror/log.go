package mirror

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/mysql/server"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine/sqltext"
	"github.com/keywright/keywright/internal/schema"
)

// logColumn names a column of the key in the log. The log's own is "id".
func logColumn(c *schema.Column) string { return recipe.OwnName("key", c.Name) }

// CreateLog returns the statement that creates the log. Its ID is no AUTO_INCREMENT,
// whose lock an UPDATE on MariaDB would hold to its end.
func (t *Table) CreateLog() string {
	columns := []string{"id bigint unsigned PRIMARY KEY"}
	for _, c := range t.key() {
		words := t.Definition.Column(c.Name)[1:]
		// The type ends where the first attribute begins.
		end := slices.IndexFunc(words[1:], func(word string) bool {
			return slices.Contains([]string{"NOT", "NULL", "DEFAULT", "GENERATED", "AUTO_INCREMENT", "COMMENT", "INVISIBLE", "CHECK", "ON"}, word) || word[0] == '/'
		})
		if end >= 0 {
			words = words[:end+1]
		}
		columns = append(columns, logColumn(c)+" "+strings.Join(words, " ")+" NULL")
	}
	options := slices.DeleteFunc(sqltext.MySQL.Fields(t.Definition.Options), func(option string) bool {
		return !strings.HasPrefix(option, "CHARSET=") && !strings.HasPrefix(option, "COLLATE=")
	})
	return fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (%s) ENGINE=InnoDB %s", quote(t.Log), strings.Join(columns, ", "), strings.Join(options, " "))
}

// entry returns the values of an entry in the log.
func (t *Table) entry(value func(*schema.Column) string) string {
	return strings.Join(append([]string{"UUID_SHORT()"}, recipe.Map(t.key(), value)...), ", ")
}

// logWrite returns the statements of a trigger that log the keys of one write.
func (t *Table) logWrite(event string) string {
	log := func(row string) string {
		return "INSERT INTO " + quote(t.Log) + " VALUES (" + t.entry(func(c *schema.Column) string { return t.exact(row, c) }) + ");"
	}
	if event != "UPDATE" {
		return log(map[string]string{"INSERT": "NEW", "DELETE": "OLD"}[event])
	}
	return log("NEW") + " IF NOT (" + all(t.key(), func(c *schema.Column) string { return t.identical("NEW", "OLD", c) }) + ") THEN " + log("OLD") + " END IF;"
}

// copy returns the statement that copies some original rows. It takes no lock on them, under READ COMMITTED. Where
// the copy has a unique index, REPLACE takes out a row that has passed its value on. That one is logged.
func (t *Table) copy(from, where string) string {
	return fmt.Sprintf("REPLACE INTO %s (%s) SELECT %s FROM %s WHERE %s", quote(t.Copy), columnNames(t.stored()), t.values("o"), from, where)
}

// Shown returns examples of the statements that copy and that compare a range.
func (t *Table) Shown() (fill, compare string) {
	return t.copy(t.original(), "<a range of keys>"), t.comparison("<a range of keys>", "<the same range>")
}

// Fill copies the rows.
func (t *Table) Fill(ctx context.Context, s *recipe.Session) error {
	return s.Walk(ctx, t.walk("copy "+t.Title(), func(ctx context.Context, s *recipe.Session, r recipe.Range) error {
		fill := t.copy(t.original(), t.within("o", r))
		if !t.keyless() {
			return s.Send(ctx, fill)
		}
		return s.Transaction(ctx, func() error { return s.Send(ctx, "DELETE n FROM "+t.copied()+" WHERE "+t.within("n", r), fill) })
	}))
}

// eachBatch runs work on the entries of the log, a batch at a time, until it has come to its end. Batch is a table "l" of their keys.
func (t *Table) eachBatch(ctx context.Context, s *recipe.Session, work func(batch, entries string, size int) error) error {
	after := "0"
	return s.Batches(ctx, firstBatch, func(size int64) (bool, error) {
		size = min(size, 5000)
		ids, err := s.Texts(ctx, fmt.Sprintf("SELECT id FROM %s WHERE id > %s ORDER BY id LIMIT %d", quote(t.Log), after, size))
		if len(ids) == 0 || err != nil {
			return false, err
		}
		// Only these entries are committed, and so only their writes are sure to be seen. A range would wait for others.
		entries := quote(t.Log) + " e FORCE INDEX (PRIMARY) WHERE id IN (" + strings.Join(ids, ",") + ")"
		batch := "(SELECT DISTINCT " + strings.Join(append(recipe.Map(t.key(), logColumn), "1"), ", ") + " FROM " + entries + ") l"
		if err := work(batch, entries, len(ids)); err != nil {
			return false, err
		}
		after = ids[len(ids)-1]
		return int64(len(ids)) == size, nil
	})
}

func (t *Table) evict(batch string) string {
	return "DELETE n FROM " + batch + " STRAIGHT_JOIN " + t.copied() + " ON " + t.sameKey("n", "l")
}

// Evict takes every logged key out of the copy. The rows that are left are all from
// one moment, so no two of them have the same unique value.
func (t *Table) Evict(ctx context.Context, s *recipe.Session) error {
	return t.eachBatch(ctx, s, func(batch, _ string, _ int) error { return s.Send(ctx, t.evict(batch)) })
}

// replay gives each logged key the rows that the original has, and removes its entries.
// The checks of foreign keys are off, so nothing cascades.
//
// In step, it must lock those rows against the triggers. It waits for a lock
// only while it has none, so that the application never loses a deadlock to it.
func (t *Table) replay(ctx context.Context, s *recipe.Session, inStep bool) error {
	return t.eachBatch(ctx, s, func(batch, entries string, size int) error {
		rows, lock := batch+" STRAIGHT_JOIN "+t.original()+" ON "+t.hasKeyOf("l"), ""
		if inStep {
			lock = map[bool]string{false: " FOR SHARE", true: " LOCK IN SHARE MODE"}[t.MariaDB] + map[bool]string{true: " NOWAIT"}[size > 1]
		}
		return s.Transaction(ctx, func() error {
			if inStep {
				if _, err := s.Texts(ctx, "SELECT COUNT(*) FROM "+rows+lock); err != nil {
					return err
				}
			}
			if err := t.checkFit(ctx, s, rows); err != nil {
				return err
			}
			return s.Send(ctx, t.evict(batch), t.copy(rows, "TRUE")+lock, "DELETE e FROM "+entries)
		})
	})
}

// checkFit returns an error if one of some original rows has a value that the copy cannot hold.
func (t *Table) checkFit(ctx context.Context, s *recipe.Session, rows string) error {
	for _, c := range t.Table.Columns {
		if misfit := t.misfit("o", c); misfit != "" {
			if found, err := server.Rows(ctx, s, "SELECT "+field("o", c)+" FROM "+rows+" WHERE "+misfit+" LIMIT 1"); err != nil {
				return err
			} else if len(found) > 0 {
				return fmt.Errorf("%w: %s.%s has %.60q", recipe.ErrUnfit, t.Table.Name, c.Name, found[0][0])
			}
		}
	}
	return nil
}
