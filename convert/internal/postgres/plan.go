package postgres

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/keywright/keywright/convert/internal/recipe"
)

func (pg *converter) Plan(ctx context.Context, s *recipe.Session, f *recipe.Family, p *recipe.Plan) error {
	facts, err := pg.readFacts(ctx, s, f)
	if err != nil {
		return err
	}
	if facts.account.Standby {
		p.Refuse("this server is a replica: connect to the primary")
	}
	if f.DropsCounter {
		facts.planWithoutCounter(p, s.Journal)
		return nil
	}
	if err := facts.rehearse(ctx, s); err != nil {
		return err
	}
	if facts.account.BlindToReplicas && len(s.Options.Replicas) == 0 {
		p.Warn("This role cannot see how far the replicas lag, so the copy will not pause for them. "+
			"Name them with --replica, or run: GRANT pg_read_all_stats TO %s", facts.account.Role)
	}
	facts.plan(p)
	return nil
}

func (x *facts) plan(p *recipe.Plan) {
	for _, t := range x.tables {
		x.checkTable(p, t)
		x.checkRows(p, t)
		t.checkGenerated(p)
		t.checkOrder(p)
		// Every row is written again, with entries in every index, and some indexes are built twice.
		p.DiskBytes += t.Table.Bytes.Value + 2*t.Table.IndexBytes.Value
	}
	for _, o := range x.objects {
		x.checkObject(p, o)
	}
	x.planCopy(p)
	x.planSwap(p)
	x.advise(p)
}

// copiesByPosition reports whether a trigger inserts whole rows of its table
// somewhere, so that it relies on the order of the columns.
func (trigger trigger) copiesByPosition(table string) bool {
	names := []string{regexp.QuoteMeta(table)}
	for _, name := range trigger.Transitions {
		names = append(names, regexp.QuoteMeta(name))
	}
	const item = `(\bselect|\bvalues\s*\(|,)\s*` // what comes before an item of a list
	source := `\s+(\S+\.)?"?(` + strings.Join(names, "|") + `)\b`
	ways := []string{
		item + `\(?(new|old|\$\d+)\)?\.\*`,      // NEW.*, and ($1).* in dynamic SQL
		item + `(\w+\.)?\*[^;]*\bfrom` + source, // SELECT * FROM
		`\btable` + source,
	}
	return regexp.MustCompile(`(?is)\binsert\s+into\b[^;]*(` + strings.Join(ways, "|") + `)`).MatchString(trigger.Source)
}

func (x *facts) checkTable(p *recipe.Plan, t *member) {
	name, role := t.Table.Name, x.account.Role
	if t.Special {
		p.Refuse("%s is a partitioned, inherited, typed or foreign table, and only plain tables can be converted online: use --format sql", name)
	}
	if !x.relations[t.ID].MayCreate {
		p.NeedGrant("GRANT USAGE, CREATE ON SCHEMA %s TO %s", quote(t.Schema), role)
	}
	if (!t.MayRead || !t.MayUpdate) && x.relations[t.ID].Owned {
		p.NeedGrant("GRANT SELECT, UPDATE ON %s TO %s", t.sql(), role)
	}
	if !x.account.MayRehearse {
		p.NeedGrant("GRANT TEMPORARY ON DATABASE %s TO %s", x.account.Database, role)
	}
	for _, publication := range t.Publications {
		// Taking the table out meanwhile is no way round: its subscribers would never get the writes of that time.
		p.Refuse("%s is in the publication %s, whose subscribers would stop at the new column: "+
			"leave it in, and use --format sql on each subscriber and then here", name, publication)
	}
	for _, rule := range t.UpdateRules {
		p.Refuse("the rule %s on %s would rewrite the copy's updates: drop it first", rule, name)
	}
	for _, holder := range t.StoredIn {
		p.Refuse("%s holds whole rows of %s, which would lose their values: give it a type of its own", holder, name)
	}
	for _, trigger := range t.Triggers {
		if trigger.copiesByPosition(t.Name) {
			p.Refuse("the trigger %s on %s inserts whole rows, as with NEW.*, which relies on the order of the columns: name them instead", trigger.Name, name)
		}
	}
	for _, c := range t.Changes {
		if c.Column.Type.Domain.Name != "" {
			p.Refuse("%s.%s has the domain %s, whose rules would be lost: give it the plain type first", name, c.Column.Name, c.Column.Type.Domain)
		}
		if c.Column.Generated {
			p.Refuse("%s.%s is a generated column, which cannot be rebuilt online", name, c.Column.Name)
		}
	}
}

