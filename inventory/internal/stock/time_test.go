package stock_test

import (
	"crypto/rand"
	"testing"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/tests/must"

	"github.com/lockstock/lockstock/inventory/internal/store/format"
)

func (s *shop) want(t *testing.T, want stock.Code, cmd stock.Command) stock.Reply {
	t.Helper()
	reply := s.run(request(t, rand.Text(), cmd))[0]
	if codeOf(reply) != want {
		t.Errorf("at %v, %+v\n got %+v\nwant %q", s.Now, cmd, reply.Refusal, want)
	}
	return reply
}

func TestHoldEndsAtItsTimeWhetherSweptOrNot(t *testing.T) {
	s := newShop()
	s.want(t, ok, create("a", 3))
	s.want(t, ok, stock.EditGoods{Resource: "product/a", EndsAt: new(s.Now.Add(time.Second))})
	for _, id := range []string{"prompt", "late", "swept"} {
		s.want(t, ok, stock.PlaceOrder{ID: id, Lines: []stock.Line{a(1)}, Hold: time.Minute})
	}

	s.Now = s.Now.Add(time.Minute - time.Millisecond)
	s.want(t, ok, stock.Expire{OrderIDs: []string{"prompt", "late", "swept"}})
	s.want(t, ok, stock.Confirm{OrderID: "prompt"}) // though the sale has ended

	s.Now = s.Now.Add(time.Millisecond)
	s.want(t, ok, stock.Expire{OrderIDs: []string{"prompt", "swept"}})
	for _, id := range []string{"late", "swept"} {
		s.want(t, stock.HoldExpired, stock.Confirm{OrderID: id})
		s.want(t, stock.HoldExpired, stock.Extend{OrderID: id, Hold: time.Minute, Max: time.Hour})
		s.want(t, stock.HoldExpired, stock.PlaceOrder{Lines: []stock.Line{a(1)}, Replaces: id})
		must.Equal(t, "the status after cancelling "+id, s.want(t, ok, stock.Cancel{OrderID: id}).Order.Status, stock.OrderExpired)
	}
	if got := s.Goods["product/a"].Counts; got != (stock.Counts{Stock: 2, Sold: 1}) || len(s.audit()) > 0 {
		t.Errorf("got %+v and %v", got, s.audit())
	}
}

func TestExtendingUnderALowerCapDoesNotCutAHoldShort(t *testing.T) {
	s := newShop()
	s.want(t, ok, create("a", 1))
	granted := s.want(t, ok, stock.PlaceOrder{ID: "o", Lines: []stock.Line{a(1)}, Hold: time.Hour}).Order.ExpiresAt
	s.Now = s.Now.Add(30 * time.Minute)
	if got := s.want(t, ok, stock.Extend{OrderID: "o", Hold: time.Hour, Max: time.Minute}).Order.ExpiresAt; !got.Equal(granted) {
		t.Errorf("the hold ends at %v, want %v", got, granted)
	}
}

func TestDatesAreTheCalendarsOwn(t *testing.T) {
	s := newShop()
	s.Now = time.Date(2030, 9, 25, 15, 59, 0, 0, time.UTC) // a Wednesday, 23:59 in Shanghai
	zone, err := format.ParseZone("Asia/Shanghai")
	must.OK(t, err)
	s.want(t, ok, stock.CreateCalendar{ID: "k", Schedule: stock.Schedule{
		TimeZone: zone, Slots: []stock.Slot{{ID: "am", Start: "09:00", End: "12:00", Capacity: 99}},
		LeadDays: 1, HorizonDays: 100, ClosedWeekdays: []string{"saturday", "sunday"},
	}})
	dates := func(want map[stock.Date]stock.Code) {
		t.Helper()
		for date, code := range want {
			s.want(t, code, stock.Book{ID: rand.Text(), CalendarID: "k", UserID: "u", Date: date, SlotID: "am"})
		}
	}
	dates(map[stock.Date]stock.Code{"2030-09-25": stock.TooSoon, "2030-09-26": ok, "2030-09-28": stock.Closed, "2031-01-03": ok, "2031-01-06": stock.TooFar})

	s.Now = s.Now.Add(time.Minute)
	affected := s.want(t, ok, stock.SetHolidays{CalendarID: "k", Year: 2030, Days: []stock.Holiday{
		{Name: "National Day", Date: "2030-09-29"}, {Name: "National Day", Date: "2030-10-01", Off: true},
	}}).Calendar.Affected
	must.Equal(t, "affected bookings (only the one in 2031)", affected, 1)
	dates(map[stock.Date]stock.Code{"2030-09-26": stock.TooSoon, "2030-09-29": stock.Closed, "2030-10-01": stock.Closed, "2030-12-31": ok, "2031-01-03": stock.Closed})

	s.want(t, ok, stock.EditCalendar{ID: "k", OpenInLieu: new(true), LeadDays: new(0)})
	s.want(t, ok, stock.SetHolidays{CalendarID: "k", Year: 2031, Days: []stock.Holiday{{Name: "New Year", Date: "2030-12-31", Off: true}}})
	dates(map[stock.Date]stock.Code{"2030-09-26": ok, "2030-09-28": stock.Closed, "2030-09-29": ok, "2030-12-31": stock.Closed, "2031-01-03": ok})

	s.Now = s.Now.Add(12 * time.Hour)
	dates(map[stock.Date]stock.Code{"2030-09-26": stock.TooSoon})
}

