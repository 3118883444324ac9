package mysql

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/recipe"
)

// grants are the lines of SHOW GRANTS, which include the active roles.
type grants []string

var grantLine = regexp.MustCompile("^(GRANT|REVOKE) (.+?) ON (\\*|`(?:[^`]|``)+`)\\.(\\*|`(?:[^`]|``)+`) (?:TO|FROM) ")

// has reports whether the account has one of the privileges on a table. An empty
// table means the whole database, and an empty database the whole server.
func (g grants) has(database, table string, privileges ...string) bool {
	held := false
	for _, line := range g {
		match := grantLine.FindStringSubmatch(line)
		if match == nil || match[3] != "*" && !like(database, unquote(match[3])) || match[4] != "*" && unquote(match[4]) != table {
			continue
		}
		if slices.ContainsFunc(split(match[2], ','), func(p string) bool { return p == "ALL PRIVILEGES" || slices.Contains(privileges, p) }) {
			held = match[1] == "GRANT" // partial revokes are listed last
		}
	}
	return held
}

// like reports whether a grant's pattern covers a database.
func like(database, pattern string) bool {
	expression := strings.NewReplacer(`\\_`, "_", `\\%`, "%", "_", ".", "%", ".*").Replace(regexp.QuoteMeta(pattern))
	matched, _ := regexp.MatchString("^"+expression+"$", database)
	return matched && database != ""
}

// findGrants names each GRANT that the conversion needs and the account lacks.
func (f *family) findGrants(ctx context.Context, s *recipe.Session, p *recipe.Plan) error {
	lines, err := s.Texts(ctx, "SHOW GRANTS")
	if err != nil {
		return err
	}
	var account, version string
	var needsSuper bool
	err = s.Conn.QueryRowContext(ctx, "SELECT CURRENT_USER(), VERSION(), @@log_bin AND NOT @@log_bin_trust_function_creators").
		Scan(&account, &version, &needsSuper)
	if err != nil {
		return err
	}
	at := strings.LastIndexByte(account, '@')
	to := quote(account[:at]) + "@" + quote(account[at+1:])
	grants, database := grants(lines), f.Table.Name.Schema
	needGlobal := func(privileges ...string) {
		if !grants.has("", "", privileges...) {
			p.NeedGrant("GRANT %s ON *.* TO %s", privileges[0], to)
		}
	}

	missing := slices.DeleteFunc([]string{"SELECT", "INSERT", "UPDATE", "DELETE", "CREATE", "DROP", "ALTER", "REFERENCES", "TRIGGER", "LOCK TABLES"},
		func(privilege string) bool { return grants.has(database, "", privilege) })
	if len(missing) > 0 {
		p.NeedGrant("GRANT %s ON %s.* TO %s", strings.Join(missing, ", "), quote(database), to)
	}
	if f.To == recipe.Binary && !grants.has(database, "", "SHOW VIEW") {
		p.Warn("views that will get bytes where they got text may be missing from this plan; to see them all: GRANT SHOW VIEW ON %s.* TO %s", quote(database), to)
	}
	needGlobal("PROCESS") // to see old transactions, and foreign keys from other databases
	if needsSuper && !grants.has("", "", "SUPER") {
		needGlobal("SUPER")
		p.Warn("with binary logging on, only SUPER may create triggers: " +
			"where it cannot be granted, set log_bin_trust_function_creators to 1 instead")
	}
	for _, t := range f.tables {
		for _, key := range t.definition.foreignKeys {
			if key.database != "" && !f.mariaDB && !grants.has(key.database, key.parent, "REFERENCES") {
				p.NeedGrant("GRANT REFERENCES ON %s.%s TO %s", quote(key.database), quote(key.parent), to)
			}
		}
		for _, g := range t.triggers {
			switch {
			case g.account == account:
				continue
			case f.mariaDB:
				needGlobal("SET USER", "SUPER")
				continue
			case slices.Compare(parseVersion(version), []int{8, 2, 0}) < 0:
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
