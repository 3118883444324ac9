package audit

import (
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/keywright/keywright/audit/internal/remedy"
	"github.com/keywright/keywright/audit/internal/sample"
	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
	"github.com/keywright/keywright/keys"
)

// A survey is all that was read from the database, as plain values. The rules
// see nothing else, so a test can write one by hand.
type survey struct {
	engine *engine.Engine
	server sample.Server
	now    time.Time

	// db may reach beyond tables, to those at the other end of a reference.
	db     *schema.Database
	links  *schema.Graph
	tables []*schema.Table // the tables to report on

	// A table is in either samples or unread, which says why it could not be read.
	samples map[*schema.Table]sample.Table
	unread  map[*schema.Table]string
	// search has values of the columns that are no keys too. Unweighed says why it lacks those of a table.
	search    *schema.Search
	unweighed map[*schema.Table]string
	// claims has the rows of each copy of Keywright's own tables.
	claims map[*schema.Table][]sample.Claim
	// layouts are those of the registry's namespaces.
	layouts []keys.Layout
	// loose are the sequences to report on that are no column's default.
	loose []*schema.Counter
	// unseen is what could not be read, where no rule would notice that it is missing.
	unseen []NotChecked
}

func (s *survey) remedies() remedy.Maker {
	return remedy.Maker{Engine: s.engine, DB: s.db, Links: s.links}
}

// columns yields every column of the tables to report on.
func (s *survey) columns() iter.Seq[schema.TableColumn] {
	return func(yield func(schema.TableColumn) bool) {
		for _, t := range s.tables {
			for _, c := range t.Columns {
				if !yield(schema.TableColumn{Table: t, Column: c}) {
					return
				}
			}
		}
	}
}

// isKey reports whether the column is in the primary key, has a counter, or is referred to.
func (s *survey) isKey(c schema.TableColumn) bool {
	return c.Counter != nil || slices.Contains(c.Table.Key(), c) || len(s.links.To(c)) > 0
}

// keys returns what the sample showed of a column. If its table could not be
// read, it records that with the rule's outcome, and reports false.
func (s *survey) keys(c schema.TableColumn, out *outcome) (schema.Keys, bool) {
	if reason, failed := s.unread[c.Table]; failed {
		out.skip(c.Table, reason)
		return schema.Keys{}, false
	}
	return s.seen(c), true
}

func (s *survey) seen(c schema.TableColumn) schema.Keys { return s.samples[c.Table].Keys[c.Name] }

// rows returns the number of rows. Statistics that claim fewer rows than the
// sample found are stale, and count as unknown.
func (s *survey) rows(t *schema.Table) schema.Estimate {
	seen := s.samples[t]
	switch {
	case seen.Whole:
		return schema.Estimated(seen.Rows)
	case t.Rows.Value < seen.Rows:
		return schema.Estimate{}
	}
	return t.Rows
}

// isSmall reports whether the table is known to have few rows.
func (s *survey) isSmall(t *schema.Table) bool { return s.samples[t].Whole }

// gap returns the reason why a fact about one of the objects is unknown.
func (s *survey) gap(subject schema.Subject, otherwise string, objects ...schema.Name) string {
	for _, g := range s.db.Gaps {
		for _, name := range objects {
			if g.Subject == subject && (g.Object == name || g.Object == schema.Name{Schema: name.Schema} || g.Object == schema.Name{}) {
				return g.Reason
			}
		}
	}
	return otherwise
}

// An outcome collects what one rule found, and what it could not check.
type outcome struct {
	*survey
	chosen     selection
	rule       string
	findings   []Finding
	notChecked []NotChecked
}

// add records a finding on a column, or on its table if c.Column is nil.
func (o *outcome) add(c schema.TableColumn, f Finding, fix remedy.Remedy) {
	f.Rule, f.Schema, f.Table = o.rule, c.Table.Name.Schema, c.Table.Name.Name
	if c.Column != nil {
		f.Column = c.Name
		if f.Family == nil {
			f.Family = o.family(o.links.Root(c))
			markMember(f.Family, c, f)
		}
	}
	f.Message, f.Remedy = strings.TrimSpace(f.Message+" "+fix.Note), fix.Text
	o.findings = append(o.findings, f)
}

func (o *outcome) skip(t *schema.Table, reason string) {
	entry := NotChecked{Rule: o.rule, Schema: t.Name.Schema, Table: t.Name.Name, Reason: reason}
	entry.Headroom = o.rule == keyExhaustion || o.rule == columnExhaustion
	if n := len(o.notChecked); n == 0 || o.notChecked[n-1] != entry {
		o.notChecked = append(o.notChecked, entry)
	}
}
