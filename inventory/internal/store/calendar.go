package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// calendars is the [kind] whose records are bookings.
type calendars struct{}

func (calendars) name() stock.Kind { return stock.KindCalendar }
func (calendars) table() string    { return "bookings" }

func (calendars) locate(ctx context.Context, q querier, ids []any, found func(string, []stock.Resource)) error {
	return bookings.eachIn(ctx, q, func(b stock.Booking) { found(b.ID, b.Resources()) }, "id", ids, "")
}

var calendarRows = resourcesAs(calendarOf)

func calendarOf(r resourceRow) (stock.Calendar, error) {
	_, id := r.name.Split()
	c := stock.Calendar{ID: id, Bookings: r.counts, Version: r.version, CreatedAt: r.created, UpdatedAt: r.updated}
	err := readSettings(r.settings, &c.Schedule)
	if err == nil && c.TimeZone == (stock.Zone{}) {
		err = errors.New("the calendar has no time_zone")
	}
	return c, unreadable(err)
}

func (calendars) read(row resourceRow, into *stock.Records) error {
	c, err := calendarOf(row)
	if err == nil {
		into.Calendars[row.name] = c
	}
	return err
}

// written marks the calendar as indexed, because every write brings slot_counts up to date.
func (calendars) written(w Write, r stock.Resource) (row resourceRow, err error) {
	c := w.Changes.Calendars[r]
	row = resourceRow{version: c.Version, counts: c.Bookings, created: c.CreatedAt, updated: c.UpdatedAt, indexed: c.Version}
	row.settings, err = amendSettings(w.Loaded.rows[r].settings, w.Loaded.Calendars[r].Schedule, c.Schedule)
	return row, err
}

var (
	pendingCounts = counts(stock.KindCalendar, stock.PendingOfUser, "SELECT calendar_id, user_id, day, COUNT(*) FROM bookings")
	keyCounts     = counts(stock.KindCalendar, stock.HoldersOfKey, "SELECT calendar_id, live_key, '', 1 FROM bookings")
)

func (k calendars) load(ctx context.Context, q querier, d *dialect, l *Loaded) error {
	var text []byte
	err := bookings.also("reviews", &text).
		skipping(func(b stock.Booking, err error) { l.damage[b.ID] = fmt.Errorf("booking %q: %w", b.ID, err) }).
		eachIn(ctx, q, func(b stock.Booking) { l.Bookings[b.ID], l.texts[b.ID] = b, text }, "id", idsOf(k, l.wanted), "")

	yesterday := stock.DateOf(l.Now.AddDate(0, 0, -1)) // which is today in some zones
	pending := bookingUses(l, stock.PendingOfUser)
	for i := range pending {
		pending[i].Date = yesterday
	}
	if err == nil {
		err = pendingCounts.using(d, "bookings_for_limit").
			eachOf(ctx, q, l.setCount, pending, "calendar_id = ? AND status = 'pending' AND day >= ? AND user_id", "GROUP BY calendar_id, user_id, day")
	}
	if err == nil {
		keys := slices.DeleteFunc(l.uses(stock.HoldersOfKey), func(u stock.Use) bool { return u.Of == "" })
		err = keyCounts.using(d, "one_live_booking_a_key").eachOf(ctx, q, l.setCount, keys, "calendar_id = ? AND live_key", "")
	}
	if err == nil {
		err = d.loadPlaces(ctx, q, l, yesterday)
	}
	return err
}

// bookingUses is [Loaded.uses], with those that a move can name only once its booking is loaded.
func bookingUses(l *Loaded, measure stock.Measure) []stock.Use {
	uses := l.uses(measure)
	for _, req := range l.requests {
		if move, ok := req.Command.(stock.RescheduleBooking); ok {
			if b, ok := l.Bookings[move.BookingID]; ok {
				uses = append(uses, slices.DeleteFunc(move.Uses(b), func(u stock.Use) bool { return u.Measure != measure })...)
			}
		}
	}
	return uses
}

func (k calendars) statements(d *dialect, w Write) []*statement {
	values := func(b *stock.Booking) []any {
		return bookingValues(b, amendedList(w.Loaded.texts[b.ID], withoutActors(w.Loaded.Bookings[b.ID].Reviews), withoutActors(b.Reviews)))
	}
	return append(tableStatements(d, k.table(), bookingColumns+", live_key", w.Loaded.Bookings, w.Changes.Bookings, values), d.slotCountStatements(w)...)
}

func (calendars) audit(ctx context.Context, q querier, a *auditor) error {
	const misfiled = "COALESCE(live_key, '') <> CASE WHEN " + openBooking + " THEN COALESCE(unique_key, '') ELSE '' END"
	var where string
	var args []any
	if _, id := a.only.Split(); a.only != "" {
		where, args = "WHERE calendar_id = ?", []any{id}
	}
	var isMisfiled bool
	part := a.Calendars()
	unreadable := func(b stock.Booking, _ error) {
		a.AddUnreadable(b.Resources()[0], fmt.Sprintf("booking %q", b.ID))
	}
	return errors.Join(
		bookings.skipping(unreadable).also(misfiled, &isMisfiled).each(ctx, q, func(b stock.Booking) {
			if part.AddBooking(b); isMisfiled {
				part.AddMisfiledBooking(b)
			}
		}, where, args...),
		slotCounts.each(ctx, q, func(c count) {
			if a.indexed[c.Resource] {
				part.AddSlotCount(c.Use, c.n)
			}
		}, where, args...),
	)
}
