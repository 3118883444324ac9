// Package copier is the one way in which PostgreSQL, MySQL and MariaDB get a copy
// of a table that is being written to. The recipes supply the SQL.
//
//  1. A trigger writes the key of each changed row to a log.
//  2. The rows are copied range by range, and the recipe then builds the indexes.
//  3. The log is replayed: each of its keys gets the row that the original has now.
//  4. The copy goes in step: from here each write reaches both tables in its own
//     transaction. A write that the copy cannot take is logged, and does not fail.
//  5. Snapshots from before the replay are waited out. They would see old rows in the copy.
//  6. The copy is proved equal, range by range. A row that differs is logged.
//
// So a copy is right when it is proved and its log is empty. Whatever is in the log
// sends it back to step 3, and voids its proof. The swap looks at the log once
// more, at a moment when no write can be missed.
//
// The proof comes last because cascades on MySQL fire no triggers. Only a copy that
// is in step, with foreign keys of its own, follows them.
package copier

import (
	"context"

	"github.com/keywright/keywright/convert/internal/recipe"
)

// A Table is an original, with its copy and its log.
type Table interface {
	Title() string
	// Bytes estimates the size of the rows.
	Bytes() int64
	// Fill copies the rows, by one walk or more.
	Fill(ctx context.Context, s *recipe.Session) error
	// Behind reports whether the copy is out of step, or has keys in its log.
	Behind(ctx context.Context, s *recipe.Session) (bool, error)
	// Join replays the log, and puts the copy in step. If insist is set, writers
	// that would keep it from staying so get an error that they can retry.
	Join(ctx context.Context, s *recipe.Session, insist bool) error
	// Comparison returns a walk that logs each original row which the copy lacks, or has
	// with other values. It compares each range in one snapshot. Its name says what its marks mean.
	Comparison(ctx context.Context, s *recipe.Session) (recipe.Walk, error)
	// Count reports whether both tables have as many rows. If not, it logs those that only the copy has.
	Count(ctx context.Context, s *recipe.Session) (bool, error)
}

// A Family is what concerns all the tables at once.
type Family interface {
	// Stamps returns a text for each table's title. It changes with whatever alters
	// the rows and fires no trigger, such as TRUNCATE.
	Stamps(ctx context.Context, s *recipe.Session) (map[string]string, error)
	// Loosen runs before copies are joined, and again before they are proved. It leaves
	// them so that a wrong row in one cannot make the application's writes fail.
	Loosen(ctx context.Context, s *recipe.Session, joined bool) error
	// Reaches reports whether a wrong row in one copy can spoil another.
	Reaches(from, to Table) bool
	// Outlast waits until every snapshot that exists now is gone.
	Outlast(ctx context.Context, s *recipe.Session) error
}

// A Copier keeps a family's copies.
type Copier struct {
	Family Family
	// Tables has parents first.
	Tables []Table
	// Scans look for rows that no replay can make equal.
	Scans []recipe.Scan
	// joins counts how often each copy has been joined in this run.
	joins map[Table]int
}

// FillTask returns the task that copies a table's rows.
func FillTask(t Table, sql ...string) recipe.Task {
	return recipe.Task{Phase: recipe.Prepare, Title: "Copy the rows of " + t.Title(), SQL: sql, Weight: t.Bytes(), Run: t.Fill}
}

// JoinTask returns the task that puts the copies in step.
func (c *Copier) JoinTask(sql []string) recipe.Task {
	return recipe.Task{Phase: recipe.Prepare, Title: "Replay the log, and put the copies in step", SQL: sql, Weight: c.bytes() / 10, Run: c.join}
}

// ProveTask returns the task that proves the copies.
func (c *Copier) ProveTask(sql []string) recipe.Task {
	return recipe.Task{Phase: recipe.Prepare, Title: "Prove each copy equal to its original", SQL: sql, Weight: c.bytes(), Run: c.settle}
}

// CheckTask returns the first task of the Swap phase. It reads no rows while the proofs hold.
func (c *Copier) CheckTask() recipe.Task {
	return recipe.Task{Phase: recipe.Swap, Title: "Check that the proofs still hold", SQL: []string{}, Run: c.settle}
}

func (c *Copier) bytes() (sum int64) {
	for _, t := range c.Tables {
		sum += t.Bytes()
	}
	return sum
}

// Build runs jobs, such as those that build indexes, on all workers, and reports their progress.
func Build(ctx context.Context, s *recipe.Session, jobs []recipe.Job) error {
	done := make(chan struct{}, len(jobs))
	counted := make([]recipe.Job, len(jobs))
	for i, job := range jobs {
		counted[i] = func(ctx context.Context, s *recipe.Session) error {
			if err := s.Throttle(ctx); err != nil {
				return err
			}
			if err := job(ctx, s); err != nil {
				return err
			}
			done <- struct{}{}
			return s.Advance(ctx, float64(len(done))/float64(len(jobs)))
		}
	}
	return s.Each(ctx, counted)
}
