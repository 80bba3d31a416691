package engine

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/tests/must"
)

// untilOutage returns the shop's locks, and the way to declare an outage.
func (s *shop) untilOutage() (locks Guard, down func()) {
	up, cancel := context.WithCancelCause(s.t.Context())
	return WhileUp(Locks(s.locker), func() context.Context { return up }), func() { cancel(errors.New("down")) }
}

func TestOutageAnswersThoseWhoWaitAndThoseWhoCome(t *testing.T) {
	s := newShop(t)
	locks, down := s.untilOutage()
	e := s.engineWith(locks, roomy)
	defer s.holdA()()
	waiting := s.submit(t.Context(), e, buy(1, "a"))
	s.awaitQueued(e, 1)
	down()
	must.Is(t, <-waiting, ErrUnavailable)
	must.Is(t, <-s.submit(t.Context(), e, buy(1, "b")), ErrUnavailable)
}

func TestOutageTakesTheLocksFromAStuckBatch(t *testing.T) {
	s := newShop(t)
	locks, down := s.untilOutage()
	stuck, resume := s.freezeNextCommit()
	first := s.submit(t.Context(), s.engineWith(locks, roomy), buy(1, "a"))
	<-stuck
	down()
	must.OK(t, <-s.submit(t.Context(), s.engine(roomy), buy(2, "a")))
	resume()
	must.Is(t, <-first, ErrUnavailable)
	s.wantSold("a", 2)
}

func TestOptimisticBatchIsCheckedAndKeepsTheFence(t *testing.T) {
	s := newShop(t)
	locks, down := s.untilOutage()
	var unguarded atomic.Int64
	e := s.engineWith(OrOptimistic(locks, func() { unguarded.Add(1) }), roomy)
	must.OK(t, <-s.submit(t.Context(), e, buy(1, "a")))

	down()
	frozen, thaw := s.freezeNextCommit()
	late := s.submit(t.Context(), e, buy(600, "a"))
	<-frozen
	must.OK(t, <-s.submit(t.Context(), s.engine(roomy), buy(700, "a")))
	thaw()
	must.Is(t, <-late, errRefused)

	must.OK(t, <-s.submit(t.Context(), e, buy(1, "a")))
	s.intercept(func(ctx context.Context, w store.Write) error {
		if w.Loaded.Fence == 0 {
			t.Error("a batch with no lock lowered the fence")
		}
		return s.Store.Commit(ctx, w)
	})
	must.OK(t, <-s.submit(t.Context(), e, buy(1, "a")))
	s.wantSold("a", 703)
	must.Equal(t, "batches reported as unguarded", unguarded.Load(), 3)
}
