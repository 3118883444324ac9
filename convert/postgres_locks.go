package convert

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A pgClaim is a relation that a transaction needs for itself.
type pgClaim struct {
	// name is quoted.
	name string
	// owner is set for a view or a sequence, which is locked by giving it to its
	// owner. LOCK TABLE refuses a sequence, and locks all the tables of a view.
	owner string
}

func (c pgClaim) statement() string {
	if c.owner != "" {
		return "ALTER TABLE " + c.name + " OWNER TO " + c.owner
	}
	return pgLock([]string{c.name}, "ACCESS EXCLUSIVE")
}

func pgLock(tables []string, mode string) string {
	return "LOCK TABLE " + strings.Join(tables, ", ") + " IN " + mode + " MODE"
}

// pgTakeAll returns one statement that takes the locks in order, so that one time
// limit covers all the waits. Its error says which of them it was waiting for.
//
// With writersFirst it stops the tables' writers before their readers. That lets
// the checks of foreign keys through, which otherwise wait for a parent while
// they hold its child.
func pgTakeAll(claims []pgClaim, writersFirst bool) string {
	var weak, strong string
	for i, c := range claims {
		if writersFirst && c.owner == "" {
			weak += fmt.Sprintf("claim := %d; %s; ", i, pgLock([]string{c.name}, "SHARE ROW EXCLUSIVE"))
		}
		strong += fmt.Sprintf("claim := %d; %s; ", i, c.statement())
	}
	return "DO " + pgBlock("DECLARE claim int := 0; BEGIN "+weak+strong+
		"EXCEPTION WHEN query_canceled OR lock_not_available THEN RAISE lock_not_available USING MESSAGE = 'timed out on lock ' || claim; END")
}

var pgTimedOutOn = regexp.MustCompile(`timed out on lock (\d+)`)

// pgLearnOrder moves the claim that an attempt waited for to the front. Whoever
// held it was probably waiting for one that the attempt had taken, so the
// application takes it earlier. A few attempts thus find the application's own order.
func pgLearnOrder(claims []pgClaim, err error) {
	if match := pgTimedOutOn.FindStringSubmatch(fmt.Sprint(err)); match != nil {
		if i, _ := strconv.Atoi(match[1]); i < len(claims) {
			copy(claims, slices.Concat(claims[i:i+1], claims[:i]))
		}
	}
}

// pgOustVacuum returns statements that take the tables from autovacuum. It gives
// way only to a session that has waited for a whole deadlock_timeout. The lock
// that is asked for here can wait that long, because it blocks no read or write.
func pgOustVacuum(tables []string, s *session) []string {
	return []string{
		"SELECT set_config('lock_timeout', (3 * setting::bigint)::text, true) FROM pg_settings WHERE name = 'deadlock_timeout'",
		pgLock(tables, "SHARE UPDATE EXCLUSIVE"),
		"SET LOCAL lock_timeout = " + pgMillis(s.options.LockWait),
	}
}

// pgLockedStep returns a step that runs statements in one transaction, under
// locks that keep everyone else out. Guards run first, and are not shown.
func pgLockedStep(phase Phase, title string, claims []pgClaim, statements []string, guards ...string) Step {
	var tables []string
	for _, c := range claims {
		if c.owner == "" {
			tables = append(tables, c.name)
		}
	}
	step := Step{Phase: phase, Title: title, SQL: append([]string{pgLock(tables, "ACCESS EXCLUSIVE")}, statements...)}
	step.run = func(ctx context.Context, s *session) error {
		attempt := 0
		return s.retry(ctx, func() error {
			attempt++
			take := []string{
				"DO " + pgBlock("NULL"), // this loads the language, which must not count against the limit
				"SET LOCAL statement_timeout = " + pgMillis(s.options.LockWait),
				pgTakeAll(claims, attempt%3 == 0),
				"SET LOCAL statement_timeout = 0",
			}
			err := pgAtOnce(ctx, s, slices.Concat(pgOustVacuum(tables, s), take, guards, statements))
			pgLearnOrder(claims, err)
			return err
		})
	}
	return step
}
