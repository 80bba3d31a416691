package stock_test

import (
	"testing"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/tests/must"
)

const monday, tuesday stock.Date = "2030-01-07", "2030-01-08"

var (
	morning   = stock.Slot{ID: "am", Start: "09:00", End: "12:00", Capacity: 1}
	afternoon = stock.Slot{ID: "pm", Start: "13:00", End: "17:00", Capacity: 1}
)

func newOffice(t *testing.T, schedule stock.Schedule) *shop {
	t.Helper()
	s := newShop()
	schedule.Slots = []stock.Slot{morning, afternoon}
	s.openCalendar(t, "UTC", schedule)
	t.Cleanup(func() { must.Empty(t, "the audit", s.audit()) })
	return s
}

// visit books for the user and the unique key that have the booking's own id.
func visit(id string, date stock.Date, slot string) stock.Book {
	return stock.Book{ID: id, CalendarID: "k", UserID: id, UniqueKey: id, Date: date, SlotID: slot}
}

func move(id string, date stock.Date, slot string) stock.RescheduleBooking {
	return stock.RescheduleBooking{BookingID: id, Date: date, SlotID: slot}
}

func review(id string, stage int, decision stock.Decision, reviewer string) stock.Command {
	return stock.ReviewBooking{BookingID: id, Review: stock.Review{Stage: stage, Decision: decision, Reviewer: reviewer}}
}

func utc(text string) time.Time { return must.Get(time.Parse("2006-01-02 15:04", text)) }

func TestAMoveKeepsAllButThePlaceAndARefusedOneKeepsThatToo(t *testing.T) {
	s := newOffice(t, stock.Schedule{ReviewStages: 2, MaxPendingPerUser: 1, ClosedWeekdays: []string{"sunday"}})
	s.want(t, ok, visit("ann", monday, "am"))
	s.want(t, ok, visit("bob", monday, "pm"))
	want := *s.want(t, ok, review("ann", 1, stock.Approve, "desk")).Booking

	s.Now = s.Now.Add(time.Hour)
	s.want(t, stock.SoldOut, move("ann", monday, "pm"))
	s.want(t, stock.NotFound, move("ann", monday, "night"))
	s.want(t, stock.Closed, move("ann", "2030-01-06", "am"))
	s.want(t, stock.TooSoon, move("ann", "2029-12-31", "am"))
	s.want(t, stock.TooFar, move("ann", "2031-01-06", "am"))
	s.want(t, stock.NotFound, move("nobody", tuesday, "am"))
	must.Match(t, "after a move to its own full slot", *s.want(t, ok, move("ann", monday, "am")).Booking, want)

	want.Date, want.UpdatedAt = tuesday, s.Now
	must.Match(t, "after a move", *s.want(t, ok, move("ann", tuesday, "am")).Booking, want)
	s.want(t, stock.SoldOut, visit("cat", tuesday, "am"))
	s.want(t, ok, visit("cat", monday, "am"))

	s.want(t, ok, stock.CancelBooking{BookingID: "ann"})
	s.want(t, stock.InvalidState, move("ann", tuesday, "am"))
}

func TestThePendingLimitBindsOnlyAMoveThatAddsToTheCount(t *testing.T) {
	s := newOffice(t, stock.Schedule{ReviewStages: 1})
	for id, date := range map[string]stock.Date{"past": "2030-01-01", "first": monday, "second": tuesday} {
		s.want(t, ok, stock.Book{ID: id, CalendarID: "k", UserID: "u", Date: date, SlotID: "am"})
	}
	s.Now = utc("2030-01-02 00:00")
	s.want(t, ok, stock.EditCalendar{ID: "k", MaxPendingPerUser: new(int64(1))})
	s.want(t, ok, move("first", monday, "pm"))
	s.want(t, stock.LimitReached, move("past", monday, "am"))
	s.want(t, ok, review("past", 1, stock.Approve, "desk"))
	s.want(t, ok, move("past", monday, "am"))
}

