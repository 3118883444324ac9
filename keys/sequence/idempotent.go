package sequence

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/keywright/keywright/internal/engine"
	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/internal/pool"
)

// IdempotentConfig configures [NewIdempotent]. Only Name is required.
type IdempotentConfig struct {
	// Name sets these request keys apart from those of other uses, in 1 to 255 bytes.
	Name string
	// TTL is how long a request keeps its key, from its first use and by the
	// database's clock. Default 24 h.
	TTL time.Duration
}

// Idempotent remembers which key each request was given, across processes and
// restarts. A retried request then tries to insert the same primary key, and
// the table refuses the second row. It is safe for concurrent use.
//
// Its methods use the pool, so call them before a transaction and not inside it.
type Idempotent[K ~int64 | ~[16]byte] struct {
	db     *sql.DB
	engine *engine.Engine
	source keys.Generator[K]
	name   []byte
	ttl    time.Duration
}

// NewIdempotent returns an Idempotent that draws new keys from source.
func NewIdempotent[K ~int64 | ~[16]byte](ctx context.Context, db *sql.DB, source keys.Generator[K], config IdempotentConfig) (*Idempotent[K], error) {
	ttl := cmp.Or(config.TTL, 24*time.Hour)
	if ttl < time.Millisecond {
		return nil, fmt.Errorf("sequence: TTL is %v; it must be at least 1ms", ttl)
	}
	if source == nil {
		return nil, errors.New("sequence: the source of keys is nil; pass a generator such as keys.UUIDv7()")
	}
	if err := checkName("IdempotentConfig.Name", config.Name); err != nil {
		return nil, err
	}
	e, err := detect(ctx, db, "keywright_requests")
	if err != nil {
		return nil, err
	}
	return &Idempotent[K]{db: db, engine: e, source: source, name: []byte(config.Name), ttl: ttl}, nil
}

// Key returns the request's key, and gives it a new one if it has none or that
// has expired. Callers that race on one request all get the same key.
func (r *Idempotent[K]) Key(ctx context.Context, request string) (K, error) {
	for {
		key, err := r.read(ctx, request, false) // a claim cannot win over a row that this misses
		if !errors.Is(err, ErrUnknownRequest) {
			return key, err
		}
		if key, err = r.source.Next(ctx); err != nil {
			return *new(K), err
		}
		won, err := r.claim(ctx, request, key)
		if err != nil {
			return *new(K), failed("store a request's key", err)
		}
		if won {
			return key, nil
		}
	}
}

// claim stores the key unless the request has a live one.
func (r *Idempotent[K]) claim(ctx context.Context, request string, key K) (won bool, err error) {
	id, _ := binary.Append(nil, binary.BigEndian, key) // every K has a fixed size
	now := r.engine.NowMicros
	insert := r.engine.InsertIfNew("keywright_requests (id, expires_us, scope, request) VALUES (?, "+now+" + ?, ?, ?)", "scope, request")
	replaceExpired := "UPDATE keywright_requests SET id = ?, expires_us = " + now + " + ? WHERE scope = ? AND request = ? AND expires_us <= " + now
	err = r.onConnection(ctx, func(conn *sql.Conn) error {
		for _, statement := range []string{insert, replaceExpired} {
			n, err := r.engine.Exec(ctx, conn, statement, id, r.ttl.Microseconds(), r.name, []byte(request))
			if won = n > 0; won || err != nil {
				return err
			}
		}
		return nil
	})
	return won, err
}

func (r *Idempotent[K]) onConnection(ctx context.Context, f func(*sql.Conn) error) error {
	return pool.BorrowInTurn(ctx, r.engine, r.db, f)
}

// readRow reads the one value that a query yields.
func readRow[T any](ctx context.Context, conn *sql.Conn, into *T, query string, args ...any) error {
	return engine.Retry(ctx, func() error { return conn.QueryRowContext(ctx, query, args...).Scan(into) })
}

// Lookup returns the key that [Idempotent.Key] gave the request, or
// [ErrUnknownRequest]. It confirms a token that was handed out earlier.
func (r *Idempotent[K]) Lookup(ctx context.Context, request string) (K, error) {
	return r.read(ctx, request, true)
}

// read returns the request's key. With confirm, a member of a cluster catches up before it says that there is none.
func (r *Idempotent[K]) read(ctx context.Context, request string, confirm bool) (key K, err error) {
	if err := checkName("the request key", request); err != nil {
		return key, err
	}
	var id []byte
	query := r.engine.Bind("SELECT id FROM keywright_requests WHERE scope = ? AND request = ? AND expires_us > " + r.engine.NowMicros)
	err = r.onConnection(ctx, func(conn *sql.Conn) error {
		read := func() error { return readRow(ctx, conn, &id, query, r.name, []byte(request)) }
		if err := read(); !confirm || !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		return engine.ReadCurrent(ctx, r.engine, conn, read)
	})
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return key, ErrUnknownRequest
	case err != nil:
		return key, failed("read a request's key", err)
	case len(id) != binary.Size(key):
		return key, fmt.Errorf("%w: %.64q holds a key of %d bytes, which is no %T; give each key type its own Name", ErrMismatch, r.name, len(id), key)
	}
	_, err = binary.Decode(id, binary.BigEndian, &key)
	return key, err
}

// Prune deletes the expired requests of every name, and returns how many. They
// count as unknown already, so it only frees space: call it now and then, from
// any process. It works in batches of about 1,000 rows, to keep locks short.
func (r *Idempotent[K]) Prune(ctx context.Context) (deleted int64, err error) {
	batchEnd := r.engine.Bind(`SELECT MAX(expires_us) FROM
		(SELECT expires_us FROM keywright_requests WHERE expires_us <= ? ORDER BY expires_us LIMIT 1000) AS batch`)
	// The clock is read apart, because PostgreSQL searches no index by it.
	var now int64
	err = r.onConnection(ctx, func(conn *sql.Conn) error { return readRow(ctx, conn, &now, "SELECT "+r.engine.NowMicros) })
	for more := true; more && err == nil; {
		err = r.onConnection(ctx, func(conn *sql.Conn) error {
			var upTo sql.Null[int64]
			err := readRow(ctx, conn, &upTo, batchEnd, now)
			if more = upTo.Valid; !more {
				return err
			}
			n, err := r.engine.Exec(ctx, conn, "DELETE FROM keywright_requests WHERE expires_us <= ?", upTo.V)
			deleted += n
			return err
		})
	}
	if err != nil {
		return deleted, failed("prune requests", err)
	}
	return deleted, nil
}
