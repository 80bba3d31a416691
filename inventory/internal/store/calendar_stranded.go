package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// No column says that a booking is stranded, for closing a day would then rewrite all of its
// bookings, and the first release would not. Only the rules can tell, from the calendar.

// markStranded says in each booking whether it is stranded. One whose calendar is unreadable is
// shown as it is stored.
func (s *Store) markStranded(ctx context.Context, found []stock.Booking) error {
	var names []stock.Resource
	for _, b := range found {
		if b.Open() {
			names = append(names, b.Resources()...)
		}
	}
	var now time.Time
	mark := func(c stock.Calendar) {
		for i, b := range found {
			if b.CalendarID == c.ID {
				found[i].Stranded, _ = c.Strands(now, b)
			}
		}
	}
	unreadable := func(stock.Calendar, error) {} // which the audit reports
	return calendarRows.also(s.nowMillis, (*millis)(&now)).skipping(unreadable).eachIn(ctx, s.reader, mark, "name", distinct(names), "")
}

// A party is the bookings that have one slot, date and status, and so are stranded together. It
// has those fields of its first booking, and that one's id.
type party = stock.Booking

const (
	partyColumns = "calendar_id, day, slot_id, status"
	inParty      = "calendar_id = ? AND day = ? AND slot_id = ? AND status = ?"
)

var parties = view[party]{query: "SELECT MIN(id), " + partyColumns + " FROM bookings", scan: func(rows scanner) (p party, err error) {
	err = rows.Scan(&p.ID, &p.CalendarID, &p.Date, &p.SlotID, &p.Status)
	return p, err
}}

// strandedBookings finds the stranded parties, and then reads only their bookings. If one query
// cannot name them all, the page ends where the first of the rest begins.
func (s *Store) strandedBookings(ctx context.Context, by BookingFilter, page Page) (found []stock.Booking, next string, err error) {
	after, err := cursorOf[string](page)
	if err != nil {
		return nil, "", err
	}
	stranded, err := s.strandedParties(ctx, by, after, min(page.Limit, maxUses)+1)
	if err != nil || len(stranded) == 0 {
		return []stock.Booking{}, "", err
	}

	var args []any
	size := func(p party) int {
		return len(inParty) + literalSize(p.CalendarID) + literalSize(p.SlotID) + len(" OR 'YYYY-MM-DD' 'approved'")
	}
	named := slices.Collect(chunks(stranded, min(page.Limit, maxUses), maxListBytes, size))[0]
	for _, p := range named {
		args = append(args, p.CalendarID, string(p.Date), p.SlotID, string(p.Status))
	}
	f := filter{hint: fmt.Sprintf(s.useIndex, "bookings_by_slot")}
	f.add("("+strings.Join(slices.Repeat([]string{inParty}, len(named)), " OR ")+") AND "+openBooking, args...)
	f.equal("user_id", by.UserID)
	rest := stranded[len(named):]
	if len(rest) > 0 {
		f.add("id < ?", rest[0].ID)
	}
	if found, next, err = s.bookingPage(ctx, f, page); err == nil && next == "" && len(rest) > 0 {
		last := named[len(named)-1].ID // even if it has just been moved, so that the list goes on
		if len(found) > 0 {
			last = max(last, found[len(found)-1].ID)
		}
		next, err = cursorAt(last)
	}
	return slices.DeleteFunc(found, func(b stock.Booking) bool { return b.Stranded == "" }), next, err // the calendar may have just changed
}

// strandedParties returns the first n, counting only the bookings after an id. It passes over
// the approved bookings of the past, which are most of them.
func (s *Store) strandedParties(ctx context.Context, by BookingFilter, after string, n int) (first []party, _ error) {
	now, err := s.now(ctx, s.reader)
	if err != nil {
		return nil, err
	}
	var wanted ResourceFilter
	if by.CalendarID != "" {
		wanted.IDs = []string{by.CalendarID}
	}
	for page := (Page{Limit: calendarsAtOnce}); ; {
		some, next, err := resourcePage(ctx, s.reader, calendarRows, stock.KindCalendar, wanted, func(c stock.Calendar) string { return c.ID }, page)
		if err != nil {
			return nil, err
		}
		calendars := map[string]stock.Calendar{}
		for _, c := range some {
			calendars[c.ID] = c
		}
		keep := func(p party) {
			if how, _ := calendars[p.CalendarID].Strands(now, p); how != "" {
				at, _ := slices.BinarySearchFunc(first, p, func(a, b party) int { return cmp.Compare(a.ID, b.ID) })
				first = slices.Insert(first, at, p)[:min(len(first)+1, n)]
			}
		}
		ids := project(some, func(c stock.Calendar) any { return c.ID })
		for index, f := range partyFilters(by, after, now) {
			tail := "AND " + strings.Join(f.conditions, " AND ") + " GROUP BY " + partyColumns
			if err := parties.using(&s.dialect, index).eachIn(ctx, s.reader, keep, "calendar_id", ids, tail, f.args...); err != nil {
				return nil, err
			}
		}
		if page.Cursor = next; next == "" {
			return first, nil
		}
	}
}

const calendarsAtOnce = 200

// partyFilters returns the bookings that could be stranded, by the index that finds them.
func partyFilters(by BookingFilter, after string, now time.Time) map[string]*filter {
	var approved, pending filter
	approved.add("status = 'approved' AND day >= ?", string(stock.DateOf(now.AddDate(0, 0, -1)))) // yesterday is today in some zones
	pending.add("status = 'pending'")
	filters := map[string]*filter{"bookings_by_slot": &approved, "bookings_by_status": &pending}
	for _, f := range filters {
		f.add("id > ?", after)
		f.equal("user_id", by.UserID)
		f.equal("day", string(by.Date))
		f.equal("status", string(by.Status))
	}
	return filters
}