func TestNoticeAndCutoffCountTheMinutesThatPass(t *testing.T) {
	for _, c := range []struct {
		zone          string
		date          stock.Date
		start, begins string // on the wall, and in UTC
	}{
		{"Asia/Shanghai", "2030-01-07", "07:00", "2030-01-06 23:00"},
		{"Europe/Berlin", "2030-03-31", "03:30", "2030-03-31 01:30"}, // just after the clocks go forward
		{"Europe/Berlin", "2030-03-31", "02:30", "2030-03-31 01:00"}, // which never shows
		{"Europe/Berlin", "2030-10-27", "02:30", "2030-10-27 00:30"}, // which shows twice
		{"Europe/Berlin", "2030-10-27", "03:00", "2030-10-27 02:00"},
		{"America/New_York", "2030-03-10", "02:30", "2030-03-10 07:00"},
		{"America/New_York", "2030-11-03", "01:30", "2030-11-03 05:30"},
	} {
		t.Run(c.zone+" "+string(c.date)+" "+c.start, func(t *testing.T) {
			s := newShop()
			s.openCalendar(t, c.zone, stock.Schedule{
				Slots: []stock.Slot{{ID: "s", Start: c.start, End: "12:00", Capacity: 9}}, MinNoticeMinutes: 180, ChangeCutoffMinutes: 120,
			})
			const later = "2030-12-01"
			s.want(t, ok, visit("far", later, "s"))
			s.Now = utc(c.begins).Add(-3 * time.Hour)
			for _, id := range []string{"prompt", "late", "excused", "stays"} {
				s.want(t, ok, visit(id, c.date, "s"))
			}
			s.Now = s.Now.Add(time.Millisecond)
			s.want(t, stock.TooSoon, visit("hasty", c.date, "s"))
			s.want(t, stock.TooSoon, stock.RescheduleBooking{BookingID: "far", Date: c.date, SlotID: "s", Override: true})
			must.Equal(t, "the places offered", s.Calendars["calendar/k"].Day(s.Now, c.date, nil).Slots[0].Remaining, 0)

			s.Now = utc(c.begins).Add(-2 * time.Hour)
			s.want(t, ok, stock.CancelBooking{BookingID: "prompt"})
			s.Now = s.Now.Add(time.Millisecond)
			s.want(t, ok, stock.CancelBooking{BookingID: "prompt"})
			s.want(t, ok, move("late", c.date, "s"))
			s.want(t, stock.TooLate, move("late", later, "s"))
			s.want(t, stock.TooLate, stock.CancelBooking{BookingID: "late"})
			s.want(t, ok, stock.CancelBooking{BookingID: "late", Override: true})
			s.want(t, ok, stock.RescheduleBooking{BookingID: "excused", Date: later, SlotID: "s", Override: true})

			s.Now = utc(c.begins).Add(-time.Millisecond)
			s.want(t, stock.InvalidState, stock.CompleteBooking{BookingID: "stays", Outcome: stock.Attended})
			s.Now = utc(c.begins)
			s.want(t, ok, stock.CompleteBooking{BookingID: "stays", Outcome: stock.Attended})
		})
	}
}

func TestACompletedBookingKeepsItsPlaceAndFreesItsKey(t *testing.T) {
	s := newOffice(t, stock.Schedule{ReviewStages: 1})
	again := stock.Book{ID: "again", CalendarID: "k", UserID: "other", UniqueKey: "ann", Date: tuesday, SlotID: "am"}
	complete := func(outcome stock.Attendance) stock.Command {
		return stock.CompleteBooking{BookingID: "ann", Outcome: outcome}
	}
	s.want(t, ok, visit("ann", monday, "am"))
	s.Now = utc("2030-01-07 09:30")
	s.want(t, stock.InvalidState, complete(stock.NoShow))
	s.want(t, ok, review("ann", 1, stock.Approve, "desk"))
	s.want(t, stock.DuplicateKey, again)
	s.want(t, stock.InvalidState, stock.Erase{UserID: "ann", BookingIDs: []string{"ann"}})

	first := s.want(t, ok, complete(stock.NoShow)).Booking
	must.Equal(t, "the status", first.Status, stock.BookingApproved)
	s.want(t, ok, again)
	s.want(t, stock.SoldOut, visit("bob", monday, "am"))
	s.want(t, stock.InvalidState, stock.CancelBooking{BookingID: "ann", Override: true})
	s.want(t, stock.InvalidState, move("ann", tuesday, "pm"))

	s.Now = s.Now.Add(time.Minute)
	must.Match(t, "after a repeat", s.want(t, ok, complete(stock.NoShow)).Booking, first)
	must.Equal(t, "the corrected outcome", s.want(t, ok, complete(stock.Attended)).Booking.Outcome, stock.Attended)
	s.want(t, ok, stock.Erase{UserID: "ann", BookingIDs: []string{"ann"}})
	must.Equal(t, "the outcome after an erasure", s.Bookings["ann"].Outcome, stock.Attended)
}

