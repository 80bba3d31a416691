package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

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
	return view[count]{query: query, scan: func(rows scanner) (c count, err error) {
		var id string
		err = rows.Scan(&id, &c.Of, &c.Date, &c.n)
		c.Resource, c.Measure = kind.Resource(id), measure
		return c, err
	}}
}

var (
	claimCounts   = counts(stock.KindCoupon, stock.ClaimsOfUser, "SELECT coupon_id, user_id, '', COUNT(*) FROM claims")
	pendingCounts = counts(stock.KindCalendar, stock.PendingOfUser, "SELECT calendar_id, user_id, day, COUNT(*) FROM bookings")
	keyCounts     = counts(stock.KindCalendar, stock.HoldersOfKey, "SELECT calendar_id, live_key, '', 1 FROM bookings")
)

// loadUsage counts what the batch's rules compare with limits. No count reads more than the
// records that it is about, so one user's long history, or one large slot, slows nobody.
func (s *Store) loadUsage(ctx context.Context, q querier, l *Loaded) error {
	yesterday := stock.DateOf(l.Now.AddDate(0, 0, -1)) // which is today in some zones
	uses := map[stock.Measure][]stock.Use{}
	for _, u := range l.Uses(l.requests) {
		if u.Measure == stock.PendingOfUser {
			u.Date = yesterday
		}
		if u.Of != "" || u.Measure == stock.PlacesTaken {
			uses[u.Measure] = append(uses[u.Measure], u)
		}
	}

	set := func(c count) { l.Usage[c.Use] = c.n }
	err := l.loadUnits(ctx, q, uses[stock.UnitsOfUser])
	if err == nil {
		err = claimCounts.using(&s.dialect, "claims_by_user").
			eachOf(ctx, q, set, uses[stock.ClaimsOfUser], "coupon_id = ? AND user_id", "GROUP BY user_id, coupon_id")
	}
	if err == nil {
		err = pendingCounts.using(&s.dialect, "bookings_for_limit").
			eachOf(ctx, q, set, uses[stock.PendingOfUser], "calendar_id = ? AND status = 'pending' AND day >= ? AND user_id", "GROUP BY calendar_id, user_id, day")
	}
	if err == nil {
		err = keyCounts.using(&s.dialect, "one_live_booking_a_key").eachOf(ctx, q, set, uses[stock.HoldersOfKey], "calendar_id = ? AND live_key", "")
	}
	if err == nil {
		err = s.loadPlaces(ctx, q, l, uses[stock.PlacesTaken], yesterday)
	}
	return err
}

// using returns a view whose table is read through an index.
func (v view[T]) using(d *dialect, index string) view[T] {
	v.query += " " + fmt.Sprintf(d.useIndex, index)
	return v
}

// maxUses is the most in one query. SQLite allows 1,000 alternatives.
const maxUses = 500

// eachOf calls f for every row that one of the uses is about. The condition has a placeholder
// for a resource's id, and one for a date if the uses have dates. It ends with the column of
// what they are of.
func (v view[T]) eachOf(ctx context.Context, q querier, f func(T), uses []stock.Use, condition, tail string) error {
	byGroup := func(a, b stock.Use) int {
		return cmp.Or(cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Date, b.Date))
	}
	uses = slices.Compact(slices.SortedFunc(slices.Values(uses), func(a, b stock.Use) int { return cmp.Or(byGroup(a, b), cmp.Compare(a.Of, b.Of)) }))
	size := func(u stock.Use) int {
		return len(condition) + literalSize(string(u.Resource)) + literalSize(u.Of) + len(" IN () OR 'YYYY-MM-DD'")
	}

	for some := range chunks(uses, maxUses, maxListBytes, size) {
		var alternatives []string
		var args []any
		for len(some) > 0 {
			_, id := some[0].Resource.Split()
			if args = append(args, id); some[0].Date != "" {
				args = append(args, string(some[0].Date))
			}
			n := 0
			for ; n < len(some) && byGroup(some[0], some[n]) == 0; n++ {
				args = append(args, some[n].Of)
			}
			alternatives, some = append(alternatives, condition+" IN "+placeholders(n)), some[n:]
		}
		if err := v.each(ctx, q, f, "WHERE "+strings.Join(alternatives, " OR ")+" "+tail, args...); err != nil {
			return err
		}
	}
	return nil
}
