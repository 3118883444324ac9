package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/keywright/keywright/convert/internal/recipe"
	"github.com/keywright/keywright/internal/engine"
)

// AtOnce sends a whole transaction as one message. The server never waits for
// the client while it holds the locks, so a slow network cannot prolong a stall.
func AtOnce(ctx context.Context, s *recipe.Session, statements ...string) error {
	return inTransaction(ctx, s, slices.Concat([]string{"BEGIN"}, statements, []string{"COMMIT"}))
}

// inTransaction sends statements as one message, and rolls back if one fails.
func inTransaction(ctx context.Context, s *recipe.Session, statements []string) error {
	_, err := s.Conn.ExecContext(ctx, strings.Join(statements, ";\n"))
	if err != nil {
		_ = s.Send(ctx, "ROLLBACK") // if this fails, the connection is gone
	}
	return explain(err)
}

// Patiently is AtOnce for statements whose locks do not block the application. It lets them wait.
func Patiently(ctx context.Context, s *recipe.Session, statements ...string) error {
	return s.Retry(ctx, func() error {
		return AtOnce(ctx, s, append([]string{"SET LOCAL lock_timeout = " + millis(longWait(s))}, statements...)...)
	})
}

// longWait is long enough for autovacuum to give way, and short enough to name a blocker soon.
func longWait(s *recipe.Session) time.Duration { return max(5*time.Second, s.Options.LockWait) }

// Aside runs work in a transaction that is always rolled back.
func Aside(ctx context.Context, s *recipe.Session, work func() error) error {
	return s.Retry(ctx, func() error {
		defer s.Send(ctx, "ROLLBACK") //nolint:errcheck // if it fails, the connection is gone
		if err := s.Send(ctx, "BEGIN ISOLATION LEVEL REPEATABLE READ"); err != nil {
			return err
		}
		return work()
	})
}

// ReadRows runs a query and decodes each row into a T, by the names of the columns.
func ReadRows[T any](ctx context.Context, q engine.Querier, query string, args ...any) ([]*T, error) {
	texts, err := engine.Values[string](ctx, q, "SELECT row_to_json(q)::text FROM ("+query+"\n) AS q", args...)
	rows := make([]*T, len(texts))
	for i := 0; err == nil && i < len(texts); i++ {
		err = json.Unmarshal([]byte(texts[i]), &rows[i])
	}
	return rows, err
}

// explain adds the server's detail to an error whose message does not say which
// object or key is at fault. Other details are left out, because they quote whole rows.
func explain(err error) error {
	var failure interface{ SQLState() string }
	if !errors.As(err, &failure) || !slices.Contains([]string{"2BP01", "23503", "23505"}, failure.SQLState()) {
		return err
	}
	// Each driver's error has this field, and no method for it.
	detail := reflect.Indirect(reflect.ValueOf(failure)).FieldByName("Detail")
	if detail.Kind() != reflect.String || detail.Len() == 0 {
		return err
	}
	return fmt.Errorf("%w: %s", err, strings.ReplaceAll(detail.String(), "\n", "; "))
}

// Unfit marks the error of a value that a type cannot hold. It returns any other as it is.
func Unfit(err error) error {
	if strings.HasPrefix(engine.Code(err), "22") {
		return fmt.Errorf("%w: %w", recipe.ErrUnfit, err)
	}
	return err
}

func millis(d time.Duration) string { return strconv.FormatInt(max(d.Milliseconds(), 1), 10) }

// Require returns a PL/pgSQL statement that fails with a message and an SQLSTATE unless a condition holds.
func Require(condition, state, message string) string {
	return fmt.Sprintf("IF (%s) IS NOT TRUE THEN RAISE SQLSTATE '%s' USING MESSAGE = %s; END IF", condition, state, recipe.Literal(message))
}

// Do returns one statement that runs PL/pgSQL statements.
func Do(statements ...string) string {
	return "DO " + Body("BEGIN "+strings.Join(statements, ";\n")+"; END")
}

// Body quotes the body of a function or of a DO statement.
func Body(body string) string {
	tag := "$kw$"
	for strings.Contains(body, tag) {
		tag = "$kw" + tag[1:]
	}
	return tag + " " + body + " " + tag
}

// IDs returns an array of OIDs, as the server reads one from text.
func IDs(ids []int64) string {
	return "{" + strings.Join(recipe.Map(ids, func(id int64) string { return strconv.FormatInt(id, 10) }), ",") + "}"
}
