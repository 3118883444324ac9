package postgres

import (
	"context"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/copier"
	"github.com/keywright/keywright/convert/internal/postgres/mirror"
	"github.com/keywright/keywright/convert/internal/postgres/server"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
)

// A keeper is the [copier.Family] of the mirrors.
type keeper []*mirror.Table

func (k keeper) Stamps(ctx context.Context, s *recipe.Session) (map[string]string, error) {
	found, err := s.Texts(ctx, "SELECT COALESCE(stamp, '') FROM unnest(ARRAY["+strings.Join(recipe.Map(k, (*mirror.Table).Stamp), ", ")+"]::text[]) AS stamp")
	stamps := map[string]string{}
	for i, stamp := range found {
		stamps[k[i].Title()] = stamp
	}
	return stamps, err
}

// Loosen and Reaches have nothing to do, because a copy has no foreign keys.
func (keeper) Loosen(context.Context, *recipe.Session, bool) error { return nil }
func (keeper) Reaches(_, _ copier.Table) bool                      { return false }

func (keeper) Outlast(ctx context.Context, s *recipe.Session) error { return server.Outlast(ctx, s) }

// planCopy adds the tasks that build and prove the copies, and the first of the Swap phase.
func (x *facts) planCopy(p *recipe.Draft) {
	mirrors := x.mirrors(x.layout)
	create := x.in(x.copies(), x.equip()...)
	if !x.back {
		create = slices.Concat(x.createSchemas(x.copies()), x.in(x.copies(), statements(x.createTables())...), create,
			[]string{x.copies().revokeAll()}, x.createLogs(x.layout))
	}
	p.Add(x.once("Create an empty copy of each table, and its log", create), x.logTask(mirrors))

	c := &copier.Copier{Family: keeper(mirrors), Scans: p.Scans}
	var joins, proofs []string
	for _, m := range mirrors {
		fill, compare := m.Shown()
		c.Tables, joins, proofs = append(c.Tables, m), append(joins, m.EnterStep(false)...), append(proofs, compare)
		if !m.Filled {
			p.Add(copier.FillTask(m, fill))
		}
	}
	if !x.back {
		p.Add(x.indexTask(mirrors))
	}
	p.Add(c.JoinTask(joins), x.statisticsTask(), c.ProveTask(proofs), c.CheckTask())

	p.Basis = slices.Concat(statements(x.createTables()), x.equip(), statements(x.completeTables()))
	for _, index := range x.builds() {
		p.Basis = append(p.Basis, index.Restore...)
	}
	slices.Sort(p.Basis)
}

// once returns a task whose statements cannot be repeated. Its transaction records that it has run.
func (x *facts) once(title string, sql []string) recipe.Task {
	copied := quoteName(mirror.Copied(string(x.home())))
	return recipe.Task{Phase: recipe.Prepare, Title: title, SQL: sql, Run: func(ctx context.Context, s *recipe.Session) error {
		done, err := recipe.Ask[bool](ctx, s, "SELECT EXISTS (SELECT FROM "+copied+" WHERE name = $1)", title)
		if done || err != nil && !engine.MissingTable(err) {
			return err
		}
		return server.Patiently(ctx, s, append(slices.Clone(sql), "INSERT INTO "+copied+" VALUES ("+recipe.Literal(title)+", 0, 0, 0)")...)
	}}
}

// logTask puts the triggers on the tables, each under a lock of its own.
func (x *facts) logTask(mirrors []*mirror.Table) recipe.Task {
	task := recipe.Task{Phase: recipe.Prepare, Title: "Log the keys of the rows that change"}
	var lockings []*server.Locking
	for _, m := range mirrors {
		l := &server.Locking{Claims: []server.Claim{{Name: quoteName(m.Name)}}, Statements: m.StartLogging()}
		lockings, task.SQL = append(lockings, l), append(task.SQL, l.Shown()...)
	}
	task.Run = func(ctx context.Context, s *recipe.Session) error {
		if x.back { // the swap has done it
			return nil
		}
		return x.pg.runAll(ctx, s, lockings)
	}
	return task
}

func (pg *converter) runAll(ctx context.Context, s *recipe.Session, lockings []*server.Locking) error {
	for _, l := range lockings {
		if err := pg.Run(ctx, s, l); err != nil {
			return err
		}
	}
	return nil
}

