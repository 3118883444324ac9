// Package etcdregistry leases Snowflake nodes from etcd, for generators that share no
// database. The example shows the client's settings.
//
//	registry, err := etcdregistry.New(client, etcdregistry.Config{Namespace: "orders"})
//	gen, err := keys.NewSnowflake(ctx, keys.SnowflakeConfig{Registry: registry})
//
// It keeps these keys under [Config.Prefix], with the namespace escaped as in a URL's
// query:
//
//	NAMESPACE/header  the layout
//	NAMESPACE/node/N  the token, the holder and the mark
//	NAMESPACE/held/N  nothing: it exists while the node is held
//
// A generator's Close can time out in an election. Its node then comes free after one
// window.
//
// A node's token and mark are in a key that never expires. A second key, bound
// to an etcd lease, says only that the node is held. Etcd counts a lease in
// whole seconds, has a shortest one (2 s unless it is tuned), and starts each
// afresh when it elects a leader. So a crashed holder's node may be offered
// somewhat later than one window.
//
// A request that meets a frozen member or an election is sent again, until its
// context ends.
//
// Etcd tells no time, so a process's clock is judged by the marks. It is refused
// with [keys.ErrClockSkew] if it is more than a minute beyond them while two nodes
// are held, or otherwise more than [Config.MaxJump] beyond them. A holder whose
// clock has not jumped is always believed.
package etcdregistry

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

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
	// Prefix is where in etcd the namespaces are kept. Default "/keywright".
	Prefix string
	// MaxJump is how far a clock may be beyond the highest mark with no holders to
	// judge by, and so how long the namespace may lie unused. Default 30 days.
	MaxJump time.Duration
}

// Registry is a [keys.Registry]. One serves any number of generators.
type Registry struct{ *protocol }

type protocol = lease.Registry

// New borrows client, and never closes it. It sends no request.
func New(client *clientv3.Client, config Config) (*Registry, error) {
	if client == nil {
		return nil, errors.New("etcdregistry: the client is nil")
	}
	namespace, err := lease.Namespace(config.Namespace)
	if err != nil {
		return nil, fmt.Errorf("etcdregistry: %w", err)
	}
	prefix := strings.TrimSuffix(cmp.Or(config.Prefix, "/keywright"), "/")
	s := &store{client: client, root: prefix + "/" + url.QueryEscape(namespace) + "/"}
	r, err := lease.New(s, lease.Config{Nodes: config.Nodes, MaxJump: config.MaxJump})
	if err != nil {
		return nil, fmt.Errorf("etcdregistry: %w", err)
	}
	return &Registry{r}, nil
}
