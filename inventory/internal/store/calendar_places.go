package store

import (
	"context"
	"maps"
	"slices"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// The table slot_counts remembers how many places of a slot are taken, so that a booking need
// not count the bookings before it. A slot that has no row is counted, once.
//
// A replica of the first release books without keeping the table. It leaves the calendar's
// indexed_version behind its version, and the calendar's rows are then ignored, and deleted by
// the next write.

const slotCountColumns = "calendar_id, slot_id, day, taken"

var (
	slotCounts  = counts(stock.KindCalendar, stock.PlacesTaken, "SELECT "+slotCountColumns+" FROM slot_counts")
	placeCounts = counts(stock.KindCalendar, stock.PlacesTaken, "SELECT calendar_id, slot_id, day, COUNT(*) FROM bookings")
)

const bySlot = "GROUP BY calendar_id, day, slot_id"

// loadPlaces counts the slots that the batch asks for, and those of the bookings that it may end or move.
// A use with no date asks for all of a calendar's slots, from a day on.
func (d *dialect) loadPlaces(ctx context.Context, q querier, l *Loaded, from stock.Date) (err error) {
	var slots []stock.Use
	var wholeCalendars []stock.Resource
	for _, u := range bookingUses(l, stock.PlacesTaken) {
		if u.Date == "" {
			wholeCalendars = append(wholeCalendars, u.Resource)
		} else {
			slots = append(slots, u)
		}
	}
	for _, b := range l.Bookings {
		slots = append(slots, b.Places())
	}
	if l.recounted, err = d.countPlaces(ctx, q, l.Usage, slots, l.rows); err != nil {
		return err
	}
	for _, calendar := range slices.Compact(slices.Sorted(slices.Values(wholeCalendars))) {
		_, id := calendar.Split()
		err := placeCounts.using(d, "bookings_by_slot").each(ctx, q, l.setCount,
			"WHERE calendar_id = ? AND day >= ? AND "+liveBooking+" "+bySlot, id, string(from))
		if err != nil {
			return err
		}
	}
	return nil
}

// countPlaces puts the slots' counts into usage, and returns those that it had to count afresh.
func (d *dialect) countPlaces(ctx context.Context, q querier, usage stock.Usage, slots []stock.Use, calendars map[stock.Resource]resourceRow) ([]stock.Use, error) {
	set := func(c count) { usage[c.Use] = c.n }
	outdated := func(u stock.Use) bool { return !calendars[u.Resource].isIndexed() }
	if err := slotCounts.eachOf(ctx, q, set, slices.DeleteFunc(slices.Clone(slots), outdated), "calendar_id = ? AND day = ? AND slot_id", ""); err != nil {
		return nil, err
	}
	rest := slices.DeleteFunc(slots, func(u stock.Use) bool {
		_, remembered := usage[u]
		return remembered
	})
	return rest, placeCounts.using(d, "bookings_by_slot").eachOf(ctx, q, set, rest, "calendar_id = ? AND day = ? AND "+liveBooking+" AND slot_id", bySlot)
}

func (d *dialect) slotCountStatements(w Write) []*statement {
	if len(w.Changes.Calendars) == 0 {
		return nil
	}
	outdated := &statement{head: "DELETE FROM slot_counts WHERE ", match: "calendar_id = ?"}
	for _, r := range slices.Sorted(maps.Keys(w.Changes.Calendars)) {
		if !w.Loaded.rows[r].isIndexed() {
			outdated.add([]any{w.Changes.Calendars[r].ID})
		}
	}

	change := stock.Usage{}
	for _, u := range w.Loaded.recounted {
		if w.Loaded.Usage[u] > 0 && w.Changes.Has(u.Resource) {
			change[u] = 0 // or a full slot would be counted for each refusal
		}
	}
	for id, b := range w.Changes.Bookings {
		w.Loaded.Bookings[id].AddTo(change, -1)
		b.AddTo(change, +1)
	}
	taken := insertInto("slot_counts", slotCountColumns).orUpdate(d, "taken")
	for u, n := range change {
		if u.Measure == stock.PlacesTaken {
			_, calendar := u.Resource.Split()
			taken.add([]any{calendar, u.Of, string(u.Date), w.Loaded.Usage[u] + n})
		}
	}
	return []*statement{outdated, taken}
}
