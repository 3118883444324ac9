package mysql

import (
	"context"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
)

// findGrants names each GRANT that the conversion needs and the account lacks.
func (f *family) findGrants(ctx context.Context, s *recipe.Session, p *recipe.Draft) error {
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
	grants, database := engine.Grants(lines), f.Table.Name.Schema
	needGlobal := func(privileges ...string) {
		if !grants.Has("", "", privileges...) {
			p.NeedGrant("GRANT %s ON *.* TO %s", privileges[0], to)
		}
	}

	missing := slices.DeleteFunc([]string{"SELECT", "INSERT", "UPDATE", "DELETE", "CREATE", "DROP", "ALTER", "REFERENCES", "TRIGGER", "LOCK TABLES", "CREATE TEMPORARY TABLES"},
		func(privilege string) bool { return grants.Has(database, "", privilege) })
	if len(missing) > 0 {
		p.NeedGrant("GRANT %s ON %s.* TO %s", strings.Join(missing, ", "), quote(database), to)
	}
	if f.To == recipe.Binary && !grants.Has(database, "", "SHOW VIEW") {
		p.Warn("views that will get bytes where they got text may be missing from this plan; to see them all: GRANT SHOW VIEW ON %s.* TO %s", quote(database), to)
	}
	needGlobal("PROCESS") // to see old transactions, and foreign keys from other databases
	if needsSuper && !grants.Has("", "", "SUPER") {
		needGlobal("SUPER")
		p.Warn("with binary logging on, only SUPER may create triggers: " +
			"where it cannot be granted, set log_bin_trust_function_creators to 1 instead")
	}
	for _, t := range f.tables {
		for _, key := range t.definition.ForeignKeys {
			if key.Database != "" && !f.mariaDB && !grants.Has(key.Database, key.Parent, "REFERENCES") {
				p.NeedGrant("GRANT REFERENCES ON %s.%s TO %s", quote(key.Database), quote(key.Parent), to)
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
