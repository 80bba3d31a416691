package store_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/tests/must"
)

func TestLedgerPagesAcrossCommitsOfAnySize(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		run(t, s, create("a", 999))
		want, cancelled := []string{"1:999"}, []string{}
		var cancels []stock.Command
		for _, size := range []int{1, 99, 100, 101, 2} {
			var batch []stock.Command
			for range size {
				order, n := buy("a", 1), len(want)
				order.Reference = fmt.Sprint(n)
				batch, want = append(batch, order), append(want, fmt.Sprint(n+1, ":", 999-n))
				if n%100 <= 1 {
					cancels, cancelled = append(cancels, stock.Cancel{OrderID: order.ID, AllowConfirmed: true}), append(cancelled, order.Reference)
				}
			}
			run(t, s, batch...)
		}

		got := walk(t, func(p store.Page) ([]stock.Entry, string, error) {
			return s.Ledger(t.Context(), "product/a", store.LedgerFilter{}, p)
		},
			func(e stock.Entry) string { return fmt.Sprint(e.Version, ":", e.Stock) })
		must.Match(t, "the ledger", strings.Fields(got), want)

		run(t, s, cancels...)
		filter := store.OrderFilter{ProductID: "a", Status: stock.OrderCancelled}
		got = walk(t, func(p store.Page) ([]stock.Order, string, error) { return s.Orders(t.Context(), filter, p) },
			func(o stock.Order) string { return o.Reference })
		must.Match(t, "the ledger", strings.Fields(got), cancelled)
	})
}

func TestSearchThroughALongLedgerStopsWithACursor(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		run(t, s, create("a", 9))
		_, err := store.DB(s).ExecContext(t.Context(), "UPDATE resources SET version = 30000") // as if that many had been sold
		must.OK(t, err)
		run(t, s, buy("a", 1))

		filter := store.OrderFilter{ProductID: "a", Status: stock.OrderConfirmed}
		first, next, err := s.Orders(t.Context(), filter, store.Page{Limit: 5})
		must.OK(t, err)
		second, last, err := s.Orders(t.Context(), filter, store.Page{Limit: 5, Cursor: next})
		if err != nil || len(first) != 0 || next == "" || len(second) != 1 || last != "" {
			t.Errorf("got %v and cursor %q, then %v and %q (%v)", first, next, second, last, err)
		}

		newest, next, err := s.LedgerNewestFirst(t.Context(), "product/a", store.LedgerFilter{}, store.Page{Limit: 5})
		must.OK(t, err)
		oldest, last, err := s.LedgerNewestFirst(t.Context(), "product/a", store.LedgerFilter{}, store.Page{Limit: 5, Cursor: next})
		if err != nil || len(newest) != 1 || len(oldest) != 1 || oldest[0].Version != 1 || last != "" {
			t.Errorf("newest first, got %v and cursor %q, then %v and %q (%v)", newest, next, oldest, last, err)
		}
	})
}

func TestLedgerFilterFindsEachMatchOnceAndNothingElse(t *testing.T) {
	const clerk = `Zoë <"stock">`
	eachStore(t, func(t *testing.T, s *store.Store) {
		run(t, s, create("a", 999))
		var batch []stock.Request
		for version := 2; version <= 600; version++ {
			req := request(t, fmt.Sprint("change ", version), buy("a", 1))
			switch version {
			case 2, 101, 102, 600:
				req.Command = stock.Adjust{Resource: "product/a", Delta: 1, Reason: clerk}
			case 300:
				req.Command = stock.EditGoods{Resource: "product/a", Name: new("Pot")}
			}
			if version == 102 || version == 450 {
				req.Actor = clerk
			}
			batch = append(batch, req)
		}
		must.OK(t, s.Commit(t.Context(), decideRequests(t, s, batch...)))

		for want, by := range map[string]store.LedgerFilter{
			"2 101 102 600": {Kinds: []stock.EntryKind{stock.EntryAdjusted}},
			"1 300":         {Kinds: []stock.EntryKind{stock.EntryEdited, stock.EntryCreated}},
			"102 450":       {Actor: clerk},
			"450":           {Actor: clerk, Kinds: []stock.EntryKind{stock.EntryOrdered}},
			"":              {Actor: "adjusted"},
		} {
			got := walk(t, func(p store.Page) ([]stock.Entry, string, error) { return s.Ledger(t.Context(), "product/a", by, p) },
				func(e stock.Entry) string { return fmt.Sprint(e.Version) })
			must.Equal(t, fmt.Sprint(by), got, want)

			backwards := strings.Fields(walk(t, func(p store.Page) ([]stock.Entry, string, error) {
				return s.LedgerNewestFirst(t.Context(), "product/a", by, p)
			}, func(e stock.Entry) string { return fmt.Sprint(e.Version) }))
			slices.Reverse(backwards)
			must.Equal(t, fmt.Sprint(by, " newest first"), strings.Join(backwards, " "), want)
		}
	})
}

func TestAnAdjustmentAfterAMillionSalesIsAFewPagesAway(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		run(t, s, create("a", 9))
		exec(t, s, "UPDATE resources SET version = 1000000") // as if that many had been sold
		run(t, s, stock.Adjust{Resource: "product/a", Delta: 1})

		var sizes []int
		for page := (store.Page{Limit: 5}); page.Cursor != "" || sizes == nil; {
			entries, next, err := s.Ledger(t.Context(), "product/a", store.LedgerFilter{Kinds: []stock.EntryKind{stock.EntryAdjusted}}, page)
			must.OK(t, err)
			sizes, page.Cursor = append(sizes, len(entries)), next
		}
		must.Match(t, "the entries on each page", sizes, []int{0, 0, 0, 1})
	})
}

func TestSaleIsReplayedAsItWasWhateverBecameOfTheOrder(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		order := buy("a", 3)
		requests := []stock.Request{
			request(t, "buy", order),
			request(t, "return", stock.Return{OrderID: order.ID, Lines: []stock.Line{{ProductID: "a", Quantity: 1}}, Restock: true}),
			request(t, "cancel", stock.Cancel{OrderID: order.ID, AllowConfirmed: true}),
		}
		run(t, s, create("a", 5))
		want := map[stock.Digest]stock.Answer{}
		for _, req := range requests {
			w := decideRequests(t, s, req)
			must.OK(t, s.Commit(t.Context(), w))
			want[req.Key] = w.Changes.Answers[0]
		}
		must.Match(t, "the stored answers", decideRequests(t, s, requests...).Loaded.Answers, want)
		wantCounts(t, s, "a", stock.Counts{Stock: 5})
	})
}