// check adds the obstacles and the warnings that hold for a script too.
func (o *object) check(p *recipe.Plan) {
	switch {
	case o.Kind == "":
		p.Refuse("%s depends on a column to convert, and cannot be rebuilt: drop it first, and create it again afterwards", o.Description)
	case o.broken != "" && o.Kind == "column":
		p.Refuse("the default of %s does not fit the new type: %s", o.Description, o.broken)
	case o.broken != "":
		p.Refuse("%s would not work with the new type, so change or drop it first: %s", o.Description, o.broken)
	case o.Detail.UnusualTriggers != "":
		p.Refuse("%s has triggers on %s that are disabled, or enabled as REPLICA or ALWAYS, and would lose that state: "+
			"drop the constraint first, or enable them plainly with ALTER TABLE ... ENABLE TRIGGER", o.Description, o.Detail.UnusualTriggers)
	}
	if o.Regranted {
		p.Warn("Privileges on %s that others have granted will count as granted by its owner.", o.Description)
	}
}

func (x *facts) checkObject(p *recipe.Plan, o *object) {
	o.check(p)
	switch {
	case o.Kind == "":
		return
	case o.Kind == "foreign key" && o.Detail.Blocking:
		p.Refuse("%s ties a partitioned table to a column to convert, and cannot be rebuilt online: use --format sql", o.Description)
	case o.Kind == "index" && o.Detail.Blocking:
		p.Refuse("%s enforces a deferrable or exclusion constraint, which cannot be rebuilt online: drop that first", o.Description)
	case o.Kind == "index" && !o.Detail.Valid:
		p.Refuse("%s is invalid: drop or rebuild it first", o.Description)
	}
	if o.Detail.Needs != "" {
		p.NeedGrant("GRANT %s TO %s", o.Detail.Needs, x.account.Role)
	}
	r := x.relations[o.Rel]
	if r == nil {
		return
	}
	x.needOwner(p, r)
	// The copy reads every row, and so does the validation of a foreign key.
	for _, read := range []*relation{r, x.relations[o.Other]} {
		if (o.Kind == "column" || o.Kind == "foreign key") && read != nil && read.Owned && read.HidesRows {
			p.NeedGrant("ALTER ROLE %s BYPASSRLS", x.account.Role)
		}
	}
	if x.family.Member(r.name()) == nil {
		recipe.AddOnce(&p.Neighbours, r.name().String())
	}
	if o.Kind == "view" && !r.MayCreate {
		p.NeedGrant("GRANT USAGE, CREATE ON SCHEMA %s TO %s", quote(r.Schema), x.account.Role)
	}
	if o.Kind == "view" && !r.OwnerMayCreate {
		p.NeedGrant("GRANT USAGE, CREATE ON SCHEMA %s TO %s", quote(r.Schema), r.Owner)
	}
	if parent := x.relations[o.Other]; parent != nil && !parent.MayReference && x.family.Member(parent.name()) == nil {
		p.NeedGrant("GRANT SELECT, REFERENCES ON %s TO %s", quoteName(parent.name()), x.account.Role)
	}
}

// needOwner asks for the owner's role, since PostgreSQL lets only an owner alter a relation.
func (x *facts) needOwner(p *recipe.Plan, r *relation) {
	if !r.Owned {
		p.NeedGrant("GRANT %s TO %s", r.Owner, x.account.Role)
	}
}

// uuidPattern matches the spellings of a UUID that the type uuid reads.
const uuidPattern = `'^([{]([0-9a-fA-F]{4}-?){7}[0-9a-fA-F]{4}[}]|([0-9a-fA-F]{4}-?){7}[0-9a-fA-F]{4})$'`