// indexTask builds the indexes on all workers, and then makes constraints of them.
func (x *facts) indexTask(mirrors []*mirror.Table) recipe.Task {
	complete := x.once("Build the indexes", x.in(x.copies(), statements(x.completeTables())...))
	task := recipe.Task{Phase: recipe.Prepare, Title: complete.Title}
	var evictions, builds []recipe.Job
	for _, m := range mirrors {
		task.SQL = append(task.SQL, m.Evict())
		evictions = append(evictions, func(ctx context.Context, s *recipe.Session) error { return server.Patiently(ctx, s, m.Evict()) })
	}
	for _, index := range x.builds() {
		name, sql := x.in(x.copies(), index.Identity)[0], x.in(x.copies(), index.Restore...)
		task.SQL, task.Weight = append(task.SQL, sql...), task.Weight+x.tableOf(index.Rel).Bytes/3
		builds = append(builds, func(ctx context.Context, s *recipe.Session) error {
			if built, err := recipe.Ask[bool](ctx, s, "SELECT to_regclass($1) IS NOT NULL", name); built || err != nil {
				return err
			}
			return server.Patiently(ctx, s, sql...)
		})
	}
	task.SQL = append(task.SQL, complete.SQL...)
	task.Run = func(ctx context.Context, s *recipe.Session) error {
		if err := s.Each(ctx, evictions); err != nil {
			return err
		}
		if err := copier.Build(ctx, s, builds); err != nil {
			return err
		}
		return complete.Run(ctx, s)
	}
	return task
}

// statisticsTask analyses the copies, so that the first queries after the swap are planned well.
func (x *facts) statisticsTask() recipe.Task {
	task := recipe.Task{Phase: recipe.Prepare, Title: "Gather statistics", SQL: x.adorn(false)}
	settings := len(task.SQL)
	var jobs []recipe.Job
	for _, t := range x.Tables {
		if analyze := x.in(x.copies(), "ANALYZE "+t.SQL); t.Bound == "" && !x.back { // a partition's root reaches it
			task.SQL = append(task.SQL, analyze...)
			jobs = append(jobs, func(ctx context.Context, s *recipe.Session) error { return server.Patiently(ctx, s, analyze...) })
		}
	}
	task.Run = func(ctx context.Context, s *recipe.Session) error {
		if err := server.Patiently(ctx, s, task.SQL[:settings]...); err != nil {
			return err
		}
		return copier.Build(ctx, s, jobs)
	}
	return task
}

// viewsTask builds the views and functions on the copies, afresh on each run, and gives everything its grants.
func (x *facts) viewsTask() recipe.Task {
	copies := x.copies()
	var sql, fill []string
	if !x.back { // the old views are still there
		sql = slices.Concat(x.createSchemas(copies), []string{server.Do(copies.refuseStrangers("depends on a copy: drop it first"), forEach(
			"SELECT format('DROP %s IF EXISTS %s CASCADE', CASE relkind WHEN 'v' THEN 'VIEW' ELSE 'MATERIALIZED VIEW' END, oid::regclass) FROM pg_class "+
				"WHERE relkind IN ('v', 'm') AND relnamespace = ANY ("+copies.namespaces()+")"), forEach(
			"SELECT format('DROP ROUTINE IF EXISTS %s CASCADE', oid::regprocedure) FROM pg_proc WHERE pronamespace = ANY ("+copies.namespaces()+")"))},
			x.in(copies, statements(x.createViews())...))
	}
	sql = slices.Concat(sql, x.adorn(true), x.createSchemas(x.retired()))
	for _, o := range x.of(kindMaterialized) {
		if o.Detail.Populated {
			// The policies of other tables apply as at any refresh. The plan has refused a view that meets a copy's.
			fill = append(fill, x.in(copies, "SET LOCAL row_security = on", "REFRESH MATERIALIZED VIEW "+o.Identity, "ANALYZE "+o.Identity)...)
		}
	}
	return recipe.Task{Phase: recipe.Swap, Title: "Give the copies their views, grants and comments", SQL: slices.Concat(sql, fill),
		Run: func(ctx context.Context, s *recipe.Session) error {
			batches := slices.Collect(slices.Chunk(fill, 3))
			if x.keepsOld {
				batches = append(batches, x.createLogs(x.reversed()))
			}
			for _, batch := range slices.Insert(batches, 0, sql) {
				if err := server.Patiently(ctx, s, batch...); err != nil {
					return err
				}
			}
			return nil
		}}
}
