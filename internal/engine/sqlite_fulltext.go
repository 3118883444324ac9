package engine

import (
	"slices"
	"strings"
)

// A FullTextIndex is an FTS4 or FTS5 table of SQLite that keeps no text of its own.
type FullTextIndex struct {
	// Content is the table or view that has the text, and RowID is its column that numbers the rows.
	Content, RowID string
	// Indexed are the columns whose words are indexed.
	Indexed []string
}

// ReadFullTextIndex reads a CREATE VIRTUAL TABLE statement. Content is empty for any other kind of virtual table.
func ReadFullTextIndex(create string) FullTextIndex {
	statement := tokenize(create)
	if at := slices.IndexFunc(statement, token.isGroup); at < 1 || !strings.HasPrefix(strings.ToLower(statement[at-1].name()), "fts") {
		return FullTextIndex{}
	}
	index := FullTextIndex{RowID: "rowid"}
	var notIndexed []string
	_, items := firstList(statement)
	for _, item := range items {
		switch option := len(item) > 2 && item[1].is("="); {
		case option && item[0].is("content"):
			index.Content = item[2].name()
		case option && item[0].is("content_rowid"):
			index.RowID = item[2].name()
		case option && item[0].is("notindexed"):
			notIndexed = append(notIndexed, strings.ToLower(item[2].name()))
		case !option && !item[len(item)-1].is("UNINDEXED"):
			index.Indexed = append(index.Indexed, item[0].name())
		}
	}
	index.Indexed = slices.DeleteFunc(index.Indexed, func(name string) bool { return slices.Contains(notIndexed, strings.ToLower(name)) })
	return index
}
