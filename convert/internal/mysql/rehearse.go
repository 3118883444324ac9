package mysql

import (
	"context"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/engine/sqltext"
)

// rehearse creates an empty, temporary table with a member's new columns and its
// indexes. The server thus says whether it takes them: an index may grow too long.
func (f *family) rehearse(ctx context.Context, s *recipe.Session, t *member, p *recipe.Draft) error {
	items := slices.DeleteFunc(slices.Clone(t.definition.Items), func(item string) bool { return strings.HasPrefix(item, "FULLTEXT") })
	options := slices.DeleteFunc(sqltext.MySQL.Fields(t.definition.Options), func(option string) bool {
		name, value, _ := strings.Cut(option, "=")
		return !slices.Contains([]string{"ENGINE", "CHARSET", "COLLATE", "ROW_FORMAT"}, name) || value == "COMPRESSED"
	})
	try := func(items []string) error {
		name := quote(recipe.OwnName("try", t.Name))
		return s.Send(ctx, "CREATE TEMPORARY TABLE "+name+" ("+strings.Join(items, ", ")+") "+strings.Join(options, " "), "DROP TEMPORARY TABLE "+name)
	}
	converted := slices.Clone(items)
	for _, c := range t.Changes {
		definition, _ := f.retyped(t, c)
		converted[slices.IndexFunc(items, func(item string) bool { return strings.HasPrefix(item, definition[0]+" ") })] = definition.String()
	}
	failure := try(converted)
	switch {
	case failure == nil || engine.Code(failure) == "":
		return failure
	case try(items) == nil: // or else a temporary table has limits of its own
		cause, _, _ := strings.Cut(failure.Error(), ", in: ")
		p.Refuse("%s cannot have the new types, so change it first: %s", t.Table.Name, cause)
	}
	return nil
}
