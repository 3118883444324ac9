package postgres

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/keywright/keywright/convert/internal/postgres/mirror"
	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine/sqltext"
)

// checkRights names each GRANT that the conversion needs and the role lacks.
func (x *facts) checkRights(p *recipe.Draft) {
	role := x.Account.Role
	if len(x.Tables) > 0 {
		x.needSchemas(p)
	}
	for _, name := range x.Account.ClosedSchemas {
		p.NeedGrant("GRANT USAGE, CREATE ON SCHEMA %s TO %s", quote(name), role)
	}
	for _, t := range x.Tables {
		if (!t.MayRead || !t.MayWrite) && x.Relations[t.ID].Owned {
			p.NeedGrant("GRANT SELECT, INSERT, DELETE, TRIGGER ON %s TO %s", t.SQL, x.Relations[t.ID].Owner)
		}
	}
	for _, o := range x.Objects {
		if o.Detail.Needs != "" {
			p.NeedGrant("GRANT %s TO %s", o.Detail.Needs, role)
		}
		r, parent := x.Relations[o.Rel], x.Relations[o.Other]
		if r == nil || o.Kind == kindPart {
			continue
		}
		x.needOwner(p, r)
		x.needUsage(p, r)
		// The copy reads every row, and so does the validation of a foreign key.
		for _, read := range []*relation{r, parent} {
			if (o.Kind == kindTable || x.isKey(o)) && read != nil && read.Owned && read.HidesRows {
				p.NeedGrant("ALTER ROLE %s BYPASSRLS", role)
			}
		}
		if parent != nil {
			x.needUsage(p, parent)
		}
		if x.isKey(o) && !parent.MayReference && !x.isReplaced(parent.ID) {
			p.NeedGrant("GRANT SELECT, REFERENCES ON %s TO %s", quoteName(parent.name()), role)
		}
	}
}

func (x *facts) needSchemas(p *recipe.Draft) {
	if !x.Account.MayCreate {
		p.NeedGrant("GRANT CREATE ON DATABASE %s TO %s", x.Account.Database, x.Account.Role)
	}
}

// needOwner asks for the owner's role, since PostgreSQL lets only an owner alter a relation.
func (x *facts) needOwner(p *recipe.Draft, r *relation) {
	if !r.Owned {
		p.NeedGrant("GRANT %s TO %s", r.Owner, x.Account.Role)
	}
}

// needUsage asks for the schema of a relation that the swap names.
func (x *facts) needUsage(p *recipe.Draft, r *relation) {
	if !r.MayUseSchema && !slices.Contains(x.Account.ClosedSchemas, r.Schema) {
		p.NeedGrant("GRANT USAGE ON SCHEMA %s TO %s", quote(r.Schema), x.Account.Role)
	}
}

// meetsPolicies reports whether a table's policies may apply when a materialized view is filled. They
// do if they are forced, or if someone else owns that view, or a view or a function that it reads through.
func (x *facts) meetsPolicies(view *object, t *table) bool {
	text, applies := view.Restore[0], len(t.Security) > 1
	for _, o := range slices.Backward(x.of(kindView, kindMaterialized, kindFunction)) {
		if name, _, _ := strings.Cut(o.Identity, "("); strings.Contains(text, name) {
			text, applies = text+o.Restore[0], applies || x.owner(o) != x.Relations[t.ID].Owner
		}
	}
	return applies && strings.Contains(text, t.SQL)
}

func (x *facts) checkTable(p *recipe.Draft, t *table) {
	if t.Unfit != "" {
		p.Refuse("%s %s, so it cannot be copied", t.name(), t.Unfit)
	}
	if t.Subscribed {
		p.Refuse("%s is the target of a subscription, which would lose track of it: use --format sql", t.name())
	}
	for _, view := range x.of(kindMaterialized) {
		if len(t.Security) > 0 && view.Detail.Populated && x.meetsPolicies(view, t) {
			p.Refuse("the %s might be filled with rows that the policies of %s hide from it: drop it first, and create it again afterwards", view.Description, t.name())
		}
	}
	for _, column := range x.on(t, kindColumn) {
		switch c := t.Change(column.Name); {
		case c == nil || t.Bound != "":
		case c.Column.Type.Domain.Name != "":
			p.Refuse("%s.%s has the domain %s, whose rules would be lost: give it the plain type first", t.name(), column.Name, c.Column.Type.Domain)
		case c.NewKind() && slices.Contains(t.Table.PartitionKey, column.Name):
			p.Refuse("%s is partitioned by %s, whose values would change", t.name(), column.Name)
		}
	}
}

// check adds the obstacles and the warnings that hold for a script too.
func (o *object) check(p *recipe.Draft) {
	switch {
	case o.Kind == "":
		p.Refuse("%s depends on a table to convert, and cannot be rebuilt: drop it first, and create it again afterwards", o.Description)
	case o.Broken != "" && o.Kind == kindColumn:
		p.Refuse("the default of %s does not fit the new type: %s", o.Description, o.Broken)
	case o.Broken != "":
		p.Refuse("%s would not work with the new type, so change or drop it first: %s", o.Description, o.Broken)
	case o.Detail.UnusualTriggers != "":
		p.Refuse("%s has triggers on %s that are disabled, or enabled as REPLICA or ALWAYS, and would lose that state: "+
			"drop the constraint first, or enable them plainly with ALTER TABLE ... ENABLE TRIGGER", o.Description, o.Detail.UnusualTriggers)
	}
	if o.Regranted {
		p.Warn("Privileges on %s that others have granted will count as granted by its owner.", o.Description)
	}
}

