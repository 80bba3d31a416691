package stock

import "slices"

// A CalendarAudit is the part of an audit that takes bookings and the counts of slots.
type CalendarAudit struct {
	*Audit
	usage    Usage // by the bookings
	capacity Usage // the most that a slot's live bookings saw
	counted  Usage // slots, as they are remembered
}

// Calendars adds that part to the audit.
func (a *Audit) Calendars() *CalendarAudit {
	part := &CalendarAudit{Audit: a, usage: Usage{}, capacity: Usage{}, counted: Usage{}}
	a.checks = append(a.checks, part.check)
	return part
}

// AddBooking counts a booking.
func (a *CalendarAudit) AddBooking(b Booking) {
	r := KindCalendar.Resource(b.CalendarID)
	a.addRecord(r, b.share())
	// The first release knows no outcomes, and may cancel a booking that has one.
	if b.Outcome != "" && b.Status != BookingApproved && b.Status != BookingCancelled {
		a.violated(r, "outcome_mismatch", "booking %q is %s, but has the outcome %s", b.ID, b.Status, b.Outcome)
	}
	if !b.Live() {
		return
	}
	b.AddTo(a.usage, 1)
	a.capacity[b.Places()] = max(a.capacity[b.Places()], b.Capacity)
	rejected := slices.ContainsFunc(b.Reviews, func(r Review) bool { return r.Decision != Approve })
	if rejected || (len(b.Reviews) >= b.ReviewStages) != (b.Status == BookingApproved) {
		a.violated(r, "review_mismatch", "booking %q is %s after %d of %d reviews", b.ID, b.Status, len(b.Reviews), b.ReviewStages)
	}
}

// AddMisfiledBooking reports a booking whose unique key is not indexed as it should be.
func (a *CalendarAudit) AddMisfiledBooking(b Booking) {
	a.violated(KindCalendar.Resource(b.CalendarID), "key_mismatch", "booking %q is %s, and the index of live keys disagrees about its key %q", b.ID, b.Status, b.UniqueKey)
}

// AddSlotCount takes the number of a slot's places that bookings are decided by.
func (a *CalendarAudit) AddSlotCount(slot Use, taken int64) { a.counted[slot] = taken }

func (a *CalendarAudit) check() {
	for use, n := range a.usage {
		if use.Measure == PlacesTaken && n > a.capacity[use] {
			a.violated(use.Resource, "overbooked", "slot %q has %d bookings on %s, but had %d places", use.Of, n, use.Date, a.capacity[use])
		}
		if use.Measure == HoldersOfKey && n > 1 {
			a.violated(use.Resource, "duplicate_key", "%d live bookings have the key %q", n, use.Of)
		}
	}
	for use, n := range a.counted {
		if n != a.usage[use] {
			a.violated(use.Resource, "slot_count_mismatch", "slot %q has %d bookings on %s, but is counted as having %d", use.Of, a.usage[use], use.Date, n)
		}
	}
}
