package engine

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/lockstock/lockstock/inventory/internal/store"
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
	s.want(<-waiting, ErrUnavailable)
	s.want(<-s.submit(t.Context(), e, buy(1, "b")), ErrUnavailable)
}

func TestOutageTakesTheLocksFromAStuckBatch(t *testing.T) {
	s := newShop(t)
	locks, down := s.untilOutage()
	stuck, resume := s.freezeNextCommit()
	first := s.submit(t.Context(), s.engineWith(locks, roomy), buy(1, "a"))
	<-stuck
	down()
	s.want(<-s.submit(t.Context(), s.engine(roomy), buy(2, "a")), nil)
	resume()
	s.want(<-first, ErrUnavailable)
	s.wantSold("a", 2)
}

func TestOptimisticBatchIsCheckedAndKeepsTheFence(t *testing.T) {
	s := newShop(t)
	locks, down := s.untilOutage()
	var unguarded atomic.Int64
	e := s.engineWith(OrOptimistic(locks, func() { unguarded.Add(1) }), roomy)
	s.want(<-s.submit(t.Context(), e, buy(1, "a")), nil)

	down()
	frozen, thaw := s.freezeNextCommit()
	late := s.submit(t.Context(), e, buy(600, "a"))
	<-frozen
	s.want(<-s.submit(t.Context(), s.engine(roomy), buy(700, "a")), nil)
	thaw()
	s.want(<-late, errRefused)

	s.want(<-s.submit(t.Context(), e, buy(1, "a")), nil)
	s.intercept(func(ctx context.Context, w store.Write) error {
		if w.Loaded.Fence == 0 {
			t.Error("a batch with no lock lowered the fence")
		}
		return s.Store.Commit(ctx, w)
	})
	s.want(<-s.submit(t.Context(), e, buy(1, "a")), nil)
	s.wantSold("a", 703)
	if got := unguarded.Load(); got != 3 {
		t.Errorf("%d batches were reported as unguarded, want 3", got)
	}
}
