package inventoryclient

import (
	"context"
	"encoding/json"
	"iter"
	"net/url"
	"time"
)

// NewBooking describes a place to take.
type NewBooking struct {
	UserID    string          `json:"user_id"`
	Date      string          `json:"date"`
	SlotID    string          `json:"slot_id"`
	UniqueKey string          `json:"unique_key,omitzero"`
	Details   json.RawMessage `json:"details,omitempty"`
}

// A Booking is one place in a slot on a date.
type Booking struct {
	ID         string `json:"id"`
	CalendarID string `json:"calendar_id"`
	NewBooking
	Status       Status    `json:"status"`
	ReviewStages int       `json:"review_stages"`
	Reviews      []Review  `json:"reviews"`
	CreatedAt    time.Time `json:"created_at"`
	UpdatedAt    time.Time `json:"updated_at"`

	Outcome  Attendance `json:"outcome,omitzero"`  // empty until it is completed
	Stranded Stranding  `json:"stranded,omitzero"` // empty unless it is
}

// An Attendance is what came of an approved booking.
type Attendance string

// The attendances.
const (
	Attended Attendance = "attended"
	NoShow   Attendance = "no_show"
)

// A Stranding is why a booking cannot take place, now that its calendar has changed.
type Stranding string

// The strandings.
const (
	DayClosed   Stranding = "day_closed"
	SlotRemoved Stranding = "slot_removed"
)

// A Decision is a reviewer's.
type Decision string

// The decisions.
const (
	Approve Decision = "approve"
	Reject  Decision = "reject"
)

// A Review is what was decided at one stage, by whom and why.
type Review struct {
	Stage    int       `json:"stage"` // from 1
	Decision Decision  `json:"decision"`
	Reviewer string    `json:"reviewer"`
	Reason   string    `json:"reason,omitzero"`
	At       time.Time `json:"at,omitzero"`    // set by the service
	Actor    string    `json:"actor,omitzero"` // set by the service, to the name of the API key
}

// Book takes a place, or returns [ErrSoldOut], [ErrLimitReached], [ErrDuplicateKey],
// [ErrClosed], [ErrTooSoon] or [ErrTooFar].
func (c *Client) Book(ctx context.Context, calendarID string, b NewBooking, opts ...Option) (*Booking, error) {
	return post[Booking](ctx, c, path("calendars", calendarID, "bookings"), b, opts)
}

// ReviewBooking decides a pending booking's next stage, or returns [ErrInvalidState].
func (c *Client) ReviewBooking(ctx context.Context, id string, r Review, opts ...Option) (*Booking, error) {
	return post[Booking](ctx, c, path("bookings", id, "reviews"), r, opts)
}

// CancelBooking frees a booking's place, or returns [ErrInvalidState] or [ErrTooLate].
func (c *Client) CancelBooking(ctx context.Context, id string, opts ...Option) (*Booking, error) {
	return post[Booking](ctx, c, path("bookings", id, "cancel"), struct{}{}, opts)
}

// CancelBookingPastCutoff is [Client.CancelBooking] whatever the calendar's cut-off. It needs an
// admin's key.
func (c *Client) CancelBookingPastCutoff(ctx context.Context, id string, opts ...Option) (*Booking, error) {
	return post[Booking](ctx, c, path("bookings", id, "cancel"), map[string]bool{"override": true}, opts)
}

// A Move says where a booking is to go, within its calendar.
type Move struct {
	Date     string `json:"date"`
	SlotID   string `json:"slot_id"`
	Override bool   `json:"override,omitzero"` // of the calendar's cut-off; it needs an admin's key
}

// RescheduleBooking moves a booking, with its status and reviews. It returns [ErrInvalidState],
// [ErrTooLate] or a refusal of [Client.Book] if the booking stays where it was.
func (c *Client) RescheduleBooking(ctx context.Context, id string, to Move, opts ...Option) (*Booking, error) {
	return post[Booking](ctx, c, path("bookings", id, "reschedule"), to, opts)
}

// CompleteBooking records or corrects what came of a booking, and frees its unique key. It
// returns [ErrInvalidState] unless the booking is approved and its slot has begun.
func (c *Client) CompleteBooking(ctx context.Context, id string, outcome Attendance, opts ...Option) (*Booking, error) {
	return post[Booking](ctx, c, path("bookings", id, "complete"), map[string]Attendance{"outcome": outcome}, opts)
}

// Booking returns a booking, or [ErrNotFound].
func (c *Client) Booking(ctx context.Context, id string) (*Booking, error) {
	return get[Booking](ctx, c, path("bookings", id))
}

// A BookingFilter picks the bookings that match all of its fields that are set.
type BookingFilter struct {
	CalendarID, UserID, Date string
	Status                   Status
	Stranded                 bool
}

// Bookings yields bookings, oldest first.
func (c *Client) Bookings(ctx context.Context, by BookingFilter) iter.Seq2[Booking, error] {
	filters := url.Values{"calendar_id": {by.CalendarID}, "user_id": {by.UserID}, "date": {by.Date}, "status": {string(by.Status)}}
	if by.Stranded {
		filters.Set("stranded", "true")
	}
	return list[Booking](ctx, c, path("bookings"), "bookings", filters)
}
