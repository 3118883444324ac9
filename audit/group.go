package audit

import (
	"fmt"
	"slices"

	"github.com/keywright/keywright/internal/schema"
	"github.com/keywright/keywright/internal/words"
)

// A faultyLink is a reference, with the finding that it would be on its own.
type faultyLink struct {
	link schema.Reference
	Finding
}

// addByKey records one finding for each key, however many of its references are at
// fault. The finding stands on the worst of them, and its remedy mends them all.
func (o *outcome) addByKey(faults []faultyLink) {
	slices.SortStableFunc(faults, func(a, b faultyLink) int { return worstFirst(a.Finding, b.Finding) })
	parent := map[schema.TableColumn]schema.TableColumn{}
	faults = slices.DeleteFunc(faults, func(f faultyLink) bool {
		from := f.link.From
		if _, listed := parent[from]; listed || o.chosen.ignores(o.rule, from.Table.Name.Schema, from.Table.Name.Name) {
			return true // a column that refers to several keys counts under the worst
		}
		parent[from] = f.link.To
		return false
	})

	var keys []schema.TableColumn
	groups := map[schema.TableColumn][]faultyLink{}
	for _, f := range faults {
		key := f.link.To
		for range faults { // up through the columns that are at fault themselves, and not round a cycle for ever
			above, faulty := parent[key]
			if !faulty {
				break
			}
			key = above
		}
		if groups[key] == nil {
			keys = append(keys, key)
		}
		groups[key] = append(groups[key], f)
	}
	for _, key := range keys {
		o.addGroup(key, groups[key])
	}
}

func (o *outcome) addGroup(key schema.TableColumn, group []faultyLink) {
	f := group[0].Finding
	f.Message, f.Inferred, f.Family = describeLink(group[0].link)+" "+f.Message, group[0].link.Inferred(), o.family(o.links.Root(key))
	var links []schema.Reference
	var names []string
	for _, fault := range group {
		markMember(f.Family, fault.link.From, fault.Finding)
		fault.link.To = key
		links, names = append(links, fault.link), append(names, fault.link.From.String())
	}
	if others := names[1:]; len(others) > 0 {
		f.Message += fmt.Sprintf(" This rule also finds %s of %s: %s.", words.Plural(len(others), "other reference"), key, words.List(others, 3))
	}
	o.add(links[0].From, f, o.remedies().Match(links...))
}

// markMember says in the family that the finding is about the column.
func markMember(family []Member, c schema.TableColumn, f Finding) {
	for i, m := range family {
		if m.Schema == c.Table.Name.Schema && m.Table == c.Table.Name.Name && m.Column == c.Name {
			family[i].Severity, family[i].Used = f.Severity, f.Used
		}
	}
}