func (s *shop) openCalendar(t *testing.T, zoneName string, schedule stock.Schedule) {
	t.Helper()
	var err error
	schedule.TimeZone, err = format.ParseZone(zoneName)
	must.OK(t, err)
	schedule.HorizonDays = 365
	s.want(t, ok, stock.CreateCalendar{ID: "k", Schedule: schedule})
}

func TestASlotThatTheClocksSkipIsNeitherOfferedNorBooked(t *testing.T) {
	for _, c := range []struct {
		zone       string
		date       stock.Date
		start, end string
		want       stock.Code
	}{
		{"Europe/Berlin", "2030-03-31", "02:15", "02:45", stock.Closed},
		{"Europe/Berlin", "2030-03-31", "02:00", "03:00", stock.Closed},
		{"Europe/Berlin", "2030-03-31", "01:30", "02:30", ok}, // cut short
		{"Europe/Berlin", "2030-03-31", "02:30", "03:30", ok},
		{"Europe/Berlin", "2030-03-30", "02:15", "02:45", ok},
		{"Europe/Berlin", "2030-10-27", "02:15", "02:45", ok}, // which comes twice
		{"America/New_York", "2030-03-10", "02:15", "02:45", stock.Closed},
		{"America/New_York", "2030-03-10", "02:15", "03:01", ok},
		{"America/Havana", "2030-03-10", "00:00", "00:30", stock.Closed},
		{"America/Nuuk", "2030-03-30", "23:00", "24:00", stock.Closed},
		{"Australia/Lord_Howe", "2030-10-06", "02:00", "02:30", stock.Closed},
		{"Australia/Lord_Howe", "2030-10-06", "02:15", "02:45", ok},
	} {
		s := newShop()
		s.openCalendar(t, c.zone, stock.Schedule{Slots: []stock.Slot{{ID: "night", Start: c.start, End: c.end, Capacity: 1}}})
		if left := s.Calendars["calendar/k"].Day(s.Now, c.date, nil).Slots[0].Remaining; (left > 0) != (c.want == ok) {
			t.Errorf("%+v has %d places", c, left)
		}
		s.want(t, c.want, stock.Book{ID: "b", CalendarID: "k", UserID: "u", Date: c.date, SlotID: "night"})
	}
}

func TestAPendingBookingCountsOnlyUntilItsDayHasPassed(t *testing.T) {
	s := newShop()
	s.openCalendar(t, "Asia/Shanghai", stock.Schedule{
		Slots: []stock.Slot{{ID: "am", Start: "09:00", End: "12:00", Capacity: 9}}, MaxPendingPerUser: 1, ReviewStages: 1,
	})
	book := func(id string, date stock.Date) stock.Command {
		return stock.Book{ID: id, CalendarID: "k", UserID: "u", Date: date, SlotID: "am"}
	}
	s.want(t, ok, book("forgotten", "2030-01-02"))
	s.Now = time.Date(2030, 1, 2, 15, 59, 0, 0, time.UTC) // 23:59 on its day
	s.want(t, stock.LimitReached, book("second", "2030-01-09"))

	s.Now = s.Now.Add(time.Minute)
	s.want(t, ok, book("second", "2030-01-09"))
	replies := s.run(request(t, "cancel", stock.CancelBooking{BookingID: "forgotten"}), request(t, "book", book("third", "2030-01-10")))
	must.Equal(t, "a booking, after cancelling one that no longer counted", codeOf(replies[1]), stock.LimitReached)
}
