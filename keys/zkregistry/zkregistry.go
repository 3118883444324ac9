// Package zkregistry leases Snowflake nodes from ZooKeeper, for generators that share no
// database.
//
//	conn, _, err := zk.Connect(servers, session, zk.WithDialer(zkregistry.Dialer(session)))
//	registry, err := zkregistry.New(conn, zkregistry.Config{Namespace: "orders"})
//	gen, err := keys.NewSnowflake(ctx, keys.SnowflakeConfig{Registry: registry})
//
// It keeps these znodes under [Config.Prefix]:
//
//	namespace-NAMESPACE          the layout
//	namespace-NAMESPACE/nodes-N  the token, holder, mark and lease of each of 16 nodes from N
//	clock                        nothing: it is written to read the leader's time
//
// Namespaces with different ACLs need different prefixes. Run "keywright nodes layout" with
// the application's login, since it can create a namespace's znode. The listing of
// "keywright nodes" only reads, and so judges expiry by its own clock.
//
// Nodes are kept in persistent znodes, so a mark outlives any session, and a
// session that expires costs a holder nothing. Leases expire by the clock of the
// ensemble's leader, which stamps every write. A process whose own clock is more
// than a minute off from it is refused with [keys.ErrClockSkew].
//
// A request that loses its connection, as in an election, is sent again until its
// context ends. Connect with [Dialer], so that the client leaves a frozen server.
package zkregistry

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"

	"github.com/go-zookeeper/zk"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/internal/lease"
)

// Config configures [New].
type Config struct {
	// Namespace names one key space with one layout. Keys of different namespaces
	// can be equal. It is any text of at most 255 bytes. Default "default".
	Namespace string
	// Nodes are the nodes to offer. Default all.
	Nodes keys.NodeRange
	// Prefix is the znode under which the namespaces are kept. It is created if
	// it is missing. Default "/keywright".
	Prefix string
	// ACL is given to each znode that the registry creates. Default open to all.
	ACL []zk.ACL
}

// Registry is a [keys.Registry]. One serves any number of generators.
type Registry struct{ *protocol }

type protocol = lease.Registry

// New borrows conn, and never closes it. It sends no request.
func New(conn *zk.Conn, config Config) (*Registry, error) {
	r, err := open(conn, config)
	if err != nil {
		return nil, fmt.Errorf("zkregistry: %w", err)
	}
	return &Registry{r}, nil
}

func open(conn *zk.Conn, config Config) (*protocol, error) {
	namespace, err := lease.Namespace(config.Namespace)
	prefix := cmp.Or(config.Prefix, "/keywright")
	switch {
	case err != nil:
		return nil, err
	case conn == nil:
		return nil, errors.New("the connection is nil")
	case !path.IsAbs(prefix):
		return nil, fmt.Errorf("the prefix %.64q must start with a slash", prefix)
	}
	s := &store{
		conn:  conn,
		acl:   slices.Clone(config.ACL),
		clock: path.Join(prefix, "clock"),
		root:  path.Join(prefix, "namespace-"+url.QueryEscape(namespace)), // never "." or ".."
	}
	if len(s.acl) == 0 {
		s.acl = zk.WorldACL(zk.PermAll)
	}
	return lease.New(s, lease.Config{Nodes: config.Nodes})
}