func isUUID(c recipe.Change) string {
	return quote(c.Column.Name) + `::text COLLATE "C" ~ ` + uuidPattern
}

// findRows adds a scan that shows a value of the first few rows that it finds.
func findRows(p *recipe.Plan, problem, value, from string) {
	p.Scans = append(p.Scans, recipe.Scan{Query: fmt.Sprintf("SELECT concat(%s) FROM %s LIMIT 3", value, from), Problem: problem})
}

// checkRows adds the scans for rows that the copy or the new type would reject.
func (x *facts) checkRows(p *recipe.Plan, t *member) {
	sample := quote(t.Changes[0].Column.Name)
	for _, check := range t.Checks {
		if !check.Certain {
			findRows(p, fmt.Sprintf("the copy must update every row of %s, but some break its constraint %s", t.Table.Name, check.Name),
				sample, t.sql()+" WHERE NOT ("+check.Condition+")")
		}
	}
	if x.family.To != recipe.Binary {
		return
	}
	for _, c := range t.Changes {
		findRows(p, fmt.Sprintf("%s.%s has values that are not UUIDs", t.Table.Name, c.Column.Name),
			quote(c.Column.Name), t.sql()+" WHERE NOT "+isUUID(c))
	}
	rows := "(" + t.converted(func(c recipe.Change) string {
		return "CASE WHEN " + isUUID(c) + " THEN " + cast("", c) + " END"
	}) + ") AS " + quote(t.Name)
	for _, index := range x.on(t, "index") {
		if d := index.Detail; d.Unique && index.broken == "" {
			keys, where := strings.Join(d.Keys, ", "), ""
			if d.Where != "" {
				where = " AND " + d.Where
			}
			findRows(p, fmt.Sprintf("%s has one UUID in several spellings, which its index %s would reject", t.Table.Name, index.Name),
				"concat_ws(', ', "+keys+")", fmt.Sprintf("%s WHERE num_nulls(%s) = 0%s GROUP BY %[2]s HAVING count(*) > 1", rows, keys, where))
		}
	}
	for _, o := range x.on(t, "check") {
		for _, check := range t.Checks {
			if check.Name == o.Name && o.broken == "" {
				findRows(p, fmt.Sprintf("rows of %s would break its constraint %s once converted", t.Table.Name, check.Name),
					sample, rows+" WHERE "+sample+" IS NOT NULL AND NOT ("+check.Condition+")")
			}
		}
	}
}

// advise says what will differ, and what the application must do.
func (x *facts) advise(p *recipe.Plan) {
	if len(x.tables) == 0 {
		return
	}
	x.warnOfFunctions(p)
	before := []string{
		"Until the swap each table has extra columns at its end, which SELECT * returns and a COPY without a column list expects.",
		"Retry a statement that fails at the first step or at the swap. A prepared one fails once on each connection (0A000).",
		"Recycle all connections after the swap, because prepared statements keep the old types of their parameters.",
	}
	if x.family.To == recipe.Binary {
		p.Warn("UUIDs will read back in lower case, with hyphens. From the first step on, a write of any other text than a UUID fails.")
		for _, view := range x.of("view") {
			if strings.Contains(view.Probe, "::text") {
				p.Warn("The %s casts to text. Where it casts a converted column, it cannot use that column's indexes.", view.Description)
			}
		}
		before = append(before, "Check that queries bind these keys as uuid or without a type, as Go's drivers do. "+
			"JDBC's setString fails after the swap, and so does LIKE. Use --no-swap until that is mended.")
	}
	p.Application = append(before, p.Application...)
}

func (x *facts) warnOfFunctions(p *recipe.Plan) {
	var functions []string
	for _, o := range x.of("column", "view") {
		for _, function := range x.relations[o.Rel].Functions {
			recipe.AddOnce(&functions, function)
		}
	}
	if len(functions) > 0 {
		p.Warn("These functions use a converted table or one of its views, and are left as they are. Check the types and the order of columns that they assume: %s.",
			strings.Join(functions, ", "))
	}
}
