package store_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/tests/must"
)

func newID() string { return uuid.Must(uuid.NewV7()).String() }

func buyAs(user, product string) stock.PlaceOrder {
	order := buy(product, 1)
	order.UserID = user
	return order
}

func limitTo(product string, units int64) stock.Command {
	return stock.EditGoods{Resource: stock.KindProduct.Resource(product), PerUserLimit: &units}
}

func inDays(n int) stock.Date { return stock.DateOf(time.Now().AddDate(0, 0, n)) }

func book(user, calendar string, days int) stock.Book {
	return stock.Book{ID: newID(), CalendarID: calendar, UserID: user, Date: inDays(days), SlotID: "am"}
}

func createCalendar(t testing.TB, id string, capacity int64, stages int) stock.Command {
	t.Helper()
	return stock.CreateCalendar{ID: id, Schedule: stock.Schedule{TimeZone: zone(t, "UTC"), Slots: slots(capacity), HorizonDays: 90, ReviewStages: stages}}
}

func createCoupon(id string, units, perUser int64) stock.Command {
	return stock.CreateGoods{Resource: stock.KindCoupon.Resource(id), Settings: stock.Settings{Published: true, PerUserLimit: perUser}, Stock: units}
}

// runEach commits n commands, in batches.
func runEach(t testing.TB, s *store.Store, n int, command func(i int) stock.Command) {
	t.Helper()
	commands := make([]stock.Command, n)
	for i := range commands {
		commands[i] = command(i)
	}
	for batch := range slices.Chunk(commands, 1000) {
		run(t, s, batch...)
	}
}

