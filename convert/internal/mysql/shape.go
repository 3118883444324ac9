package mysql

// Equal rows do not make an equal table. So the server's own description of each
// copy is compared with that of its original, once it is built and again at the swap.

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/mysql/mirror"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine/ddl"
	"github.com/keywright/keywright/internal/schema"
)

// MySQL starts to show a column's character set, beside its collation, after some ALTERs.
var redundantCharset = regexp.MustCompile(` CHARACTER SET \w+( COLLATE )`)

// shape returns a table's checks without their names, its columns, its indexes and its options.
func (d *definition) shape() []string {
	shape := recipe.Map(d.Checks, func(c ddl.MySQLCheck) string { return c.Rule })
	slices.Sort(shape)
	for _, item := range d.Items {
		shape = append(shape, redundantCharset.ReplaceAllString(item, "$1"))
	}
	return append(shape, d.Options)
}

// convertedShape returns the shape of a member or of its copy, without what the change
// of type alters in both. For the member it has the new types, so the two must be equal.
func (f *family) convertedShape(t *member, d *definition) []string {
	converted := *d
	converted.Items = slices.Clone(d.Items)
	for _, c := range t.Changes {
		words := d.Column(c.Column.Name)
		if words == nil {
			continue
		}
		i := slices.IndexFunc(d.Items, func(item string) bool { return strings.HasPrefix(item, words[0]+" ") })
		if d == t.definition {
			words[1], _, _ = strings.Cut(c.Type.SQL, " ")
			if f.losesCounter(c.Column) {
				words = words.WithoutCounter()
			}
		}
		if t.Recodes(c.Column) {
			words = withoutText(words, hidesNullDefault(c.Column.Type) || hidesNullDefault(c.Type))
		} else {
			words[1], _, _ = strings.Cut(words[1], "(") // the display width goes with the type
		}
		converted.Items[i] = strings.Join(words, " ")
	}
	// The servers sort the indexes afresh, and their order means nothing.
	if first := slices.IndexFunc(d.Items, func(item string) bool { return item[0] != '`' }); first >= 0 {
		slices.Sort(converted.Items[first:])
	}
	return converted.shape()
}

// withoutText returns the words of a column without its character set, its collation and the value of its default.
func withoutText(words []string, hidden bool) []string {
	if i := slices.Index(words, "DEFAULT"); i >= 0 && words[i+1] == "NULL" && hidden {
		words = slices.Delete(words, i, i+2)
	}
	for _, clause := range []struct {
		word     string
		from, to int
	}{{"CHARACTER", 0, 3}, {"COLLATE", 0, 2}, {"DEFAULT", 1, 2}} {
		if i := slices.Index(words, clause.word); i >= 0 && i+clause.to <= len(words) && words[i+1] != "NULL" {
			words = slices.Delete(words, i+clause.from, i+clause.to)
		}
	}
	return words
}

// hidesNullDefault reports whether MySQL leaves DEFAULT NULL out of a column's definition, as it does for TEXT.
func hidesNullDefault(t schema.Type) bool { return strings.HasSuffix(t.SQL, "text") }

// To InnoDB these actions are the same as none, and the servers do not always show them.
var defaultAction = regexp.MustCompile(` ON (DELETE|UPDATE) (RESTRICT|NO ACTION)\b`)

func describeKeys(keys []foreignKey) []string {
	described := recipe.Map(keys, func(key foreignKey) string {
		key.Rest = defaultAction.ReplaceAllString(key.Rest, "")
		return strings.TrimPrefix(addKey(key, key.Name, key.Parent), "ADD ")
	})
	slices.Sort(described)
	return described
}

// toCopies returns a table's foreign keys as they are until the swap: under their stand-ins, and to the copies.
func (f *family) toCopies(table string, keys []foreignKey) []foreignKey {
	keys = slices.Clone(keys)
	for i, key := range keys {
		keys[i].Name = f.standIns[[2]string{key.Name, table}]
		if member := f.table(key.Parent); member != nil && key.Database == "" {
			keys[i].Parent = member.Copy
		}
	}
	return keys
}

// checkShapes makes sure that each copy has its original's columns, indexes, checks and options.
func (f *family) checkShapes(ctx context.Context, s *recipe.Session) error {
	for _, t := range f.tables {
		d, err := readDefinition(ctx, s, t.Copy)
		if err != nil {
			return err
		}
		if err := checkSame(t.Name, f.convertedShape(t, t.definition), f.convertedShape(t, d)); err != nil {
			return err
		}
	}
	return nil
}

// checkAttached makes sure that the copies have their originals' foreign keys and
// triggers, and that the neighbours refer to them as they did to the originals.
func (f *family) checkAttached(ctx context.Context, s *recipe.Session) error {
	for _, t := range f.tables {
		d, err := readDefinition(ctx, s, t.Copy)
		if err != nil {
			return err
		}
		standIns, err := f.readTriggers(ctx, s, t.Copy)
		if err != nil {
			return err
		}
		want, got := describeKeys(f.toCopies(t.Name, t.definition.ForeignKeys)), describeKeys(d.ForeignKeys)
		for _, g := range t.triggers {
			want = append(want, g.describe())
		}
		for _, g := range standIns {
			if slices.Contains(mirror.LogTriggers(t.Name), g.name) {
				continue
			}
			g.name = realName(s.Journal, triggerNote, g.name)
			g.header, g.body, _ = g.realText()
			got = append(got, g.describe())
		}
		if err := checkSame(t.Name, want, got); err != nil {
			return err
		}
	}
	for _, n := range f.neighbours {
		d, err := readDefinition(ctx, s, n.table.Name.Name)
		if err != nil {
			return err
		}
		keys := slices.DeleteFunc(d.ForeignKeys, func(key foreignKey) bool { return key.Database != "" || f.original(key.Parent) == nil })
		if err := checkSame(n.table.Name.Name, describeKeys(f.toCopies(n.table.Name.Name, n.keys)), describeKeys(keys)); err != nil {
			return err
		}
	}
	return nil
}

// describe returns all that decides what a trigger does, but the database's collation, which the plan warns of.
func (g trigger) describe() string {
	return strings.Join([]string{g.name, g.timing, g.event, g.account, g.mode, g.charset, g.collation, g.header, g.body}, " ")
}

func checkSame(table string, want, got []string) error {
	if err := recipe.SameDefinition(table, want, got); err != nil {
		return fmt.Errorf("%w: %s", err, startAgain)
	}
	return nil
}