func TestAnErasedBookingCannotComeBack(t *testing.T) {
	s := newOffice(t, stock.Schedule{})
	s.want(t, ok, visit("ann", monday, "am"))
	s.Now = utc("2030-01-07 12:00")
	s.want(t, ok, stock.Erase{UserID: "ann", BookingIDs: []string{"ann"}})
	s.want(t, stock.InvalidState, move("ann", tuesday, "am"))
}

func TestDistinctReviewersDecideOneStageEach(t *testing.T) {
	s := newOffice(t, stock.Schedule{ReviewStages: 3, DistinctReviewers: true})
	s.want(t, ok, visit("b", monday, "am"))
	s.want(t, ok, review("b", 1, stock.Approve, "ann"))
	s.want(t, stock.InvalidState, review("b", 2, stock.Reject, "ann"))
	s.want(t, ok, review("b", 2, stock.Approve, "bob"))
	s.want(t, stock.InvalidState, review("b", 3, stock.Approve, "ann"))
	s.want(t, ok, stock.EditCalendar{ID: "k", DistinctReviewers: new(false)})
	s.want(t, ok, review("b", 3, stock.Approve, "ann"))
}

func TestAStrandedBookingCanLeaveAtAnyTimeButIsNotApproved(t *testing.T) {
	s := newOffice(t, stock.Schedule{ReviewStages: 1, ChangeCutoffMinutes: 100_000})
	wantStranded := func(id string, want stock.Stranding) {
		t.Helper()
		got, _ := s.Calendars["calendar/k"].Strands(s.Now, s.Bookings[id])
		must.Equal(t, "how "+id+" is stranded", got, want)
	}
	s.want(t, ok, visit("ann", monday, "am"))
	s.want(t, ok, visit("bob", monday, "pm"))
	s.want(t, ok, visit("cat", tuesday, "pm"))
	s.want(t, ok, visit("dan", "2030-01-09", "pm"))
	s.want(t, ok, review("bob", 1, stock.Approve, "desk"))
	s.want(t, ok, stock.EditCalendar{ID: "k", ClosedWeekdays: &[]string{"monday"}, Slots: &[]stock.Slot{morning}})
	wantStranded("ann", stock.DayClosed)
	wantStranded("bob", stock.DayClosed)
	wantStranded("cat", stock.SlotRemoved)
	must.Contain(t, "the refusal", s.want(t, stock.InvalidState, review("ann", 1, stock.Approve, "desk")).Refusal.Detail, "stranded", "Monday")
	must.Equal(t, "a rejected booking", s.want(t, ok, review("cat", 1, stock.Reject, "desk")).Booking.Stranded, "")
	s.want(t, ok, stock.CancelBooking{BookingID: "dan"})

	s.Now = utc("2030-01-08 00:00")
	wantStranded("ann", stock.DayClosed)
	wantStranded("bob", "")
	must.Equal(t, "a moved booking", s.want(t, ok, move("ann", tuesday, "am")).Booking.Stranded, "")
	s.want(t, ok, review("ann", 1, stock.Approve, "desk"))
	s.want(t, stock.TooLate, stock.CancelBooking{BookingID: "ann"})
}
