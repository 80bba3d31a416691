package store_test

import (
	"testing"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/tests/must"
)

// lapsedHold places ann's hold of one unit of a, which has run out and has not been swept up.
func lapsedHold(t *testing.T, s *store.Store) (sweep stock.Expire, retake stock.Confirm) {
	t.Helper()
	order := buyAs("ann", "a")
	order.Hold = time.Hour
	run(t, s, order)
	exec(t, s, "UPDATE orders SET expires_ms = 1 WHERE id = ?", order.ID)
	exec(t, s, "UPDATE holds SET expires_ms = 1 WHERE order_id = ?", order.ID)
	return stock.Expire{OrderIDs: []string{order.ID}}, stock.Confirm{OrderID: order.ID, Retake: true}
}

func TestAnOrderRetakenWhileThereWasNoLimitCountsTowardsALaterOne(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		run(t, s, create("a", 5), limitTo("a", 1))
		sweep, retake := lapsedHold(t, s)
		run(t, s, sweep)
		run(t, s, limitTo("a", 0))
		wantAnswer(t, s, retake, "confirmed")
		run(t, s, limitTo("a", 1))
		wantAnswer(t, s, buyAs("ann", "a"), "limit_reached")
	})
}

func TestALapsedHoldsUnitsPayAShortfallAndItsRetakeIsASaleToACount(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		countAt := func(version, onHand int64) stock.Command {
			return stock.AdjustMany{Lines: []stock.Adjustment{{ProductID: "a", OnHand: &onHand, AsOfVersion: version}}}
		}
		run(t, s, create("a", 1))
		sweep, retake := lapsedHold(t, s)
		run(t, s, countAt(2, 0))
		wantAnswer(t, s, retake, "sold_out")
		wantCounts(t, s, "a", stock.Counts{Held: 1, Shortfall: 1})
		run(t, s, sweep)
		wantAnswer(t, s, retake, "sold_out")

		run(t, s, countAt(4, 3))
		wantAnswer(t, s, retake, "confirmed")
		run(t, s, countAt(5, 7))
		wantCounts(t, s, "a", stock.Counts{Stock: 6, Sold: 1})
	})
}

func TestARetakesAnswerIsReplayedAsItWas(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		run(t, s, create("a", 1))
		sweep, retake := lapsedHold(t, s)
		run(t, s, sweep)
		req := request(t, "key", retake)
		w := decideRequests(t, s, req)
		must.OK(t, s.Commit(t.Context(), w))
		run(t, s, stock.Cancel{OrderID: retake.OrderID, AllowConfirmed: true})

		reply, _, err := s.Replay(t.Context(), req)
		must.OK(t, err)
		must.Equal(t, "the answer", summary(reply), "confirmed")
		must.Match(t, "the order", reply.Order, w.Changes.Answers[0].Outcome.Order)
	})
}
