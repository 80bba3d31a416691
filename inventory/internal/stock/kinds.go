package stock

import (
	"maps"
	"slices"
)

// This file has all that names every kind of resource. The rest of a kind is in the files named for it.

// The kinds of resource.
const (
	KindProduct  Kind = "product"
	KindCoupon   Kind = "coupon"
	KindCalendar Kind = "calendar"
)

// The measures. The queue sends them as numbers, so add new ones at the end.
const (
	UnitsOfUser   Measure = iota // of a product, in live orders and not returned
	ClaimsOfUser                 // of a coupon
	PendingOfUser                // bookings of a calendar on a date
	HoldersOfKey                 // open bookings with a unique key
	PlacesTaken                  // live bookings of a slot on a date
)

// EventTypes are the types of all the events.
var EventTypes = []EventType{
	"product.created", "product.edited", "product.adjusted",
	"order.held", "order.confirmed", "order.extended", "order.cancelled", "order.expired", "order.returned",
	"coupon.created", "coupon.edited", "coupon.adjusted",
	"claim.claimed", "claim.held", "claim.released", "claim.redeemed", "claim.revoked",
	"calendar.created", "calendar.edited",
	"booking.created", "booking.reviewed", "booking.rescheduled", "booking.cancelled", "booking.completed",
}

// Records are things of each kind. One that is absent does not exist, or was not
// asked for.
type Records struct {
	Goods     map[Resource]Goods
	Calendars map[Resource]Calendar
	Orders    map[string]Order
	Claims    map[string]Claim
	Bookings  map[string]Booking
}

// NewRecords returns no records, ready to be added to.
func NewRecords() Records {
	return Records{
		Goods: map[Resource]Goods{}, Calendars: map[Resource]Calendar{},
		Orders: map[string]Order{}, Claims: map[string]Claim{}, Bookings: map[string]Booking{},
	}
}

// Has reports whether a resource is among the goods or the calendars.
func (r *Records) Has(name Resource) bool {
	_, isGoods := r.Goods[name]
	_, isCalendar := r.Calendars[name]
	return isGoods || isCalendar
}

// Resources returns the names of the goods and the calendars, in order.
func (r *Records) Resources() []Resource {
	names := slices.AppendSeq(slices.Collect(maps.Keys(r.Goods)), maps.Keys(r.Calendars))
	slices.Sort(names)
	return names
}

// copyResources returns the goods and the calendars, without their records.
func (r *Records) copyResources() Records {
	only := NewRecords()
	maps.Copy(only.Goods, r.Goods)
	maps.Copy(only.Calendars, r.Calendars)
	return only
}

// An Outcome is what became of a command. At most one field is set.
type Outcome struct {
	Refusal  *Refusal
	Goods    *Goods
	Adjusted *[]AdjustedLine
	Order    *Order
	Claim    *Claim
	Calendar *EditedCalendar
	Booking  *Booking
	Erasure  *Erasure
}
