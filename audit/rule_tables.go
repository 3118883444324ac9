package audit

import (
	"fmt"
	"slices"

	"github.com/keywright/keywright/audit/internal/sample"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
	"github.com/keywright/keywright/internal/words"
)

func findMissingPrimaryKeys(s *survey, out *outcome) {
	consequence := map[string]string{
		engine.MySQL.Name:    "A replica may have to scan it for each row that changes, and clusters and online schema tools refuse it.",
		engine.Postgres.Name: "Logical replication cannot carry its updates and deletes without a replica identity.",
		engine.SQLite.Name:   "Its rows have only a rowid, which VACUUM may change.",
	}[s.engine.Name]
	for _, t := range s.tables {
		if t.PrimaryKey() != nil {
			continue
		}
		if reason := s.gap(schema.Structure, "", t.Name); reason != "" && (t.Unreadable || s.unread[t] != "") {
			out.skip(t, reason) // the key may be there, and hidden
			continue
		}
		f := Finding{Severity: Warning, Message: "The table has no primary key. " + consequence}
		if rows := s.rows(t); rows.Known {
			f.Message = fmt.Sprintf("The table has %s and no primary key. %s", s.rowCount(t), consequence)
		}
		out.add(schema.TableColumn{Table: t}, f, s.remedies().AddPrimaryKey(t))
	}
}

func (s *survey) rowCount(t *schema.Table) string {
	rows := words.Plural(int(s.rows(t).Value), "row")
	if !s.isSmall(t) {
		return "an estimated " + rows
	}
	return rows
}

func findSplitRegistries(s *survey, out *outcome) {
	for _, name := range []string{sample.NodesTable, sample.SequencesTable} {
		copies := slices.DeleteFunc(slices.Clone(s.tables), func(t *schema.Table) bool { return t.Name.Name != name })
		if len(copies) < 2 {
			continue
		}
		for _, t := range copies {
			if reason, failed := s.unread[t]; failed {
				out.skip(t, reason)
			}
		}
		o := s.overlapAmong(copies)
		if len(o.tables) == 0 {
			continue
		}
		var schemas []string
		for _, t := range o.tables {
			schemas = append(schemas, t.Name.Schema)
		}
		f := Finding{Severity: Warning, Message: fmt.Sprintf("The schemas %s each have a copy of this table, ", words.List(schemas, 5))}
		if name == sample.NodesTable {
			f.Message += fmt.Sprintf("and have given out the same nodes of one namespace (%s).", words.Plural(o.claims, "node"))
		} else {
			f.Message += fmt.Sprintf("and give out the same numbers under one name (%s).", words.Plural(o.claims, "sequence"))
		}
		if o.held {
			f.Severity, f.Message = Error, f.Message+" Two processes hold one node right now."
		}
		f.Message += " Keys repeat if users of different copies write to the same table."
		out.add(schema.TableColumn{Table: o.tables[0]}, f, s.remedies().JoinRegistries())
	}
}

// An overlap is what several copies of a registry's table have in common.
type overlap struct {
	tables []*schema.Table
	claims int  // how many nodes or sequences
	held   bool // one node has two holders now
}

func (s *survey) overlapAmong(copies []*schema.Table) overlap {
	type owned struct {
		sample.Claim
		table *schema.Table
	}
	// Only claims that are alike in all but Held, or are of one sequence, can meet.
	groups := map[sample.Claim][]owned{}
	for _, t := range copies {
		for _, claim := range s.claims[t] {
			group := sample.Claim{Space: claim.Space}
			if claim.Stride == 0 {
				group.Remainder = claim.Remainder
			}
			groups[group] = append(groups[group], owned{claim, t})
		}
	}
	var o overlap
	involved := map[*schema.Table]bool{}
	for _, group := range groups {
		met := false
		for i, a := range group {
			for _, b := range group[:i] {
				if a.Meets(b.Claim) {
					met, involved[a.table], involved[b.table] = true, true, true
					o.held = o.held || a.Held && b.Held
				}
			}
		}
		if met {
			o.claims++
		}
	}
	o.tables = slices.DeleteFunc(slices.Clone(copies), func(t *schema.Table) bool { return !involved[t] })
	return o
}
