package store_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/tests/must"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

// commitAt commits a request as if the database's clock showed a time.
func commitAt(t *testing.T, s *store.Store, now time.Time, req stock.Request) stock.Outcome {
	t.Helper()
	w := decideRequests(t, s, req)
	w.Loaded.Now = now
	var replies []stock.Reply
	replies, w.Changes = stock.Decide(w.Loaded.State, []stock.Request{req})
	must.OK(t, s.Commit(t.Context(), w))
	return replies[0].Outcome
}

func TestUpdatedAtMovesWithEachChangeAndAReplayKeepsItsOwn(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		run(t, s, create("a", 9), createCoupon("c", 9, 9), createCalendar(t, "k", 9, 1))
		second := func(n int) time.Time { return noon.Add(time.Duration(n) * time.Second) }
		sale, hold := buy("a", 1), buyAs("ann", "a")
		hold.Hold, hold.ClaimID = time.Hour, "claim"
		var requests []stock.Request
		var outcomes []stock.Outcome
		for i, cmd := range []stock.Command{
			0:  sale,
			1:  stock.ClaimCoupon{ID: "claim", CouponID: "c", UserID: "ann"},
			2:  hold,
			3:  stock.Confirm{OrderID: hold.ID},
			4:  stock.Confirm{OrderID: hold.ID},
			5:  stock.Return{OrderID: hold.ID, Lines: hold.Lines},
			6:  stock.Confirm{OrderID: sale.ID},
			7:  stock.Book{ID: "booking", CalendarID: "k", UserID: "ann", Date: "2030-01-02", SlotID: "am"},
			8:  stock.ReviewBooking{BookingID: "booking", Review: stock.Review{Stage: 1, Decision: stock.Approve}},
			9:  stock.CancelBooking{BookingID: "booking"},
			10: stock.CancelBooking{BookingID: "booking"},
		} {
			requests = append(requests, request(t, fmt.Sprint(i), cmd))
			outcomes = append(outcomes, commitAt(t, s, second(i), requests[i]))
		}
		for i, req := range requests {
			reply, _, err := s.Replay(t.Context(), req)
			must.OK(t, err)
			if b := outcomes[i].Booking; b != nil {
				b.Capacity = 0 // which no answer shows
			}
			must.Match(t, fmt.Sprint("the replay of command ", i), reply.Outcome, outcomes[i])
		}
		must.Equal(t, "answers that are only an order's id", queryText(t, s, "SELECT COUNT(sold_id) FROM answers"), "2")

		ctx := t.Context()
		must.Equal(t, "the sale", must.Get(s.Order(ctx, sale.ID)).UpdatedAt, second(0))
		must.Equal(t, "the returned order", must.Get(s.Order(ctx, hold.ID)).UpdatedAt, second(5))
		must.Equal(t, "the claim", must.Get(s.Claim(ctx, "claim")).UpdatedAt, second(3))
		must.Equal(t, "the booking", must.Get(s.Booking(ctx, "booking")).UpdatedAt, second(9))
		for _, by := range []string{"this release", "the first release"} {
			products, _, err := s.ListGoods(ctx, stock.KindProduct, store.ResourceFilter{}, store.Page{Limit: 9})
			must.OK(t, err)
			calendars, _, err := s.Calendars(ctx, store.ResourceFilter{}, store.Page{Limit: 9})
			must.OK(t, err)
			must.Match(t, "resources last changed by "+by,
				[]time.Time{products[0].UpdatedAt, must.Get(s.Goods(ctx, "coupon/c")).UpdatedAt, calendars[0].UpdatedAt, must.Get(s.Calendar(ctx, "k")).UpdatedAt},
				[]time.Time{second(3), second(1), second(9), second(9)})
			exec(t, s, "UPDATE resources SET updated_version = 1, updated_ms = 1")
		}
	})
}

func TestOrdersAreListedByCreatedAtWhateverTheirIDsSay(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		run(t, s, create("a", 99), create("b", 99))
		const ms, end = time.Millisecond, time.Hour
		for _, o := range []struct {
			name, product string
			created, id   time.Duration // after noon
		}{
			{"behind", "a", ms, -24 * time.Hour},
			{"early", "a", -ms, time.Second},
			{"first", "a", 0, -time.Minute},
			{"other", "b", time.Minute, time.Minute},
			{"late", "a", end, end - time.Second},
			{"last", "a", end - ms, end + 59*time.Second},
			{"ahead", "a", 2 * ms, 24 * time.Hour},
		} {
			order, stamp := buyAs("ann", o.product), fmt.Sprintf("%012x", noon.Add(o.id).UnixMilli())
			order.ID, order.Reference = stamp[:8]+"-"+stamp[8:]+order.ID[13:], o.name
			commitAt(t, s, noon.Add(o.created), request(t, o.name, order))
		}
		must.Equal(t, "strays", queryText(t, s, "SELECT COUNT(*) FROM stray_orders"), "2")

		hour := store.Period{From: noon, Before: noon.Add(end)}
		for by, want := range map[store.OrderFilter]string{
			{Created: hour}: "behind first other last ahead",
			{Created: hour, Status: stock.OrderConfirmed}:                        "behind first other last ahead",
			{Created: hour, Status: stock.OrderCancelled}:                        "",
			{Created: hour, ProductID: "a"}:                                      "behind first last ahead",
			{Created: hour, ProductID: "a", UserID: "ann"}:                       "behind first last ahead",
			{Created: hour, Reference: "late"}:                                   "",
			{Created: store.Period{Before: noon}}:                                "early",
			{Created: store.Period{Before: noon}, ProductID: "b"}:                "",
			{Created: store.Period{From: hour.Before}}:                           "late",
			{Created: store.Period{From: hour.Before}, ProductID: "a"}:           "late",
			{Created: store.Period{From: noon.Add(1), Before: noon.Add(ms + 1)}}: "behind",
		} {
			var got []string
			for page := (store.Page{Limit: 2}); ; {
				found, next, err := s.Orders(t.Context(), by, page)
				must.OK(t, err)
				for _, o := range found {
					got = append(got, o.Reference)
				}
				if page.Cursor = next; next == "" {
					break
				}
			}
			must.Equal(t, fmt.Sprintf("%+v", by), strings.Join(got, " "), want)
		}
	})
}
