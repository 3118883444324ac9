package audit

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"slices"
	"time"
)

// Config configures [Run]. The zero Config audits the current database.
type Config struct {
	// Schemas are the schemas to audit, or on MySQL and MariaDB the databases.
	// Default: all of the user's schemas on PostgreSQL, and otherwise the current one.
	Schemas []string
	// Tables are patterns for the tables to report on, such as "orders",
	// "order_*" or "shop.*". A * stands for any text, and a ? for one character.
	// Each pattern must match a table. Default all.
	Tables []string
	// Ignore lists findings to leave out, each as "rule" or "rule:pattern".
	// An unknown rule is an error. Default none.
	Ignore []string
	// Baseline is an earlier report on the same database. With it, each counter
	// gets a date on which it runs out, and each finding says whether it is new.
	// A saved one can be read with [encoding/json.Unmarshal]. Default none.
	Baseline *Report
	// Timeout limits each statement on a table, waits for locks included. A table
	// that takes longer is reported as not checked. Default 5 seconds.
	Timeout time.Duration
}

const defaultTimeout = 5 * time.Second

// Run audits the database. It borrows one connection of db at a time, and
// changes nothing. Findings are not errors: an error means that the audit could not run.
func Run(ctx context.Context, db *sql.DB, config Config) (*Report, error) {
	chosen, err := newSelection(config)
	if err != nil {
		return nil, fmt.Errorf("audit: %w", err)
	}
	s, err := takeSurvey(ctx, db, config, chosen)
	if err != nil {
		return nil, fmt.Errorf("audit: %w", err)
	}
	report := s.report(chosen)
	if config.Baseline != nil {
		report.compare(config.Baseline)
	}
	return report, nil
}

// A rule finds one kind of fault. Its check is a pure function of the survey.
type rule struct {
	name  string
	check func(*survey, *outcome)
}

// The names of the rules.
const (
	keyExhaustion       = "key-exhaustion"
	columnExhaustion    = "column-exhaustion"
	narrowReference     = "narrow-reference"
	mismatchedReference = "mismatched-reference"
	counterBehind       = "counter-behind"
	counterOnSnowflake  = "counter-on-snowflake"
	foreignLayout       = "foreign-layout"
	textUUID            = "text-uuid"
	randomKey           = "random-key"
	swappedUUID         = "swapped-uuid"
	mixedSpelling       = "mixed-spelling"
	noPrimaryKey        = "no-primary-key"
	splitRegistry       = "split-registry"
)

var rules = []rule{
	{keyExhaustion, findExhaustion},
	{columnExhaustion, findFullColumns},
	{narrowReference, findNarrowReferences},
	{mismatchedReference, findMismatchedReferences},
	{counterBehind, findCountersBehind},
	{counterOnSnowflake, findCountersOnSnowflakes},
	{foreignLayout, findForeignLayouts},
	{textUUID, findTextUUIDs},
	{randomKey, findRandomKeys},
	{swappedUUID, findSwappedUUIDs},
	{mixedSpelling, findMixedSpellings},
	{noPrimaryKey, findMissingPrimaryKeys},
	{splitRegistry, findSplitRegistries},
}

// report applies every rule to the survey.
func (s *survey) report(chosen selection) *Report {
	r := &Report{
		FormatVersion: formatVersion,
		Engine:        s.engine.ID,
		Version:       s.server.Version,
		Database:      s.server.Database,
		TakenAt:       s.now,
		Tables:        []Table{},
		Findings:      []Finding{},
		NotChecked:    append([]NotChecked{}, s.unseen...),
	}
	for _, t := range s.tables {
		r.Tables = append(r.Tables, s.inventory(t))
		r.NotChecked = append(r.NotChecked, s.missingFigures(t)...)
	}
	for _, rule := range rules {
		found := outcome{survey: s, chosen: chosen, rule: rule.name}
		rule.check(s, &found)
		r.Findings = append(r.Findings, found.findings...)
		r.NotChecked = append(r.NotChecked, found.notChecked...)
	}
	r.Findings = slices.DeleteFunc(r.Findings, func(f Finding) bool { return chosen.ignores(f.Rule, f.Schema, f.Table) })
	r.NotChecked = slices.DeleteFunc(r.NotChecked, func(n NotChecked) bool { return chosen.ignores(n.Rule, n.Schema, n.Table) })
	slices.SortStableFunc(r.Findings, worstFirst)
	return r
}

// lower makes the finding one step less severe, and says why.
func (f *Finding) lower(why string) {
	f.Severity, f.Message = map[Severity]Severity{Error: Warning, Warning: Info}[f.Severity], f.Message+" "+why
}

// worstFirst orders findings by severity, then by the share used, then by the bytes to save.
func worstFirst(a, b Finding) int {
	return cmp.Or(
		cmp.Compare(b.Severity.rank(), a.Severity.rank()),
		cmp.Compare(orZero(b.Used), orZero(a.Used)),
		cmp.Compare(orZero(b.SavesBytes), orZero(a.SavesBytes)),
	)
}

func orZero[T int64 | float64](figure *T) T {
	if figure == nil {
		return 0
	}
	return *figure
}
