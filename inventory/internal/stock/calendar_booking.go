package stock

import (
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// A BookingStatus is where a booking stands.
type BookingStatus string

// A pending or approved booking is live: it has a place, and its unique key.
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
	UniqueKey    string          `json:"unique_key,omitzero"`
	Details      json.RawMessage `json:"details,omitempty"`
	ReviewStages int             `json:"review_stages" doc:"The calendar's, when this was booked."`
	Reviews      []Review        `json:"reviews"`
	CreatedAt    time.Time       `json:"created_at"`
	UpdatedAt    time.Time       `json:"updated_at,omitzero" doc:"The time of its latest event."`

	// Capacity is the slot's when this was booked. With it, the audit can tell a
	// slot that was overbooked from one that was cut.
	Capacity int64 `json:"-"`
}

// A Decision is a reviewer's.
type Decision string

// The decisions.
const (
	Approve Decision = "approve"
	Reject  Decision = "reject"
)

// A Review is what was decided at one stage, by whom and why.
type Review struct {
	Stage    int       `json:"stage"`
	Decision Decision  `json:"decision"`
	Reviewer string    `json:"reviewer"`
	Reason   string    `json:"reason,omitzero"`
	At       time.Time `json:"at,omitzero"`
}

func (d *draft) booking(id string) (Booking, bool) { return latest(d.loaded.Bookings, d.Bookings, id) }

func (d *draft) putBooking(b Booking) *Booking {
	before, _ := d.booking(b.ID)
	if what := b.since(before); what != "" {
		b.UpdatedAt = d.now
		d.announce(Event{Type: what, Subject: b.ID, Data: EventData{CalendarID: b.CalendarID, Date: b.Date, SlotID: b.SlotID, Status: string(b.Status)}})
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
	}
	return ""
}

// Resources returns the one that the booking hangs on.
func (b Booking) Resources() []Resource { return []Resource{KindCalendar.Resource(b.CalendarID)} }

// Live reports whether the booking has its place.
func (b Booking) Live() bool { return b.Status == BookingPending || b.Status == BookingApproved }

// AddTo adds what the booking counts against its calendar's limits, times n.
func (b Booking) AddTo(usage Usage, n int64) {
	if !b.Live() {
		return
	}
	usage[b.Places()] += n
	if b.Status == BookingPending {
		usage[b.pendingOn(b.Date)] += n
	}
	if b.UniqueKey != "" {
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

func (d *draft) changeBooking(before, after Booking, kind EntryKind) Outcome {
	if change := after.share().minus(before.share()); change != (Counts{}) {
		d.postCalendar(d.Calendars[KindCalendar.Resource(after.CalendarID)], Entry{Kind: kind, Change: change, RecordID: after.ID})
	}
	return Outcome{Booking: d.putBooking(after)}
}

func noBooking(id string) Outcome { return refuse(NotFound, "there is no booking %q", id) }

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
	var pending int64
	if calendar.MaxPendingPerUser > 0 {
		pending = d.pendingFrom(calendar.today(d.now), b)
	}
	slot, ok := calendar.slot(b.SlotID)
	switch code, why := calendar.obstacle(d.now, b.Date); {
	case !ok:
		return refuse(NotFound, "%v has no slot %q", r, b.SlotID)
	case d.usage[b.Places()] >= slot.Capacity:
		return refuse(SoldOut, "slot %q is full on %s", b.SlotID, b.Date)
	case calendar.MaxPendingPerUser > 0 && pending >= calendar.MaxPendingPerUser:
		return refuse(LimitReached, "a user may have %d pending bookings, and this one has %d", calendar.MaxPendingPerUser, pending)
	case d.usage[b.key()] > 0:
		return refuse(DuplicateKey, keyTaken+"%q", b.UniqueKey)
	case code != "":
		return refuse(code, "%s", why)
	case calendar.skips(b.Date, slot):
		return refuse(Closed, "slot %q does not happen on %s, when the clocks go forward past %s to %s", b.SlotID, b.Date, slot.Start, slot.End)
	case calendar.over(d.now, b.Date, slot):
		return refuse(TooSoon, "slot %q ended today at %s", b.SlotID, slot.End)
	}

	b.ReviewStages, b.Capacity, b.CreatedAt = calendar.ReviewStages, slot.Capacity, d.now
	if b.ReviewStages == 0 {
		b.Status = BookingApproved
	}
	return d.changeBooking(Booking{}, b, EntryBooked)
}

// ReviewBooking decides a pending booking's next stage.
type ReviewBooking struct {
	BookingID string
	Review    Review // without its time
}

func (c ReviewBooking) needs() Needs { return Needs{Records: KindCalendar.Records(c.BookingID)} }

func (c ReviewBooking) apply(d *draft) Outcome {
	before, ok := d.booking(c.BookingID)
	switch next := len(before.Reviews) + 1; {
	case !ok:
		return noBooking(c.BookingID)
	case before.Status != BookingPending:
		return refuse(InvalidState, "booking %q is %s, not pending", before.ID, before.Status)
	case c.Review.Stage != next:
		return refuse(InvalidState, "booking %q waits for stage %d, not %d", before.ID, next, c.Review.Stage)
	}
	after, kind := before, EntryApproved
	c.Review.At = d.now
	after.Reviews = append(slices.Clip(before.Reviews), c.Review)
	if c.Review.Decision == Reject {
		after.Status, kind = BookingRejected, EntryRejected
	} else if c.Review.Stage == after.ReviewStages {
		after.Status = BookingApproved
	}
	return d.changeBooking(before, after, kind)
}

// CancelBooking frees a booking's place. Repeating it changes nothing.
type CancelBooking struct {
	BookingID string
}

func (c CancelBooking) needs() Needs { return Needs{Records: KindCalendar.Records(c.BookingID)} }

func (c CancelBooking) apply(d *draft) Outcome {
	before, ok := d.booking(c.BookingID)
	if !ok {
		return noBooking(c.BookingID)
	}
	if before.Status == BookingRejected {
		return refuse(InvalidState, "booking %q is rejected", before.ID)
	}
	after := before
	after.Status = BookingCancelled
	return d.changeBooking(before, after, EntryCancelled)
}
