//go:build !short

package e2e

import (
	"cmp"
	"context"
	"log"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lockstock/lockstock/pkg/inventoryclient"
	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/backend"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/shop"
)

const (
	lockTTL        = 2 * time.Second  // the least that etcd grants
	requestTimeout = 10 * time.Second // the inventory's default
)

// sqlServers start when first used, and last for all the tests.
var sqlServers = map[cluster.Flavor]func() (*cluster.SQLServer, error){}

func TestMain(m *testing.M) {
	shared, err := cluster.New()
	if err != nil {
		log.Fatal(err)
	}
	for _, flavor := range []cluster.Flavor{cluster.MySQL, cluster.MariaDB} {
		sqlServers[flavor] = sync.OnceValues(func() (*cluster.SQLServer, error) { return shared.SQL(context.Background(), flavor) })
	}
	m.Run()
	if err := shared.Close(); err != nil {
		log.Fatal(err)
	}
}

// lockStores start the servers of each lock backend.
var lockStores = map[string]func(context.Context, *cluster.Cluster) (cluster.Group, error){
	"redis":     func(ctx context.Context, c *cluster.Cluster) (cluster.Group, error) { return c.Redis(ctx, 3) },
	"etcd":      func(ctx context.Context, c *cluster.Cluster) (cluster.Group, error) { return c.Etcd(ctx, 1) },
	"zookeeper": func(ctx context.Context, c *cluster.Cluster) (cluster.Group, error) { return c.ZooKeeper(ctx, 1) },
	"lockd":     func(ctx context.Context, c *cluster.Cluster) (cluster.Group, error) { return c.Lockd(ctx, 1) },
}

// A plan says what to deploy.
type plan struct {
	replicas int
	strategy string         // the default is lock
	flavor   cluster.Flavor // the default is the preferred one
	backend  string         // none, for a strategy that takes no distributed lock
	redis    bool           // for --redis-url
	flags    []string
}

// A deployment is replicas behind nginx, on a database of their own.
type deployment struct {
	strategy  string
	replicas  cluster.Group
	client    *shop.Client            // through nginx
	api       *inventoryclient.Client // the same way
	locker    *lock.Locker            // on the replicas' lock store, if they have one
	lockFlags []string                // that name that store
	redis     *cluster.Process        // at --redis-url
}

func deploy(t *testing.T, p plan) *deployment {
	t.Helper()
	d := deployment{strategy: cmp.Or(p.strategy, "lock")}
	c := cluster.ForTest(t)
	flags := slices.Concat([]string{"--db-driver", "mysql", "--db-dsn", newDatabase(t, p.flavor), "--strategy", d.strategy}, p.flags)
	if p.backend != "" {
		store, err := lockStores[p.backend](t.Context(), c)
		check(t, err)
		d.locker, err = backend.Open(backend.Config{Backend: p.backend, Endpoints: store.Addrs(), Namespace: "lockstock", TTL: time.Minute})
		check(t, err)
		t.Cleanup(func() { check(t, d.locker.Close()) })
		d.lockFlags = []string{"--lock-backend", p.backend, "--lock-endpoints", strings.Join(store.Addrs(), ",")}
		flags = slices.Concat(flags, d.lockFlags, []string{"--lock-ttl", lockTTL.String()})
	}

	if p.redis {
		redis, err := c.Redis(t.Context(), 1)
		check(t, err)
		d.redis = redis[0]
		flags = append(flags, "--redis-url", "redis://"+d.redis.Addr)
	}

	var err error
	d.replicas, err = c.Inventory(t.Context(), p.replicas, flags...)
	check(t, err)
	nginx, err := c.Nginx(t.Context(), d.replicas.Addrs()...)
	check(t, err)
	d.client = newClient(t, nginx.Addr)
	transport := &http.Transport{MaxIdleConnsPerHost: 128}
	t.Cleanup(transport.CloseIdleConnections)
	d.api, err = inventoryclient.New(inventoryclient.Config{URLs: []string{"http://" + nginx.Addr}, HTTP: &http.Client{Transport: transport}})
	check(t, err)
	return &d
}

func newDatabase(t *testing.T, flavor cluster.Flavor) (dsn string) {
	t.Helper()
	if flavor == "" {
		flavors, err := cluster.Flavors()
		check(t, err)
		flavor = flavors[0]
	}
	server, err := sqlServers[flavor]()
	check(t, err)
	dsn, err = server.NewDatabase(t.Context())
	check(t, err)
	return dsn
}
