package dsn

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"net"
)

// OpenObserved is [Source.Open] for a caller that watches the traffic. Each
// network connection of the pool passes through wrap. SQLite has none.
func (s Source) OpenObserved(ctx context.Context, wrap func(net.Conn) net.Conn) (*sql.DB, error) {
	s.connector = observedConnector{s.connector, wrap}
	return s.Open(ctx)
}

// An observedConnector hands its wrap to the driver's dialer, in the context.
type observedConnector struct {
	driver.Connector
	wrap func(net.Conn) net.Conn
}

type wrapKey struct{}

func (c observedConnector) Connect(ctx context.Context) (driver.Conn, error) {
	return c.Connector.Connect(context.WithValue(ctx, wrapKey{}, c.wrap))
}

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// observed returns a dialer that serves OpenObserved. A nil dial is the plain dialer.
func observed(dial dialFunc) dialFunc {
	if dial == nil {
		dial = new(net.Dialer).DialContext
	}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if wrap, ok := ctx.Value(wrapKey{}).(func(net.Conn) net.Conn); ok && err == nil {
			conn = wrap(conn)
		}
		return conn, err
	}
}
