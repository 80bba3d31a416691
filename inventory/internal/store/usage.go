package store

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

const liveBooking = "status IN ('pending', 'approved')"

type count struct {
	stock.Use
	n int64
}

// counts returns the view of a query for a resource's id, what is counted, a date
// and a count.
func counts(kind stock.Kind, measure stock.Measure, query string) view[count] {
	return view[count]{query: query, scan: func(rows *sql.Rows) (c count, err error) {
		var id string
		err = rows.Scan(&id, &c.Of, &c.Date, &c.n)
		c.Resource, c.Measure = kind.Resource(id), measure
		return c, err
	}}
}

var (
	claimCounts   = counts(stock.KindCoupon, stock.ClaimsOfUser, "SELECT coupon_id, user_id, '', COUNT(*) FROM claims")
	pendingCounts = counts(stock.KindCalendar, stock.PendingOfUser, "SELECT calendar_id, user_id, '', COUNT(*) FROM bookings")
	keyCounts     = counts(stock.KindCalendar, stock.HoldersOfKey, "SELECT calendar_id, live_key, '', 1 FROM bookings")
	placeCounts   = counts(stock.KindCalendar, stock.PlacesTaken, "SELECT calendar_id, slot_id, day, COUNT(*) FROM bookings")
)

// countUsage puts the uses, and perhaps others, into usage. They are counted from
// the records each time, so that no counter can drift, and a limit that is set in
// the middle of a sale knows what was bought before.
func countUsage(ctx context.Context, q querier, usage stock.Usage, uses []stock.Use, now time.Time) error {
	of, days := map[stock.Measure][]string{}, map[stock.Resource][]stock.Date{}
	for _, u := range uses {
		if u.Measure == stock.PlacesTaken {
			days[u.Resource] = append(days[u.Resource], u.Date)
		} else if u.Of != "" {
			of[u.Measure] = append(of[u.Measure], u.Of)
		}
	}

	set := func(c count) { usage[c.Use] = c.n }
	err := orders.eachIn(ctx, q, func(o stock.Order) { o.AddTo(usage, 1) }, "user_id", distinct(of[stock.UnitsOfUser]), "")
	if err == nil {
		err = claimCounts.eachIn(ctx, q, set, "user_id", distinct(of[stock.ClaimsOfUser]), "GROUP BY user_id, coupon_id")
	}
	if err == nil {
		err = pendingCounts.eachIn(ctx, q, set, "user_id", distinct(of[stock.PendingOfUser]), "AND status = 'pending' GROUP BY user_id, calendar_id")
	}
	if err == nil {
		err = keyCounts.eachIn(ctx, q, set, "live_key", distinct(of[stock.HoldersOfKey]), "")
	}

	const bySlot = "AND calendar_id = ? AND " + liveBooking + " GROUP BY calendar_id, day, slot_id"
	for calendar, dates := range days {
		_, id := calendar.Split()
		if err == nil {
			err = placeCounts.eachIn(ctx, q, set, "day", distinct(dates), bySlot, id)
		}
		if err == nil && slices.Contains(dates, "") {
			yesterday := stock.DateOf(now.AddDate(0, 0, -1)) // which is today in some zones
			err = placeCounts.each(ctx, q, set, "WHERE day >= ? "+bySlot, string(yesterday), id)
		}
	}
	return err
}
