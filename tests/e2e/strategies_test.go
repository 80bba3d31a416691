//go:build !short

package e2e

import (
	"crypto/rand"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/shop"
)

// alternatives are the safe strategies besides lock.
var alternatives = []plan{
	{replicas: 3, strategy: "pessimistic"},
	{replicas: 3, strategy: "optimistic"},
	{replicas: 3, strategy: "conditional"},
	{replicas: 3, strategy: "queue", backend: "redis", redis: true},
	{replicas: 3, strategy: "preload", backend: "redis", redis: true},
}

func TestEveryStrategyWorksUnbatched(t *testing.T) {
	for _, p := range append([]plan{{replicas: 3, strategy: "lock", backend: "redis"}}, alternatives...) {
		t.Run(p.strategy, func(t *testing.T) {
			t.Parallel()
			p.flags = []string{"--batch-max", "1"}
			d := deploy(t, p)
			sale, id := flashSale(t, d.client, 30, 90)
			wantTally(t, sale, 30, 60)
			wantBalancedBooks(t, sale, id, 30)
			oneKeyMakesOneOrder(t, d)
		})
	}
}

func TestShopsThatShareARedisKeepToTheirOwnStock(t *testing.T) {
	c := cluster.ForTest(t)
	redis, err := c.Redis(t.Context(), 1)
	check(t, err)
	start := func() *shop.Client {
		replica, err := c.Inventory(t.Context(), 1, "--data-dir", t.TempDir(), "--strategy", "queue", "--redis-url", "redis://"+redis[0].Addr,
			"--lock-backend", "redis", "--lock-endpoints", redis[0].Addr)
		check(t, err)
		t.Cleanup(replica[0].Kill)
		return newClient(t, replica[0].Addr)
	}
	for _, client := range []*shop.Client{start(), start()} {
		sale, id := flashSale(t, client, 3, 20)
		wantTally(t, sale, 3, 17)
		wantBalancedBooks(t, sale, id, 3)
	}
}

func TestThePasswordInTheRedisURLIsUsedAndNeverLogged(t *testing.T) {
	s, password := &site{Cluster: cluster.ForTest(t)}, secretMark+rand.Text()
	redis, err := s.Redis(t.Context(), 1, "--requirepass", password)
	check(t, err)
	flags := func(password string) []string {
		return []string{"--strategy", "queue", "--redis-url", "redis://:" + password + "@" + redis[0].Addr}
	}
	s.wantSale(t, flags(password))

	replica, err := s.UnreadyInventory(t.Context(), flags(secretMark)...)
	check(t, err)
	var log string
	await(t, "the outage to be logged", func() bool {
		wantUnready(t, replica[0])
		log, err = replica[0].Log()
		check(t, err)
		return strings.Contains(log, "a store is down")
	})
	wantCauseAndNoSecret(t, log, "WRONGPASS")
}
