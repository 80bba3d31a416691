//go:build strategies && !short

package e2e

import (
	"net/http"
	"slices"
	"testing"

	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
	"github.com/lockstock/lockstock/tests/stack"
)

// The tests in this file take minutes, and so have a target of their own: make test-strategies.

func TestEveryLockStoreKeepsTheSamePromises(t *testing.T) {
	own := map[string][]promise{"etcd": slices.Concat(everyKind, lockedHolds), "mysql": lockedHolds}
	for _, store := range otherLockStores {
		t.Run(store, func(t *testing.T) {
			deploy(t, stack.Plan{Replicas: 3, Backend: store}).keeps(t, slices.Concat(own[store], everyLockStore, everyStrategy))
		})
	}
}

func TestEveryStrategyKeepsTheSamePromises(t *testing.T) {
	own := map[string][]promise{
		"queue":   {{"without Redis it refuses, and then heals", queueOutlivesRedis}},
		"preload": slices.Concat(lockedHolds, []promise{{"without Redis it sells", preloadOutlivesRedis}}),
	}
	for _, p := range stack.Alternatives {
		t.Run(p.Strategy, func(t *testing.T) {
			deploy(t, p).keeps(t, slices.Concat(everyKind, everyStrategy, own[p.Strategy]))
		})
	}
}

func queueOutlivesRedis(t *testing.T, d *deployment) {
	duringASale(t, d, func(_ *shop.Sale, id string) {
		d.Redis.Kill()
		for _, replica := range d.Replicas {
			wantUnready(t, replica)
			order := `{"items": [{"product_id": "` + id + `", "quantity": 1}]}`
			expect(t, http.StatusServiceUnavailable, replica, "", "POST /v1/orders", order)
		}
		must.OK(t, d.Redis.RestartEmpty(t.Context()))
	})
}

func preloadOutlivesRedis(t *testing.T, d *deployment) {
	sale := duringASale(t, d, func(*shop.Sale, string) { d.Redis.Kill() })
	must.Equal(t, "requests that failed", sale.Tally().Retries, 0)
	for _, replica := range d.Replicas {
		awaitStatus(t, http.StatusOK, replica, "GET /readyz")
	}
	must.OK(t, d.Redis.Start(t.Context()))
}
