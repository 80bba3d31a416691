package stock

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// An Erasure counts the records that a user was removed from.
type Erasure struct {
	Orders   int64 `json:"orders"`
	Claims   int64 `json:"claims"`
	Bookings int64 `json:"bookings"`
}

// An ErasureStep is what one [Erase] did. It is kept until the stored answers are redacted too.
type ErasureStep struct {
	ID         string // that of one of its records
	UserID     string
	Erased     Erasure
	UniqueKeys []string // which refusals may quote
}

// Erase removes a user from some of their records. It changes no count or version, and has no
// event. It is safe to repeat, and has no outcome unless it is refused.
type Erase struct {
	UserID                         string
	OrderIDs, ClaimIDs, BookingIDs []string
}

func (c Erase) needs() Needs {
	return Needs{Records: slices.Concat(KindProduct.Records(c.OrderIDs...), KindCoupon.Records(c.ClaimIDs...), KindCalendar.Records(c.BookingIDs...))}
}

func (c Erase) apply(d *draft) Outcome {
	if refused := c.check(d); refused.Refusal != nil {
		return refused
	}
	step, claimIDs := ErasureStep{UserID: c.UserID}, slices.Clone(c.ClaimIDs)
	for _, id := range c.OrderIDs {
		if o, _ := d.order(id); o.UserID == c.UserID {
			d.putOrder(o.erased())
			claimIDs = append(claimIDs, o.ClaimID)
			step.ID, step.Erased.Orders = id, step.Erased.Orders+1
		}
	}
	for _, id := range claimIDs {
		// A claim and the order that has it must name the same user, so it waits for that order.
		if claim, _ := d.claim(id); claim.UserID == c.UserID && (claim.OrderID == "" || slices.Contains(c.OrderIDs, claim.OrderID)) {
			d.putClaim(claim.erased())
			step.ID, step.Erased.Claims = id, step.Erased.Claims+1
		}
	}
	for _, id := range c.BookingIDs {
		if b, _ := d.booking(id); b.UserID == c.UserID {
			d.putBooking(b.erased())
			step.ID, step.Erased.Bookings = id, step.Erased.Bookings+1
			if b.UniqueKey != "" {
				step.UniqueKeys = append(step.UniqueKeys, b.UniqueKey)
			}
		}
	}
	if step.ID != "" {
		d.StepsTaken = append(d.StepsTaken, step)
	}
	return Outcome{}
}

// check refuses if the shop still needs to know whose one of the records is.
func (c Erase) check(d *draft) Outcome {
	for _, id := range c.OrderIDs {
		if o, _ := d.order(id); o.UserID == c.UserID && o.Status == OrderHeld && !o.lapsed(d.now) {
			return refuse(InvalidState, "the user's order %q is held; confirm or cancel it first", id)
		}
	}
	for _, id := range c.BookingIDs {
		b, _ := d.booking(id)
		if calendar, ok := d.Calendars[KindCalendar.Resource(b.CalendarID)]; ok && b.UserID == c.UserID && calendar.awaits(d.now, b) {
			return refuse(InvalidState, "the user's booking %q is still to come; cancel it first", id)
		}
	}
	return Outcome{}
}

// awaits reports whether a booking is open, and its slot has not ended.
func (s *Schedule) awaits(now time.Time, b Booking) bool {
	return b.Open() && b.Date >= s.today(now) && !s.over(now, b.Date, s.slotOf(b))
}

func (o Order) erased() Order {
	o.UserID = ""
	return o
}

func (c Claim) erased() Claim {
	c.UserID = ""
	return c
}

func (b Booking) erased() Booking {
	b.UserID, b.UniqueKey, b.Details = "", "", nil
	return b
}

// ConcludeErasure gives an erasure's key its answer, once the steps are over.
type ConcludeErasure struct {
	UserID  string
	Erased  Erasure
	StepIDs []string // which can be forgotten
	Refusal *Refusal // of a step, in place of those two
}

func (c ConcludeErasure) asAsked() Command { return ConcludeErasure{UserID: c.UserID} }

func (ConcludeErasure) needs() Needs { return Needs{Resources: []Resource{Nothing}} }

func (c ConcludeErasure) apply(d *draft) Outcome {
	if c.Refusal != nil {
		return Outcome{Refusal: c.Refusal}
	}
	d.StepsConcluded = append(d.StepsConcluded, c.StepIDs...)
	return Outcome{Erasure: &c.Erased}
}

// keyTaken begins the one refusal that quotes a unique key. Stored answers are read by it.
const keyTaken = "a pending or approved booking already has the key "

// Redacted returns an outcome without a user and their unique keys, and whether it had any of those.
func (o Outcome) Redacted(userID string, isTheirKey func(string) bool) (_ Outcome, changed bool) {
	switch {
	case o.Order != nil && o.Order.UserID == userID:
		return Outcome{Order: new(o.Order.erased())}, true
	case o.Claim != nil && o.Claim.UserID == userID:
		return Outcome{Claim: new(o.Claim.erased())}, true
	case o.Booking != nil && o.Booking.UserID == userID:
		return Outcome{Booking: new(o.Booking.erased())}, true
	case o.Refusal != nil && o.Refusal.Code == DuplicateKey:
		if key, err := strconv.Unquote(strings.TrimPrefix(o.Refusal.Detail, keyTaken)); err == nil && isTheirKey(key) {
			return refuse(DuplicateKey, keyTaken+"(erased)"), true
		}
	}
	return o, false
}
