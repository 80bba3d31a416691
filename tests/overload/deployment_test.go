//go:build !short

package overload

import (
	"context"
	"testing"

	"github.com/lockstock/lockstock/tests/cluster"
	"github.com/lockstock/lockstock/tests/must"
	"github.com/lockstock/lockstock/tests/shop"
	"github.com/lockstock/lockstock/tests/stack"
)

// A deployment is replicas on MySQL and three Redis nodes, with plenty of one product.
type deployment struct{ *stack.Stack }

func deploy(b *testing.B, n int, flags ...string) deployment {
	db, err := cluster.ForTest(b).SQL(b.Context(), cluster.Preferred)
	must.OK(b, err)
	s := stack.ForTest(b, stack.Plan{Replicas: n, SQL: db, Backend: "redis", Flags: flags})
	must.OK(b, s.Client.CreateProduct(b.Context(), product, 1e9))
	return deployment{s}
}

// repeat sends the same request n times, so many at once, and wants the status for each.
func (r deployment) repeat(b *testing.B, n, atOnce, status int, route, body string) {
	b.Helper()
	must.OK(b, shop.Crowd(b.Context(), atOnce, shop.Times(n, shop.Route(route, body)), func(ctx context.Context, req shop.Request) error {
		answer, err := r.Client.Do(ctx, req)
		if err != nil {
			return err
		}
		return answer.Decode(status, new(struct{}))
	}))
}
