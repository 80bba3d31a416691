package inventoryclient

import (
	"context"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

// A Calendar offers the same slots on every open day. Dates are in its time zone,
// and written as [time.DateOnly].
type Calendar struct {
	ID                string            `json:"id"`
	TimeZone          string            `json:"time_zone"`
	Slots             []Slot            `json:"slots"`
	LeadDays          int               `json:"lead_days"`
	HorizonDays       int               `json:"horizon_days"`
	ClosedWeekdays    []string          `json:"closed_weekdays"`
	OpenInLieu        bool              `json:"open_in_lieu"`
	MaxPendingPerUser int64             `json:"max_pending_per_user"`
	ReviewStages      int               `json:"review_stages"`
	Holidays          map[int][]Holiday `json:"holidays"`
	Version           int64             `json:"version"`
	CreatedAt         time.Time         `json:"created_at"`
	UpdatedAt         time.Time         `json:"updated_at"`

	MinNoticeMinutes    int  `json:"min_notice_minutes"`
	ChangeCutoffMinutes int  `json:"change_cutoff_minutes"`
	DistinctReviewers   bool `json:"distinct_reviewers"`

	// AffectedBookings, after a change, counts the bookings that are kept although
	// their day is closed or their slot is over its capacity.
	AffectedBookings int64 `json:"affected_bookings"`
}

// A Slot is a time of day, such as "09:00" to "10:00", with a number of places.
type Slot struct {
	ID       string `json:"id"`
	Start    string `json:"start"`
	End      string `json:"end"`
	Capacity int64  `json:"capacity"`
}

// A Schedule has the settings to give a calendar. Those left out keep their values,
// or get their defaults. A new calendar needs TimeZone and Slots.
type Schedule struct {
	TimeZone          string           `json:"time_zone,omitzero"`
	Slots             []Slot           `json:"slots,omitzero"`
	LeadDays          *int             `json:"lead_days,omitzero"`
	HorizonDays       *int             `json:"horizon_days,omitzero"`
	ClosedWeekdays    []string         `json:"closed_weekdays,omitzero"` // "saturday"; empty but not nil opens them all
	OpenInLieu        *bool            `json:"open_in_lieu,omitzero"`
	MaxPendingPerUser Clearable[int64] `json:"max_pending_per_user,omitzero"`
	ReviewStages      *int             `json:"review_stages,omitzero"`

	// These two are counted back from the start of a slot. 0 sets no limit.
	MinNoticeMinutes    *int `json:"min_notice_minutes,omitzero"`
	ChangeCutoffMinutes *int `json:"change_cutoff_minutes,omitzero"`

	DistinctReviewers *bool `json:"distinct_reviewers,omitzero"`
}

// Holidays are one year's. A file in the holiday-cn layout unmarshals into it.
type Holidays struct {
	Year int       `json:"year"`
	Days []Holiday `json:"days"`
}

// A Holiday is a day off or, if not, a weekend day that is worked in lieu.
type Holiday struct {
	Name     string `json:"name"`
	Date     string `json:"date"`
	IsOffDay bool   `json:"isOffDay"`
}

// CreateCalendar adds a calendar, or returns [ErrAlreadyExists].
func (c *Client) CreateCalendar(ctx context.Context, id string, s Schedule, opts ...Option) (*Calendar, error) {
	type named struct {
		ID string `json:"id"`
		Schedule
	}
	return post[Calendar](ctx, c, path("calendars"), named{id, s}, opts)
}

// EditCalendar changes a calendar, and keeps its bookings.
func (c *Client) EditCalendar(ctx context.Context, id string, s Schedule, opts ...Option) (*Calendar, error) {
	return change[Calendar](ctx, c, http.MethodPatch, path("calendars", id), s, opts)
}

// SetHolidays replaces a year's holidays, and keeps the calendar's bookings.
func (c *Client) SetHolidays(ctx context.Context, id string, h Holidays, opts ...Option) (*Calendar, error) {
	return change[Calendar](ctx, c, http.MethodPut, path("calendars", id, "holidays", strconv.Itoa(h.Year)), h, opts)
}

// Calendar returns a calendar, or [ErrNotFound].
func (c *Client) Calendar(ctx context.Context, id string) (*Calendar, error) {
	return get[Calendar](ctx, c, path("calendars", id))
}

// Calendars yields the calendars in order of id.
func (c *Client) Calendars(ctx context.Context) iter.Seq2[Calendar, error] {
	return list[Calendar](ctx, c, path("calendars"), "calendars", nil)
}

// A Day is what can be booked on one date.
type Day struct {
	Date   string     `json:"date"`
	Open   bool       `json:"open"`
	Code   Code       `json:"code"` // why it is not open
	Reason string     `json:"reason"`
	Slots  []SlotLeft `json:"slots"`
}

// A SlotLeft is a slot on one date.
type SlotLeft struct {
	Slot
	Booked    int64 `json:"booked"`
	Remaining int64 `json:"remaining"`
}

// Day returns a date's free places, or why it has none.
func (c *Client) Day(ctx context.Context, calendarID, date string) (*Day, error) {
	return get[Day](ctx, c, path("calendars", calendarID, "slots")+"?date="+url.QueryEscape(date))
}
