//go:build !short

package e2e

import (
	"crypto/rand"
	"testing"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
	"github.com/lockstock/lockstock/tests/stack"
)

func TestEveryStrategyWorksUnbatched(t *testing.T) {
	for _, p := range append([]stack.Plan{{Replicas: 3, Strategy: "lock", Backend: "redis"}}, stack.Alternatives...) {
		t.Run(p.Strategy, func(t *testing.T) {
			t.Parallel()
			p.Flags = []string{"--batch-max", "1"}
			d := deploy(t, p)
			wantSellOut(t, d.Client, 30, 90)
			oneKeyMakesOneOrder(t, d)
		})
	}
}

func TestShopsThatShareARedisKeepToTheirOwnStock(t *testing.T) {
	t.Parallel()
	redis, err := cluster.ForTest(t).Redis(t.Context(), 1)
	must.OK(t, err)
	plan := stack.Plan{Strategy: "queue", RedisAddr: redis[0].Addr, Backend: "redis", Endpoints: redis.Addrs()}
	for _, client := range []*shop.Client{stack.ForTest(t, plan).Client, stack.ForTest(t, plan).Client} {
		wantSellOut(t, client, 3, 20)
	}
}

func TestThePasswordInTheRedisURLIsUsedAndNeverLogged(t *testing.T) {
	t.Parallel()
	s, password := &site{Cluster: cluster.ForTest(t)}, secretMark+rand.Text()
	redis, err := s.Redis(t.Context(), 1, "--requirepass", password)
	must.OK(t, err)
	flags := func(password string) []string {
		return []string{"--strategy", "queue", "--redis-url", "redis://:" + password + "@" + redis[0].Addr}
	}
	s.wantSale(t, flags(password))

	s.wantOutage(t, flags(secretMark), "a store is down", "WRONGPASS")
}
