package store

import (
	"cmp"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"slices"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

const (
	liveBooking = "status IN ('pending', 'approved')"
	openBooking = liveBooking + " AND outcome IS NULL"
)

const bookingColumns = "id, calendar_id, user_id, day, slot_id, status, unique_key, details, review_stages, reviews, capacity, created_ms, updated_ms, " +
	"outcome, review_actors"

func bookingValues(b *stock.Booking, reviews driver.Valuer) []any {
	var liveKey optional
	if b.Open() {
		liveKey = optional(b.UniqueKey)
	}
	return []any{
		b.ID, b.CalendarID, b.UserID, string(b.Date), b.SlotID, string(b.Status), optional(b.UniqueKey), optional(b.Details),
		int64(b.ReviewStages), reviews, b.Capacity, b.CreatedAt.UnixMilli(), updatedValue(b.CreatedAt, b.UpdatedAt),
		optional(b.Outcome), actorsValue(b.Reviews), liveKey,
	}
}

var bookings = view[stock.Booking]{
	query: "SELECT " + bookingColumns + " FROM bookings",
	scan: func(rows scanner) (b stock.Booking, err error) {
		var actors []string
		err = rows.Scan(&b.ID, &b.CalendarID, &b.UserID, &b.Date, &b.SlotID, &b.Status, (*optional)(&b.UniqueKey),
			(*[]byte)(&b.Details), &b.ReviewStages, asJSON(&b.Reviews), &b.Capacity, (*millis)(&b.CreatedAt), (*millis)(&b.UpdatedAt),
			(*optional)(&b.Outcome), asJSON(&actors))
		for i := range min(len(actors), len(b.Reviews)) {
			b.Reviews[i].Actor = actors[i]
		}
		b.UpdatedAt = cmp.Or(b.UpdatedAt, b.CreatedAt)
		if err == nil && b.Details != nil && !json.Valid(b.Details) {
			err = unreadable(errors.New("the details are not JSON"))
		}
		return b, err
	},
	bulk: "COALESCE(OCTET_LENGTH(details), 0) + OCTET_LENGTH(reviews)",
}

// The actors of a booking's reviews have a column of their own, in the same order, because the
// first release would drop them when it rewrites the reviews. It may add a review, and no actor.

func withoutActors(reviews []stock.Review) []stock.Review {
	return project(reviews, func(r stock.Review) stock.Review {
		r.Actor = ""
		return r
	})
}

func actorsValue(reviews []stock.Review) driver.Valuer {
	if !slices.ContainsFunc(reviews, func(r stock.Review) bool { return r.Actor != "" }) {
		return optional("")
	}
	return asJSON(new(project(reviews, func(r stock.Review) string { return r.Actor })))
}
