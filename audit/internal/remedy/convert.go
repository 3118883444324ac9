package remedy

import (
	"fmt"
	"slices"

	"github.com/keywright/keywright/internal/engine/retype"
	"github.com/keywright/keywright/internal/schema"
)

// convert returns the keywright convert command that changes the key, its likely
// references and the other columns. It is one that runs online if the schema
// allows, and otherwise one that prints a script. The command's own plan finds
// the obstacles that the schema does not show.
func (m Maker) convert(key schema.TableColumn, to schema.Target, others ...schema.TableColumn) Remedy {
	isPrimary := slices.Equal(m.Links.KeyToConvert(key.Table, to), []schema.TableColumn{key})
	if p := m.plan(key, to, false, others); isPrimary && p.Online() && p.Doubt() == "" {
		note := "The command prints a plan, and with --execute converts while the application runs."
		if m.sqlite() {
			note = "The command prints a plan, and with --execute rebuilds the tables while writers wait."
		}
		return Remedy{Text: m.command(p, true), Note: note}
	}
	switch p := m.plan(key, to, true, others); {
	case len(p.Obstacles) > 0:
		return none("%s", p.Obstacles[0])
	case p.Doubt() != "":
		return none("%s", p.Doubt())
	case len(p.Types) == 0 && m.sqlite():
		return none("a conversion on SQLite changes a reference only between text and numbers")
	case len(p.Types) == 0:
		return none("the column needs a type that holds both its own values and the key's")
	default:
		return Remedy{Text: m.command(p, isPrimary), Note: fmt.Sprintf("The command prints a script, which locks %s while it runs.", tableNames(p.Changed()))}
	}
}

// plan names the columns that a conversion needs. Those include each other key that a changed column refers to.
func (m Maker) plan(key schema.TableColumn, to schema.Target, script bool, others []schema.TableColumn) *retype.Plan {
	for {
		named := m.Links.Named(key, to, others...)
		p := retype.Request{Engine: m.Engine, Database: m.DB, Graph: m.Links, To: to, Key: named[:1], Also: named[1:], Script: script}.Plan()
		if len(p.Missing) == 0 {
			return p
		}
		others = slices.Concat(others, p.Missing)
	}
}

func (m Maker) command(p *retype.Plan, isPrimary bool) string {
	name := func(c schema.TableColumn) string { return m.Links.ShortName(c.Table) + "." + c.Name }
	var flags []string
	for _, c := range p.Also {
		flags = append(flags, "--also", name(c))
	}
	if p.Script {
		flags = append(flags, "--format", "sql")
	}
	if isPrimary {
		return schema.ConvertCommand(m.Links.ShortName(p.Key[0].Table), string(p.To), flags...)
	}
	return schema.ConvertCommand(name(p.Key[0]), string(p.To), flags...)
}

// Match gives references to one key the type of that key.
func (m Maker) Match(references ...schema.Reference) Remedy {
	key := references[0].To
	var columns []schema.TableColumn
	widens, guessed := schema.ToBigint.Keeps(key.Type), false
	for _, r := range references {
		columns = append(columns, r.From)
		widens = widens && schema.ToBigint.Changes(r.From.Type) && r.From.Type.Unsigned == key.Type.Unsigned // a conversion keeps the sign
		guessed = guessed || r.Inferred() && r.From.Type.Kind != key.Type.Kind
	}
	switch {
	case widens:
		return m.convert(key, schema.ToBigint, columns...)
	case guessed:
		return m.convert(key, schema.ToMatch, columns...).after("Make sure first that the column does refer to that key.")
	}
	return m.convert(key, schema.ToMatch, columns...)
}
