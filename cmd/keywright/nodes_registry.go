package main

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/keywright/keywright/keys"
	"github.com/keywright/keywright/keys/etcdregistry"
	"github.com/keywright/keywright/keys/fileregistry"
	"github.com/keywright/keywright/keys/sqlregistry"
)

// nodesTarget is the flags that say which registry a nodes command works on.
type nodesTarget struct {
	stateFile         string
	etcd, zookeeper   []string
	namespace, prefix string
	timeout           time.Duration
}

func (t *nodesTarget) addFlags(cmd *cobra.Command) {
	f := cmd.PersistentFlags()
	f.String("dsn", "", registryDSNUsage)
	f.StringSliceVar(&t.etcd, "etcd", nil, "etcd's endpoints, such as host:2379; ETCDCTL_USER, _PASSWORD, _CACERT, _CERT and _KEY apply")
	f.StringSliceVar(&t.zookeeper, "zookeeper", nil, "ZooKeeper's servers, such as host:2181; KEYWRIGHT_ZOOKEEPER_AUTH may hold user:password")
	f.StringVar(&t.stateFile, "state-file", "", "the state file of a fixed node")
	f.StringVar(&t.namespace, "namespace", "", `the registry's namespace (default "default")`)
	f.StringVar(&t.prefix, "prefix", "", `where etcd or ZooKeeper keeps the namespaces (default "/keywright")`)
	f.DurationVar(&t.timeout, "timeout", 30*time.Second, "how long to wait for the registry")
	cmd.MarkFlagsMutuallyExclusive("dsn", "etcd", "zookeeper", "state-file")
	cmd.MarkFlagsMutuallyExclusive("namespace", "state-file")
}

// run connects, and calls f with the registry.
func (t *nodesTarget) run(cmd *cobra.Command, f func(context.Context, keys.Registry) error) error {
	ctx, cancel := context.WithTimeout(cmd.Context(), t.timeout)
	defer cancel()
	err := t.connect(ctx, cmd, func(r keys.Registry, err error) error {
		if err != nil {
			return err
		}
		return f(ctx, r)
	})
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("the registry did not answer within %v; check its address, or raise --timeout: %w", t.timeout, err)
	}
	return err
}

// A nodesUser is given what a registry's constructor returned.
type nodesUser func(keys.Registry, error) error

// connect goes by the flags that were given, and not by their values: an empty
// shell variable must not send a repair to the database in KEYWRIGHT_DSN.
func (t *nodesTarget) connect(ctx context.Context, cmd *cobra.Command, use nodesUser) error {
	given := cmd.Flags().Changed
	switch {
	case len(t.etcd) > 0:
		return t.useEtcd(ctx, use)
	case len(t.zookeeper) > 0:
		return t.useZooKeeper(ctx, use)
	case given("prefix"):
		return errors.New("--prefix goes with --etcd or --zookeeper")
	case t.stateFile != "":
		node, err := fileregistry.RecordedNode(t.stateFile)
		if err != nil {
			return err
		}
		return use(fileregistry.New(t.stateFile, node, fileregistry.Config{}))
	case given("etcd") || given("zookeeper") || given("state-file") || databaseAddress(cmd) == "":
		return errors.New("name the registry with --dsn (or KEYWRIGHT_DSN), --etcd, --zookeeper or --state-file")
	}
	return withDatabase(ctx, cmd, func(db *sql.DB) error {
		return use(sqlregistry.New(ctx, db, sqlregistry.Config{Namespace: t.namespace}))
	})
}

func (t *nodesTarget) useEtcd(ctx context.Context, use nodesUser) error {
	user, password, _ := strings.Cut(os.Getenv("ETCDCTL_USER"), ":")
	config, err := clientv3.NewClientConfig(&clientv3.ConfigSpec{
		Endpoints: t.etcd, KeepAliveTime: 10 * time.Second, KeepAliveTimeout: 3 * time.Second,
		Auth: &clientv3.AuthConfig{Username: user, Password: cmp.Or(os.Getenv("ETCDCTL_PASSWORD"), password)},
		Secure: &clientv3.SecureConfig{
			Cacert: os.Getenv("ETCDCTL_CACERT"), Cert: os.Getenv("ETCDCTL_CERT"), Key: os.Getenv("ETCDCTL_KEY"),
			InsecureTransport: true, // unless there are certificates, or the endpoint is https://
		},
	}, zap.NewNop())
	if err != nil {
		return fmt.Errorf("read etcd's certificates: %w", err)
	}
	config.Context, config.Logger = ctx, zap.NewNop()
	client, err := clientv3.New(*config)
	if err != nil {
		return fmt.Errorf("connect to etcd: %w", err)
	}
	defer client.Close()
	return use(etcdregistry.New(client, etcdregistry.Config{Namespace: t.namespace, Prefix: t.prefix}))
}
