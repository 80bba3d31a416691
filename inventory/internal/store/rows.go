package store

import (
	"database/sql/driver"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
	"github.com/lockstock/lockstock/pkg/lock"
)

// Each table's columns, with the function that writes them and the view that
// reads them, in the same order. Columns that are only written come last.

const resourceColumns = "name, revision, fence, version, stock, held, sold, created_ms, indexed_version, settings"

// A guard is what protects a resource's row.
type guard struct {
	revision int64
	fence    lock.Fence
}

// A resourceRow is goods or a calendar, as its name says.
type resourceRow struct {
	name stock.Resource
	guard
	version  int64
	counts   stock.Counts
	goods    stock.Goods
	calendar stock.Calendar
	settings []byte // as they are stored
	indexed  int64  // the version that user_orders or slot_counts covers
}

func (r resourceRow) isIndexed() bool { return r.indexed == r.version }

func (r resourceRow) isCalendar() bool {
	kind, _ := r.name.Split()
	return kind == stock.KindCalendar
}

func goodsValues(name stock.Resource, by guard, g *stock.Goods, settings driver.Valuer, indexed int64) []any {
	return []any{string(name), by.revision, int64(by.fence), g.Version, g.Stock, g.Held, g.Sold, g.CreatedAt.UnixMilli(), indexed, settings}
}

// calendarValues has the calendar indexed, as every write leaves it.
func calendarValues(name stock.Resource, by guard, c *stock.Calendar, settings driver.Valuer) []any {
	n := c.Bookings
	return []any{string(name), by.revision, int64(by.fence), c.Version, n.Stock, n.Held, n.Sold, c.CreatedAt.UnixMilli(), c.Version, settings}
}

var resources = view[resourceRow]{
	query: "SELECT " + resourceColumns + " FROM resources",
	scan:  scanResource,
	bulk:  "OCTET_LENGTH(settings)",
}

func scanResource(rows scanner) (r resourceRow, err error) {
	var created time.Time
	err = rows.Scan(&r.name, &r.revision, (*int64)(&r.fence), &r.version, &r.counts.Stock, &r.counts.Held, &r.counts.Sold,
		(*millis)(&created), &r.indexed, &r.settings)
	if err != nil {
		return r, err
	}
	_, id := r.name.Split()
	if !r.isCalendar() {
		r.goods = stock.Goods{ID: id, Counts: r.counts, Version: r.version, CreatedAt: created}
		return r, unreadable(json.Unmarshal(r.settings, &r.goods.Settings))
	}
	r.calendar = stock.Calendar{ID: id, Bookings: r.counts, Version: r.version, CreatedAt: created}
	if err = json.Unmarshal(r.settings, &r.calendar.Schedule); err == nil && r.calendar.TimeZone == (stock.Zone{}) {
		err = errors.New("the calendar has no time_zone")
	}
	return r, unreadable(err)
}

const orderColumns = "id, status, user_id, reference, items, claim_id, coupon_id, created_ms, expires_ms"

func orderValues(o *stock.Order, items driver.Valuer) []any {
	return []any{
		o.ID, string(o.Status), optional(o.UserID), optional(o.Reference), items,
		optional(o.ClaimID), optional(o.CouponID), o.CreatedAt.UnixMilli(), millis(o.ExpiresAt),
	}
}

var orders = view[stock.Order]{
	query: "SELECT " + orderColumns + " FROM orders",
	scan: func(rows scanner) (o stock.Order, err error) {
		err = rows.Scan(&o.ID, &o.Status, (*optional)(&o.UserID), (*optional)(&o.Reference), asJSON(&o.Items),
			(*optional)(&o.ClaimID), (*optional)(&o.CouponID), (*millis)(&o.CreatedAt), (*millis)(&o.ExpiresAt))
		return o, err
	},
	bulk: "OCTET_LENGTH(items)",
}

const holdColumns = "order_id, expires_ms, resources"

func holdValues(o *stock.Order) []any {
	names := project(o.Resources(), func(r stock.Resource) string { return string(r) })
	return []any{o.ID, o.ExpiresAt.UnixMilli(), strings.Join(slices.Sorted(slices.Values(names)), "\n")}
}

type holdRow struct {
	stock.Hold
	resources string // one to a line
}

func (h holdRow) names() []stock.Resource {
	return project(strings.Split(h.resources, "\n"), func(name string) stock.Resource { return stock.Resource(name) })
}

var holds = view[holdRow]{
	query: "SELECT " + holdColumns + " FROM holds",
	scan: func(rows scanner) (h holdRow, err error) {
		err = rows.Scan(&h.OrderID, (*millis)(&h.ExpiresAt), &h.resources)
		return h, err
	},
}

const claimColumns = "id, coupon_id, user_id, status, order_id, created_ms"

func claimValues(c *stock.Claim) []any {
	return []any{c.ID, c.CouponID, c.UserID, string(c.Status), optional(c.OrderID), c.CreatedAt.UnixMilli()}
}

var claims = view[stock.Claim]{
	query: "SELECT " + claimColumns + " FROM claims",
	scan: func(rows scanner) (c stock.Claim, err error) {
		err = rows.Scan(&c.ID, &c.CouponID, &c.UserID, &c.Status, (*optional)(&c.OrderID), (*millis)(&c.CreatedAt))
		return c, err
	},
}

const bookingColumns = "id, calendar_id, user_id, day, slot_id, status, unique_key, details, review_stages, reviews, capacity, created_ms"

func bookingValues(b *stock.Booking, reviews driver.Valuer) []any {
	var liveKey optional
	if b.Live() {
		liveKey = optional(b.UniqueKey)
	}
	return []any{
		b.ID, b.CalendarID, b.UserID, string(b.Date), b.SlotID, string(b.Status), optional(b.UniqueKey), optional(b.Details),
		int64(b.ReviewStages), reviews, b.Capacity, b.CreatedAt.UnixMilli(), liveKey,
	}
}

var bookings = view[stock.Booking]{
	query: "SELECT " + bookingColumns + " FROM bookings",
	scan: func(rows scanner) (b stock.Booking, err error) {
		err = rows.Scan(&b.ID, &b.CalendarID, &b.UserID, &b.Date, &b.SlotID, &b.Status, (*optional)(&b.UniqueKey),
			(*[]byte)(&b.Details), &b.ReviewStages, asJSON(&b.Reviews), &b.Capacity, (*millis)(&b.CreatedAt))
		if err == nil && b.Details != nil && !json.Valid(b.Details) {
			err = unreadable(errors.New("the details are not JSON"))
		}
		return b, err
	},
	bulk: "COALESCE(OCTET_LENGTH(details), 0) + OCTET_LENGTH(reviews)",
}
