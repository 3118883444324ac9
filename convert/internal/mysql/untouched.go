package mysql

// TRUNCATE and ALTER fire no triggers, so a copy would miss them. Each table's stamp
// is noted with its proof, and checked before the swap. One of them can still
// slip in ahead of the RENAME, so the old tables are checked once more.

import (
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/mysql/mirror"
	"github.com/keywright/keywright/convert/internal/mysql/server"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
)

// stamps returns a digest of each table's definition and triggers, and then the InnoDB IDs of
// it or its partitions. A TRUNCATE changes an ID, and a RENAME keeps it. A table that does not
// exist has no stamp, and one with an unusual name has each ID that may be its own.
func (r *converter) stamps(ctx context.Context, s *recipe.Session, tables []string) (map[string]string, error) {
	database, err := recipe.Ask[string](ctx, s, "SELECT DATABASE()")
	if err != nil {
		return nil, err
	}
	view := map[bool]string{false: "innodb_tables", true: "innodb_sys_tables"}[r.mariaDB]
	ids, err := server.Rows(ctx, s, "SELECT name, table_id FROM information_schema."+view)
	if err != nil {
		return nil, err
	}
	stamps := map[string]string{}
	for _, table := range tables {
		d, err := readDefinition(ctx, s, table)
		if engine.MissingTable(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		triggers, err := server.TriggerNames(ctx, s, table)
		if err != nil {
			return nil, err
		}
		slices.Sort(triggers)
		file := regexp.MustCompile("(?i)^" + filePattern(database) + "/" + filePattern(table) + "(#p#.*)?$")
		var own []string
		for _, id := range ids {
			if file.MatchString(id[0]) {
				own = append(own, id[1])
			}
		}
		if own == nil {
			return nil, fmt.Errorf("information_schema.%s does not list %s", view, table)
		}
		slices.Sort(own)
		sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", d.shape(), triggers))
		stamps[table] = fmt.Sprintf("%x %s", sum[:8], strings.Join(own, " "))
	}
	return stamps, nil
}

// checkOldTables keeps the old tables if one has a change that the new one lacks. It then
// forgets the proofs, since the Finish phase is about to change the old tables itself.
func (r *converter) checkOldTables(ctx context.Context, s *recipe.Session, w way, members []string) error {
	j := s.Journal
	if j.Proofs == nil {
		return nil
	}
	var stamps map[string]string
	err := s.Retry(ctx, func() (err error) {
		stamps, err = r.stamps(ctx, s, recipe.Map(members, w.old))
		return err
	})
	if err != nil {
		return err
	}
	for _, table := range members {
		proved := strings.Fields(j.Proofs[schema.Name{Schema: j.Table.Schema, Name: table}.String()])
		if slices.ContainsFunc(strings.Fields(stamps[w.old(table)]), func(part string) bool { return !slices.Contains(proved, part) }) {
			return fmt.Errorf("%s was altered or truncated just as it was swapped, and the new table lacks that change. "+
				"The old one is kept as %s: repeat the change, drop the old table, and run this command again", table, w.old(table))
		}
	}
	j.Proofs = nil
	return s.Save(ctx)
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
	stamps, err := f.Stamps(ctx, s)
	for _, t := range f.tables {
		if err == nil && stamps[t.Title()] != s.Journal.Proofs[t.Title()] {
			return fmt.Errorf("%w: %s has been truncated or rebuilt", recipe.ErrBehind, t.Name)
		}
	}
	return err
}

func (f *family) checkTable(ctx context.Context, s *recipe.Session, t *member) error {
	original, err := readDefinition(ctx, s, t.Name)
	if err != nil {
		return err
	}
	triggers, err := f.readTriggers(ctx, s, t.Name)
	if err != nil {
		return err
	}
	all := len(triggers)
	triggers = slices.DeleteFunc(triggers, func(g trigger) bool { return recipe.Ours(g.name) })
	children, err := readChildren(ctx, s, t.Name)
	if err != nil {
		return err
	}
	if original.text() != t.definition.text() || !slices.Equal(triggers, t.triggers) || all != len(triggers)+len(mirror.StepTriggers(t.Name)) ||
		slices.ContainsFunc(children, func(child string) bool { return f.table(child) == nil }) {
		return fmt.Errorf("%s, its triggers or the foreign keys to it have changed, so nothing was swapped: %s", t.Name, startAgain)
	}
	return nil
}