func (x *facts) checkObject(p *recipe.Draft, o *object) {
	o.check(p)
	if o.Kind == kindIndex && !o.Detail.Valid {
		p.Refuse("%s is invalid: drop or rebuild it first", o.Description)
	}
	if r := x.Relations[o.Rel]; r != nil {
		recipe.AddOnce(&p.Neighbours, r.name().String())
	}
	if o.Kind != kindIdentity {
		return
	}
	// These are built before the swap, which makes the identity's sequence.
	for _, user := range x.of(kindView, kindMaterialized, kindFunction, kindCheck) {
		if strings.Contains(user.Restore[0], recipe.Literal(o.Identity)+"::regclass") || user.Kind != kindFunction && strings.Contains(user.Restore[0], " "+o.Identity) {
			p.Refuse("%s uses the sequence of an identity: drop it first, and create it again afterwards", user.Description)
		}
	}
}

// findRows adds a scan that shows a value of the first few rows that it finds.
func findRows(p *recipe.Draft, problem, value, from string) {
	p.Scans = append(p.Scans, recipe.Scan{Query: fmt.Sprintf("SELECT concat(%s) FROM %s LIMIT 3", value, from), Problem: problem})
}

// converted returns a query for the table's rows, with value in place of each column that changes.
func (*facts) converted(t *table, value func(recipe.Change) string) string {
	var columns []string
	for _, c := range t.Table.Columns {
		if change := t.Change(c.Name); change != nil {
			columns = append(columns, value(*change)+" AS "+quote(c.Name))
		} else {
			columns = append(columns, quote(c.Name))
		}
	}
	return "SELECT " + strings.Join(columns, ", ") + " FROM ONLY " + t.SQL
}

// checkRows adds the scans for rows that the copy would reject or alter.
func (x *facts) checkRows(p *recipe.Draft, t *table) {
	sample, rows := "ctid", "ONLY "+t.SQL
	if t.Member != nil {
		sample = quote(t.Changes[0].Column.Name)
	}
	for _, check := range x.on(t, kindCheck) {
		if check.Detail.Valid && !check.Detail.Certain {
			findRows(p, fmt.Sprintf("the copy must write every row of %s again, but some break its constraint %s", t.name(), check.Name),
				sample, rows+" WHERE NOT ("+check.Detail.Condition+")")
		}
	}
	for _, c := range x.on(t, kindColumn) {
		// The text of a row compares exactly, for a value of any type or NULL.
		if c.Detail.Generated == "STORED" {
			findRows(p, fmt.Sprintf("the copy would change the generated column %s.%s, whose expression no longer gives the stored value: restore the function or "+
				"configuration that it uses, or accept the new values by setting a column that it reads to itself in the rows that differ", t.name(), c.Name),
				sample, fmt.Sprintf("%s WHERE ROW(%s)::text <> ROW((%s)::%s)::text", rows, quote(c.Name), c.Detail.Default, c.Detail.Type))
		}
	}
	if x.family.To == recipe.Binary && t.Member != nil {
		x.checkUUIDs(p, t, sample)
	}
}

func (x *facts) checkUUIDs(p *recipe.Draft, t *table, sample string) {
	for _, c := range t.Changes {
		column := quote(c.Column.Name)
		findRows(p, fmt.Sprintf("%s.%s has values that are not UUIDs", t.name(), c.Column.Name), column, "ONLY "+t.SQL+" WHERE NOT "+mirror.IsUUID(column))
		if x.keepsOld {
			findRows(p, fmt.Sprintf("--revert would write UUIDs in lower case with hyphens, so --keep-old needs them so, but %s.%s has others", t.name(), c.Column.Name),
				column, "ONLY "+t.SQL+" WHERE "+column+`::text COLLATE "C" !~ '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$'`)
		}
	}
	rows := "(" + x.converted(t, func(c recipe.Change) string {
		return "CASE WHEN " + mirror.IsUUID(quote(c.Column.Name)) + " THEN " + mirror.Cast(quote(c.Column.Name), c) + " END"
	}) + ") AS " + quote(t.Name)
	for _, o := range x.on(t, kindIndex, kindCheck) {
		d, keys := o.Detail, strings.Join(o.Detail.Keys, ", ")
		changed := func(token sqltext.Token) bool { return t.Change(token.Name()) != nil }
		switch {
		case o.Broken != "" || !slices.ContainsFunc(slices.Collect(sqltext.Postgres.Code(keys+" "+d.Condition)), changed):
		case d.Unique:
			findRows(p, fmt.Sprintf("%s has one UUID in several spellings, which its index %s would reject", t.name(), o.Name), "concat_ws(', ', "+keys+")",
				fmt.Sprintf("%s WHERE num_nulls(%s) = 0 AND %s GROUP BY %[2]s HAVING count(*) > 1", rows, keys, cmp.Or(d.Condition, "true")))
		case o.Kind == kindCheck && d.Valid:
			findRows(p, fmt.Sprintf("rows of %s would break its constraint %s once converted", t.name(), o.Name),
				sample, rows+" WHERE "+sample+" IS NOT NULL AND NOT ("+d.Condition+")")
		}
	}
}
