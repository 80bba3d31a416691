package engine

import (
	"context"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/must"
)

func TestEachMishapOfABatchIsCounted(t *testing.T) {
	s := newShop(t)
	e := s.engine(roomy)
	sell := func() { must.OK(t, <-s.submit(t.Context(), e, buy(1, "a"))) }

	s.intercept(func(context.Context, store.Write) error { return store.ErrConflict })
	sell()
	s.intercept(func(ctx context.Context, w store.Write) error {
		w.Fence = 1<<53 - 1
		return s.Store.Commit(ctx, w)
	})
	sell()
	s.intercept(func(ctx context.Context, w store.Write) error {
		must.OK(t, s.locker.ForceRelease(ctx, "product/a"))
		must.Is(t, w.Renew(t.Context()), lock.ErrLost)
		return store.ErrFenced
	})
	sell()

	for _, c := range []prometheus.Counter{e.metrics.conflicts, e.metrics.lostLeases, e.metrics.refusedFences, e.metrics.takeovers} {
		var m dto.Metric
		must.OK(t, c.Write(&m))
		must.Equal(t, c.Desc().String(), m.GetCounter().GetValue(), 1)
	}
}
