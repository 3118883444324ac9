package audit

import (
	"cmp"
	"fmt"
	"iter"
	"math/big"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/internal/schema"
	"github.com/keywright/keywright/internal/words"
)

// references yields the links from the tables to report on. It records a
// foreign key whose other end could not be read.
func (s *survey) references(out *outcome) iter.Seq[schema.Reference] {
	for _, t := range s.tables {
		for _, fk := range t.ForeignKeys {
			if s.links.Table(fk.Parent) == nil {
				out.skip(t, fmt.Sprintf("it refers to %s, which is missing or which this user may not see", fk.Parent))
			}
		}
	}
	return func(yield func(schema.Reference) bool) {
		for c := range s.columns() {
			for _, l := range s.links.From(c) {
				if !yield(l) {
					return
				}
			}
		}
	}
}

// describeLink opens a message with both ends of the link.
func describeLink(l schema.Reference) string {
	how := ""
	if l.Inferred() {
		how = "by " + schema.Explain(l.Evidence) + " (inferred, no foreign key) "
	}
	return fmt.Sprintf("It is %s, and %srefers to %s, which is %s.", l.From.Type.SQL, how, l.To, l.To.Type.SQL)
}

func findNarrowReferences(s *survey, out *outcome) {
	var faults []faultyLink
	for l := range s.references(out) {
		f, narrow := s.narrowNumber(l)
		if !narrow {
			f, narrow = s.narrowString(l)
		}
		if narrow {
			faults = append(faults, faultyLink{l, f})
		}
	}
	out.addByKey(faults)
}

// wholeRange is the range of a number column. A float holds whole numbers
// exactly only as far as its mantissa reaches.
func wholeRange(t schema.Type) (least, greatest *big.Int, ok bool) {
	if t.Kind == schema.Float {
		greatest = big.NewInt(1 << 53)
		if t.Bytes == 4 {
			greatest = big.NewInt(1 << 24)
		}
		return new(big.Int).Neg(greatest), greatest, true
	}
	return t.Range()
}

func (s *survey) narrowNumber(l schema.Reference) (Finding, bool) {
	least, greatest, bounded := wholeRange(l.From.Type)
	_, keyGreatest, keyBounded := l.To.Type.Range()
	if !bounded || !l.To.Type.IsNumber() {
		return Finding{}, false
	}
	counter, keys := s.counterOf(l.To), s.seen(l.To)
	tooLow := keys.Least != nil && keys.Least.Cmp(least) < 0
	tooHigh := keys.Greatest != nil && keys.Greatest.Cmp(greatest) > 0
	if !tooLow && keyBounded && keyGreatest.Cmp(greatest) <= 0 {
		return Finding{}, false // negative keys count only where there are some
	}

	f := Finding{Severity: Warning, Message: fmt.Sprintf("It cannot hold a key above %s.", words.Big(greatest))}
	reached := 0.0
	if keys.Greatest != nil {
		reached, _ = new(big.Rat).SetFrac(keys.Greatest, greatest).Float64()
	}
	if counter != nil && counter.Next != nil && !keys.Snowflakes && l.From.Type.Kind != schema.Float {
		// The key's own limit may be raised, so only this column's counts.
		free := *counter
		if free.Descending() {
			free.Min = least
		} else {
			free.Max = greatest
		}
		h := headroomOf(&free, l.From.Type)
		f.Used, reached = &h.used, max(reached, h.used)
		f.Message = fmt.Sprintf("The key's counter has used %s of what this column can hold (%s).", words.Share(h.used), h)
	}
	f.Message += " Rows that refer to later keys will be refused."
	switch {
	case tooLow || tooHigh:
		f.Severity, f.Message = Error, "Some keys are already outside its range, so no row can refer to them."
	case reached > errorAt:
		f.Severity = Error
	case reached > warnAt:
	case l.From.Type.Kind == schema.Integer && l.From.Type.Bytes == 8:
		f.Severity = Info // half of 64 bits is plenty
	case l.From.Type.Kind == schema.Integer && l.From.Type.Bytes <= 2 && s.isSmall(l.To.Table):
		f.Severity, f.Message = Info, f.Message+" "+l.To.Table.Name.Name+" looks like a small lookup table, which may never grow that far."
	}
	return f, true
}

// counterOf returns the counter whose numbers fill the key: its own, or that
// of the key that it refers to in turn.
func (s *survey) counterOf(key schema.TableColumn) *schema.Counter {
	visited := map[schema.TableColumn]bool{}
	for key.Counter == nil && !visited[key] && len(s.links.From(key)) > 0 {
		visited[key] = true
		key = s.links.From(key)[0].To
	}
	return key.Counter
}

func (s *survey) narrowString(l schema.Reference) (Finding, bool) {
	from, to := l.From.Type, l.To.Type
	isString := from.Kind == schema.Text || from.Kind == schema.Binary
	if !isString || from.Kind != to.Kind || from.Length == 0 || to.Length != 0 && to.Length <= from.Length {
		return Finding{}, false
	}
	f := Finding{Severity: Warning, Message: fmt.Sprintf("A row that refers to a key longer than %d will be refused.", from.Length)}
	switch keys := s.seen(l.To); {
	case int64(keys.Longest) > from.Length:
		f.Severity, f.Message = Error, "Some keys are already too long for it, so no row can refer to them."
	case keys.Count > 0 && keys.UUIDs() == keys.Count:
		f.Severity, f.Message = Info, f.Message+" The keys that were sampled are all UUIDs, which fit."
	}
	return f, true
}

func findMismatchedReferences(s *survey, out *outcome) {
	var faults []faultyLink
	for l := range s.references(out) {
		// A column that refers to several tables cannot have the type of each. A sign that
		// makes a column too narrow is reported as that.
		f, narrow := s.narrowNumber(l)
		if l.Has(schema.ByTypeColumn) || narrow && f.Severity != Info && l.From.Type.Kind == l.To.Type.Kind {
			continue
		}
		if difference := s.difference(l.From.Type, l.To.Type); difference != "" {
			faults = append(faults, faultyLink{l, Finding{Severity: Warning, Message: difference}})
		}
	}
	out.addByKey(faults)
}

// difference says how a reference's type differs from its key's, and what that
// costs. Width alone is no difference here: too little is narrow-reference, and
// more than enough does no harm.
func (s *survey) difference(from, to schema.Type) string {
	const join = "A join has to convert one side, which can keep it from using an index"
	if s.engine == engine.SQLite && (from.SQL == "" || to.SQL == "" || numericAffinity(from) && numericAffinity(to)) {
		return "" // SQLite compares these alike
	}
	switch {
	case from.Kind != to.Kind:
		return "The types differ. " + join + " or match the wrong rows."
	case from.Kind == schema.Integer && from.Unsigned != to.Unsigned && from.Bytes <= to.Bytes:
		return "One is signed and the other is not, so each has values that the other cannot hold, and no foreign key can join them."
	case from.Kind == schema.Text && from.Collation != to.Collation:
		return fmt.Sprintf("Its collation is %s and the key's is %s. %s, or fail.", cmp.Or(from.Collation, "the default"), cmp.Or(to.Collation, "the default"), join)
	case from.Kind == schema.Text && from.Padded != to.Padded && s.engine == engine.Postgres:
		return "Only one is padded with spaces. " + join + "."
	}
	return ""
}

// numericAffinity reports whether SQLite treats a column of this type as one of numbers.
func numericAffinity(t schema.Type) bool { return t.Kind != schema.Text && t.Kind != schema.Binary }
