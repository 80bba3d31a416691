package store

import (
	"context"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// Calendar returns a calendar, or [ErrNotFound].
func (s *Store) Calendar(ctx context.Context, id string) (stock.Calendar, error) {
	r := stock.KindCalendar.Resource(id)
	c, err := resource(ctx, s.reader, calendarRows, r)
	if err == nil {
		err = fillUpdated(ctx, s.reader, updates{versionOf(r, c.Version): &c.UpdatedAt})
	}
	return c, err
}

// Calendars lists calendars in order of id.
func (s *Store) Calendars(ctx context.Context, by ResourceFilter, page Page) (found []stock.Calendar, next string, err error) {
	if found, next, err = resourcePage(ctx, s.reader, calendarRows, stock.KindCalendar, by, func(c stock.Calendar) string { return c.ID }, page); err != nil {
		return nil, "", err
	}
	times := updates{}
	for i, c := range found {
		times[versionOf(stock.KindCalendar.Resource(c.ID), c.Version)] = &found[i].UpdatedAt
	}
	return found, next, fillUpdated(ctx, s.reader, times)
}

// Day returns what can be booked on a date, or [ErrNotFound].
func (s *Store) Day(ctx context.Context, calendarID string, date stock.Date) (stock.Day, error) {
	var row resourceRow
	calendar, err := resource(ctx, s.reader, resourcesAs(func(r resourceRow) (stock.Calendar, error) {
		row = r
		return calendarOf(r)
	}), stock.KindCalendar.Resource(calendarID))
	if err != nil {
		return stock.Day{}, err
	}
	now, err := s.now(ctx, s.reader)
	if err != nil {
		return stock.Day{}, err
	}
	usage, slots := stock.Usage{}, project(calendar.Slots, func(slot stock.Slot) stock.Use {
		return stock.Use{Resource: row.name, Measure: stock.PlacesTaken, Of: slot.ID, Date: date}
	})
	_, err = s.countPlaces(ctx, s.reader, usage, slots, map[stock.Resource]resourceRow{row.name: row})
	return calendar.Day(now, date, usage), err
}

// Booking returns a booking, or [ErrNotFound].
func (s *Store) Booking(ctx context.Context, id string) (stock.Booking, error) {
	booking, err := bookings.one(ctx, s.reader, "id", id)
	if err != nil {
		return booking, missing(err, "booking", id)
	}
	found := []stock.Booking{booking}
	err = s.markStranded(ctx, found)
	return found[0], err
}

// A BookingFilter picks the bookings that match all of its fields that are set.
type BookingFilter struct {
	CalendarID, UserID string
	Date               stock.Date
	Status             stock.BookingStatus
	Stranded           bool
}

// Bookings lists bookings, oldest first.
func (s *Store) Bookings(ctx context.Context, by BookingFilter, page Page) (found []stock.Booking, next string, err error) {
	if by.Stranded {
		return s.strandedBookings(ctx, by, page)
	}
	var f filter
	ofCalendar := "bookings_by_calendar"
	if by.Date != "" {
		ofCalendar = "bookings_by_slot"
	} else if by.Status != "" {
		ofCalendar = "bookings_by_status"
	}
	f.byFirst(&s.dialect,
		index{"bookings_by_user", "user_id", by.UserID},
		index{ofCalendar, "calendar_id", by.CalendarID},
		index{"bookings_by_day", "day", string(by.Date)},
		index{"bookings_in_status", "status", string(by.Status)},
	)
	return s.bookingPage(ctx, f, page)
}

func (s *Store) bookingPage(ctx context.Context, f filter, page Page) (found []stock.Booking, next string, err error) {
	if found, next, err = paged(ctx, s.reader, bookings, f, "id", func(b stock.Booking) string { return b.ID }, page); err != nil {
		return nil, "", err
	}
	return found, next, s.markStranded(ctx, found)
}
