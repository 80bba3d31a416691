package stock

import (
	"encoding/json"
	"strings"
)

// NormalKey returns a unique key as it is stored and compared.
func NormalKey(key string) string { return strings.ToUpper(strings.TrimSpace(key)) }

// Book takes a place.
type Book struct {
	ID         string // for the booking, if one is made
	CalendarID string
	UserID     string
	Date       Date
	SlotID     string
	UniqueKey  string
	Details    json.RawMessage
}

func (c Book) booking() Booking {
	return Booking{
		ID: c.ID, CalendarID: c.CalendarID, UserID: c.UserID, Date: c.Date, SlotID: c.SlotID,
		Status: BookingPending, UniqueKey: NormalKey(c.UniqueKey), Details: c.Details, Reviews: []Review{},
	}
}

func (c Book) asAsked() Command {
	c.ID = ""
	return c
}

func (c Book) needs() Needs {
	b := c.booking()
	return Needs{Resources: b.Resources(), Uses: []Use{b.Places(), b.pendingOn(""), b.key()}}
}

func (c Book) apply(d *draft) Outcome {
	b, r := c.booking(), KindCalendar.Resource(c.CalendarID)
	calendar, ok := d.Calendars[r]
	if !ok {
		return absent(r)
	}
	if refused := d.admit(Booking{}, &b); refused.Refusal != nil {
		return refused
	}
	b.ReviewStages, b.CreatedAt = calendar.ReviewStages, d.now
	if b.ReviewStages == 0 {
		b.Status = BookingApproved
	}
	return d.changeBooking(Booking{}, b, EntryBooked)
}

// admit refuses a booking the place that it names, or notes that place's capacity in it. The
// booking is new, or was before in another place. A limit binds only what it did not have
// there, so it never counts against itself.
func (d *draft) admit(before Booking, b *Booking) Outcome {
	calendar := d.calendarOf(*b)
	today := calendar.today(d.now)
	wasCounted := before.Status == BookingPending && before.Date >= today
	var pending int64
	if calendar.MaxPendingPerUser > 0 && b.Status == BookingPending && !wasCounted {
		pending = d.pendingFrom(today, *b)
	}
	slot, ok := calendar.slot(b.SlotID)
	switch {
	case !ok:
		return refuse(NotFound, "%v has no slot %q", KindCalendar.Resource(calendar.ID), b.SlotID)
	case d.usage[b.Places()] >= slot.Capacity:
		return refuse(SoldOut, "slot %q is full on %s", b.SlotID, b.Date)
	case calendar.MaxPendingPerUser > 0 && pending >= calendar.MaxPendingPerUser:
		return refuse(LimitReached, "a user may have %d pending bookings, and this one has %d", calendar.MaxPendingPerUser, pending)
	case !before.Open() && d.usage[b.key()] > 0:
		return refuse(DuplicateKey, keyTaken+"%q", b.UniqueKey)
	}
	if code, why := calendar.obstacle(d.now, b.Date); code != "" {
		return refuse(code, "%s", why)
	}
	if code, why := calendar.slotObstacle(d.now, b.Date, slot); code != "" {
		return refuse(code, "%s", why)
	}
	b.Capacity = slot.Capacity
	return Outcome{}
}

// RescheduleBooking moves a booking to another place in its calendar, with its status and reviews.
// Moving it to where it is changes nothing.
type RescheduleBooking struct {
	BookingID string
	Date      Date
	SlotID    string
	Override  bool // of the cut-off
}

func (c RescheduleBooking) needs() Needs { return Needs{Records: KindCalendar.Records(c.BookingID)} }

// Uses returns the counts that the command needs, which it cannot name until its booking is loaded.
func (c RescheduleBooking) Uses(b Booking) []Use {
	return []Use{placesOf(b.CalendarID, c.Date, c.SlotID), b.pendingOn("")}
}

func (c RescheduleBooking) apply(d *draft) Outcome {
	before, ok := d.bookingToChange(c.BookingID)
	switch {
	case !ok:
		return noBooking(c.BookingID)
	case !before.Open():
		return before.refuseAsEnded()
	case before.Date == c.Date && before.SlotID == c.SlotID:
		return d.answerWith(&before)
	case before.UserID == "":
		return refuse(InvalidState, "the user of booking %q has been erased", before.ID)
	}
	if refused := d.checkCutoff(before); refused.Refusal != nil && !c.Override {
		return refused
	}
	after := before
	after.Date, after.SlotID = c.Date, c.SlotID
	if refused := d.admit(before, &after); refused.Refusal != nil {
		return refused
	}
	return d.answerWith(d.putBooking(after))
}
