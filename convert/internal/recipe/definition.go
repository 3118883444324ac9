package recipe

import (
	"fmt"
	"slices"
)

// SameDefinition returns an error unless two descriptions of a table have the same parts, in the same order.
func SameDefinition(table string, want, got []string) error {
	if slices.Equal(want, got) {
		return nil
	}
	only := func(parts, others []string) []string {
		return slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return slices.Contains(others, part) })
	}
	lost, gained := only(want, got), only(got, want)
	if len(lost)+len(gained) == 0 {
		return fmt.Errorf("%s would be defined differently after the swap: its parts would be %.200q, and not %.200q", table, got, want)
	}
	return fmt.Errorf("%s would be defined differently after the swap: it would lose %.200q, and gain %.200q", table, lost, gained)
}
