//go:build !short

package locks

import (
	"context"
	"testing"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/stack"
)

var servedBackends = []string{"redis", "etcd", "mysql"}

// startStore returns a lock store, and the flags that name it.
func startStore(tb testing.TB, backend string) (store cluster.Group, flags []string) {
	tb.Helper()
	store, err := stack.StartLocks(tb.Context(), cluster.ForTest(tb), backend)
	must.OK(tb, err)
	return store, stack.LockFlags(backend, store.Addrs()...)
}

func TestTwoReplicas(t *testing.T) {
	for _, backend := range servedBackends {
		t.Run(backend, func(t *testing.T) {
			store, flags := startStore(t, backend)
			start := func(t *testing.T) (a, b *server) {
				t.Helper()
				replicas := startLockd(t, 2, append(flags, "--lock-ttl", "10m")...)
				return replicas[0], replicas[1]
			}

			t.Run("twenty runs lose no update", func(t *testing.T) {
				a, b := start(t)
				countTogether(t, 20, func(i int) []string { return []string{"--server", "http://" + []*server{a, b}[i%2].Addr} })
			})

			t.Run("a lease outlives the replica that granted it", func(t *testing.T) {
				a, b := start(t)
				killed := a.want(201, acquire, `{"names":["killed"]}`)
				must.OK(t, a.Restart(t.Context()))
				stopped := a.want(201, acquire, `{"names":["stopped"]}`)
				_, err := a.Stop(t.Context())
				must.OK(t, err)
				for _, lease := range []answer{killed, stopped} {
					b.want(200, renew(lease), "", `{"ttl_ms":600000}`)
					b.want(204, release(lease), "")
				}
				b.want(201, acquire, `{"names":["killed","stopped"]}`)
			})

			t.Run("a waiter that hangs up leaves the line", func(t *testing.T) {
				a, b := start(t)
				a.want(201, acquire, `{"names":["line"]}`)
				ctx, hangUp := context.WithCancel(t.Context())
				b.queue(ctx, `{"names":["line"],"wait_ms":600000}`)
				a.awaitLine("line", 1, 1)
				hangUp()
				a.awaitLine("line", 1, 0)
			})

			t.Run("cron and leaders", func(t *testing.T) {
				a, b := start(t)
				runOnThreeHosts(t, func(i int) []string { return []string{"--server", "http://" + []*server{a, b}[i%2].Addr} })
				followLeaders(t, a, b)
			})

			t.Run("the log says who held a lock", func(t *testing.T) { logLeases(t, flags) })

			t.Run("a store that is down is a 503", func(t *testing.T) {
				a, _ := start(t)
				lease := a.want(201, acquire, `{"names":["down"]}`)
				for _, node := range store {
					node.Kill()
				}
				a.want(503, acquire, `{"names":["other"],"wait_ms":600000}`, `"code":"unavailable"`, "lock store")
				a.want(503, renew(lease), "", `"code":"unavailable"`)
				a.want(503, "GET /readyz", "")
				a.want(200, "GET /healthz", "")
			})
		})
	}
}

func TestTwentyRunsOnZooKeeperLoseNoUpdate(t *testing.T) {
	_, flags := startStore(t, "zookeeper")
	countTogether(t, 20, func(int) []string { return flags })
	prepare(t, t.TempDir(), append(append([]string{"run", "job", "--once-per", "1h"}, flags...), "--", "true")...).start().wantExit(125, "cannot remember")
}
