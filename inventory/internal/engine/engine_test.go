package engine

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/tests/must"

	"github.com/lockstock/lockstock/inventory/internal/store/format"
)

func TestWhatWaitedIsCommittedTogether(t *testing.T) {
	s := newShop(t)
	e := s.engine(roomy)
	release := s.holdA()
	var results []<-chan error
	for range 250 {
		results = append(results, s.submit(t.Context(), e, buy(1, "a")))
	}
	s.awaitQueued(e, 250)
	release()
	for _, result := range results {
		must.OK(t, <-result)
	}
	must.Equal(t, "commits, of at most 100, that 250 orders took", s.commits, 3)
	s.wantSold("a", 250)
}

func TestNoOversellWhenTheLockExcludesNobody(t *testing.T) {
	s := newShop(t)
	frozen, thaw := s.freezeNextCommit()
	first := s.submit(t.Context(), s.engine(roomy), buy(600, "a"))
	<-frozen
	must.OK(t, <-s.submit(t.Context(), s.engineOn(newLocker(t), roomy), buy(700, "a")))
	thaw()
	must.Is(t, <-first, errRefused)
	s.wantSold("a", 700)
}

func TestHolderThatLostItsLeaseQueuesAgain(t *testing.T) {
	s := newShop(t)
	frozen, thaw := s.freezeNextCommit()
	first := s.submit(t.Context(), s.engine(roomy), buy(1, "a"))
	<-frozen
	must.OK(t, s.locker.ForceRelease(t.Context(), "product/a"))
	must.OK(t, <-s.submit(t.Context(), s.engine(roomy), buy(2, "a")))

	watched := func(ctx context.Context, w store.Write) error {
		err := s.Store.Commit(ctx, w)
		if err == nil && w.Fence <= w.Loaded.Fence {
			t.Errorf("fence %d wrote over its successor's %d", w.Fence, w.Loaded.Fence)
		}
		return err
	}
	s.intercept(watched, watched) // it may try once more before it hears of the loss
	thaw()
	must.OK(t, <-first)
	s.wantSold("a", 3)
}

func TestSalesResumeWhenTheStoredFenceIsAhead(t *testing.T) {
	s := newShop(t)
	e := s.engine(roomy)
	s.intercept(func(ctx context.Context, w store.Write) error {
		w.Fence = 1<<53 - 1
		return s.Store.Commit(ctx, w)
	})
	for range 3 {
		must.OK(t, <-s.submit(t.Context(), e, buy(1, "a")))
	}
	s.wantSold("a", 3)
}

func TestUnacknowledgedCommitIsSettledOrAdmitted(t *testing.T) {
	s := newShop(t)
	e := s.engine(roomy)
	var delayed store.Write
	replyLost := func(ctx context.Context, w store.Write) error {
		return errors.Join(s.Store.Commit(ctx, w), store.ErrCommitUnknown)
	}
	onItsWay := func(_ context.Context, w store.Write) error {
		delayed = w
		return store.ErrCommitUnknown
	}
	databaseDown := func(context.Context, store.Write) error { return errors.New("connection refused") }

	s.intercept(replyLost)
	must.OK(t, <-s.submit(t.Context(), e, buy(1, "a")))
	s.wantSold("a", 1)

	s.intercept(onItsWay)
	must.OK(t, <-s.submit(t.Context(), e, buy(1, "a")))
	must.Is(t, s.Store.Commit(t.Context(), delayed), store.ErrConflict)
	s.wantSold("a", 2)

	s.intercept(onItsWay, databaseDown)
	must.Is(t, <-s.submit(t.Context(), e, buy(1, "a")), ErrOutcomeUnknown)

	s.intercept(databaseDown)
	must.Is(t, <-s.submit(t.Context(), e, buy(1, "a")), ErrUnavailable)
}

func TestCallerWhoGivesUpIsToldTheTruth(t *testing.T) {
	s := newShop(t)
	e := s.engine(roomy)
	ctx, giveUp := context.WithCancel(t.Context())
	frozen, thaw := s.freezeNextCommit()
	writing := s.submit(ctx, e, buy(1, "a"))
	<-frozen
	queued := s.submit(ctx, e, buy(10, "a"))
	s.awaitQueued(e, 1)
	giveUp()
	must.Is(t, <-writing, ErrOutcomeUnknown)
	must.Is(t, <-queued, ErrBusy)
	thaw()
	must.OK(t, <-s.submit(t.Context(), e, buy(100, "a")))
	s.wantSold("a", 101)
}

func TestBlockedProductStallsNoOther(t *testing.T) {
	s := newShop(t)
	e, other := s.engine(roomy), s.engine(roomy)
	release := s.holdA()
	both := []<-chan error{s.submit(t.Context(), e, buy(1, "a", "b")), s.submit(t.Context(), other, buy(1, "b", "a"))}
	s.awaitQueued(e, 1)
	s.awaitQueued(other, 1)
	for range 5 {
		must.OK(t, <-s.submit(t.Context(), e, buy(1, "b")))
	}
	s.wantSold("a", 0)
	release()
	must.OK(t, errors.Join(<-both[0], <-both[1]))
	s.wantSold("b", 7)
}

