package convert

import (
	"context"
	"regexp"
	"slices"
	"strings"
)

// myGrants are the lines of SHOW GRANTS, which include the active roles.
type myGrants []string

var myGrantLine = regexp.MustCompile("^(GRANT|REVOKE) (.+?) ON (\\*|`(?:[^`]|``)+`)\\.(\\*|`(?:[^`]|``)+`) (?:TO|FROM) ")

// has reports whether the account has one of the privileges on a table. An empty
// table means the whole database, and an empty database the whole server.
func (g myGrants) has(database, table string, privileges ...string) bool {
	held := false
	for _, line := range g {
		match := myGrantLine.FindStringSubmatch(line)
		if match == nil || match[3] != "*" && !myLike(database, myUnquote(match[3])) || match[4] != "*" && myUnquote(match[4]) != table {
			continue
		}
		if slices.ContainsFunc(mySplit(match[2], ','), func(p string) bool { return p == "ALL PRIVILEGES" || slices.Contains(privileges, p) }) {
			held = match[1] == "GRANT" // partial revokes are listed last
		}
	}
	return held
}

// myLike reports whether a grant's pattern covers a database.
func myLike(database, pattern string) bool {
	expression := strings.NewReplacer(`\\_`, "_", `\\%`, "%", "_", ".", "%", ".*").Replace(regexp.QuoteMeta(pattern))
	matched, _ := regexp.MatchString("^"+expression+"$", database)
	return matched && database != ""
}

// findGrants names each GRANT that the conversion needs and the account lacks.
func (f *myFamily) findGrants(ctx context.Context, s *session, p *Plan) error {
	lines, err := s.texts(ctx, "SHOW GRANTS")
	if err != nil {
		return err
	}
	var account, version string
	var needsSuper bool
	err = s.conn.QueryRowContext(ctx, "SELECT CURRENT_USER(), VERSION(), @@log_bin AND NOT @@log_bin_trust_function_creators").
		Scan(&account, &version, &needsSuper)
	if err != nil {
		return err
	}
	at := strings.LastIndexByte(account, '@')
	to := myQuote(account[:at]) + "@" + myQuote(account[at+1:])
	grants, database := myGrants(lines), f.Table.Name.Schema
	needGlobal := func(privileges ...string) {
		if !grants.has("", "", privileges...) {
			p.needGrant("GRANT %s ON *.* TO %s", privileges[0], to)
		}
	}

	missing := slices.DeleteFunc([]string{"SELECT", "INSERT", "UPDATE", "DELETE", "CREATE", "DROP", "ALTER", "REFERENCES", "TRIGGER", "LOCK TABLES"},
		func(privilege string) bool { return grants.has(database, "", privilege) })
	if len(missing) > 0 {
		p.needGrant("GRANT %s ON %s.* TO %s", strings.Join(missing, ", "), myQuote(database), to)
	}
	if f.To == Binary && !grants.has(database, "", "SHOW VIEW") {
		p.warn("views that will get bytes where they got text may be missing from this plan; to see them all: GRANT SHOW VIEW ON %s.* TO %s", myQuote(database), to)
	}
	needGlobal("PROCESS") // to see old transactions, and foreign keys from other databases
	if needsSuper && !grants.has("", "", "SUPER") {
		needGlobal("SUPER")
		p.warn("with binary logging on, only SUPER may create triggers: " +
			"where it cannot be granted, set log_bin_trust_function_creators to 1 instead")
	}
	for _, t := range f.tables {
		for _, key := range t.definition.foreignKeys {
			if key.database != "" && !f.mariaDB && !grants.has(key.database, key.parent, "REFERENCES") {
				p.needGrant("GRANT REFERENCES ON %s.%s TO %s", myQuote(key.database), myQuote(key.parent), to)
			}
		}
		for _, g := range t.triggers {
			switch {
			case g.account == account:
				continue
			case f.mariaDB:
				needGlobal("SET USER", "SUPER")
				continue
			case slices.Compare(myVersion(version), []int{8, 2, 0}) < 0:
				needGlobal("SET_USER_ID", "SUPER")
			default:
				needGlobal("SET_ANY_DEFINER", "SUPER")
			}
			if strings.HasPrefix(g.account, "root@") { // other definers may be system accounts too, but we cannot see that
				needGlobal("SYSTEM_USER")
			}
		}
	}
	return nil
}
