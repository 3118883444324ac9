package main

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"log"
	"os"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/keywright/keywright/internal/tools/testdb"
	"github.com/keywright/keywright/keys/zkregistry"
)

// A listing writes nothing. On SQL, integration/grants lists with a role that may only read.

// nodesOnGuardedZooKeeper is an application whose znodes an operator has the given rights to.
func nodesOnGuardedZooKeeper(t *testing.T, operator int32) (nodesFixture, *zk.Conn, string) {
	address, prefix := testdb.Address(t, "zookeeper"), "/keywright-test-"+rand.Text()
	conn, _, err := zk.Connect([]string{address}, time.Minute, zk.WithLogger(log.New(io.Discard, "", 0)))
	nodesMust(t, err)
	t.Cleanup(conn.Close)
	nodesMust(t, conn.AddAuth("digest", []byte("orders:throwaway")))
	acl := append(zk.DigestACL(zk.PermAll, "orders", "throwaway"), zk.DigestACL(operator, "operator", "throwaway")...)
	r, err := zkregistry.New(conn, zkregistry.Config{Prefix: prefix, ACL: acl, Nodes: nodesOnly5})
	nodesMust(t, err)
	t.Setenv("KEYWRIGHT_ZOOKEEPER_AUTH", "operator:throwaway")
	return nodesFixture{t, r, []string{"--zookeeper", address, "--prefix", prefix}}, conn, prefix
}

func TestNodesListingWritesNothingToZooKeeper(t *testing.T) {
	f, conn, prefix := nodesOnGuardedZooKeeper(t, zk.PermRead)
	f.do()
	f.refuses("never held", "repair", "5")
	if exists, _, err := conn.Exists(prefix); exists || err != nil {
		t.Fatalf("the prefix exists: %v, %v", exists, err)
	}
	_, err := f.start("default")
	nodesMust(t, err)
	if nodes := f.list().Nodes; len(nodes) != 1 || nodes[0].State != "held" {
		t.Errorf("an operator who may only read sees %+v", nodes)
	}
}

func TestNodesGivesNewZnodesTheACLOfThePrefix(t *testing.T) {
	f, conn, prefix := nodesOnGuardedZooKeeper(t, zk.PermAll)
	f.oneKey("default")
	f.do("layout", "default", "--namespace", "invoices")
	r, err := zkregistry.New(conn, zkregistry.Config{Prefix: prefix, Namespace: "invoices"})
	nodesMust(t, err)
	f.registry = r
	f.oneKey("default")
}

func TestNodesCreatesNoZnodeWithAnACLThatItCannotRead(t *testing.T) {
	f, _, _ := nodesOnGuardedZooKeeper(t, zk.PermAll&^zk.PermAdmin)
	f.oneKey("default")
	f.refuses("ADMIN right", "layout", "default", "--namespace", "invoices")
	f.do("repair", "5")
}

func TestNodesListingWritesNothingToEtcd(t *testing.T) {
	address := testdb.Private(t, "etcd").Address // its revision counts every write
	client, err := clientv3.NewFromURL(address)
	nodesMust(t, err)
	defer client.Close()
	nodesFixture{T: t, flags: []string{"--etcd", address}}.do()
	reply, err := client.Get(t.Context(), "any")
	if err != nil || reply.Header.Revision != 1 {
		t.Fatalf("got %v, %v; want revision 1", reply, err)
	}
}

// A lock file that root made would be closed to the application.
func TestNodesListingMakesNoLockFile(t *testing.T) {
	f := nodesBackends["file"](t)
	f.oneKey("default")
	lock := f.flags[1] + ".lock"
	nodesMust(t, os.Remove(lock))
	if nodes := f.list().Nodes; len(nodes) != 1 || nodes[0].State != "released" {
		t.Errorf("got %+v", nodes)
	}
	if _, err := os.Stat(lock); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the lock file: got %v", err)
	}
}
