//go:build strategies && !short

package e2e

import (
	"net/http"
	"slices"
	"testing"

	"github.com/lockstock/lockstock/tests/shop"
)

// This takes minutes, and so has a target of its own: make test-strategies.
func TestEveryStrategyKeepsTheSamePromises(t *testing.T) {
	own := map[string][]promise{
		"queue":   {{"without Redis it refuses, and then heals", queueOutlivesRedis}},
		"preload": slices.Concat(lockedHolds, []promise{{"without Redis it sells", preloadOutlivesRedis}}),
	}
	for _, p := range alternatives {
		t.Run(p.strategy, func(t *testing.T) {
			deploy(t, p).keeps(t, slices.Concat(everyKind, everyStrategy, own[p.strategy]))
		})
	}
}

func queueOutlivesRedis(t *testing.T, d *deployment) {
	duringASale(t, d, func(_ *shop.Sale, id string) {
		d.redis.Kill()
		for _, replica := range d.replicas {
			wantUnready(t, replica)
			order := `{"items": [{"product_id": "` + id + `", "quantity": 1}]}`
			if status, answer := ask(t, replica, "", "POST /v1/orders", order); status != http.StatusServiceUnavailable {
				t.Errorf("an order got %d %s, want 503", status, answer)
			}
		}
		check(t, d.redis.RestartEmpty(t.Context()))
	})
}

func preloadOutlivesRedis(t *testing.T, d *deployment) {
	sale := duringASale(t, d, func(*shop.Sale, string) { d.redis.Kill() })
	if failed := sale.Tally().Retries; failed > 0 {
		t.Errorf("%d requests failed", failed)
	}
	for _, replica := range d.replicas {
		awaitOK(t, replica, "GET /readyz")
	}
	check(t, d.redis.Start(t.Context()))
}
