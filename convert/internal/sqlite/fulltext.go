package sqlite

import (
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/engine/ddl"
	"github.com/keywright/keywright/internal/engine/sqltext"
)

// A fullTextIndex is an FTS4 or FTS5 table of SQLite that keeps no text of its own.
type fullTextIndex struct {
	// Content is the table or view that has the text, and RowID is its column that numbers the rows.
	Content, RowID string
	// Indexed are the columns whose words are indexed.
	Indexed []string
}

// readFullTextIndex reads a CREATE VIRTUAL TABLE statement. Content is empty for any other kind of virtual table.
func readFullTextIndex(create string) fullTextIndex {
	statement := sqltext.SQLite.Outline(create)
	if at := slices.IndexFunc(statement, sqltext.Token.IsGroup); at < 1 || !strings.HasPrefix(strings.ToLower(statement[at-1].Name()), "fts") {
		return fullTextIndex{}
	}
	index := fullTextIndex{RowID: "rowid"}
	var notIndexed []string
	items := ddl.SQLiteItems(statement)
	for _, item := range items {
		switch option := len(item) > 2 && item[1].Is("="); {
		case option && item[0].Is("content"):
			index.Content = item[2].Name()
		case option && item[0].Is("content_rowid"):
			index.RowID = item[2].Name()
		case option && item[0].Is("notindexed"):
			notIndexed = append(notIndexed, strings.ToLower(item[2].Name()))
		case !option && !item[len(item)-1].Is("UNINDEXED"):
			index.Indexed = append(index.Indexed, item[0].Name())
		}
	}
	index.Indexed = slices.DeleteFunc(index.Indexed, func(name string) bool { return slices.Contains(notIndexed, strings.ToLower(name)) })
	return index
}
