package store

import (
	"cmp"
	"context"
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

const partyColumns = "calendar_id, day, slot_id, status"

var parties = view[party]{query: "SELECT MIN(id), " + partyColumns + " FROM bookings", scan: func(rows scanner) (p party, err error) {
	err = rows.Scan(&p.ID, &p.CalendarID, &p.Date, &p.SlotID, &p.Status)
	return p, err
}}

// strandedBookings finds the first stranded parties, and then the first of their bookings.
func (s *Store) strandedBookings(ctx context.Context, by BookingFilter, page Page) (found []stock.Booking, next string, err error) {
	after, err := cursorOf[string](page)
	if err != nil {
		return nil, "", err
	}
	n := page.Limit + 1 // the last shows that there is another page
	stranded, err := s.strandedParties(ctx, by, after, n)
	if err != nil {
		return nil, "", err
	}
	var known string // the id up to which no party is missing, unless none is
	if len(stranded) == n {
		known = stranded[n-1].ID
	}
	ids, err := s.firstIDs(ctx, stranded, by.UserID, after, n)
	if err != nil {
		return nil, "", err
	}
	found = []stock.Booking{}
	if ids = slices.DeleteFunc(ids, func(id string) bool { return known != "" && id > known }); len(ids) > 0 {
		var f filter
		f.add("id IN "+placeholders(len(ids)), distinct(ids)...)
		found, next, err = s.bookingPage(ctx, f, page)
	}
	if err == nil && next == "" && known != "" { // some were completed, or have just been moved
		next, err = cursorAt(known)
	}
	return slices.DeleteFunc(found, func(b stock.Booking) bool { return b.Stranded == "" }), next, err
}

// firstIDs returns those of the first n open bookings after an id, from parties that are in order.
// Each party has its own query, since SQLite and MariaDB scan the index for a list of alternatives.
func (s *Store) firstIDs(ctx context.Context, from []party, userID, after string, n int) (ids []string, _ error) {
	for _, p := range from {
		if len(ids) == n && ids[n-1] < p.ID {
			break
		}
		var f filter
		f.add("calendar_id = ? AND day = ? AND slot_id = ? AND status = ?", p.CalendarID, string(p.Date), p.SlotID, string(p.Status))
		f.add("outcome IS NULL AND id > ?", after)
		f.equal("user_id", userID)
		more, err := keys[string]("bookings", "id").using(&s.dialect, "bookings_by_slot").
			all(ctx, s.reader, "WHERE "+strings.Join(f.conditions, " AND ")+" ORDER BY id LIMIT ?", append(f.args, n)...)
		if err != nil {
			return nil, err
		}
		ids = slices.Compact(slices.Sorted(slices.Values(append(ids, more...))))
		ids = ids[:min(len(ids), n)]
	}
	return ids, nil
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