// jobsAfter gives one user n orders, claims and bookings, the last all in one slot, and returns
// jobs that must cost the same whatever n is.
func jobsAfter(t testing.TB, s *store.Store, n int) map[string]func(testing.TB) {
	t.Helper()
	const plenty = 1 << 30
	run(t, s, create("usual", plenty), createCoupon("usual", plenty, plenty), createCalendar(t, "usual", plenty, 0),
		create("rare", 1), limitTo("rare", 1), createCoupon("rare", 1, 1), createCalendar(t, "rare", 1, 1), create("quiet", 1))
	var middle string
	runEach(t, s, n, func(i int) stock.Command {
		order := buyAs("regular", "usual")
		if order.Hold = time.Hour; i == n/2 {
			middle = order.ID
		}
		return order
	})
	runEach(t, s, n, func(int) stock.Command { return stock.ClaimCoupon{ID: newID(), CouponID: "usual", UserID: "regular"} })
	runEach(t, s, n, func(int) stock.Command { return book("regular", "usual", 2) })
	cancelled, claim := buyAs("other", "usual"), stock.ClaimCoupon{ID: newID(), CouponID: "rare", UserID: "regular"}
	run(t, s, cancelled, claim, book("other", "rare", 3), buyAs("regular", "rare"))
	run(t, s, stock.Cancel{OrderID: cancelled.ID, AllowConfirmed: true}, stock.Redeem{ClaimID: claim.ID, UserID: "regular"})
	exec(t, s, "UPDATE holds SET expires_ms = 1")
	run(t, s, createCalendar(t, "old", 1, 0), book("other", "old", 4), book("other", "old", 5), stock.EditCalendar{ID: "old", Slots: new(slots(1)[1:])})
	exec(t, s, `INSERT INTO bookings (id, calendar_id, user_id, day, slot_id, status, review_stages, reviews, capacity, created_ms)
		SELECT SUBSTR(id, 2), 'old', user_id, '2001-01-01', slot_id, status, 0, reviews, capacity, 1 FROM bookings WHERE calendar_id = 'usual'`)

	page := store.Page{Limit: 10}
	wantRows := func(t testing.TB, want, got int, err error) {
		t.Helper()
		if err != nil || got != want {
			t.Fatalf("got %d rows (%v), want %d", got, err, want)
		}
	}
	orders := func(by store.OrderFilter, page store.Page, want int) func(testing.TB) {
		return func(t testing.TB) {
			rows, _, err := s.Orders(t.Context(), by, page)
			wantRows(t, want, len(rows), err)
		}
	}
	claims := func(by store.ClaimFilter) func(testing.TB) {
		return func(t testing.TB) {
			rows, _, err := s.Claims(t.Context(), by, page)
			wantRows(t, 1, len(rows), err)
		}
	}
	bookings := func(by store.BookingFilter, want int) func(testing.TB) {
		return func(t testing.TB) {
			rows, _, err := s.Bookings(t.Context(), by, page)
			wantRows(t, want, len(rows), err)
		}
	}
	late := store.Page{Limit: 10, Cursor: store.CursorAt(middle)}
	return map[string]func(testing.TB){
		"limited order": func(t testing.TB) { wantAnswer(t, s, buyAs("regular", "rare"), "limit_reached") },
		"limited claim": func(t testing.TB) {
			wantAnswer(t, s, stock.ClaimCoupon{ID: newID(), CouponID: "rare", UserID: "regular"}, "limit_reached")
		},
		"booking in a large slot": func(t testing.TB) { wantAnswer(t, s, book("regular", "usual", 2), "approved") },
		"slots of a busy day": func(t testing.TB) {
			day, err := s.Day(t.Context(), "usual", inDays(2))
			wantRows(t, 2, len(day.Slots), err)
		},
		"cancelled orders":         orders(store.OrderFilter{Status: stock.OrderCancelled}, page, 1),
		"late page of held orders": orders(store.OrderFilter{Status: stock.OrderHeld}, late, 10),
		"held orders of a user":    orders(store.OrderFilter{Status: stock.OrderHeld, UserID: "other"}, page, 0),
		"redeemed claims":          claims(store.ClaimFilter{Status: stock.ClaimRedeemed}),
		"claims of a coupon":       claims(store.ClaimFilter{CouponID: "rare"}),
		"pending bookings":         bookings(store.BookingFilter{Status: stock.BookingPending}, 1),
		"stranded bookings":        bookings(store.BookingFilter{CalendarID: "old", Stranded: true}, 2),
		"bookings of a date":       bookings(store.BookingFilter{Date: inDays(3)}, 1),
		"bookings of a calendar":   bookings(store.BookingFilter{CalendarID: "usual"}, 10),
		"page of due holds": func(t testing.TB) {
			due, err := s.DueHolds(t.Context(), stock.Hold{}, 10)
			wantRows(t, 10, len(due), err)
		},
		"audit of one resource": func(t testing.TB) {
			for _, r := range []stock.Resource{"product/rare", "coupon/rare", "calendar/rare"} {
				violations, err := s.AuditOne(t.Context(), r)
				wantRows(t, 0, len(violations), err)
			}
		},
	}
}

// Each job should take as long with ten times the history.
func BenchmarkJobsAsHistoryGrows(b *testing.B) {
	for _, engine := range slices.Sorted(maps.Keys(engines)) {
		b.Run(engine, func(b *testing.B) {
			for _, history := range []int{5_000, 50_000} {
				jobs := jobsAfter(b, engines[engine](b).mustOpen(b), history)
				for _, name := range slices.Sorted(maps.Keys(jobs)) {
					b.Run(fmt.Sprint(name, "/", history), func(b *testing.B) {
						for b.Loop() {
							jobs[name](b)
						}
					})
				}
			}
		})
	}
}

