package audit

import (
	"fmt"
	"math"
	"math/big"
	"slices"

	"github.com/keywright/keywright/audit/internal/remedy"
	"github.com/keywright/keywright/audit/internal/sample"
	"github.com/keywright/keywright/internal/schema"
	"github.com/keywright/keywright/internal/words"
)

// The shares of a range at which its exhaustion is reported.
const (
	warnAt  = 0.5
	errorAt = 0.8
)

// A headroom is how far a counter has come towards a limit.
type headroom struct {
	next, limit *big.Int
	left        *big.Int // how many more numbers it can give
	used        float64  // from 0 to 1
}

// headroomOf measures a counter against the range of a column that receives its numbers.
func headroomOf(counter *schema.Counter, column schema.Type) headroom {
	h := headroom{next: counter.Next, limit: counter.Limit(column)}
	direction := big.NewInt(1)
	origin := counter.Min // the end from which it counts
	if counter.Descending() {
		direction, origin = big.NewInt(-1), counter.Max
	}
	along := func(n *big.Int) *big.Int { return new(big.Int).Mul(n, direction) }

	// The range starts at 1, unless the counter's own does later, or it has
	// been sent to count up through the negative numbers.
	first := big.NewInt(1)
	if along(origin).Sign() > 0 || along(h.next).Sign() <= 0 || counter.Start != nil && along(counter.Start).Sign() <= 0 {
		first = along(origin)
		if along(h.next).Sign() > 0 && first.Sign() < 0 && counter.Start != nil { // it has come from its start, and not from further below
			first = along(counter.Start)
		}
		if least, greatest, ok := column.Range(); ok {
			first = slices.MaxFunc([]*big.Int{first, slices.MinFunc([]*big.Int{along(least), along(greatest)}, (*big.Int).Cmp)}, (*big.Int).Cmp)
		}
	}
	end := new(big.Int).Add(along(h.limit), big.NewInt(1))
	if along(h.next).Cmp(end) >= 0 || first.Cmp(end) >= 0 {
		h.left, h.used = new(big.Int), 1
		return h
	}
	h.used, _ = new(big.Rat).SetFrac(new(big.Int).Sub(along(h.next), first), new(big.Int).Sub(end, first)).Float64()
	h.used = max(h.used, 0)
	h.left = new(big.Int).Sub(h.limit, h.next)
	h.left.Quo(h.left, big.NewInt(counter.Step)).Add(h.left, big.NewInt(1))
	return h
}

func (h headroom) String() string {
	return fmt.Sprintf("next %s, limit %s", words.Big(h.next), words.Big(h.limit))
}

// positioned reports whether the column has a counter whose position is known.
// It records an unknown position with the rule's outcome.
func (s *survey) positioned(c schema.TableColumn, out *outcome) bool {
	if c.Counter != nil && c.Counter.Next == nil {
		out.skip(c.Table, s.gap(schema.Positions, "the position of its counter could not be read", c.Counter.Name, c.Table.Name))
	}
	return c.Counter != nil && c.Counter.Next != nil
}

func isUnique(c schema.TableColumn) bool {
	return slices.ContainsFunc(c.Table.Indexes, func(index *schema.Index) bool {
		return index.Unique && slices.Contains(index.Columns(), c.Name)
	})
}

func findExhaustion(s *survey, out *outcome) {
	for c := range s.columns() {
		// A rowid that has run out goes on with unused numbers, and a cycle is meant to start again.
		if c.Counter == nil || c.Counter.Kind == schema.RowID || c.Counter.Cycles && !isUnique(c) {
			continue
		}
		if !s.positioned(c, out) {
			s.judgeByKeys(c, out)
			continue
		}
		h := s.headroom(c)
		if h.used <= warnAt {
			continue
		}
		f := Finding{Severity: severityAt(h.used), Used: &h.used}
		f.Message = fmt.Sprintf("The counter has used %s of its range (%s). Inserts fail after %s more.", words.Share(h.used), h, words.Big(h.left))
		if h.left.Sign() == 0 {
			f.Message = fmt.Sprintf("The counter has run out (limit %s). Inserts fail.", words.Big(h.limit))
		} else if s.isLookup(c) {
			f.lower("It looks like a small lookup table, which may never grow that far.")
		}
		if s.firstPass(c) == nil {
			s.addExhaustion(c, f, h.next, out)
			continue
		}
		f.Message += " It counts up through the negative numbers, towards keys that the table has already."
		out.add(c, f, s.pastTheKeys(c))
	}
	s.findLooseSequences(out)
}

