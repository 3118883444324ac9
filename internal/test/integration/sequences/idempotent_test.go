package sequences_test

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/sequence"
	"github.com/keywright/keywright/sqltypes"
)

func idempotent(t *testing.T, db *sql.DB, name string, ttl time.Duration) *sequence.Idempotent[sqltypes.UUID] {
	t.Helper()
	r, err := sequence.NewIdempotent(t.Context(), db, keys.UUIDv7(), sequence.IdempotentConfig{Name: name, TTL: ttl})
	check(t, err)
	return r
}

func keyOf(t *testing.T, r *sequence.Idempotent[sqltypes.UUID], request string) sqltypes.UUID {
	t.Helper()
	key, err := r.Key(t.Context(), request)
	check(t, err)
	return key
}

func TestFiftyCallersGetOneKey(t *testing.T) {
	testdb.Each(t, engines(), func(t *testing.T, e testdb.Engine) {
		db := migrated(t, e.DSN(t))
		source := open(t, db, sequence.Config{Name: "ids", Block: 1000})
		var winners []int64
		for range 2 { // a new request, then an expired one
			got := slices.Compact(race(t, 50, func(int) ([]int64, error) {
				r, err := sequence.NewIdempotent(t.Context(), db, source, sequence.IdempotentConfig{Name: "orders"})
				if err != nil {
					return nil, err
				}
				key, err := r.Key(t.Context(), "request")
				return []int64{key}, err
			}))
			if len(got) != 1 || got[0] == 0 {
				t.Fatalf("the callers got %v", got)
			}
			winners = append(winners, got[0])
			exec(t, db, "UPDATE keywright_requests SET expires_us = 1")
		}
		wantDistinct(t, winners)
	})
}

func TestRequestsAreApartAndOutliveTheProcess(t *testing.T) {
	testdb.Each(t, engines(), func(t *testing.T, e testdb.Engine) {
		address := e.DSN(t)
		db := migrated(t, address)
		db.SetMaxOpenConns(1)
		given := map[sqltypes.UUID]string{}
		r := idempotent(t, db, "r", 0)
		for _, request := range oddNames {
			given[keyOf(t, r, request)] = request
		}
		if len(given) != len(oddNames) {
			t.Fatalf("%d requests got %d keys", len(oddNames), len(given))
		}
		check(t, db.Close())

		db = testdb.Connect(t, address)
		r = idempotent(t, db, "r", 0)
		for want, request := range given {
			if got, err := r.Lookup(t.Context(), request); got != want || err != nil || keyOf(t, r, request) != want {
				t.Errorf("%q: got %v, %v; want %v", request, got, err, want)
			}
		}
		_, err := idempotent(t, db, "R", 0).Lookup(t.Context(), "a")
		wantError(t, err, sequence.ErrUnknownRequest)
		for _, request := range []string{"", strings.Repeat("x", 256)} {
			_, err = r.Key(t.Context(), request)
			wantError(t, err, sequence.ErrInvalidName)
		}
		narrow, err := sequence.NewIdempotent(t.Context(), db, open(t, db, sequence.Config{Name: "t"}), sequence.IdempotentConfig{Name: "r"})
		check(t, err)
		_, err = narrow.Key(t.Context(), "a")
		wantError(t, err, sequence.ErrMismatch)
	})
}

func TestExpiryAndPruning(t *testing.T) {
	testdb.Each(t, engines(), func(t *testing.T, e testdb.Engine) {
		db := migrated(t, e.DSN(t))
		brief, lasting := idempotent(t, db, "brief", time.Millisecond), idempotent(t, db, "lasting", time.Hour)
		kept := keyOf(t, lasting, "k")
		keyOf(t, brief, "k")
		eventually(t, "the request to expire", func() bool {
			_, err := brief.Lookup(t.Context(), "k")
			return errors.Is(err, sequence.ErrUnknownRequest)
		})
		old := make([]string, 1100) // more than a batch
		for i := range old {
			old[i] = fmt.Sprintf("('old', '%d', 'id', %d)", i, i)
		}
		exec(t, db, "INSERT INTO keywright_requests VALUES "+strings.Join(old, ","))
		deleted, err := lasting.Prune(t.Context())
		check(t, err)
		wantNumbers(t, append(stored(t, db, "SELECT COUNT(*) FROM keywright_requests"), deleted), 1, 1101)
		if keyOf(t, lasting, "k") != kept {
			t.Error("pruning took a live request")
		}
	})
}