func TestALimitKnowsOrdersFromBeforeItsIndex(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		early, late := buyAs("ann", "a"), buyAs("ann", "a")
		run(t, s, create("a", 9999), early)
		runEach(t, s, 2100, func(int) stock.Command { return buy("a", 1) })
		run(t, s, late, limitTo("a", 2))
		for range 4 { // while the index catches up, and after
			wantAnswer(t, s, buyAs("ann", "a"), "limit_reached")
		}
		if got := queryText(t, s, "SELECT COUNT(*) FROM user_orders, resources WHERE indexed_version = version"); got != "2" {
			t.Fatalf("a complete index has %s orders, want 2", got)
		}

		run(t, s, stock.Return{OrderID: early.ID, Lines: early.Lines}, stock.Cancel{OrderID: late.ID, AllowConfirmed: true})
		for _, want := range []string{"confirmed", "confirmed", "limit_reached"} {
			wantAnswer(t, s, buyAs("ann", "a"), want)
		}
		must.Equal(t, "orders in the index, without the cancelled one", queryText(t, s, "SELECT COUNT(*) FROM user_orders"), "3")
	})
}

func TestALimitDoesNotTrustALedgerWithAGap(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		run(t, s, create("a", 9))
		run(t, s, buyAs("ann", "a"))
		run(t, s, limitTo("a", 1))
		exec(t, s, "DELETE FROM ledger WHERE version = 2")
		for range 2 {
			wantAnswer(t, s, buyAs("ann", "a"), "limit_reached")
		}
	})
}

func TestSlotsAreCountedAgainAfterAWriterThatKeepsNoCounts(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		run(t, s, createCalendar(t, "k", 2, 0), book("u", "k", 2), book("u", "k", 3))
		run(t, s, book("u", "k", 2), book("u", "k", 3))
		// The first release would have left these as the first batch did.
		exec(t, s, "UPDATE slot_counts SET taken = 1")
		exec(t, s, "UPDATE resources SET indexed_version = 3")

		day, err := s.Day(t.Context(), "k", inDays(2))
		if err != nil || day.Slots[0].Remaining != 0 {
			t.Errorf("got %+v (%v), want a full slot", day, err)
		}
		for _, days := range []int{2, 3, 2} {
			wantAnswer(t, s, book("u", "k", days), "sold_out")
		}
	})
}

func TestAPageOfLargeRowsEndsEarlyAndLosesNone(t *testing.T) {
	const total = 300
	eachStore(t, func(t *testing.T, s *store.Store) {
		run(t, s, createCalendar(t, "k", total, 0))
		details := []byte(`"` + strings.Repeat("x", 16_000) + `"`)
		for range 10 { // or the race detector keeps a session idle until the server hangs up
			runEach(t, s, total/10, func(int) stock.Command {
				b := book("u", "k", 2)
				b.Details = details
				return b
			})
		}
		var sizes []int
		for page := (store.Page{Limit: 1000}); sizes == nil || page.Cursor != ""; {
			rows, next, err := s.Bookings(t.Context(), store.BookingFilter{}, page)
			must.OK(t, err)
			sizes, page.Cursor = append(sizes, len(rows)), next
		}
		if want := []int{132, 132, 36}; !slices.Equal(sizes, want) { // 2 MiB, and the row that passes it
			t.Errorf("got pages of %v, want %v", sizes, want)
		}
	})
}

func TestDueHoldsComeOnceEachOldestFirst(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		run(t, s, create("a", 9))
		for _, id := range []string{"b", "c", "d", "a", "not due"} {
			run(t, s, stock.PlaceOrder{ID: id, Lines: []stock.Line{{ProductID: "a", Quantity: 1}}, Hold: time.Hour})
		}
		exec(t, s, "UPDATE holds SET expires_ms = CASE order_id WHEN 'a' THEN 2 ELSE 1 END WHERE order_id <> 'not due'")
		var got string
		for after := (stock.Hold{}); ; {
			due, err := s.DueHolds(t.Context(), after, 2)
			if must.OK(t, err); len(due) == 0 {
				break
			}
			for _, h := range due {
				got, after = got+h.OrderID, h.Hold
			}
		}
		must.Equal(t, "the due holds, in order", got, "bcda")
	})
}
