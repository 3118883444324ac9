package postgres

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/postgres/calls"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine/sqltext"
	"github.com/keywright/keywright/internal/words"
)

func (pg *converter) Plan(ctx context.Context, s *recipe.Session, f *recipe.Family, p *recipe.Draft) error {
	x, err := pg.readFacts(ctx, s, f, !f.DropsCounter)
	if err != nil {
		return err
	}
	if x.Subscribers, err = readSubscribers(ctx, s); err != nil {
		return err
	}
	if x.Account.Standby {
		p.Refuse("this server is a replica: connect to the primary")
	}
	if f.DropsCounter {
		x.planWithoutCounter(p, s.Journal)
		return nil
	}
	x.checkRights(p)
	if len(x.Tables) > 0 && !x.back && !x.Account.Standby && len(p.Grants) == 0 {
		if err := x.rehearseCopies(ctx, s, p); err != nil {
			return err
		}
	}
	if x.Account.BlindToReplicas && len(s.Options.Replicas) == 0 {
		p.Warn("This role cannot see how far the replicas lag, so the copy will not pause for them. "+
			"Name them with --replica, or run: GRANT pg_read_all_stats TO %s", x.Account.Role)
	}
	x.plan(p, s.Journal)
	return nil
}

// These are the pace of the manual's benchmark: for a table's size with its indexes, and for each table's DDL.
const bytesPerSecond, tablesPerSecond = 60 << 20, 5

func (x *facts) plan(p *recipe.Draft, j *recipe.Journal) {
	counters := x.narrowSequences(j.EarlierNotesOf(sequenceNote))
	if !x.back {
		counters = x.widenSequences(p)
	}
	if len(x.Tables) == 0 {
		p.Add(recipe.Task{Phase: recipe.Swap, Title: "Widen the counter", SQL: counters, Atomic: true})
		return
	}
	for _, t := range x.Tables {
		x.checkTable(p, t)
		if !x.back && !t.Partitioned {
			x.checkRows(p, t)
		}
		p.DiskBytes += t.Bytes + t.IndexBytes
		recipe.AddOnce(&p.Neighbours, t.name().String())
	}
	p.LogBytes, p.Seconds = p.DiskBytes, p.DiskBytes/bytesPerSecond+int64(len(x.Tables))/tablesPerSecond
	for _, o := range x.Objects {
		x.checkObject(p, o)
	}
	x.planCopy(p)
	p.Add(x.viewsTask(), x.swapTask(p, counters))
	p.Notes, p.Setup = append(p.Notes, x.notes()...), x.prepareSubscribers(x.workingTables())
	if !x.back {
		x.checkReaders(p)
		x.advise(p)
	}
}

// keys lists the columns that change, for each table's name.
func (x *facts) keys() map[string][]string {
	keys := map[string][]string{}
	for _, c := range x.of(kindColumn) {
		if t := x.tableOf(c.Rel); t.Change(c.Name) != nil {
			keys[t.Name] = append(keys[t.Name], c.Name)
		}
	}
	return keys
}

func (x *facts) brokenCalls() []string {
	return calls.Broken(x.Functions, x.keys(), x.family.Members[0].Changes[0].Type.SQL)
}

// advise says what will differ, and what the application must do.
func (x *facts) advise(p *recipe.Draft) {
	keys := x.keys()
	p.BeforeSwap = append(p.BeforeSwap, x.brokenCalls()...)
	x.warnOfFunctions(p)
	for _, view := range x.of(kindView, kindMaterialized) {
		x.warnOfCasts(p, view, keys)
		if view.Detail.Populated {
			p.Warn("The %s is refreshed just before the swap.", view.Description)
		}
	}
	if !x.Account.QuickProbe && len(x.Tables) > 1 {
		p.Warn("If transactions use these tables in different orders, the swap has to hold them up for a second or more, or cannot get its locks. "+
			"To avoid that, run: GRANT SET ON PARAMETER deadlock_timeout TO %s", x.Account.Role)
	}
	advice := []string{
		"Run no migration on these tables, and add or detach no partition, until the conversion has ended.",
		recipe.Lasting(p.Plan, "Reconnect right after the swap, as after a plain ALTER. Until then a prepared statement that returns a converted column fails (0A000): "+
			"once if the driver prepared it by itself, and every time if the application did, as with db.Prepare."),
		recipe.Lasting(p.Plan, "Restart Rails after the swap, since it remembers the types. In Django, record the change in a migration with SeparateDatabaseAndState."),
	}
	if x.family.To == recipe.Binary {
		p.Warn("UUIDs will read back in lower case, with hyphens.")
		advice = append(advice, "Check that queries bind these keys as uuid or without a type, as Go's drivers do. "+
			"JDBC's setString fails after the swap, and so does LIKE. Use --no-swap until that is mended.")
	}
	p.Application = append(advice, p.Application...)
}

// warnOfCasts warns of a view that turns a converted column back into its old kind of type.
func (x *facts) warnOfCasts(p *recipe.Draft, view *object, keys map[string][]string) {
	tokens := slices.Collect(sqltext.Postgres.Code(view.Restore[0]))
	for i := 0; i+3 < len(tokens); i++ {
		isKey := func(t *table) bool { return slices.Contains(keys[t.Name], tokens[i].Name()) }
		switch {
		case !tokens[i+1].Is(")") || !tokens[i+2].Is("::") || !slices.ContainsFunc(x.Tables, isKey):
		case x.family.To == recipe.Binary && tokens[i+3].Is("text"):
			p.Warn("The %s casts %s to text. If that is a converted column, it cannot use the column's indexes.", view.Description, tokens[i].Name())
		case x.family.To != recipe.Binary && tokens[i+3].Is("integer", "smallint"):
			p.Warn("The %s casts %s to %s. If that is a converted column, it fails at the first wide key.", view.Description, tokens[i].Name(), tokens[i+3].Text)
		}
	}
}

func (x *facts) warnOfFunctions(p *recipe.Draft) {
	var names, functions []string
	for _, o := range x.of(kindColumn, kindView) {
		recipe.AddOnce(&names, regexp.QuoteMeta(x.Relations[o.Rel].Name))
	}
	mention := regexp.MustCompile(`(?i)(^|\W)(` + strings.Join(names, "|") + `)(\W|$)`)
	for _, f := range x.Functions {
		if mention.MatchString(f.Source + " " + strings.Join(f.Fires, " ")) {
			functions = append(functions, f.Signature)
		}
	}
	if len(functions) > 0 {
		p.Warn("These functions use a converted table or one of its views, and keep their text. Check the types of their variables and results: %s.", words.List(functions, 10))
	}
}
