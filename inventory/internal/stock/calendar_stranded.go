package stock

import (
	"fmt"
	"time"
)

// A Stranding is why a booking cannot take place, now that its calendar has changed. It is worked
// out for each answer and is no part of the record, so undoing the change ends it.
type Stranding string

// The strandings.
const (
	DayClosed   Stranding = "day_closed"
	SlotRemoved Stranding = "slot_removed"
)

// Strands returns how a booking is stranded, if it is, and the same in words. An approved booking
// whose day has passed is not, or closing on Mondays would strand every Monday of the past.
func (c Calendar) Strands(now time.Time, b Booking) (_ Stranding, why string) {
	if !b.Open() || b.Status == BookingApproved && b.Date < c.today(now) {
		return "", ""
	}
	return c.lost(b.Date, b.SlotID)
}

// lost returns why the schedule does not have a slot on a date, if it does not.
func (s *Schedule) lost(date Date, slotID string) (_ Stranding, why string) {
	slot, ok := s.slot(slotID)
	switch closure := s.closure(date); {
	case closure != "":
		return DayClosed, fmt.Sprintf("%s is closed, because %s", date, closure)
	case !ok:
		return SlotRemoved, fmt.Sprintf("slot %q has been removed", slotID)
	case s.skips(date, slot):
		return SlotRemoved, fmt.Sprintf("the clocks go forward past slot %q on %s", slotID, date)
	}
	return "", ""
}

// slotOf returns a booking's slot. One that has been removed lasts all day.
func (s *Schedule) slotOf(b Booking) Slot {
	if slot, ok := s.slot(b.SlotID); ok {
		return slot
	}
	return Slot{ID: b.SlotID, Start: "00:00", End: "24:00"}
}