// findLooseSequences reports the sequences that the application calls itself, and that near their own limit.
func (s *survey) findLooseSequences(out *outcome) {
	wide := schema.Type{Kind: schema.Integer, Bytes: 8}
	for _, counter := range s.loose {
		// The finding stands on the sequence, since any column may get its numbers.
		at := schema.TableColumn{Table: &schema.Table{Name: counter.Name}}
		switch {
		case counter.Cycles || counter.Limit(wide).BitLen() >= 63:
		case counter.Next == nil:
			out.skip(at.Table, s.gap(schema.Positions, "the position of this sequence could not be read", counter.Name))
		default:
			if h := headroomOf(counter, wide); h.used > warnAt {
				message := fmt.Sprintf("This sequence is no column's default, and has used %s of its range (%s). Calls fail after %s more. "+
					"The columns that get its numbers must be wide enough too.", words.Share(h.used), h, words.Big(h.left))
				out.add(at, Finding{Severity: severityAt(h.used), Used: &h.used, Message: message}, s.remedies().Unlimit(counter))
			}
		}
	}
}

// headroom measures a column's counter. One that was restarted among the negative
// numbers ends where the keys of its first pass begin.
func (s *survey) headroom(c schema.TableColumn) headroom {
	counter := *c.Counter
	if first := s.firstPass(c); first != nil {
		// Only the key's order of magnitude is used, since the limit is printed.
		counter.Max = new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(len(first.String())-1)), nil)
		counter.Max.Sub(counter.Max, big.NewInt(1))
	}
	return headroomOf(&counter, c.Type)
}

// firstPass returns the least positive key that lies ahead of a counter among the negative numbers, or nil.
func (s *survey) firstPass(c schema.TableColumn) *big.Int {
	ahead := s.samples[c.Table].Ahead[c.Name]
	i := slices.IndexFunc(ahead, func(key *big.Int) bool { return key.Sign() > 0 })
	if i < 0 || c.Counter.Descending() || c.Counter.Next.Sign() > 0 || !isUnique(c) {
		return nil
	}
	return ahead[i]
}

// pastTheKeys returns the remedy for a sequence that heads for keys. Moving it past them
// would stop every insert where they reach the column's end, so there the column is widened.
func (s *survey) pastTheKeys(c schema.TableColumn) remedy.Remedy {
	moved, keys := *c.Counter, s.seen(c)
	if moved.Next, moved.Start = keys.Greatest, nil; moved.Descending() {
		moved.Next = keys.Least
	}
	switch {
	case moved.Next == nil || headroomOf(&moved, c.Type).used <= errorAt:
		return s.remedies().Advance(c)
	case hasRoom(moved, c.Type):
		return s.remedies().UnlimitAndAdvance(c)
	}
	r := s.remedies().Widen(c)
	r.Note = "Do not move the sequence past the keys yet: they reach the end of the column's range, so inserts would stop. " + r.Note
	return r
}

// hasRoom reports whether the column would have room if the counter had no bounds of its own.
func hasRoom(counter schema.Counter, column schema.Type) bool {
	if counter.Descending() {
		counter.Min = big.NewInt(math.MinInt64)
	} else {
		counter.Max = big.NewInt(math.MaxInt64)
	}
	return sample.CanFallBehind(&counter) && headroomOf(&counter, column).used <= warnAt
}

func severityAt(used float64) Severity {
	if used > errorAt {
		return Error
	}
	return Warning
}

// judgeByKeys lets the greatest key stand in for a position that could not be
// read. On PostgreSQL, SELECT on a table does not cover its sequence.
func (s *survey) judgeByKeys(c schema.TableColumn, out *outcome) {
	keys := s.seen(c)
	if keys.Greatest == nil || keys.Snowflakes || c.Counter.Descending() {
		return
	}
	guess := *c.Counter
	guess.Next = keys.Greatest
	h := headroomOf(&guess, c.Type)
	used := roughShare(h.used)
	if used > warnAt {
		message := fmt.Sprintf("The counter could not be read, but the keys reach an estimated %s of its range. Inserts fail after %s.", words.Share(used), words.Big(h.limit))
		s.addExhaustion(c, Finding{Severity: severityAt(used), Used: &used, Message: message}, h.next, out)
	}
}

