package engine

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
)

// These have the methods of the drivers' errors. The integration tests use the drivers themselves.
type (
	stateError string
	fieldError string
	textError  string
)

func (e stateError) Error() string       { return "ERROR (SQLSTATE " + string(e) + ")" }
func (e stateError) SQLState() string    { return string(e) }
func (e fieldError) Error() string       { return "ERROR (SQLSTATE=" + string(e) + ")" }
func (e fieldError) Field(k byte) string { return map[byte]string{'C': string(e)}[k] }

func (e textError) Error() string { return string(e) }

func TestClassify(t *testing.T) {
	for _, c := range []struct {
		err  error
		want failure
	}{
		{stateError("40001"), tryAgain},
		{fieldError("40P01"), tryAgain},
		{stateError("42P01"), missingTable},
		{fieldError("42P01"), missingTable},
		{fieldError("42501"), denied},
		{stateError("57014"), timedOut},
		{stateError("42P05"), pooledStatement},
		{stateError("26000"), pooledStatement},
		{stateError("XX000"), otherFailure},
		{stateError("40003"), otherFailure}, // the statement may have completed
		{textError("Error 1213 (40001): Deadlock found when trying to get lock"), tryAgain},
		{textError("Error 1213: Deadlock found when trying to get lock"), tryAgain},
		{textError("Error 3101 (40000): Plugin instructed the server to rollback the current transaction."), tryAgain},
		{textError("Error 3100 (HY000): Error on observer while running replication hook 'before_commit'."), otherFailure},
		{textError("Error 1047 (08S01): WSREP has not yet prepared node for application use"), tryAgain},
		{textError("Error 1047 (08S01): Unknown command"), otherFailure},
		{textError(`Error 1180 (HY000): Got error 149 "Lock deadlock; Retry transaction" during COMMIT`), tryAgain},
		{textError(`Error 1180 (HY000): Got error 6 "No such device or address" during COMMIT`), otherFailure},
		{textError("Error 1146 (42S02): Table 'a.b' doesn't exist"), missingTable},
		{textError("Error 1062 (23000): Duplicate entry 'Error 1213: database is locked' for key 'PRIMARY'"), otherFailure},
		{textError("database is locked (5) (SQLITE_BUSY)"), tryAgain},
		{textError("SQL logic error: no such table: orders (1)"), missingTable},
		{stateError("25006"), readOnly},
		{textError("Error 1290 (HY000): The MySQL server is running with the --super-read-only option so it cannot execute this statement"), readOnly},
		{textError("Error 1290 (HY000): The MySQL server is running with the --secure-file-priv option so it cannot execute this statement"), otherFailure},
		{textError("invalid connection"), unreachable},
		{&net.OpError{Op: "dial", Err: textError("connection refused")}, unreachable},
		{stateError("57P03"), unreachable},
		{stateError("28P01"), otherFailure}, // a wrong password
	} {
		if got := classify(fmt.Errorf("read: %w", c.err)); got != c.want {
			t.Errorf("%v is of class %d, want %d", c.err, got, c.want)
		}
	}
}

func TestCodes(t *testing.T) {
	for _, c := range []struct {
		err  error
		want []string
	}{
		{nil, nil},
		{textError("no such table: orders"), nil},
		{textError("Error 3572 (HY000): Statement aborted"), []string{"3572"}},
		{textError("Error 1062: Duplicate entry 'Error 1213: x'"), []string{"1062"}},
		{fmt.Errorf("copy: %w", fieldError("23514")), []string{"23514"}},
		{fmt.Errorf("connect: %w", errors.Join(stateError("28000"), textError("timeout"), stateError("42704"))), []string{"28000", "42704"}},
	} {
		if got := Codes(c.err); !slices.Equal(got, c.want) {
			t.Errorf("Codes(%v) = %q, want %q", c.err, got, c.want)
		}
		if got, want := Code(c.err), append(c.want, "")[0]; got != want {
			t.Errorf("Code(%v) = %q, want %q", c.err, got, want)
		}
	}
}

func TestRetryStopsAtTheFirstLastingError(t *testing.T) {
	results := []error{fieldError("40001"), stateError("40P01"), stateError("23505"), nil}
	calls := 0
	err := Retry(t.Context(), func() error {
		calls++
		return results[calls-1]
	})
	if calls != 3 || !errors.Is(err, stateError("23505")) {
		t.Errorf("after %d calls: %v", calls, err)
	}
}

func TestExplainNamesTheSettingOnce(t *testing.T) {
	err := Explain(Retry(t.Context(), func() error { return stateError("42P05") }))
	if !errors.Is(err, stateError("42P05")) || strings.Count(err.Error(), "max_prepared_statements") != 1 {
		t.Error(err)
	}
	if err := Explain(nil); err != nil {
		t.Error(err)
	}
}
