package schedule

import (
	"testing"
	"time"
)

// Each limit in this file lies between what the scheduler achieves and what it
// achieves with one of its heuristics taken out. Time is simulated and a seed always
// gives the same run, so no figure depends on the machine.
const seeds = 3

// atMost checks a figure, and logs it for whoever is trying a change with -v.
func atMost[N int | time.Duration](t *testing.T, what string, got, limit N) {
	t.Helper()
	t.Logf("%s: %v", what, got)
	if got > limit {
		t.Errorf("%s is over the limit of %v", what, limit)
	}
}

func wantAllServed(t *testing.T, a answers, within time.Duration) {
	t.Helper()
	atMost(t, "not served", a.refused+a.failed+a.timedOut, 0)
	atMost(t, "longest wait", a.worst.Round(ms), within)
	if a.served == 0 {
		t.Error("nobody was served")
	}
}

// The world itself checks this, and that a replica has one batch on a resource.
func TestEveryCommandIsAnsweredOnceWhateverGoesWrong(t *testing.T) {
	s := usual
	s.batchMax, s.queueMax, s.mishaps, s.traffic = 5, 40, 0.05, 2*time.Second
	var all answers
	simulate(t, s, 40, func(w *world) {
		w.stream(4*ms, callers{&all, w.anyOf(12, 1), 0})
		w.stream(8*ms, callers{&all, w.anyOf(12, 3), 0})
		w.stream(8*ms, callers{&all, w.anyOf(20, 2), w.about(100 * ms)})
		w.every(400*ms, func() { w.hold(w.about(300*ms), w.anyOf(20, 2)()...) })
		w.after(time.Second, func() { w.lockedRow = "0" })
		w.after(1500*ms, func() { w.lockedRow = "" })
	})
	if min(all.served, all.refused, all.failed, all.timedOut) < 100 {
		t.Errorf("some outcome was hardly tried: %+v", all)
	}
}

func TestBlockedProductDelaysOthersOnlyBriefly(t *testing.T) {
	var others, blocked answers
	simulate(t, usual, 10, func(w *world) {
		w.hold(5*time.Second, "held")
		w.place(callers{&blocked, only("held"), 0}, func() {})
		w.stream(20*ms, callers{&blocked, w.anyOf(20, 1, "held"), 0})
		w.stream(5*ms, callers{&others, w.anyOf(20, 2), 0})
	})
	wantAllServed(t, others, 500*ms)
	wantAllServed(t, blocked, 6*time.Second)
}

func TestOrdersForABlockedProductCannotFillTheQueue(t *testing.T) {
	s := usual
	s.queueMax = 200
	var others, blocked answers
	simulate(t, s, seeds, func(w *world) {
		w.hold(5*time.Second, "held")
		w.stream(3*ms, callers{&blocked, w.anyOf(100, 1, "held"), 0})
		w.stream(20*ms, callers{&others, w.anyOf(100, 1), 0})
	})
	wantAllServed(t, others, 200*ms)
}

func TestLockedRowDelaysOthersOnlyUntilItIsFound(t *testing.T) {
	s := usual
	s.replicas, s.traffic = 1, 5*time.Second
	var others, blocked answers
	simulate(t, s, seeds, func(w *world) {
		w.stream(10*ms, callers{&blocked, only("row"), 0})
		w.stream(2*ms, callers{&others, w.anyOf(15, 1), 0})
		w.after(time.Second, func() { w.lockedRow = "row" })
		w.after(w.traffic, func() { w.lockedRow = "" })
	})
	wantAllServed(t, others, 5*rowLockWait) // sixteen products are halved four times
}

func TestHotProductDelaysOthersOnlyBriefly(t *testing.T) {
	s := usual
	s.batchMax, s.queueMax, s.traffic = 10, 200, time.Second
	var others, hot answers
	simulate(t, s, seeds, func(w *world) {
		w.stream(ms/5, callers{&hot, only("hot"), 0})
		w.stream(10*ms, callers{&others, w.anyOf(100, 1), 0})
	})
	wantAllServed(t, others, 50*ms)
	if hot.refused == 0 {
		t.Error("the rush was too small to fill the queue")
	}
}

