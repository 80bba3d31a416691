package store_test

import (
	"context"
	"testing"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/tests/must"
)

func TestPlainSalesPassEachOtherUntilTheStockRunsOut(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		run(t, s, create("a", 6), create("b", 9))
		hold := buy("a", 2)
		hold.Hold = time.Hour
		first := decide(t, s, buy("a", 1), buy("b", 2))
		second := decide(t, s, hold, buy("a", 3), buy("b", 1))
		third := decide(t, s, buy("b", 1), buy("a", 1))
		checked := decide(t, s, stock.Adjust{Resource: "product/b", Delta: 1})

		must.OK(t, store.Conditional{Store: s}.Commit(t.Context(), first))
		must.OK(t, store.Conditional{Store: s}.Commit(t.Context(), second))
		must.Is(t, store.Conditional{Store: s}.Commit(t.Context(), third), store.ErrConflict)
		must.Is(t, s.Commit(t.Context(), checked), store.ErrConflict)
		wantCounts(t, s, "a", stock.Counts{Held: 2, Sold: 4})
		wantCounts(t, s, "b", stock.Counts{Stock: 6, Sold: 3})

		entries, _, err := s.Ledger(t.Context(), "product/a", store.LedgerFilter{}, store.Page{Limit: 9})
		must.OK(t, err)
		for i, want := range []int64{6, 5, 3, 0} {
			if e := entries[i]; e.Stock != want || e.Version != int64(i+1) {
				t.Errorf("entry %d is %+v, want a stock of %d", i, e, want)
			}
		}
	})
}

func TestWhatStockCannotGuardKeepsTheRevisionCheck(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		hold := buyAs("u", "held")
		hold.Hold = time.Hour
		replace := func() stock.Command {
			order := buyAs("u", "held")
			order.Replaces = hold.ID
			return order
		}
		run(t, s, create("limited", 9), create("paused", 9), create("capped", 9), create("empty", 0), create("held", 9), hold,
			stock.EditGoods{Resource: "product/limited", PerUserLimit: new(int64(1))})

		for name, race := range map[string][2]stock.Command{
			"a user's limit":  {buyAs("u", "limited"), buyAs("u", "limited")},
			"a pause":         {buyAs("u", "paused"), stock.EditGoods{Resource: "product/paused", Published: new(false)}},
			"a new limit":     {buy("capped", 2), stock.EditGoods{Resource: "product/capped", PerUserLimit: new(int64(1))}},
			"a refusal":       {buy("empty", 1), stock.Adjust{Resource: "product/empty", Delta: 1}},
			"a replaced hold": {replace(), replace()},
		} {
			t.Log(name)
			stale := decide(t, s, race[0])
			run(t, s, race[1])
			must.Is(t, store.Conditional{Store: s}.Commit(t.Context(), stale), store.ErrConflict)
		}
		wantCounts(t, s, "held", stock.Counts{Stock: 8, Sold: 1})
	})
}

func TestRowLocksLastFromTheLoadToTheCommitOrTheClose(t *testing.T) {
	locking := store.Batch{Requests: []stock.Request{stock.Unkeyed(buy("a", 1))}}
	eachDatabase(t, func(t *testing.T, db database) {
		if db.driver == "sqlite" {
			_, err := store.RowLocking{Store: db.mustOpen(t)}.Load(t.Context(), locking)
			must.Fail(t, "locking a row in SQLite", err)
			return
		}
		s := db.mustOpen(t)
		run(t, s, create("a", 5))
		lockAndBuy := func(units int64) store.Write {
			requests := []stock.Request{request(t, newID(), buy("a", units))}
			loaded, err := store.RowLocking{Store: s}.Load(t.Context(), store.Batch{Requests: requests})
			must.OK(t, err)
			_, changes := stock.Decide(loaded.State, requests)
			return store.Write{Loaded: loaded, Changes: changes}
		}
		holder := lockAndBuy(1)

		brief, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		_, err := store.RowLocking{Store: s}.Load(brief, locking)
		must.Is(t, err, context.DeadlineExceeded)

		must.OK(t, s.Commit(t.Context(), holder))
		lockAndBuy(1).Loaded.Close()
		must.OK(t, s.Commit(t.Context(), lockAndBuy(2)))
		wantCounts(t, s, "a", stock.Counts{Stock: 2, Sold: 3})
	})
}
