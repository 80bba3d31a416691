package format

import (
	"encoding/json"
	"time"

	"github.com/lockstock/lockstock/inventory/internal/stock"
)

var calendarForms = []form{
	value(func(v *stock.Schedule) *schedule { return (*schedule)(v) }),
	value(func(v *stock.Slot) *slot { return (*slot)(v) }),
	value(func(v *stock.Holiday) *holiday { return (*holiday)(v) }),
	value(func(v *stock.Booking) *booking { return (*booking)(v) }),
	value(func(v *stock.Review) *review { return (*review)(v) }),
	value(func(v *stock.Zone) *zone { return (*zone)(v) }),
	value(func(v *stock.EditedCalendar) *editedCalendar {
		return &editedCalendar{&v.ID, (*schedule)(&v.Schedule), &v.Version, &v.CreatedAt, &v.UpdatedAt, &v.Affected}
	}),

	command("CreateCalendar", func(c *stock.CreateCalendar) *createCalendar { return (*createCalendar)(c) }),
	command("EditCalendar", func(c *stock.EditCalendar) *editCalendar { return (*editCalendar)(c) }),
	command("SetHolidays", func(c *stock.SetHolidays) *setHolidays { return (*setHolidays)(c) }),
	command("Book", func(c *stock.Book) *book { return (*book)(c) }),
	command("ReviewBooking", func(c *stock.ReviewBooking) *reviewBooking { return (*reviewBooking)(c) }),
	command("CancelBooking", func(c *stock.CancelBooking) *cancelBooking { return (*cancelBooking)(c) }),
	command("RescheduleBooking", func(c *stock.RescheduleBooking) *rescheduleBooking { return (*rescheduleBooking)(c) }),
	command("CompleteBooking", func(c *stock.CompleteBooking) *completeBooking { return (*completeBooking)(c) }),
}

type schedule struct {
	TimeZone          stock.Zone              `json:"time_zone"`
	Slots             []stock.Slot            `json:"slots"`
	LeadDays          int                     `json:"lead_days"`
	HorizonDays       int                     `json:"horizon_days"`
	ClosedWeekdays    []string                `json:"closed_weekdays,omitempty"`
	OpenInLieu        bool                    `json:"open_in_lieu"`
	MaxPendingPerUser int64                   `json:"max_pending_per_user,omitzero"`
	ReviewStages      int                     `json:"review_stages"`
	Holidays          map[int][]stock.Holiday `json:"holidays,omitempty"`

	MinNoticeMinutes    int  `json:"min_notice_minutes,omitzero"`
	ChangeCutoffMinutes int  `json:"change_cutoff_minutes,omitzero"`
	DistinctReviewers   bool `json:"distinct_reviewers,omitzero"`
}

type slot struct {
	ID       string `json:"id"`
	Start    string `json:"start"`
	End      string `json:"end"`
	Capacity int64  `json:"capacity"`
}

type holiday struct {
	Name string     `json:"name"`
	Date stock.Date `json:"date"`
	Off  bool       `json:"isOffDay"`
}

type booking struct {
	ID           string              `json:"id"`
	CalendarID   string              `json:"calendar_id"`
	UserID       string              `json:"user_id"`
	Date         stock.Date          `json:"date"`
	SlotID       string              `json:"slot_id"`
	Status       stock.BookingStatus `json:"status"`
	Outcome      stock.Attendance    `json:"outcome,omitzero"`
	Stranded     stock.Stranding     `json:"stranded,omitzero"`
	UniqueKey    string              `json:"unique_key,omitzero"`
	Details      json.RawMessage     `json:"details,omitempty"`
	ReviewStages int                 `json:"review_stages"`
	Reviews      []stock.Review      `json:"reviews"`
	CreatedAt    time.Time           `json:"created_at"`
	UpdatedAt    time.Time           `json:"updated_at,omitzero"`
	Capacity     int64               `json:"-"`
}

type review struct {
	Stage    int            `json:"stage"`
	Decision stock.Decision `json:"decision"`
	Reviewer string         `json:"reviewer"`
	Reason   string         `json:"reason,omitzero"`
	At       time.Time      `json:"at,omitzero"`
	Actor    string         `json:"actor,omitzero"`
}

// editedCalendar points into a [stock.EditedCalendar], whose embedded structs rule out a conversion.
type editedCalendar struct {
	ID *string `json:"id"`
	*schedule
	Version   *int64     `json:"version"`
	CreatedAt *time.Time `json:"created_at"`
	UpdatedAt *time.Time `json:"updated_at,omitzero"`
	Affected  *int64     `json:"affected_bookings"`
}

type createCalendar struct {
	ID       string         `json:"id"`
	Schedule stock.Schedule `json:"schedule"`
}

type editCalendar struct {
	ID                string        `json:"id"`
	TimeZone          *stock.Zone   `json:"time_zone,omitzero"`
	Slots             *[]stock.Slot `json:"slots,omitzero"`
	LeadDays          *int          `json:"lead_days,omitzero"`
	HorizonDays       *int          `json:"horizon_days,omitzero"`
	ClosedWeekdays    *[]string     `json:"closed_weekdays,omitzero"`
	OpenInLieu        *bool         `json:"open_in_lieu,omitzero"`
	MaxPendingPerUser *int64        `json:"max_pending_per_user,omitzero"`
	ReviewStages      *int          `json:"review_stages,omitzero"`

	MinNoticeMinutes    *int  `json:"min_notice_minutes,omitzero"`
	ChangeCutoffMinutes *int  `json:"change_cutoff_minutes,omitzero"`
	DistinctReviewers   *bool `json:"distinct_reviewers,omitzero"`
}

type setHolidays struct {
	CalendarID string          `json:"calendar_id"`
	Year       int             `json:"year"`
	Days       []stock.Holiday `json:"days"`
}

type book struct {
	ID         string          `json:"ID,omitzero"`
	CalendarID string          `json:"calendar_id"`
	UserID     string          `json:"user_id"`
	Date       stock.Date      `json:"date"`
	SlotID     string          `json:"slot_id"`
	UniqueKey  string          `json:"unique_key,omitzero"`
	Details    json.RawMessage `json:"details,omitempty"`
}

type reviewBooking struct {
	BookingID string       `json:"booking_id"`
	Review    stock.Review `json:"review"`
}

type cancelBooking struct {
	BookingID string `json:"booking_id"`
	Override  bool   `json:"override,omitzero"`
}

type rescheduleBooking struct {
	BookingID string     `json:"booking_id"`
	Date      stock.Date `json:"date"`
	SlotID    string     `json:"slot_id"`
	Override  bool       `json:"override,omitzero"`
}

type completeBooking struct {
	BookingID string           `json:"booking_id"`
	Outcome   stock.Attendance `json:"outcome"`
}
