//go:build !short

package zklock

import (
	"io"
	"log"
	"net/url"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/pkg/lock/locktest"
	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
)

func start(tb testing.TB, members int, settings ...string) cluster.Group {
	tb.Helper()
	group, err := cluster.ForTest(tb).ZooKeeper(tb.Context(), members, settings...)
	must.OK(tb, err)
	return group
}

// plainClient is for looking behind the driver's back.
func plainClient(tb testing.TB, group cluster.Group) *zk.Conn {
	tb.Helper()
	conn, _, err := zk.Connect(group.Addrs(), time.Minute, zk.WithLogger(log.New(io.Discard, "", 0)))
	must.OK(tb, err)
	tb.Cleanup(conn.Close)
	_, err = conn.Sync("/") // connect now, or the connection would look like a driver's leak
	must.OK(tb, err)
	return conn
}

func store(tb testing.TB, members int) locktest.Store {
	group := start(tb, members)
	admin := plainClient(tb, group)
	return locktest.Store{
		Addrs: group.Addrs(),
		Open: func(namespace string, addrs []string) (lock.Driver, error) {
			return New(Config{Servers: addrs}, namespace)
		},
		Size: func(namespace string) (int, error) {
			if _, err := admin.Sync("/"); err != nil {
				return 0, err
			}
			nodes, _, err := admin.Children("/lockstock-" + url.PathEscape(namespace))
			return len(nodes), err
		},
		Cannot: locktest.ZklockCannot,
	}
}

func TestConformance(t *testing.T) { locktest.Run(t, store(t, 3)) }

func BenchmarkOneMember(b *testing.B) { locktest.Benchmark(b, store(b, 1)) }

func BenchmarkThreeMembers(b *testing.B) { locktest.Benchmark(b, store(b, 3)) }
