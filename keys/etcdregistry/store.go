package etcdregistry

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/keywright/keywright/keys/internal/lease"
)

// The keys under a store's root. The last two end in a node's number.
const (
	headerKey = "header"
	nodeKey   = "node/"
	heldKey   = "held/"
)

// store is a lease.Store. Etcd's reads are linearizable unless asked otherwise.
type store struct {
	client *clientv3.Client
	root   string
}

func (s *store) Header(ctx context.Context) (lease.Header, error) {
	reply, _, err := insist(ctx, s.client, func(ctx context.Context) (*clientv3.GetResponse, error) {
		return s.client.Get(ctx, s.root+headerKey)
	})
	if err != nil {
		return lease.Header{}, fmt.Errorf("read from etcd: %w", err)
	}
	if len(reply.Kvs) == 0 {
		return lease.Header{}, nil
	}
	kv := reply.Kvs[0]
	r, err := decode(kv.Key, kv.Value)
	return lease.Header{Layout: r.Layout, Floor: lease.FromMicros(r.Floor), Frozen: r.Frozen, Revision: kv.ModRevision}, err
}

func (s *store) SwapHeader(ctx context.Context, old, next lease.Header) (bool, error) {
	key := s.root + headerKey
	value := record{Layout: next.Layout, Floor: lease.Micros(next.Floor), Frozen: next.Frozen}.encode()
	reply, resent, err := insist(ctx, s.client, func(ctx context.Context) (*clientv3.TxnResponse, error) {
		return s.client.Txn(ctx).If(unchanged(key, old.Revision)).Then(clientv3.OpPut(key, value)).Else(clientv3.OpGet(key)).Commit()
	})
	if err != nil {
		return false, fmt.Errorf("write to etcd: %w", err)
	}
	return reply.Succeeded || resent && found(reply, 0).value == value, nil
}

func (s *store) Nodes(ctx context.Context, first, last int) (lease.Snapshot, error) {
	get := func(kind string) clientv3.Op {
		if first == last {
			return clientv3.OpGet(s.root + kind + strconv.Itoa(first))
		}
		return clientv3.OpGet(s.root+kind, clientv3.WithPrefix())
	}
	reply, _, err := insist(ctx, s.client, func(ctx context.Context) (*clientv3.TxnResponse, error) {
		return s.client.Txn(ctx).Then(get(nodeKey), get(heldKey)).Commit()
	})
	if err != nil {
		return lease.Snapshot{}, fmt.Errorf("read from etcd: %w", err)
	}
	held := make(map[string]bool)
	for _, kv := range reply.Responses[1].GetResponseRange().GetKvs() {
		held[strings.TrimPrefix(string(kv.Key), s.root+heldKey)] = true
	}
	var snapshot lease.Snapshot
	for _, kv := range reply.Responses[0].GetResponseRange().GetKvs() {
		name := strings.TrimPrefix(string(kv.Key), s.root+nodeKey)
		number, err := strconv.Atoi(name)
		if err != nil {
			return lease.Snapshot{}, foreign(kv.Key)
		}
		r, err := decode(kv.Key, kv.Value)
		if err != nil {
			return lease.Snapshot{}, err
		}
		snapshot.Nodes = append(snapshot.Nodes, lease.Node{
			Number: number, Token: r.Token, Holder: r.Holder, Mark: lease.FromMicros(r.Mark),
			Held: held[name], Revision: kv.ModRevision,
		})
	}
	return snapshot, nil
}

// SwapNode binds the held key to a new etcd lease at each write, and revokes the
// one that this leaves without a key. A lease serves one transaction only, so
// once etcd has shown it to be unbound, it can never be a holder's again.
func (s *store) SwapNode(ctx context.Context, old, next lease.Node, life time.Duration) (bool, error) {
	name := strconv.Itoa(next.Number)
	key, held := s.root+nodeKey+name, s.root+heldKey+name
	value := record{Token: next.Token, Holder: next.Holder, Mark: lease.Micros(next.Mark)}.encode()

	granted, hold := clientv3.NoLease, clientv3.OpDelete(held)
	if life > 0 {
		grant, _, err := insist(ctx, s.client, func(ctx context.Context) (*clientv3.LeaseGrantResponse, error) {
			return s.client.Grant(ctx, int64((life+time.Second-1)/time.Second))
		})
		if err != nil {
			return false, fmt.Errorf("get a lease from etcd: %w", err)
		}
		granted, hold = grant.ID, clientv3.OpPut(held, "", clientv3.WithLease(grant.ID))
	}
	reply, resent, err := insist(ctx, s.client, func(ctx context.Context) (*clientv3.TxnResponse, error) {
		return s.client.Txn(ctx).If(unchanged(key, old.Revision)).
			Then(clientv3.OpGet(held), clientv3.OpPut(key, value), hold).
			Else(clientv3.OpGet(held), clientv3.OpGet(key)).Commit()
	})
	if errors.Is(err, rpctypes.ErrLeaseNotFound) {
		return false, nil // a short lease ran out before the transaction got through
	}
	if err != nil {
		return false, fmt.Errorf("write to etcd: %w", err) // it may yet land, so the lease is left to expire
	}
	switch bound := found(reply, 0).lease; {
	case reply.Succeeded:
		s.revoke(ctx, bound)
		return true, nil
	case bound != granted:
		s.revoke(ctx, granted)
		return false, nil
	}
	// If the request was delivered twice, the first one may have won.
	return granted != clientv3.NoLease || resent && found(reply, 1).value == value, nil
}

// A stored is what etcd has under a key. It is zero for an absent key.
type stored struct {
	value string
	lease clientv3.LeaseID
}

// found returns what the transaction's operation of that index read.
func found(reply *clientv3.TxnResponse, index int) stored {
	kvs := reply.Responses[index].GetResponseRange().GetKvs()
	if len(kvs) == 0 {
		return stored{}
	}
	return stored{string(kvs[0].Value), clientv3.LeaseID(kvs[0].Lease)}
}

// revoke only tidies up: a lease that it misses expires.
func (s *store) revoke(ctx context.Context, id clientv3.LeaseID) {
	if id != clientv3.NoLease {
		_, _, _ = insist(ctx, s.client, func(ctx context.Context) (*clientv3.LeaseRevokeResponse, error) {
			return s.client.Revoke(ctx, id)
		})
	}
}

// unchanged also serves for an absent key, whose revision etcd gives as 0.
func unchanged(key string, revision int64) clientv3.Cmp {
	return clientv3.Compare(clientv3.ModRevision(key), "=", revision)
}
