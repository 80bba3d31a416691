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
	Stage    int       `json:"stage"` // from 1
	Decision Decision  `json:"decision"`
	Reviewer string    `json:"reviewer"`
	Reason   string    `json:"reason,omitzero"`
	At       time.Time `json:"at,omitzero"` // set by the service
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

// CancelBooking frees a booking's place.
func (c *Client) CancelBooking(ctx context.Context, id string, opts ...Option) (*Booking, error) {
	return post[Booking](ctx, c, path("bookings", id, "cancel"), struct{}{}, opts)
}

// Booking returns a booking, or [ErrNotFound].
func (c *Client) Booking(ctx context.Context, id string) (*Booking, error) {
	return get[Booking](ctx, c, path("bookings", id))
}

// A BookingFilter picks the bookings that match all of its fields that are set.
type BookingFilter struct {
	CalendarID, UserID, Date string
	Status                   Status
}

// Bookings yields bookings, oldest first.
func (c *Client) Bookings(ctx context.Context, by BookingFilter) iter.Seq2[Booking, error] {
	return list[Booking](ctx, c, path("bookings"), "bookings",
		url.Values{"calendar_id": {by.CalendarID}, "user_id": {by.UserID}, "date": {by.Date}, "status": {string(by.Status)}})
}
