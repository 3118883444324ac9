package postgres

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/keywright/keywright/convert/internal/recipe"
)

// A claim is a relation that a transaction needs for itself.
type claim struct {
	// name is quoted.
	name string
	// owner is set for a view or a sequence, which is locked by giving it to its
	// owner. LOCK TABLE refuses a sequence, and locks all the tables of a view.
	owner string
}

func (c claim) statement() string {
	if c.owner != "" {
		return "ALTER TABLE " + c.name + " OWNER TO " + c.owner
	}
	return lock([]string{c.name}, "ACCESS EXCLUSIVE")
}

func lock(tables []string, mode string) string {
	return "LOCK TABLE " + strings.Join(tables, ", ") + " IN " + mode + " MODE"
}

// takeAll returns one statement that takes the locks in order, so that one time
// limit covers all the waits. Its error says which of them it was waiting for.
//
// With writersFirst it stops the tables' writers before their readers. That lets
// the checks of foreign keys through, which otherwise wait for a parent while
// they hold its child.
func takeAll(claims []claim, writersFirst bool) string {
	var weak, strong string
	for i, c := range claims {
		if writersFirst && c.owner == "" {
			weak += fmt.Sprintf("claim := %d; %s; ", i, lock([]string{c.name}, "SHARE ROW EXCLUSIVE"))
		}
		strong += fmt.Sprintf("claim := %d; %s; ", i, c.statement())
	}
	return "DO " + block("DECLARE claim int := 0; BEGIN "+weak+strong+
		"EXCEPTION WHEN query_canceled OR lock_not_available THEN RAISE lock_not_available USING MESSAGE = 'timed out on lock ' || claim; END")
}

var timedOutOn = regexp.MustCompile(`timed out on lock (\d+)`)

// learnOrder moves the claim that an attempt waited for to the front. Whoever
// held it was probably waiting for one that the attempt had taken, so the
// application takes it earlier. A few attempts thus find the application's own order.
func learnOrder(claims []claim, err error) {
	if match := timedOutOn.FindStringSubmatch(fmt.Sprint(err)); match != nil {
		if i, _ := strconv.Atoi(match[1]); i < len(claims) {
			copy(claims, slices.Concat(claims[i:i+1], claims[:i]))
		}
	}
}

// oustVacuum returns statements that take the tables from autovacuum. It gives
// way only to a session that has waited for a whole deadlock_timeout. The lock
// that is asked for here can wait that long, because it blocks no read or write.
func oustVacuum(tables []string, s *recipe.Session) []string {
	return []string{
		"SELECT set_config('lock_timeout', (3 * setting::bigint)::text, true) FROM pg_settings WHERE name = 'deadlock_timeout'",
		lock(tables, "SHARE UPDATE EXCLUSIVE"),
		"SET LOCAL lock_timeout = " + millis(s.Options.LockWait),
	}
}

// lockedStep returns a step that runs statements in one transaction, under
// locks that keep everyone else out. Guards run first, and are not shown.
func lockedStep(phase recipe.Phase, title string, claims []claim, statements []string, guards ...string) recipe.Step {
	var tables []string
	for _, c := range claims {
		if c.owner == "" {
			tables = append(tables, c.name)
		}
	}
	step := recipe.Step{Phase: phase, Title: title, SQL: append([]string{lock(tables, "ACCESS EXCLUSIVE")}, statements...)}
	step.Run = func(ctx context.Context, s *recipe.Session) error {
		attempt := 0
		return s.Retry(ctx, func() error {
			attempt++
			take := []string{
				"DO " + block("NULL"), // this loads the language, which must not count against the limit
				"SET LOCAL statement_timeout = " + millis(s.Options.LockWait),
				takeAll(claims, attempt%3 == 0),
				"SET LOCAL statement_timeout = 0",
			}
			err := atOnce(ctx, s, slices.Concat(oustVacuum(tables, s), take, guards, statements))
			learnOrder(claims, err)
			return err
		})
	}
	return step
}