func TestBasketIsNotStarvedByItsProducts(t *testing.T) {
	s := usual
	s.batchMax = 5
	var baskets, singles answers
	simulate(t, s, seeds, func(w *world) {
		w.crowd(60, callers{&singles, only("a"), 0})
		w.crowd(60, callers{&singles, only("b"), 0})
		w.stream(200*ms, callers{&baskets, only("a", "b"), 0})
	})
	wantAllServed(t, baskets, 500*ms)
}

func TestBasketIsNotStarvedByASlowLine(t *testing.T) {
	s := usual
	s.perBatch, s.traffic = 100*ms, 30*time.Second
	var baskets, singles answers
	simulate(t, s, seeds, func(w *world) {
		w.crowd(30, callers{&singles, only("a"), 0})
		w.stream(50*ms, callers{&singles, w.anyOf(1000, 1), 0})
		w.stream(time.Second, callers{&baskets, only("a", "b"), 0})
	})
	wantAllServed(t, baskets, 2*time.Second)
}

// spreadOrderTime is the time for each order when every buyer wants any one of the products.
func spreadOrderTime(t *testing.T, s setup, buyers, products int) time.Duration {
	var all answers
	simulate(t, s, seeds, func(w *world) { w.crowd(buyers, callers{&all, w.anyOf(products, 1), 0}) })
	return seeds * s.traffic / time.Duration(all.served)
}

func TestOrdersForManyProductsShareCommits(t *testing.T) {
	s := usual
	s.batchMax, s.traffic = 500, time.Second
	atMost(t, "time for each order", spreadOrderTime(t, s, 300, 1000), 128*time.Microsecond)
}

func TestFullBatchesRunSideBySide(t *testing.T) {
	s := usual
	s.replicas, s.batchMax, s.traffic = 1, 20, time.Second
	atMost(t, "time for each order", spreadOrderTime(t, s, 200, 10000), 72*time.Microsecond)
}

func TestWideBatchesRunSideBySide(t *testing.T) {
	s := usual
	s.replicas, s.batchMax, s.traffic = 1, 500, time.Second
	atMost(t, "time for each order", spreadOrderTime(t, s, 300, 1000), 70*time.Microsecond)
}

func TestBatchForOneProductKeepsItsPlaceInAnyLine(t *testing.T) {
	s := usual
	s.replicas, s.traffic = 1, 30*time.Second
	var all answers
	simulate(t, s, seeds, func(w *world) {
		for i := range 30 { // always about two seconds' worth of others in line
			w.after(time.Duration(max(i-2, 0))*time.Second, func() { w.hold(time.Second, "a") })
		}
		w.stream(100*ms, callers{&all, only("a"), 0})
	})
	wantAllServed(t, all, 4*time.Second)
}

func TestSlowDatabaseIsNotBuriedInSmallCommits(t *testing.T) {
	s := usual
	s.replicas, s.perBatch, s.traffic = 5, 300*ms, 10*time.Second
	var all answers
	simulate(t, s, 10, func(w *world) { w.crowd(200, callers{&all, w.anyOf(50, 1), 0}) })
	atMost(t, "time for each order", 10*s.traffic/time.Duration(all.served), 12*ms)
}

func TestOverloadIsRefusedAtOnceRatherThanAfterTheWait(t *testing.T) {
	s := usual
	s.batchMax, s.perBatch, s.traffic = 10, 20*ms, 5*time.Second
	var all answers
	simulate(t, s, seeds, func(w *world) { w.stream(ms, callers{&all, only("hot"), time.Second}) })
	atMost(t, "callers who waited in vain", all.timedOut, all.served/100)
}

func TestNoBatchStaysInLineForCallersWhoHaveGone(t *testing.T) {
	var all answers
	left := 0
	simulate(t, usual, seeds, func(w *world) {
		w.hold(time.Minute, "a", "b")
		w.stream(50*ms, callers{&all, only("a"), 500 * ms})
		w.stream(50*ms, callers{&all, only("a", "b"), 500 * ms})
		w.after(10*time.Second, func() { left += len(w.line) - 1 })
	})
	atMost(t, "batches still in line", left, 0)
}
