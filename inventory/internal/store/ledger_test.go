package store_test

import (
	"fmt"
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

		got := walk(t, func(p store.Page) ([]stock.Entry, string, error) { return s.Ledger(t.Context(), "product/a", p) },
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
