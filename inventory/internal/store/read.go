package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"unicode"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

// missing says what an [ErrNotFound] or an [ErrUnreadable] is about.
func missing(err error, kind, id string) error {
	if errors.Is(err, ErrNotFound) {
		return fmt.Errorf("%s %q was %w", kind, id, err)
	}
	if errors.Is(err, ErrUnreadable) {
		return fmt.Errorf("%s %q: %w", kind, id, err)
	}
	return err
}

func (s *Store) resource(ctx context.Context, r stock.Resource) (resourceRow, error) {
	row, err := resources.one(ctx, s.reader, "name", string(r))
	kind, id := r.Split()
	return row, missing(err, string(kind), id)
}

// A ResourceFilter picks the goods or calendars that match all of its fields that are set.
type ResourceFilter struct {
	IDs    []string
	Prefix string // of the id
}

func (s *Store) resources(ctx context.Context, kind stock.Kind, by ResourceFilter, page Page) ([]resourceRow, string, error) {
	f := filter{least: string(kind.Resource(by.Prefix))}
	f.add("name < ?", f.least+string(unicode.MaxRune)) // no id has that rune, which is unprintable
	if len(by.IDs) > 0 {
		names := distinct(project(by.IDs, kind.Resource))
		f.add("name IN "+placeholders(len(names)), names...)
	}
	return paged(ctx, s.reader, resources, f, "name", func(r resourceRow) string { return string(r.name) }, page)
}

// Goods returns a product or a coupon, or [ErrNotFound].
func (s *Store) Goods(ctx context.Context, r stock.Resource) (stock.Goods, error) {
	row, err := s.resource(ctx, r)
	return row.goods, err
}

// ListGoods lists products or coupons in order of id.
func (s *Store) ListGoods(ctx context.Context, kind stock.Kind, by ResourceFilter, page Page) (found []stock.Goods, next string, err error) {
	rows, next, err := s.resources(ctx, kind, by, page)
	return project(rows, func(r resourceRow) stock.Goods { return r.goods }), next, err
}

// Order returns an order, or [ErrNotFound].
func (s *Store) Order(ctx context.Context, id string) (stock.Order, error) {
	order, err := orders.one(ctx, s.reader, "id", id)
	return order, missing(err, "order", id)
}

// An OrderFilter picks the orders that match all of its fields that are set.
type OrderFilter struct {
	UserID, ProductID, Reference string
	Status                       stock.OrderStatus
}

// Orders lists orders, oldest first.
func (s *Store) Orders(ctx context.Context, by OrderFilter, page Page) (found []stock.Order, next string, err error) {
	var f filter
	f.byFirst(&s.dialect, index{"orders_by_reference", "reference", by.Reference}, index{"orders_by_user", "user_id", by.UserID})
	if by.Status == "" || by.Status == stock.OrderConfirmed { // as most orders are, so they are soon found
		f.equal("status", string(by.Status))
	} else {
		f.byFirst(&s.dialect, index{"orders_in_status", "status", string(by.Status)})
		f.add("status <> 'confirmed'") // which is all that SQLite indexes
	}
	if by.ProductID != "" {
		if by.UserID == "" && by.Reference == "" && by.Status != stock.OrderHeld {
			return s.ordersOf(ctx, stock.KindProduct.Resource(by.ProductID), by.Status, page)
		}
		// The other filters leave few orders, so look inside each. The match is
		// exact: JSON has a bare quote only at the ends of a string.
		id, err := json.Marshal(by.ProductID)
		if err != nil {
			return nil, "", err
		}
		f.add("INSTR(items, ?) > 0", `"product_id":`+string(id))
	}
	return paged(ctx, s.reader, orders, f, "id", func(o stock.Order) string { return o.ID }, page)
}

// Claim returns a claim, or [ErrNotFound].
func (s *Store) Claim(ctx context.Context, id string) (stock.Claim, error) {
	claim, err := claims.one(ctx, s.reader, "id", id)
	return claim, missing(err, "claim", id)
}

// A ClaimFilter picks the claims that match all of its fields that are set.
type ClaimFilter struct {
	UserID, CouponID string
	Status           stock.ClaimStatus
}

// Claims lists claims, oldest first.
func (s *Store) Claims(ctx context.Context, by ClaimFilter, page Page) (found []stock.Claim, next string, err error) {
	var f filter
	f.byFirst(&s.dialect,
		index{"claims_by_user", "user_id", by.UserID},
		index{"claims_by_coupon", "coupon_id", by.CouponID},
		index{"claims_in_status", "status", string(by.Status)},
	)
	return paged(ctx, s.reader, claims, f, "id", func(c stock.Claim) string { return c.ID }, page)
}

// Calendar returns a calendar, or [ErrNotFound].
func (s *Store) Calendar(ctx context.Context, id string) (stock.Calendar, error) {
	row, err := s.resource(ctx, stock.KindCalendar.Resource(id))
	return row.calendar, err
}

// Calendars lists calendars in order of id.
func (s *Store) Calendars(ctx context.Context, by ResourceFilter, page Page) (found []stock.Calendar, next string, err error) {
	rows, next, err := s.resources(ctx, stock.KindCalendar, by, page)
	return project(rows, func(r resourceRow) stock.Calendar { return r.calendar }), next, err
}

// Day returns what can be booked on a date, or [ErrNotFound].
func (s *Store) Day(ctx context.Context, calendarID string, date stock.Date) (stock.Day, error) {
	row, err := s.resource(ctx, stock.KindCalendar.Resource(calendarID))
	if err != nil {
		return stock.Day{}, err
	}
	now, err := s.now(ctx, s.reader)
	if err != nil {
		return stock.Day{}, err
	}
	usage, slots := stock.Usage{}, project(row.calendar.Slots, func(slot stock.Slot) stock.Use {
		return stock.Use{Resource: row.name, Measure: stock.PlacesTaken, Of: slot.ID, Date: date}
	})
	_, err = s.countPlaces(ctx, s.reader, usage, slots, map[stock.Resource]resourceRow{row.name: row})
	return row.calendar.Day(now, date, usage), err
}

// Booking returns a booking, or [ErrNotFound].
func (s *Store) Booking(ctx context.Context, id string) (stock.Booking, error) {
	booking, err := bookings.one(ctx, s.reader, "id", id)
	return booking, missing(err, "booking", id)
}

// A BookingFilter picks the bookings that match all of its fields that are set.
type BookingFilter struct {
	CalendarID, UserID string
	Date               stock.Date
	Status             stock.BookingStatus
}

// Bookings lists bookings, oldest first.
func (s *Store) Bookings(ctx context.Context, by BookingFilter, page Page) (found []stock.Booking, next string, err error) {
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
	return paged(ctx, s.reader, bookings, f, "id", func(b stock.Booking) string { return b.ID }, page)
}
