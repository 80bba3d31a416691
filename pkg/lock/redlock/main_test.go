//go:build !short

package redlock

import (
	"context"
	"crypto/rand"
	"fmt"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

// Addrs are three nodes for the example, and for the tests that do them no harm.
var Addrs []string

func TestMain(m *testing.M) {
	cluster.Main(m, func(c *cluster.Cluster) error {
		nodes, err := startNodes(context.Background(), c, 3)
		Addrs = nodes.Addrs()
		return err
	})
}

// login is the documented user, whom every driver here logs in as.
var login = cluster.Login{Username: "locks", Password: "sesame"}

func startNodes(ctx context.Context, c *cluster.Cluster, n int) (cluster.Group, error) {
	const anyNamespace = "?*"
	user, err := cluster.RedisUser("locks", login, anyNamespace)
	if err != nil {
		return nil, err
	}
	return c.Redis(ctx, n, user...)
}

// soon bounds a wait for what should happen at once.
const soon = 15 * time.Second

func options(addrs []string) (nodes []*redis.Options) {
	for _, addr := range addrs {
		nodes = append(nodes, &redis.Options{Addr: addr, Username: login.Username, Password: login.Password})
	}
	return nodes
}

// A site is one test's namespace on some nodes.
type site struct {
	testing.TB
	addrs     []string
	namespace string
}

func sharedSite(tb testing.TB) site { return site{tb, Addrs, rand.Text()} }

// ownSite starts nodes that the test may harm.
func ownSite(tb testing.TB) (site, cluster.Group) {
	nodes, err := startNodes(tb.Context(), cluster.ForTest(tb), 3)
	must.OK(tb, err)
	return site{tb, nodes.Addrs(), rand.Text()}, nodes
}

// only returns the site as a client sees it that knows only one node.
func (s site) only(node int) site { return site{s.TB, s.addrs[node : node+1], s.namespace} }

func (s site) driver() *Driver {
	s.Helper()
	d, err := New(options(s.addrs), s.namespace)
	must.OK(s, err)
	return must.CloseLater(s, d)
}

func (s site) redis(node int) *redis.Client {
	client := redis.NewClient(&redis.Options{Addr: s.addrs[node]})
	return must.CloseLater(s, client)
}

// request waits for a lease whose expiry cannot hide a fault.
func request(names ...string) lock.Request {
	return lock.Request{Names: names, Owner: "test", TTL: lock.MaxTTL, Wait: soon}
}

func (s site) acquire(d *Driver, names ...string) lock.Grant {
	s.Helper()
	return s.grant(d, request(names...))
}

func (s site) grant(d *Driver, req lock.Request) lock.Grant {
	s.Helper()
	grant, err := d.Acquire(s.Context(), req)
	must.OK(s, err)
	return grant
}

// cycle acquires and releases a name, and returns the fence.
func (s site) cycle(d *Driver, name string) lock.Fence {
	s.Helper()
	grant := s.acquire(d, name)
	must.OK(s, d.Release(s.Context(), grant.ID))
	return grant.Fence
}

// wantTickets returns an error unless d lists so many holders and waiters in all.
func (s site) wantTickets(d *Driver, holders, waiters int) error {
	locks, err := d.List(s.Context(), "")
	for _, status := range locks {
		holders, waiters = holders-len(status.Holders), waiters-len(status.Waiters)
	}
	if err == nil && (holders != 0 || waiters != 0) {
		return fmt.Errorf("the list is %v", locks)
	}
	return err
}
