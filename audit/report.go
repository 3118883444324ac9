package audit

import (
	"math/big"
	"time"
)

// formatVersion changes only when an older program would misread the JSON.
const formatVersion = 1

// A Report is the result of an audit. Its JSON is a stable format, which may
// gain fields. A figure that is unknown is nil, and never zero.
type Report struct {
	// FormatVersion is 1. It rises only if an older program would misread the JSON.
	FormatVersion int `json:"format_version"`
	// Engine is "mysql", "mariadb", "postgres" or "sqlite".
	Engine string `json:"engine"`
	// Version is the server's.
	Version string `json:"version"`
	// Database is the session's database. It is empty on SQLite.
	Database string    `json:"database"`
	TakenAt  time.Time `json:"taken_at"`
	// BaselineAt is when the baseline was taken, if there was one.
	BaselineAt *time.Time `json:"baseline_at"`

	// Findings has the worst first.
	Findings []Finding `json:"findings"`
	// NotChecked lists what the audit could not see. It may hide faults.
	NotChecked []NotChecked `json:"not_checked"`
	// Tables is the inventory of keys, sorted by schema and name.
	Tables []Table `json:"tables"`
}

// A Table describes one table's primary key.
type Table struct {
	Schema string `json:"schema"`
	Table  string `json:"table"`
	// Key names the columns of the primary key, and Type is their types.
	Key  []string `json:"key"`
	Type string   `json:"type"`
	// Kind is judged from a sample of the values: "autoinc", "snowflake",
	// "uuidv7", "uuidv4-text" and others, which the package comment lists.
	Kind string `json:"kind"`
	// Rows is an estimate from the engine's statistics, unless RowsExact is true.
	Rows      *int64 `json:"rows"`
	RowsExact bool   `json:"rows_exact"`
	// KeyBytes estimates what the key's values take in the rows, in every index,
	// and in the columns that refer to it.
	KeyBytes *int64 `json:"key_bytes"`

	// Counter is the table's counter, or the fullest of several.
	Counter *Counter `json:"counter"`
	// Used is the share of that counter's range that is used up, from 0 to 1.
	Used *float64 `json:"used"`
	// PerDay is how many numbers it has used each day since the baseline, and
	// RunsOutAt is when it runs out at that rate, if that is within a century.
	PerDay    *float64   `json:"per_day"`
	RunsOutAt *time.Time `json:"runs_out_at"`

	// References are the columns that refer to the key.
	References []Reference `json:"references"`
}

// A Counter is the position of a sequence or of an auto-increment.
type Counter struct {
	Column string `json:"column"`
	// Next is the number that it gives next.
	Next *big.Int `json:"next"`
	// Limit is the last number that it can give, and that its column can hold.
	Limit *big.Int `json:"limit"`
}

// A Reference is a column that refers to a key.
type Reference struct {
	Schema string `json:"schema"`
	Table  string `json:"table"`
	Column string `json:"column"`
	Type   string `json:"type"`
	// Inferred says that there is no foreign key.
	Inferred bool `json:"inferred"`
	// Certainty is "declared" by a foreign key, "likely" by its name or its values,
	// or "possible". No finding or remedy rests on a possible reference.
	Certainty string `json:"certainty"`
	// Evidence has one or more of "foreign-key", "name", "namesakes", "role",
	// "type-column" and "values", which the manual explains.
	Evidence []string `json:"evidence"`
}

// A Member is one column in the family of a key. The key itself has no Certainty.
type Member struct {
	Reference
	// Parent is the index in the family of the column that it refers to, or -1 for the key.
	Parent int `json:"parent"`
	// Severity and Used are set only for the columns that the finding is about.
	Severity Severity `json:"severity"`
	Used     *float64 `json:"used"`
}

// A Finding is one fault.
type Finding struct {
	// Rule is a rule's name, such as "key-exhaustion". The package comment lists them.
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	Schema   string   `json:"schema"`
	Table    string   `json:"table"`
	// Column is empty if the finding is about the whole table.
	Column string `json:"column"`
	// Message gives the evidence, the consequence, and what the remedy involves.
	Message string `json:"message"`
	// Remedy is a SQL script or a keywright command that runs as it is. It is
	// empty if nothing safe can be printed, and then Message says why.
	Remedy string `json:"remedy"`
	// Family has the key concerned, and then each column that holds its values,
	// after the one that it refers to. It is nil if Column is empty.
	Family []Member `json:"family"`

	// Used is the share of the column's range that its counter has used up.
	Used *float64 `json:"used"`
	// RunsOutAt estimates when it is all used, at the rate since the baseline.
	RunsOutAt *time.Time `json:"runs_out_at"`
	// SavesBytes estimates the space that the remedy saves.
	SavesBytes *int64 `json:"saves_bytes"`
	// Inferred says that the finding rests on a reference without a foreign key.
	Inferred bool `json:"inferred"`
	// New says that the baseline lacks this finding, or has it at a lower
	// severity. It is false if there was no baseline.
	New bool `json:"new"`
}

// A Severity says how soon a finding needs attention.
type Severity string

// The severities.
const (
	Error   Severity = "error"   // inserts fail, or soon will
	Warning Severity = "warning" // it costs something now, or will fail some day
	Info    Severity = "info"    // it costs little at present
)

// rank is 0 for what is no severity.
func (s Severity) rank() int { return map[Severity]int{Info: 1, Warning: 2, Error: 3}[s] }

// NotChecked is something that the audit could not see.
type NotChecked struct {
	// Rule is the rule that could not be applied. It is "all" if none could, and
	// "inventory" if only a figure in [Report.Tables] is missing.
	Rule string `json:"rule"`
	// Schema and Table are empty if the reason concerns more than one.
	Schema string `json:"schema"`
	Table  string `json:"table"`
	Reason string `json:"reason"`
	// Headroom says that a key could be about to run out, unseen.
	Headroom bool `json:"headroom"`
}

// What [NotChecked.Rule] can be besides a rule's name.
const (
	allRules  = "all"
	inventory = "inventory"
)
