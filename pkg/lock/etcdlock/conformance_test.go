//go:build !short

package etcdlock

import (
	"net/url"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/locktest"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

// startEtcd returns the members, and a plain client for looking behind the driver's back.
func startEtcd(tb testing.TB, members int, flags ...string) (cluster.Group, *clientv3.Client) {
	tb.Helper()
	group, err := cluster.ForTest(tb).Etcd(tb.Context(), members, flags...)
	must.OK(tb, err)
	admin, err := clientv3.New(clientv3.Config{Endpoints: group.Addrs(), Logger: zap.NewNop(), DialTimeout: 10 * time.Second})
	must.OK(tb, err)
	must.CloseLater(tb, admin)
	for range 2 * members { // connect now, or the connections would look like a driver's leak
		_, err = admin.Get(tb.Context(), "any")
		must.OK(tb, err)
	}
	return group, admin
}

func store(tb testing.TB, members int) locktest.Store {
	group, admin := startEtcd(tb, members)
	return locktest.Store{
		TellsContention: true,

		Addrs: group.Addrs(),
		Open: func(namespace string, addrs []string) (lock.Driver, error) {
			return New(clientv3.Config{Endpoints: addrs}, namespace)
		},
		Size: func(namespace string) (int, error) {
			res, err := admin.Get(tb.Context(), url.PathEscape(namespace), clientv3.WithPrefix(), clientv3.WithCountOnly())
			if err != nil {
				return 0, err
			}
			return int(res.Count), nil
		},
	}
}

func TestConformance(t *testing.T) { locktest.Run(t, store(t, 3)) }

func BenchmarkOneMember(b *testing.B) { locktest.Benchmark(b, store(b, 1)) }

func BenchmarkThreeMembers(b *testing.B) { locktest.Benchmark(b, store(b, 3)) }
