package stock

// CancelBooking frees a booking's place. Repeating it changes nothing.
type CancelBooking struct {
	BookingID string
	Override  bool // of the cut-off
}

func (c CancelBooking) needs() Needs { return Needs{Records: KindCalendar.Records(c.BookingID)} }

func (c CancelBooking) apply(d *draft) Outcome {
	before, ok := d.bookingToChange(c.BookingID)
	switch {
	case !ok:
		return noBooking(c.BookingID)
	case before.Status == BookingCancelled:
		return d.answerWith(&before)
	case !before.Open():
		return before.refuseAsEnded()
	}
	if refused := d.checkCutoff(before); refused.Refusal != nil && !c.Override {
		return refused
	}
	after := before
	after.Status = BookingCancelled
	return d.changeBooking(before, after, EntryCancelled)
}

// checkCutoff refuses if it is too late for an open booking to leave its place. It never is for
// a stranded one, whose user is not to blame.
func (d *draft) checkCutoff(b Booking) Outcome {
	calendar := d.calendarOf(b)
	slot := calendar.slotOf(b)
	if stranded, _ := calendar.Strands(d.now, b); stranded != "" || !calendar.within(calendar.ChangeCutoffMinutes, d.now, b.Date, slot) {
		return Outcome{}
	}
	return refuse(TooLate, "booking %q could be cancelled or moved only until %d minutes before %s on %s", b.ID, calendar.ChangeCutoffMinutes, slot.Start, b.Date)
}

// refuseAsEnded is for a booking that is not open.
func (b Booking) refuseAsEnded() Outcome {
	if b.Live() {
		return refuse(InvalidState, "booking %q is completed, as %s", b.ID, b.Outcome)
	}
	return refuse(InvalidState, "booking %q is %s", b.ID, b.Status)
}

// CompleteBooking records what came of an approved booking, which keeps its place and frees its
// unique key. Repeating it changes nothing, and another outcome corrects the first.
type CompleteBooking struct {
	BookingID string
	Outcome   Attendance
}

func (c CompleteBooking) needs() Needs { return Needs{Records: KindCalendar.Records(c.BookingID)} }

func (c CompleteBooking) apply(d *draft) Outcome {
	b, ok := d.bookingToChange(c.BookingID)
	calendar := d.calendarOf(b)
	switch slot := calendar.slotOf(b); {
	case !ok:
		return noBooking(c.BookingID)
	case b.Status != BookingApproved:
		return refuse(InvalidState, "booking %q is %s, not approved", b.ID, b.Status)
	case b.Open() && d.now.Before(calendar.begins(b.Date, slot)):
		return refuse(InvalidState, "booking %q does not begin until %s on %s", b.ID, slot.Start, b.Date)
	}
	b.Outcome = c.Outcome
	return d.answerWith(d.putBooking(b))
}
