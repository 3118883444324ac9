package engine

import (
	"regexp"
	"slices"
	"strings"

	"github.com/keywright/keywright/internal/engine/sqltext"
)

// Grants are the lines of MySQL's SHOW GRANTS, which include the active roles.
type Grants []string

// Has reports whether the account has one of the privileges on a table. An empty
// table means the whole database, and an empty database the whole server.
func (g Grants) Has(database, table string, privileges ...string) bool {
	const shown = sqltext.MySQL | sqltext.ANSIQuotes
	held := false
	for _, line := range g {
		// GRANT privileges ON database . table TO account
		words := shown.Outline(line)
		on := slices.IndexFunc(words, func(t sqltext.Token) bool { return t.Is("ON") })
		if on < 1 || on+4 >= len(words) || !words[on+2].Is(".") {
			continue // a role, a routine or a proxy
		}
		pattern, object := words[on+1], words[on+3]
		if !pattern.Is("*") && !covers(pattern.Name(), database) || !object.Is("*") && object.Name() != table {
			continue
		}
		wanted := func(p string) bool { return p == "ALL PRIVILEGES" || slices.Contains(privileges, p) }
		if slices.ContainsFunc(shown.Split(line[words[0].End():words[on].Start], ","), wanted) {
			held = words[0].Is("GRANT") // partial revokes are listed last
		}
	}
	return held
}

var likeToRegexp = strings.NewReplacer(`\\%`, `%`, `\\_`, `_`, `%`, `.*`, `_`, `.`)

// covers reports whether the name of a database in a grant, in which % and _ are wildcards, matches one.
func covers(pattern, database string) bool {
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(pattern, "_"))
	return database != "" && regexp.MustCompile("^"+likeToRegexp.Replace(quoted)+"$").MatchString(database)
}
