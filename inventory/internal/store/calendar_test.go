package store_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/inventory/internal/store"
	"github.com/lockstock/lockstock/tests/must"
)

// runOn commits commands as if it were some days later, and wants a clean audit.
func runOn(t *testing.T, s *store.Store, days int, commands ...stock.Command) (answers []string) {
	t.Helper()
	var requests []stock.Request
	for _, cmd := range commands {
		requests = append(requests, request(t, newID(), cmd))
	}
	w := decideRequests(t, s, requests...)
	w.Loaded.Now = w.Loaded.Now.AddDate(0, 0, days)
	var replies []stock.Reply
	replies, w.Changes = stock.Decide(w.Loaded.State, requests)
	must.OK(t, s.Commit(t.Context(), w))
	must.Empty(t, "the audit", must.Get(s.Audit(t.Context())))
	for _, reply := range replies {
		answers = append(answers, summary(reply))
	}
	return answers
}

func TestAKeyPassesFromACompletedBookingToANewOneInOneCommit(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		keyed := func(days int) stock.Book {
			b := book("u", "k", days)
			b.UniqueKey = "VIN"
			return b
		}
		first := keyed(2)
		run(t, s, createCalendar(t, "k", 9, 0), first)
		complete := func(outcome stock.Attendance) stock.Command {
			return stock.CompleteBooking{BookingID: first.ID, Outcome: outcome}
		}
		must.Match(t, "the answers", runOn(t, s, 3, keyed(5), complete(stock.NoShow), keyed(5), keyed(5)), []string{"duplicate_key", "no_show", "approved", "duplicate_key"})
		must.Match(t, "a correction", runOn(t, s, 3, complete(stock.Attended), keyed(5)), []string{"attended", "duplicate_key"})
		got := must.Get(s.Booking(t.Context(), first.ID))
		must.Equal(t, "the first booking", fmt.Sprint(got.Outcome, " ", got.UniqueKey), "attended VIN")
	})
}

func TestAMoveLoadsItsUsersPendingBookings(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		forgotten := book("u", "k", 2)
		run(t, s, createCalendar(t, "k", 9, 1), forgotten, book("u", "k", 9), stock.EditCalendar{ID: "k", MaxPendingPerUser: new(int64(1))})
		must.Match(t, "the answers", runOn(t, s, 4, stock.RescheduleBooking{BookingID: forgotten.ID, Date: inDays(8), SlotID: "am"}), []string{"limit_reached"})
	})
}

func TestAReviewsActorIsKeptWhereTheFirstReleaseLeavesItAlone(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		b := book("u", "k", 2)
		run(t, s, createCalendar(t, "k", 9, 3), b)
		approve := func(stage int, actor string) {
			req := request(t, newID(), stock.ReviewBooking{BookingID: b.ID, Review: stock.Review{Stage: stage, Decision: stock.Approve}})
			req.Actor = actor
			must.OK(t, s.Commit(t.Context(), decideRequests(t, s, req)))
		}
		approve(1, "front")
		must.Omit(t, "the column of reviews", queryText(t, s, "SELECT reviews FROM bookings"), "front")
		exec(t, s, `UPDATE bookings SET reviews = '[{"stage":1,"decision":"approve"},{"stage":2,"decision":"approve"}]'`)
		approve(3, "back")
		var actors []string
		for _, r := range must.Get(s.Booking(t.Context(), b.ID)).Reviews {
			actors = append(actors, r.Actor)
		}
		must.Match(t, "the actors", actors, []string{"front", "", "back"})
	})
}

func TestCompletedBookingsHideNoStrandedOneBehindThem(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		booked := []stock.Book{book("u", "k", 2), book("u", "k", 3), book("u", "k", 4), book("u", "k", 2)}
		run(t, s, createCalendar(t, "k", 9, 0), booked[0], booked[1], booked[2], booked[3], stock.EditCalendar{ID: "k", Slots: new(slots(9)[1:])})
		runOn(t, s, 4, stock.CompleteBooking{BookingID: booked[0].ID, Outcome: stock.Attended}, stock.CompleteBooking{BookingID: booked[1].ID, Outcome: stock.NoShow})
		var ids []string
		for page, more := (store.Page{Limit: 1}), true; more; more = page.Cursor != "" {
			found, next, err := s.Bookings(t.Context(), store.BookingFilter{Stranded: true}, page)
			must.OK(t, err)
			for _, b := range found {
				ids = append(ids, b.ID)
			}
			page.Cursor = next
		}
		must.Match(t, "the stranded", ids, []string{booked[2].ID, booked[3].ID})
	})
}

func TestPagesOfStrandedBookingsHaveThemAllInOrder(t *testing.T) {
	eachStore(t, func(t *testing.T, s *store.Store) {
		calendars := []string{"k", "shut", "untouched"}
		run(t, s, createCalendar(t, calendars[0], 99, 1), createCalendar(t, calendars[1], 99, 0), createCalendar(t, calendars[2], 99, 1))
		closed := []string{"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}
		runEach(t, s, 240, func(i int) stock.Command {
			b := book(fmt.Sprint("u", i%5), calendars[i%3], 2+i%79)
			b.SlotID = []string{"am", "pm"}[i%2]
			return b
		})
		run(t, s, stock.EditCalendar{ID: calendars[0], Slots: new(slots(99)[:1])}, stock.EditCalendar{ID: calendars[1], ClosedWeekdays: &closed})

		list := func(by store.BookingFilter, limit int) (all []stock.Booking) {
			for page := (store.Page{Limit: limit}); ; {
				found, next, err := s.Bookings(t.Context(), by, page)
				must.OK(t, err)
				if len(found) == 0 || len(found) > limit {
					t.Fatalf("a page of %+v has %d bookings, with the limit %d", by, len(found), limit)
				}
				if all, page.Cursor = append(all, found...), next; next == "" {
					return all
				}
			}
		}
		for by, n := range map[store.BookingFilter]int{
			{}: 120, {CalendarID: "k"}: 40, {UserID: "u1"}: 24, {Status: stock.BookingApproved}: 80, {Date: inDays(3)}: 3,
		} {
			want := slices.DeleteFunc(list(by, 1000), func(b stock.Booking) bool { return b.Stranded == "" })
			must.Equal(t, fmt.Sprintf("the stranded among %+v", by), len(want), n)
			by.Stranded = true
			for _, limit := range []int{17, 1000} {
				must.Match(t, fmt.Sprintf("%+v, %d at a time", by, limit), list(by, limit), want)
			}
		}
	})
}
