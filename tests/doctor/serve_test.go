//go:build !short

package doctor

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
	"github.com/lockstock/lockstock/tests/stack"
)

func strict(flags []string) []string { return append(flags, "--strict-stores") }

// eachService runs a test for both, each with a cluster of its own.
func eachService(t *testing.T, test func(t *testing.T, c *cluster.Cluster, name string)) {
	t.Parallel()
	for name := range programs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, cluster.ForTest(t), name)
		})
	}
}

func TestOnlyStrictStoresMakesReadinessFollowTheFindings(t *testing.T) {
	eachService(t, func(t *testing.T, c *cluster.Cluster, name string) {
		node := startRedis(t, c, 1, "--maxmemory", "64mb", "--maxmemory-policy", "allkeys-lru")[0]
		lenient, wary := serve(t, c, name, stack.LockFlags("redis", node.Addr)...), serve(t, c, name, strict(stack.LockFlags("redis", node.Addr))...)
		for _, p := range []*cluster.Process{lenient, wary} {
			awaitLog(t, p, `"WARN"`, `"code":"redis_evicts"`, node.Addr, `"risk":"This node`, `"cure":"Set`)
		}
		awaitReady(t, lenient, true)
		route, body := "POST /v1/leases", `{"names": ["job"]}`
		if name == "inventory" {
			route, body = "POST /v1/products", `{"id": "cup", "name": "Cup", "stock": 1}`
		}
		if answer, err := shop.Ask(t.Context(), lenient.Addr, route, body); answer.Status != http.StatusCreated {
			t.Errorf("%s: got %v (%v)", route, answer, err)
		}
		must.Await(t, "/readyz to name the finding", func() bool {
			answer, err := shop.Ask(t.Context(), wary.Addr, "GET /readyz", "")
			if err != nil || answer.Status != http.StatusServiceUnavailable || strings.Contains(answer.Body, node.Addr) {
				t.Fatalf("got %v (%v), want 503 with no address", answer, err)
			}
			return strings.Contains(answer.Body, "redis_evicts") || logged(t, wary, "read failed", "redis_evicts") > 0
		})

		tell(t, node, "CONFIG", "SET", "maxmemory-policy", "noeviction")
		awaitReady(t, wary, true)
		awaitLog(t, wary, "a finding is cured", "redis_evicts")

		tell(t, node, "CONFIG", "SET", "appendfsync", "no")
		awaitReady(t, wary, false)
		awaitLog(t, lenient, `"code":"redis_not_durable"`)
		if !ready(t, lenient) {
			t.Error("a finding failed readiness without --strict-stores")
		}
		must.Equal(t, "times that one finding was logged", logged(t, wary, "a store has a finding", "redis_evicts"), 1)
	})
}

func TestStrictStoresIsNotReadyBeforeItHasSeenAStoreThatWasDown(t *testing.T) {
	eachService(t, func(t *testing.T, c *cluster.Cluster, name string) {
		node := startRedis(t, c, 1, "--appendonly", "no")[0]
		node.Kill()
		p := serve(t, c, name, strict(stack.LockFlags("redis", node.Addr))...)
		awaitLog(t, p, "a store is down")
		must.OK(t, node.Start(t.Context()))
		must.Await(t, "the finding", func() bool {
			if ready(t, p) {
				t.Fatal("it was ready on a store with a finding")
			}
			return logged(t, p, "redis_not_durable") > 0 && logged(t, p, "a store is back") > 0
		})
	})
}

func TestNeitherAFrozenNodeNorWhatIsUncheckedFailsReadiness(t *testing.T) {
	eachService(t, func(t *testing.T, c *cluster.Cluster, name string) {
		nodes := startRedis(t, c, 3, "--rename-command", "CONFIG", "hidden", "--requirepass", secret)
		must.OK(t, nodes[2].Freeze())
		p := serve(t, c, name, append(strict(stack.LockFlags("redis", nodes.Addrs()...)), "--lock-password", secret)...)
		awaitReady(t, p, true)
		awaitLog(t, p, "a setting is unchecked", "appendfsync")
	})
}

func TestOneRedisUnderTwoNamesStopsServe(t *testing.T) {
	eachService(t, func(t *testing.T, c *cluster.Cluster, name string) {
		nodes := startRedis(t, c, 2)
		a, b := nodes[0], nodes[1]
		must.OK(t, b.Freeze()) // which must not keep it from seeing
		for _, second := range []string{alias(a), "redis://" + a.Addr + "/1"} {
			args := slices.Concat([]string{"serve", "--listen", "127.0.0.1:0", "--shutdown-delay", "0s"}, stack.LockFlags("redis", a.Addr, second, b.Addr))
			programs[name].run(t, args...).want(t, 1, name+": ", "redis_same_node", "vote twice")
		}
	})
}

func TestOneRedisUnderTwoNamesStopsServeThoughItWasDownAtTheStart(t *testing.T) {
	eachService(t, func(t *testing.T, c *cluster.Cluster, name string) {
		nodes := startRedis(t, c, 2)
		nodes[0].Kill()
		addr, err := c.ReserveAddr()
		must.OK(t, err)
		_, err = programs[name]() // so that the build is not part of the wait
		must.OK(t, err)
		ended := make(chan struct{})
		go func() {
			defer close(ended)
			args := append([]string{"serve", "--listen", addr}, stack.LockFlags("redis", nodes[0].Addr, nodes[1].Addr, alias(nodes[0]))...)
			programs[name].run(t, args...).want(t, 1, "redis_same_node")
		}()
		defer func() { <-ended }()
		must.Await(t, "it to miss its store", func() bool {
			metrics, _ := shop.Ask(t.Context(), addr, "GET /metrics", "") // none until it listens
			return strings.Contains(metrics.Body, `store_up{store="lock store"} 0`)
		})
		must.OK(t, nodes[0].Start(t.Context()))
	})
}