func TestLockedRowStallsNoOtherProduct(t *testing.T) {
	s := newShop(t)
	e := s.engine(roomy)
	frozen, thaw := s.freezeNextCommit()
	first := s.submit(t.Context(), e, buy(1, "a", "b"))
	<-frozen
	forA, forB, forBoth := s.submit(t.Context(), e, buy(1, "a")), s.submit(t.Context(), e, buy(1, "b")), s.submit(t.Context(), e, buy(1, "a", "b"))
	s.awaitQueued(e, 3)

	unlocked := make(chan struct{})
	lockedA := func(ctx context.Context, w store.Write) error {
		if _, ok := w.Changes.Goods["product/a"]; ok {
			if len(w.Changes.Goods) > 1 {
				return store.ErrBusy
			}
			<-unlocked
		}
		return s.Store.Commit(ctx, w)
	}
	s.intercept(lockedA, lockedA, lockedA)
	thaw()
	must.OK(t, errors.Join(<-first, <-forB))
	must.Is(t, <-forBoth, ErrBusy)
	close(unlocked)
	must.OK(t, <-forA)
	s.wantSold("a", 2)
}

func TestLastCallerToGiveUpLeavesTheLine(t *testing.T) {
	s := newShop(t)
	defer s.holdA()()
	waiters := func(n int) func() bool {
		return func() bool {
			locks, err := s.locker.List(t.Context(), "product/a")
			return err == nil && len(locks[0].Waiters) == n
		}
	}
	ctx, giveUp := context.WithCancel(t.Context())
	result := s.submit(ctx, s.engine(roomy), buy(1, "a"))
	must.Await(s.t, "a waiter", waiters(1))
	giveUp()
	must.Is(t, <-result, ErrBusy)
	must.Await(s.t, "no waiter", waiters(0))
}

func TestRushOnOneProductLeavesRoomForOthers(t *testing.T) {
	s := newShop(t)
	e := s.engine(Limits{BatchMax: 100, QueueMax: 8})
	defer s.holdA()()
	var results []<-chan error
	for range 6 {
		results = append(results, s.submit(t.Context(), e, buy(1, "a")))
	}
	s.awaitQueued(e, 6)
	must.Is(t, <-s.submit(t.Context(), e, buy(1, "a")), ErrBusy)
	must.OK(t, <-s.submit(t.Context(), e, buy(1, "b")))

	e.Close()
	for _, result := range append(results, s.submit(t.Context(), e, buy(1, "b"))) {
		must.Is(t, <-result, ErrUnavailable)
	}
}

func TestKeyThatWasTakenToBeNewStillGetsItsFirstAnswer(t *testing.T) {
	s := newShop(t)
	req, err := format.NewRequest("key", "test", buy(1, "a"))
	must.OK(t, err)
	first, err := s.engine(roomy).Submit(t.Context(), req)
	must.OK(t, err)

	other := s.engine(roomy)
	req.Command = buy(1, "a") // with another id
	for range 2 {             // one commit is refused, and from then on keys are looked up
		again, err := other.Submit(t.Context(), req)
		if err != nil || !again.Replayed || again.Order.ID != first.Order.ID || s.commits != 2 {
			t.Fatalf("got %+v (%v) after %d commits, want a replay of %+v", again, err, s.commits, first.Order)
		}
	}
	s.wantSold("a", 1)
}

func TestBatchThatKeepsLosingRacesQueuesAgain(t *testing.T) {
	s := newShop(t)
	lose := func(context.Context, store.Write) error { return store.ErrConflict }
	s.intercept(slices.Repeat([]func(context.Context, store.Write) error{lose}, maxAttempts+1)...)
	must.OK(t, <-s.submit(t.Context(), s.engineWith(NoLocks, roomy), buy(1, "a")))
	s.wantSold("a", 1)
}

// outOfTime is a context whose deadline has come, but which has not ended.
type outOfTime struct{ context.Context }

func (outOfTime) Deadline() (time.Time, bool) { return time.Now(), true }

func TestCallerWithNoTimeToQueueIsRefusedAtOnce(t *testing.T) {
	s := newShop(t)
	e := s.engine(Limits{BatchMax: 1, QueueMax: 100})
	must.OK(t, <-s.submit(t.Context(), e, buy(1, "a")))
	frozen, thaw := s.freezeNextCommit()
	writing := s.submit(t.Context(), e, buy(1, "a"))
	<-frozen
	queued := s.submit(t.Context(), e, buy(1, "a"))
	s.awaitQueued(e, 1)

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	err := <-s.submit(outOfTime{ctx}, e, buy(1, "a"))
	thaw()
	must.Is(t, err, ErrBusy)
	must.OK(t, errors.Join(ctx.Err(), <-writing, <-queued))
}
