package store_test

import (
	"testing"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/tests/must"
)

func TestRefusalsWithNoLockAreStoredAndInNobodysWay(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		refuse := func(requests ...stock.Request) error {
			refusing := store.Refusing{Store: s}
			loaded, err := refusing.Load(t.Context(), store.Batch{Requests: requests})
			must.OK(t, err)
			defer loaded.Close()
			_, changes := stock.Decide(loaded.State, requests)
			return refusing.Commit(t.Context(), store.Write{Loaded: loaded, Changes: changes})
		}
		run(t, s, create("a", 0), create("b", 1))
		one, two, sale := request(t, "one", buy("a", 1)), request(t, "two", buy("a", 2)), request(t, "sale", buy("b", 1))
		restock := decide(t, s, stock.Adjust{Resource: "product/a", Delta: 5})

		must.Is(t, refuse(one, sale), store.ErrNotRefused)
		must.OK(t, refuse(one, two))
		must.OK(t, s.Commit(t.Context(), restock))
		must.Is(t, refuse(request(t, "three", buy("a", 1))), store.ErrNotRefused)

		for i, req := range []stock.Request{one, two} {
			reply, _, err := s.Replay(t.Context(), req)
			must.OK(t, err)
			must.Match(t, "the stored refusal", reply.Refusal.Lines, []stock.RefusedLine{{ProductID: "a", Code: stock.SoldOut, Requested: int64(i + 1)}})
		}
		wantCounts(t, s, "b", stock.Counts{Stock: 1})
	})
}