// addExhaustion records the finding, with the remedy for whichever sets the
// limit: the sequence or the column.
func (s *survey) addExhaustion(c schema.TableColumn, f Finding, next *big.Int, out *outcome) {
	counter := *c.Counter
	if counter.Next = next; hasRoom(counter, c.Type) {
		f.Message += fmt.Sprintf(" The limit is that of the sequence %s, not of the %s column.", c.Counter.Name.Name, c.Type.SQL)
		out.add(c, f, s.remedies().Unlimit(c.Counter))
	} else {
		out.add(c, f, s.remedies().Widen(c))
	}
}

// isLookup reports whether a key of at most 16 bits numbers a small table, with
// few numbers wasted. A counter far ahead of the rows shows a busy table instead.
func (s *survey) isLookup(key schema.TableColumn) bool {
	if key.Type.Kind != schema.Integer || key.Type.Bytes > 2 || !s.isSmall(key.Table) {
		return false
	}
	return key.Counter.Next.CmpAbs(big.NewInt(2*s.rows(key.Table).Value+1)) <= 0
}

// soon is how many numbers ahead of a counter a key may lie for a warning.
const soon = 1_000_000

func findCountersBehind(s *survey, out *outcome) {
	for c := range s.columns() {
		if !sample.CanFallBehind(c.Counter) || !isUnique(c) || !s.positioned(c, out) {
			continue
		}
		keys, ok := s.keys(c, out)
		ahead, sought := s.samples[c.Table].Ahead[c.Name]
		if ok && !sought && keys.Greatest != nil {
			out.skip(c.Table, fmt.Sprintf("no index starts with %s, and the table is too large to scan", c.Name))
		}
		steps := stepsToFirstClash(c, ahead)
		if steps == nil || s.firstPass(c) != nil && s.headroom(c).used > warnAt { // key-exhaustion has that
			continue
		}
		// The distance to a key is left vague, since it would give the key away.
		f := Finding{Message: fmt.Sprintf("The counter gives %s next, ", words.Big(c.Counter.Next))}
		switch {
		case steps.Sign() == 0:
			f.Severity, f.Message = Error, f.Message+"which is already in the table. Inserts that use it fail as duplicates."
		case steps.Cmp(big.NewInt(soon)) <= 0:
			f.Severity, f.Message = Warning, f.Message+"and one of its next million numbers is already in the table. The insert that gets it fails as a duplicate."
		default:
			continue // a Snowflake, or a row that was numbered far away on purpose
		}
		out.add(c, f, s.pastTheKeys(c))
	}
}

// stepsToFirstClash returns how many numbers the counter gives before one of
// the keys, or nil if it gives none of them. The keys are in the counter's order.
func stepsToFirstClash(c schema.TableColumn, keys []*big.Int) *big.Int {
	left := headroomOf(c.Counter, c.Type).left
	for _, key := range keys {
		steps, rest := new(big.Int).QuoRem(new(big.Int).Sub(key, c.Counter.Next), big.NewInt(c.Counter.Step), new(big.Int))
		if rest.Sign() == 0 && steps.Sign() >= 0 && steps.Cmp(left) < 0 {
			return steps
		}
	}
	return nil
}

func findCountersOnSnowflakes(s *survey, out *outcome) {
	for c := range s.columns() {
		// Every INTEGER PRIMARY KEY of SQLite is a rowid, whether one is wanted or not.
		if c.Counter == nil || c.Counter.Kind == schema.RowID {
			continue
		}
		if keys, ok := s.keys(c, out); !ok || !keys.Snowflakes {
			continue
		}
		f := Finding{Severity: Warning, Message: "The greatest keys are Snowflakes, but the column still has a counter. An INSERT without a key gets "}
		if c.Counter.Kind == schema.AutoIncrement {
			f.Message += "the greatest Snowflake plus one, which a generator may also issue."
		} else {
			f.Message += "a number from it, which carries no time and sorts out of order."
		}
		out.add(c, f, s.remedies().DropCounter(c))
	}
}
