package audit

import (
	"math/big"
	"slices"

	"github.com/keywright/keywright/audit/internal/remedy"
	"github.com/keywright/keywright/audit/internal/sample"
	"github.com/keywright/keywright/internal/schema"
	"github.com/keywright/keywright/keys"
)

func findForeignLayouts(s *survey, out *outcome) {
	for _, t := range s.db.Tables {
		if reason, failed := s.unread[t]; failed && t.Name.Name == sample.NamespacesTable {
			out.skip(t, reason)
		}
	}
	for c := range s.columns() {
		if len(s.layouts) == 0 || c.Type.Kind != schema.Integer || c.Type.Bytes < 8 || !s.isKey(c) || s.repeatsKey(c) {
			continue
		}
		seen, ok := s.keys(c, out)
		// A generator may run ahead of the clock, but not by a day.
		couldMake := func(layout keys.Layout) bool {
			_, last := layout.Range(layout.Epoch, s.now.Add(day))
			return seen.Greatest.Cmp(big.NewInt(int64(last))) <= 0
		}
		if !ok || !seen.Snowflakes || slices.ContainsFunc(s.layouts, couldMake) {
			continue
		}
		f := Finding{Severity: Warning, Message: "The greatest keys are Snowflakes whose time is in the future in every layout that this database's registry has, " +
			"so another layout made them. Keys from the registry would sort before them, and can repeat them once the clock gets there."}
		out.add(c, f, remedy.Remedy{Note: "No command is given, because only you know which layout that was. If Keywright makes this table's keys, " +
			"stop its generators, and give the namespace that layout with keywright nodes layout."})
	}
}
