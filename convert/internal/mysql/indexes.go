package mysql

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/keywright/keywright/convert/internal/copier"
	"github.com/keywright/keywright/convert/internal/mysql/server"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/engine/sqltext"
	"github.com/keywright/keywright/internal/schema"
)

// fewRows is a size of table at which one more ALTER costs more than building the indexes afterwards saves.
const fewRows = 500

// laterIndexes returns the definitions of the indexes that can be built after the copy. The
// servers list indexes in the order of their creation, so only the last ones can be.
func (t *member) laterIndexes() (later []string) {
	table := t.Table
	// A row that a cascade has deleted stays in the copy until the proof, and may share its unique value.
	cascaded := slices.ContainsFunc(table.ForeignKeys, cascades)
	for _, item := range t.definition.Items {
		i := slices.IndexFunc(table.Indexes, func(index *schema.Index) bool { return !index.Primary && indexName(item) == quote(index.Name) })
		if i < 0 || table.Indexes[i].Method == "fulltext" {
			continue
		}
		index := table.Indexes[i]
		columns := index.Columns()
		if table.RowKey() == nil || index == table.RowKey() || index.Method != "btree" || columns == nil || table.Column(columns[0]).Counter != nil || index.Unique && cascaded {
			later = nil
		} else {
			later = append(later, item)
		}
	}
	return later
}

// indexName returns the quoted name in an index's definition, or "" for any other item.
func indexName(item string) string {
	words := sqltext.MySQL.Fields(item)
	if i := slices.Index(words[:min(2, len(words))], "KEY"); i >= 0 && i+1 < len(words) {
		return words[i+1]
	}
	return ""
}

// dropLaterIndexes returns the statement that takes those indexes off the empty copy, if that is worth it.
// One long ADD INDEX would hold a replica up for as long, so with one they stay.
func (f *family) dropLaterIndexes(t *member) []string {
	drops := recipe.Map(t.laterIndexes(), func(item string) string { return "DROP INDEX " + indexName(item) })
	if len(drops) == 0 || f.replicated || t.Table.Rows.Value < fewRows {
		return nil
	}
	return []string{alter(t.Copy, drops...)}
}

func addIndexes(table string, items []string) string {
	return alter(table, recipe.Map(items, func(item string) string { return "ADD " + item })...)
}

// indexTask builds the indexes that each copy lacks, and gathers its statistics.
func (f *family) indexTask() recipe.Task {
	task := recipe.Task{Phase: recipe.Prepare, Title: "Build the indexes, and gather statistics"}
	var jobs []recipe.Job
	for _, t := range slices.SortedStableFunc(slices.Values(f.tables), func(a, b *member) int { return int(b.Bytes()>>20 - a.Bytes()>>20) }) {
		if later := t.laterIndexes(); f.dropLaterIndexes(t) != nil {
			task.SQL, task.Weight = append(task.SQL, addIndexes(t.Copy, later)), task.Weight+t.Bytes()*int64(len(later))/3
		}
		task.SQL = append(task.SQL, "ANALYZE TABLE "+quote(t.Copy))
		jobs = append(jobs, func(ctx context.Context, s *recipe.Session) error {
			if err := f.buildIndexes(ctx, s, t); err != nil {
				return err
			}
			return s.Retry(ctx, func() error { return f.analyze(ctx, s, t) })
		})
	}
	task.Run = func(ctx context.Context, s *recipe.Session) error {
		if err := copier.Build(ctx, s, jobs); err != nil {
			return err
		}
		return s.Retry(ctx, func() error { return f.checkShapes(ctx, s) })
	}
	return task
}

func (f *family) buildIndexes(ctx context.Context, s *recipe.Session, t *member) error {
	d, err := readDefinition(ctx, s, t.Copy)
	if err != nil {
		return err
	}
	missing := slices.DeleteFunc(t.laterIndexes(), func(item string) bool {
		return slices.ContainsFunc(d.Items, func(have string) bool { return indexName(have) == indexName(item) })
	})
	if len(missing) == 0 {
		return nil
	}
	if slices.ContainsFunc(missing, func(item string) bool { return strings.HasPrefix(item, "UNIQUE") }) {
		if err := t.Evict(ctx, s); err != nil {
			return err
		}
	}
	err = s.Exec(ctx, addIndexes(t.Copy, missing))
	if ctx.Err() != nil { // or the server would go on building, and keep the next run out
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		_, _ = s.Pool.ExecContext(ctx, fmt.Sprint("KILL QUERY ", s.ID))
	}
	if engine.Code(err) == "1062" {
		return fmt.Errorf("two rows of %s would have the same unique value: correct them, %s: %w", t.Name, startAgain, err)
	}
	return err
}

// analyze gives a copy the statistics and the histograms that its original has. A RENAME takes them along.
func (f *family) analyze(ctx context.Context, s *recipe.Session, t *member) error {
	analyze := "ANALYZE TABLE " + quote(t.Copy)
	if f.mariaDB {
		kept, err := s.Texts(ctx, ownStatistics+server.HexText(t.Name))
		if err != nil && !engine.Denied(err) {
			return err
		}
		return s.Send(ctx, analyze+map[bool]string{true: " PERSISTENT FOR ALL"}[len(kept) > 0])
	}
	histograms, err := server.Rows(ctx, s, `SELECT column_name, histogram->>'$."number-of-buckets-specified"' + 0, histogram->>'$."auto-update"' `+
		"FROM information_schema.column_statistics WHERE schema_name = DATABASE() AND table_name = "+server.HexText(t.Name))
	sql := []string{analyze}
	for _, h := range histograms {
		sql = append(sql, fmt.Sprintf("%s UPDATE HISTOGRAM ON %s WITH %s BUCKETS%s", analyze, quote(h[0]), h[1], map[string]string{"true": " AUTO UPDATE"}[h[2]]))
	}
	if err != nil {
		return err
	}
	return s.Send(ctx, sql...)
}

// ownStatistics finds the statistics that MariaDB keeps for a table beside InnoDB's. The table's name must follow.
const ownStatistics = "SELECT 1 FROM mysql.table_stats WHERE db_name = DATABASE() AND table_name = "
