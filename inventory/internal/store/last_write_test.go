package store_test

import (
	"crypto/rand"
	"testing"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/pkg/lock"
	"github.com/lockstock/lockstock/tests/must"
)

// decideUnder is [decide] for a batch that tells the load its fence.
func decideUnder(t *testing.T, s *store.Store, fence lock.Fence, cmd stock.Command) store.Write {
	t.Helper()
	requests := []stock.Request{request(t, rand.Text(), cmd)}
	loaded, err := s.Load(t.Context(), store.Batch{Requests: requests, Fence: fence})
	must.OK(t, err)
	_, changes := stock.Decide(loaded.State, requests)
	return store.Write{Loaded: loaded, Changes: changes, Fence: fence}
}

func TestWhatIsRememberedOfAWriteIsWhatALoadReads(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		for _, cmd := range []stock.Command{
			create("a", 5), buy("a", 2), buy("a", 9),
			stock.EditGoods{Resource: "product/a", Name: new("Kettle"), PerUserLimit: new(int64(3))},
			stock.Adjust{Resource: "product/a", Set: new(int64(7))},
		} {
			must.OK(t, s.Commit(t.Context(), decideUnder(t, s, 1, cmd)))
			remembered, read := decideUnder(t, s, 1, buy("a", 1)).Loaded, decideUnder(t, s, 2, buy("a", 1)).Loaded
			must.Match(t, "the goods", remembered.Goods, read.Goods)
			if behind := read.Now.Sub(remembered.Now); behind < 0 || behind > time.Minute {
				t.Errorf("its time is %v, and then the database's is %v", remembered.Now, read.Now)
			}
		}
	})
}

func TestARememberedWriteThatIsOutOfDateFailsOneCommit(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db database) {
		s, rival := db.mustOpen(t), db.mustOpen(t)
		run(t, s, create("a", 1))
		run(t, rival, buy("a", 1))
		must.Is(t, s.Commit(t.Context(), decideUnder(t, s, 1, buy("a", 1))), store.ErrConflict)
		must.OK(t, s.Commit(t.Context(), decideUnder(t, s, 1, buy("a", 1))))
		wantCounts(t, s, "a", stock.Counts{Sold: 1})
	})
}
