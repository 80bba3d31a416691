package stock

import (
	"encoding/json"
	"time"
)

// A BookingStatus is where a booking stands.
type BookingStatus string

// A pending or approved booking is live: it has a place and, until it is completed, its unique key.
const (
	BookingPending   BookingStatus = "pending"
	BookingApproved  BookingStatus = "approved"
	BookingRejected  BookingStatus = "rejected"
	BookingCancelled BookingStatus = "cancelled"
)

// A Booking is one place in a slot on a date.
type Booking struct {
	ID           string          `json:"id"`
	CalendarID   string          `json:"calendar_id"`
	UserID       string          `json:"user_id"`
	Date         Date            `json:"date"`
	SlotID       string          `json:"slot_id"`
	Status       BookingStatus   `json:"status" enum:"pending,approved,rejected,cancelled"`
	Outcome      Attendance      `json:"outcome,omitzero" enum:"attended,no_show" doc:"Present once it is completed."`
	Stranded     Stranding       `json:"stranded,omitzero" enum:"day_closed,slot_removed" doc:"Present while it cannot take place, because the calendar has changed."`
	UniqueKey    string          `json:"unique_key,omitzero"`
	Details      json.RawMessage `json:"details,omitempty"`
	ReviewStages int             `json:"review_stages" doc:"The calendar's, when this was booked."`
	Reviews      []Review        `json:"reviews"`
	CreatedAt    time.Time       `json:"created_at"`
	UpdatedAt    time.Time       `json:"updated_at,omitzero" doc:"The time of its latest event."`

	// Capacity is the slot's when this took its place. With it, the audit can tell a
	// slot that was overbooked from one that was cut.
	Capacity int64 `json:"-"`
}

// An Attendance is what came of an approved booking. A booking that has one is completed.
type Attendance string

// The attendances.
const (
	Attended Attendance = "attended"
	NoShow   Attendance = "no_show"
)

func (d *draft) booking(id string) (Booking, bool) { return latest(d.loaded.Bookings, d.Bookings, id) }

func (d *draft) putBooking(b Booking) *Booking {
	before, _ := d.booking(b.ID)
	if what := b.since(before); what != "" {
		b.UpdatedAt = d.now
		d.announce(Event{Type: what, Subject: b.ID, Data: EventData{
			CalendarID: b.CalendarID, Date: b.Date, SlotID: b.SlotID, Status: string(b.Status), Outcome: b.Outcome,
		}})
	}
	return put(d.usage, d.loaded.Bookings, d.Bookings, b.ID, b)
}

// since returns what has happened to the booking, if anything has.
func (b Booking) since(before Booking) EventType {
	switch {
	case before.Status == "":
		return "booking.created"
	case len(b.Reviews) > len(before.Reviews):
		return "booking.reviewed"
	case b.Status != before.Status:
		return "booking.cancelled"
	case b.Date != before.Date || b.SlotID != before.SlotID:
		return "booking.rescheduled"
	case b.Outcome != before.Outcome:
		return "booking.completed"
	}
	return ""
}

// Resources returns the one that the booking hangs on.
func (b Booking) Resources() []Resource { return []Resource{KindCalendar.Resource(b.CalendarID)} }

// Live reports whether the booking has its place.
func (b Booking) Live() bool { return b.Status == BookingPending || b.Status == BookingApproved }

// Open reports whether the booking is live and not completed. Only then does it keep its unique
// key from other bookings.
func (b Booking) Open() bool { return b.Live() && b.Outcome == "" }

// AddTo adds what the booking counts against its calendar's limits, times n.
func (b Booking) AddTo(usage Usage, n int64) {
	if !b.Live() {
		return
	}
	usage[b.Places()] += n
	if b.Status == BookingPending {
		usage[b.pendingOn(b.Date)] += n
	}
	if b.Open() && b.UniqueKey != "" {
		usage[b.key()] += n
	}
}

func placesOf(calendarID string, date Date, slotID string) Use {
	return Use{Resource: KindCalendar.Resource(calendarID), Measure: PlacesTaken, Of: slotID, Date: date}
}

// Places returns the count of the booking's slot on its date.
func (b Booking) Places() Use { return placesOf(b.CalendarID, b.Date, b.SlotID) }

func (b Booking) pendingOn(date Date) Use {
	return Use{Resource: KindCalendar.Resource(b.CalendarID), Measure: PendingOfUser, Of: b.UserID, Date: date}
}

// pendingFrom counts the pending bookings that a booking's user has on a day or later. One
// whose day passed without a review would otherwise count against the user for ever.
func (d *draft) pendingFrom(first Date, b Booking) (n int64) {
	for use, pending := range d.usage {
		if use.Measure == PendingOfUser && use.Of == b.UserID && use.Date >= first && use == b.pendingOn(use.Date) {
			n += pending
		}
	}
	return n
}

func (b Booking) key() Use {
	return Use{Resource: KindCalendar.Resource(b.CalendarID), Measure: HoldersOfKey, Of: b.UniqueKey}
}

// share returns what the booking adds to its calendar's counts.
func (b Booking) share() Counts {
	switch b.Status {
	case BookingPending:
		return Counts{Held: 1}
	case BookingApproved:
		return Counts{Sold: 1}
	default:
		return Counts{}
	}
}

func (d *draft) calendarOf(b Booking) Calendar {
	return d.Calendars[KindCalendar.Resource(b.CalendarID)]
}

// bookingToChange passes over a booking whose calendar is missing, which the audit reports.
func (d *draft) bookingToChange(id string) (Booking, bool) {
	b, ok := d.booking(id)
	return b, ok && d.Has(KindCalendar.Resource(b.CalendarID))
}

// changeBooking posts an entry of this kind only if the calendar's counts change.
func (d *draft) changeBooking(before, after Booking, kind EntryKind) Outcome {
	if change := after.share().minus(before.share()); change != (Counts{}) {
		d.postCalendar(d.calendarOf(after), Entry{Kind: kind, Change: change, RecordID: after.ID})
	}
	return d.answerWith(d.putBooking(after))
}

// answerWith takes a copy of a booking, and shows it as a read would.
func (d *draft) answerWith(b *Booking) Outcome {
	b.Stranded, _ = d.calendarOf(*b).Strands(d.now, *b)
	return Outcome{Booking: b}
}

func noBooking(id string) Outcome { return refuse(NotFound, "there is no booking %q", id) }
